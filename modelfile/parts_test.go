package modelfile_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
)

const partsSpec = `
parts:
  cell:
    nodes:
      u: {type: input}
      reservoir: {type: esn_layer, inputs: u, units: 8}
nodes:
  x: {type: input, width: 1}
  a: {part: cell, inputs: x}
  b: {part: cell, inputs: x}
  c: {part: cell, inputs: a/reservoir}
  esn: {factory: ott_esn, inputs: x, feedback_size: 1, output_size: 1, reservoir_size: 9}
  y: {type: readout, inputs: [b, c, esn], width: 1}
ties: [a, b]
`

func TestPartsInASpecAreThoseInGo(t *testing.T) {
	cell := graph.New(0)
	cell.Add("reservoir", nodes.ESNLayer{Units: 8}, cell.Add("u", nodes.Input{}))
	esn, err := factories.OttESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}, Reservoir: nodes.ESNLayer{Units: 9}}.Build(0)
	require.NoError(t, err)
	g := graph.New(3)
	x := g.Add("x", nodes.Input{Width: 1})
	a, b := g.AddPart("a", cell, x), g.AddPart("b", cell, x)
	g.Add("y", nodes.Readout{Width: 1}, b, g.AddPart("c", cell, a.Node("reservoir")), g.AddPart("esn", esn.Graph(), x))
	g.Tie(a, b)
	want, err := g.Compile()
	require.NoError(t, err)
	got, err := parse(t, partsSpec).Build(3)
	require.NoError(t, err)
	require.Equal(t, want.Fingerprint(), got.Fingerprint())
}

func TestScopedKeysReachNodesInParts(t *testing.T) {
	spec := parse(t, partsSpec)
	for key, want := range map[string][]int{
		"b/reservoir.units":    {5, 5, 8, 9},
		"c/reservoir.units":    {8, 8, 5, 9},
		"cell/reservoir.units": {5, 5, 5, 9},
		"esn/reservoir.units":  {8, 8, 8, 5},
		"esn.reservoir_size":   {8, 8, 8, 5},
		"y.objective.alpha":    {8, 8, 8, 9},
	} {
		changed, err := spec.Set(key, "5")
		require.NoError(t, err)
		model, err := changed.Build(1)
		require.NoError(t, err)
		for k, site := range []string{"a", "b", "c", "esn"} {
			node, err := model.Node(site + "/reservoir")
			require.NoError(t, err)
			require.Equal(t, want[k], node.Op.Port().Width, key)
		}
	}
	for key, want := range map[string]string{
		"a/reservior.units":    `did you mean "a/reservoir"?`,
		"esn/reservoir.unit":   `node "esn/reservoir": unknown setting "unit"`,
		"cell/reservoir.unit":  `unknown setting "unit"`,
		"reservoir.units":      `did you mean "cell/reservoir.units"?`,
		"cell.reservoir.units": `did you mean "cell/reservoir.units"?`,
		"a.units":              "is a part, whose settings are named a/NODE.setting",
	} {
		_, err := spec.Set(key, "5")
		require.ErrorContains(t, err, want)
	}
}

func TestASpecTakesAModelFileAsAPart(t *testing.T) {
	t.Chdir(t.TempDir())
	old := forecaster(t).Model
	require.NoError(t, modelfile.Save("old.tarn", old))
	spec := parse(t, fmt.Sprintf("nodes: {u: {type: input, width: %d}, old: {model: old.tarn, inputs: u}}\nfeeds: {from: old, to: u}", old.InputWidth()))
	model, err := spec.Build(1)
	require.NoError(t, err)
	require.Equal(t, run(t, old, old.NewState(), 0, 20), run(t, model, model.NewState(), 0, 20))
}

func TestMistakesInPartsHaveTheirLines(t *testing.T) {
	doubling := "parts:\n  p0: {nodes: {u: {type: input}}}\n"
	for k := range 40 {
		doubling += fmt.Sprintf("  p%d: {nodes: {a: {part: p%d}, b: {part: p%[2]d}}}\n", k+1, k)
	}
	for _, c := range [][3]string{
		{"units: 8", "units: 0", `line 6: node "cell/reservoir": units is 0`},
		{"b: {part: cell, inputs: x}", "b: {part: cell, inputs: [x, x]}", `line 10: node "b": the part reads 1 input`},
		{"[a, b]", "[a, c]", `line 11: node "c/reservoir": reads inputs of widths [8], but is tied to "a/reservoir"`},
		{"u: {type: input}", "u: {part: cell}", `line 5: node "cell/u": no part named "cell" is defined before this`},
		{"a: {part: cell,", "a: {part: cell, units: 3,", `line 9: node "a": takes no keys but part and inputs`},
		{"[a, b]", "a", "line 14: a tie is"},
		{"ott_esn", "ot_esn", `did you mean "ott_esn"?`},
		{"parts:\n", doubling, "which is the limit"},
	} {
		spec, err := modelfile.ParseSpec([]byte(strings.Replace(partsSpec, c[0], c[1], 1)))
		if err == nil {
			_, err = spec.Build(1)
		}
		require.ErrorContains(t, err, c[2])
	}
}

func TestOnlyTiesLoopsAndObserversRaiseTheVersion(t *testing.T) {
	untied := strings.Replace(partsSpec, "ties: [a, b]", "", 1)
	for text, want := range map[string]int{
		untied:                  1,
		partsSpec:               2,
		untied + "observers: y": 2,
		untied + "  sum: {type: add, inputs: [x, late]}\n  late: {type: delay, inputs: sum}": 2,
	} {
		model, err := parse(t, text).Build(1)
		require.NoError(t, err)
		file := &modelfile.File{Model: model}
		require.Equal(t, model.Fingerprint(), reload(t, file).Model.Fingerprint())
		parts := unpack(t, encode(t, file))
		var header struct{ Version int }
		require.NoError(t, json.Unmarshal(parts["manifest.json"], &header))
		require.Equal(t, want, header.Version)
		if want == 2 {
			parts["manifest.json"] = bytes.Replace(parts["manifest.json"], []byte(`"version": 2`), []byte(`"version": 1`), 1)
			refused(t, parts.pack(t, zip.Store), "uses fields of format 2")
		}
	}
}

// The sample has ties, a loop and an observer, and holds its own inputs and outputs.
// Never write it again.
func TestAFileOfFormat2GivesItsStoredOutputs(t *testing.T) {
	file, err := modelfile.Open("testdata/format2/composed.tarn")
	require.NoError(t, err)
	got, err := file.Model.Observe(t.Context(), file.Arrays["inputs"], graph.From(file.State))
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(file.Arrays["outputs"], got, 1e-8))
}
