package tarn_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/tarn-rc/tarn/"

// arrows lists what each package may import of ours, with all that those may.
// Every package may import internal/, and cli and programs may import anything.
var arrows = map[string][]string{
	"graph":           nil,
	"graph/graphtest": {"graph"},
	"solvers":         nil,
	"solvers/diffeq":  nil,
	"optics":          nil,
	"nodes/weights":   nil,
	"nodes":           {"graph", "solvers", "solvers/diffeq", "optics", "nodes/weights"},
	"validation":      {"graph"},
	"trainers":        {"nodes", "metrics", "validation"},
	"factories":       {"nodes"},
	"viz":             {"graph"},
	"viz/plots":       nil,
	"series":          {"solvers/diffeq"},
	"series/holidays": {"series"},
	"series/systems":  {"solvers/diffeq"},
	"metrics":         {"graph", "solvers", "validation"},
	"modelfile":       {"nodes"},
	"sweep":           {"trainers", "factories", "modelfile"},
	"sweep/cluster":   {"sweep"},
	"sweep/report":    {"sweep", "viz/plots"},
	"examples":        {"sweep/cluster"},
	"auto":            {"trainers", "factories", "modelfile"},
	"series/formats":  {"series"},
	"export":          {"nodes", "pipeline"},
	"auto/anomaly":    {"nodes"},
	"pipeline":        {"auto", "auto/anomaly", "series"},
	"cuda":            {"nodes"},
}

// heavy lists dependencies that a program links only if it imports their home, or a
// package that may.
var heavy = map[string]string{
	"github.com/goccy/go-graphviz": "viz",
	"gonum.org/v1/plot":            "viz/plots",
	"github.com/parquet-go/":       "series/formats",
	"github.com/rickar/cal/":       "series/holidays",
	"github.com/nats-io/":          "sweep/cluster",
	"github.com/ebitengine/purego": "cuda",
}

func mayImport(from, to string) bool {
	to, _, _ = strings.Cut(to, "/internal/")
	return to == from || strings.HasPrefix(to, "internal/") ||
		slices.ContainsFunc(arrows[from], func(next string) bool { return mayImport(next, to) })
}

func TestImportsFollowTheArrows(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.Name}} {{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		name, ours := strings.CutPrefix(words[1], module)
		if words[0] == "main" || !ours || strings.HasPrefix(name, "cmd/") || name == "cli" || strings.HasPrefix(name, "cli/") {
			continue
		}
		_, listed := arrows[name]
		assert.True(t, listed || strings.Contains(name, "internal/"), "%s has no place in the layout", name)
		owner, _, _ := strings.Cut(name, "/internal/")
		for _, dependency := range words[2:] {
			if to, ours := strings.CutPrefix(dependency, module); ours {
				assert.True(t, mayImport(owner, to), "%s depends on %s", name, to)
			}
			for prefix, home := range heavy {
				assert.False(t, strings.HasPrefix(dependency, prefix) && !mayImport(owner, home), "%s depends on %s", name, dependency)
			}
		}
	}
}
