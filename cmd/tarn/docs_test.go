package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	shellBlock  = regexp.MustCompile("(?s)```sh\n(.*?)```")
	tarnCommand = regexp.MustCompile(`(?m)^(?:\$ )?(?:(?:\./)?tarn|go run \./cmd/tarn) ([^#\n]*)`)
	outputFlag  = regexp.MustCompile(`(?:--out|--plot|-o)[ =]([^-\s]\S*)`)
)

// follow runs the tarn commands of a page's sh blocks, in order and in a folder that
// holds only the examples' files. Each must write the files that it names. It returns
// what each verb last printed.
func follow(t *testing.T, page string) (folder, map[string]outcome) {
	t.Parallel()
	f, printed := newFolder(t), map[string]outcome{}
	require.NoError(t, os.CopyFS(f.path("examples"), os.DirFS("../../examples")))
	text := strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\r", "").Replace(folder{t, "../.."}.read(page))
	for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
		for _, command := range tarnCommand.FindAllStringSubmatch(block[1], -1) {
			line, input := command[1], ""
			if first, second, piped := strings.Cut(line, " | "); piped {
				line, input = tarnCommand.FindStringSubmatch(second)[1], f.ok(first).out
			}
			require.NotRegexp(t, `[|<>"'$;&]`, line, "there is no shell here")
			o := f.pipe(input, line)
			require.Zero(t, o.status, "tarn %s\n%s", line, o.log)
			printed[strings.Fields(line)[0]] = o
			for _, output := range outputFlag.FindAllStringSubmatch(line, -1) {
				if written := f.read(output[1]); assert.NotEmpty(t, written, line) && filepath.Ext(output[1]) == ".svg" {
					assert.Contains(t, written, "</svg>", line)
				}
			}
		}
	}
	return f, printed
}

func TestTheReadmesCommandsRun(t *testing.T) {
	_, printed := follow(t, "README.md")
	readme := folder{t, "../.."}.read("README.md")
	assert.Equal(t, strings.Contains(readme, "tarn forecast "), printed["forecast"].t != nil, "its forecast was run")
}

func TestAFirstForecast(t *testing.T) {
	f, printed := follow(t, "docs/getting-started.md")
	assert.Len(t, outcome{t: t, out: f.read("forecast.csv")}.numbers("sales_hi80"), 7)
	assert.Contains(t, printed["forecast"].log, "with a step of 1 day; future drivers in 7 rows\n")
	mae := printed["backtest"].numbers("mae")
	assert.Less(t, mae[0], 0.5*min(mae[1], mae[2]))
}

func TestAFirstGraph(t *testing.T) {
	f, printed := follow(t, "docs/first-graph.md")
	assert.Contains(t, f.read("first.svg"), "upper")
	assert.Len(t, printed["forecast"].numbers("x"), 100)
	page := strings.ReplaceAll(folder{t, "../.."}.read("docs/first-graph.md"), "\r", "")
	assert.Contains(t, page, strings.ReplaceAll(f.read("examples/first/first.yaml"), "\r", ""))
}

func TestAFirstSweep(t *testing.T) {
	f, printed := follow(t, "docs/first-sweep.md")
	assert.Len(t, printed["sweep"].texts("trial"), 12)
	assert.Contains(t, printed["sweep"].log, "with layer/reservoir.spectral_radius=1.2 layer/reservoir.input_scale=0.15")
	assert.Contains(t, f.read("study/heat-1-2.svg"), "</svg>")
}

func TestDeploying(t *testing.T) {
	f, _ := follow(t, "docs/deploying.md")
	assert.Len(t, outcome{t: t, out: f.read("forecast.csv")}.numbers("sales"), 7)
}

func TestChoosingAModel(t *testing.T) {
	_, printed := follow(t, "docs/choosing.md")
	assert.Equal(t, []string{"model", "naive", "seasonal_naive"}, printed["backtest"].texts("method"))
}

func TestTheManualsCommandsRun(t *testing.T) {
	f, _ := follow(t, "docs/cli.md")
	assert.Equal(t, 2001, strings.Count(f.read("estimates.csv"), "\n"))
	assert.Contains(t, f.read("graph.svg"), "reservoir")
}

func TestTheTuningPagesCommandsRun(t *testing.T) {
	f, _ := follow(t, "docs/auto.md")
	assert.Contains(t, f.read("forecast.svg"), "95%")
}
