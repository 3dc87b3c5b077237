package modelfile_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

var _ factories.Factory = (*modelfile.Spec)(nil)

const fullSpec = `# Two reservoirs.
seed: 7
nodes:
  u: {type: input}
  d: input
  slow: &shared
    type: esn_layer
    inputs: [u, d]
    units: 20
    leak_rate: 0.1
    topology: {connections: 3}
  v1.fast:
    <<: *shared
    leak_rate: 1
    topology.connections: 4
    input_initializer: sign
  own:
    type: esn_layer
    inputs: u
    recurrent: [[0, 0.5], [-0.5, 0]]
    leak_rates: [0.5, 1]
  features: {type: concatenate, inputs: [slow, v1.fast, own]}
  y:
    type: readout
    inputs: features
    width: feedback_size
    objective: {type: ridge, alpha: 1e-3}
feeds:
  - {from: y, to: u}
outputs: [y, own]
`

func parse(t testing.TB, text string) *modelfile.Spec {
	t.Helper()
	spec, err := modelfile.ParseSpec([]byte(text))
	require.NoError(t, err)
	return spec
}

func TestASpecIsTheGraphThatGoWouldBuild(t *testing.T) {
	g := graph.New(7)
	u, d := g.Add("u", nodes.Input{Width: 2}), g.Add("d", nodes.Input{Width: 1})
	slow := g.Add("slow", nodes.ESNLayer{Units: 20, LeakRate: new(0.1), Topology: weights.RandomSparse{Connections: 3}}, u, d)
	fast := g.Add("v1.fast", nodes.ESNLayer{Units: 20, Topology: weights.RandomSparse{Connections: 4}, InputInitializer: weights.Sign{}}, u, d)
	own := g.Add("own", nodes.ESNLayer{Recurrent: mat.NewDense(2, 2, []float64{0, 0.5, -0.5, 0}), LeakRates: []float64{0.5, 1}}, u)
	y := g.Add("y", nodes.Readout{Width: 2, Objective: solvers.Ridge{Alpha: new(1e-3)}}, g.Add("features", nodes.Concatenate{}, slow, fast, own))
	g.Feed(y, u)
	g.Output(y, own)
	want, err := g.Compile()
	require.NoError(t, err)

	utf16 := "\xff\xfe" + strings.Join(strings.Split(fullSpec, ""), "\x00") + "\x00"
	for _, text := range []string{fullSpec, "\ufeff" + strings.ReplaceAll(fullSpec, "\n", "\r\n"), utf16, "---\n" + fullSpec + "---\n"} {
		spec := parse(t, text)
		got, err := spec.WithSizes(modelfile.Sizes{Feedback: 2, Driver: 1}).Build(spec.Seed(42))
		require.NoError(t, err)
		assert.Equal(t, encode(t, &modelfile.File{Model: want}), encode(t, &modelfile.File{Model: got}))
	}
}

func TestTheManualsSpecFits(t *testing.T) {
	page, err := os.ReadFile("../docs/specs.md")
	require.NoError(t, err)
	for _, text := range strings.Split(string(page), "```yaml")[1:] {
		text, _, _ = strings.Cut(text, "```")
		model, err := parse(t, text).WithSizes(modelfile.Sizes{Feedback: 2, Output: 2}).Build(1)
		require.NoError(t, err)
		fitted, _, err := trainers.Fit(t.Context(), model, trainers.Series(wave(0, 500, 2)), trainers.Options{})
		require.NoError(t, err)
		future, err := fitted.Forecast(t.Context(), wave(0, 500, 2), 20)
		require.NoError(t, err)
		assert.True(t, mat.EqualApprox(wave(500, 520, 2), future, 1e-3))
	}
}

func TestAGroupKeepsTheDefaultsThatASpecLeavesOut(t *testing.T) {
	model, err := parse(t, specStart+`  x: {type: optical_reservoir, inputs: u, grid: {columns: 32}, forward: [phase_mask, {type: free_space, distance: 0.01}]}`).Build(1)
	require.NoError(t, err)
	got := model.Plan().Nodes[1].Settings.(nodes.OpticalReservoir)
	want := chain(t, nodes.OpticalReservoir{}).Plan().Nodes[1].Settings.(nodes.OpticalReservoir).Grid
	want.Columns = 32
	assert.Equal(t, want, got.Grid)
	assert.Len(t, got.Loop.Forward, 2)
}

func TestSpecOverrides(t *testing.T) {
	original := parse(t, fullSpec+"feedback_size: 1\ndriver_size: 1")
	spec := original
	for _, change := range [][2]string{{"v1.fast.topology", "dense"}, {"y.objective.alpha", "0"}, {"feedback_size", "3"}, {"d.width", "5"}} {
		var err error
		spec, err = spec.Set(change[0], change[1])
		require.NoError(t, err)
	}
	model, err := spec.Build(1)
	require.NoError(t, err)
	plan := model.Plan()
	assert.Equal(t, 8, model.InputWidth())
	assert.Equal(t, weights.RandomDense{}, plan.Nodes[3].Settings.(nodes.ESNLayer).Topology)
	assert.Zero(t, *plan.Nodes[6].Settings.(nodes.Readout).Objective.(solvers.Ridge).Alpha)

	model, err = original.Build(1)
	require.NoError(t, err)
	assert.Equal(t, 2, model.InputWidth())

	for key, want := range map[string]string{
		"slow.unitz":     `node "slow": unknown setting "unitz"; did you mean "units"?`,
		"slw.units":      `unknown node "slw"; did you mean "slow"?`,
		"units":          `did you mean "slow.units"?`,
		"size":           `want NODE.setting`,
		"slow.leak_rate": `leak_rate is 2; want a finite number at least 0 and at most 1`,
	} {
		_, err := spec.Set(key, "2")
		require.ErrorContains(t, err, want)
	}
}

