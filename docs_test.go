package tarn_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// read returns the project's files with that extension, by path.
func read(t *testing.T, extension string) map[string]string {
	files := map[string]string{}
	require.NoError(t, filepath.WalkDir(".", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) == extension {
			var text []byte
			text, err = os.ReadFile(path)
			files[path] = string(text)
		}
		return err
	}))
	return files
}

// squeeze drops layout, and the error handling that a snippet may leave out.
func squeeze(code string) string {
	handling := regexp.MustCompile(`check\(err\) |if err != nil \{ (log\.Fatal\(err\)|panic\(err\)|return (\w+, )?err) \} `)
	return strings.TrimSpace(handling.ReplaceAllString(strings.Join(strings.Fields(code), " ")+" ", ""))
}

func TestGoSnippetsComeFromCodeThatRuns(t *testing.T) {
	var code strings.Builder
	for _, source := range read(t, ".go") {
		code.WriteString(squeeze(source))
	}
	snippets := regexp.MustCompile("(?s)```go\r?\n(.*?)```")
	for path, page := range read(t, ".md") {
		for _, snippet := range snippets.FindAllStringSubmatch(page, -1) {
			assert.True(t, strings.Contains(code.String(), squeeze(snippet[1])), "%s has a snippet that no Go file has:\n%s", path, snippet[1])
		}
	}
}

// anchors returns the fragments by which a page's headings are linked.
func anchors(page string) (fragments []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		fragments = append(fragments, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return fragments
}

func TestLinksLeadSomewhere(t *testing.T) {
	links := regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`)
	pages := read(t, ".md")
	for path, page := range pages {
		for _, link := range links.FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			_, err := os.Stat(target)
			assert.NoError(t, err, "a link in %s", path)
			if link[2] != "" {
				assert.Contains(t, anchors(pages[target]), link[2], "a link in %s to %s", path, target)
			}
		}
	}
}

func TestTheIndexHasEveryExample(t *testing.T) {
	index := read(t, ".md")[filepath.Join("docs", "examples.md")]
	programs, err := filepath.Glob("examples/*/main.go")
	require.NoError(t, err)
	for _, program := range programs {
		name := filepath.Base(filepath.Dir(program))
		assert.True(t, strings.Contains(index, "`"+name+"`"), "docs/examples.md lacks %s", name)
	}
}