func TestWidthsComeFromTheData(t *testing.T) {
	for text, want := range map[string][]int{
		"nodes: {a: input, b: input, y: {type: readout, inputs: a}}":                                    {1, 2, 3},
		"{nodes: {a: input, b: input, y: {type: power, inputs: b}}, feeds: {from: y, to: b}}":           {2, 1, 1},
		"nodes: {a: {type: input, width: 9}, x: {type: esn_layer, inputs: a, units: output_size}}":      {9, 3},
		`{"nodes": {"a": {"type": "input"}, "y": {"type": "readout", "inputs": ["a"], "width": null}}}`: {1, 3},
	} {
		model, err := parse(t, text).WithSizes(modelfile.Sizes{Feedback: 1, Driver: 2, Output: 3}).Build(1)
		require.NoError(t, err, text)
		for i, v := range model.Plan().Nodes {
			assert.Equal(t, want[i], v.Port.Width, text)
		}
	}
}

var specMistakes = map[string]string{
	"  x: {type: esn_layer, inputs: u,\n     spectral_raduis: 1}": `line 4: node "x": unknown setting "spectral_raduis"; did you mean "spectral_radius"?`,
	"  x: {type: esn_layr}":                                        `line 3: node "x": unknown node type "esn_layr"; did you mean "esn_layer"?`,
	"  x: {type: power, input: u}":                                 `did you mean "inputs"?`,
	"  x: {inputs: u}":                                             `line 3: node "x": type is empty; want one of`,
	"  x:":                                                         `line 3: node "x": has no type`,
	"  x: [power]":                                                 `line 3: node "x": type is a list of 1`,
	"  x: {type: esn_layer, units: 1.5}":                           `line 3: node "x": units is "1.5"; want a whole number`,
	"  x: {type: esn_layer, units: 0}":                             `units is 0; want a whole number at least 1`,
	"  x: {type: esn_layer, leak_rate: .nan}":                      `leak_rate is ".nan"; want a finite number`,
	"  x: {type: esn_layer, leak_rate: 0,5}":                       `unknown setting "5"`,
	"  x: {type: esn_layer, leak_rates: [1, ~]}":                   `leak_rates.1 is empty`,
	"  x: {type: esn_layer, topology: sprase}":                     `unknown topology "sprase"; did you mean "sparse"?`,
	"  x: {type: esn_layer, topology: {conections: 1}}":            `unknown topology setting "conections"; did you mean "connections"?`,
	"  x: {type: esn_layer, recurrent: [[1, 2],\n    [3]]}":        `line 4: node "x": recurrent has 1 numbers in row 1; want 2`,
	"  x: {type: esn_layer, recurrent: [[1, a]]}":                  `recurrent.0.1 is "a"`,
	"  x: {type: esn_layer, recurrent: [[]]}":                      `has 0 numbers in row 0`,
	"  x: {type: power, inputs: uu}":                               `line 3: unknown node "uu"; did you mean "u"?`,
	"  x: {type: power, inputs: [u, u]}":                           `line 3: node "x": reads one node, and got 2`,
	"  x: {type: power, inputs: z}\n  z: {type: power, inputs: x}": `line 3: cycle x -> z -> x`,
	"  x: {type: readout, inputs: u}":                              `line 3: node "x": takes its width from output_size, which is 0`,
	"  u: input":                                                   `line 3: "u" was already given on line 2`,
	"\tx: input":                                                   `line 3: not valid YAML: found character that cannot start any token, in "\tx: input"`,
	"seed: -1":                                                     `line 3: seed is "-1"`,
	"output: u":                                                    `line 3: unknown key "output"; did you mean "outputs"?`,
	"feeds: [{from: u}]":                                           `line 3: want each feed to be {from: NODE, to: INPUT}`,
	"---\nseed: 1":                                                 `a second document`,
	"seed: &a [*a]":                                                `line 3: `,
	"a: &a [0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]\nb: &b [" + strings.Repeat("*a,", 200) + "]\nc: [" + strings.Repeat("*b,", 200) + "]": `once its aliases are expanded`,
}

const specStart = "nodes:\n  u: {type: input, width: 2}\n"

func TestSpecMistakesNameTheirLine(t *testing.T) {
	for rest, want := range specMistakes {
		spec, err := modelfile.ParseSpec([]byte(specStart + rest))
		if err == nil {
			_, err = spec.Build(1)
		}
		assert.ErrorContains(t, err, want, rest)
	}
	for _, text := range []string{"", "# nothing", "nodes: [a]", "a,b\n1,2", "[1]"} {
		_, err := modelfile.ParseSpec([]byte(text))
		assert.ErrorContains(t, err, `"nodes" is`, text)
	}
}

func TestASpecReportsEveryMistakeInOrder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "graph.yaml")
	require.NoError(t, os.WriteFile(path, []byte("sed: 1\n"+specStart+"  x:\n    type: power\n    exponent: -1\n    sign_preserving: maybe"), 0o600))
	_, err := modelfile.LoadSpec(path)
	require.EqualError(t, err, path+`, line 1: unknown key "sed"; did you mean "seed"?
`+path+`, line 6: node "x": exponent is -1; want a finite number at least 0
`+path+`, line 7: node "x": sign_preserving is "maybe"; want true or false`)
	var first *modelfile.SpecError
	require.ErrorAs(t, err, &first)
	assert.Equal(t, 1, first.Line)
}
