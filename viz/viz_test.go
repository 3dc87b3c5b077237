package viz_test

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/color"
	"image/png"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/viz"
)

// group is a node or an edge of an SVG.
type group struct {
	Class string   `xml:"class,attr"`
	Texts []string `xml:"text"`
	Inner string   `xml:",innerxml"`
}

// drawn returns the groups of a model's SVG by their text. With -artifacts, the
// pictures are kept.
func drawn(t *testing.T, m *graph.Model) map[string]group {
	t.Helper()
	path := filepath.Join(t.ArtifactDir(), t.Name())
	if !testing.Short() {
		require.NoError(t, viz.Save(path+".png", m))
	}
	require.NoError(t, viz.Save(path+".svg", m))
	svg, err := os.ReadFile(path + ".svg")
	require.NoError(t, err)
	var picture struct {
		Groups []group `xml:"g>g"`
	}
	require.NoError(t, xml.Unmarshal(svg, &picture))
	groups := map[string]group{}
	for _, g := range picture.Groups {
		for i, text := range g.Texts {
			g.Texts[i] = strings.TrimSpace(text)
		}
		groups[strings.Join(g.Texts, "|")] = g
	}
	return groups
}

func compile(t *testing.T, g *graph.Graph) *graph.Model {
	t.Helper()
	m, err := g.Compile()
	require.NoError(t, err)
	return m
}

func twoHeads(t *testing.T) *graph.Model {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 3})
	d := g.Add("weather", nodes.Input{Width: 2})
	s := g.Add("scaled", nodes.Standardize{}, u)
	fast := g.Add("fast", nodes.ESNLayer{Units: 30, InputScale: new(0.1)}, s, d)
	slow := g.Add("slow", nodes.ESNLayer{Units: 20, LeakRate: new(0.2)}, fast)
	z := g.Add("features", nodes.Concatenate{}, s, g.Add("cubed", nodes.Power{Exponent: new(3.0)}, fast), slow)
	g.Feed(g.Add("next", nodes.Readout{Width: 3, Objective: solvers.Ridge{Alpha: new(0.01)}}, z), u)
	g.Add("trend", nodes.Readout{Width: 1}, slow)
	return compile(t, g)
}

func TestTwoHeads(t *testing.T) {
	groups := drawn(t, twoHeads(t))
	for text, look := range map[string]string{
		"u|(input)|columns 1 to 3": "<ellipse",
		"fast|(esn_layer)|units = 30|spectral_radius = 0.9|leak_rate = 1|input_scale = 0.1": "#0072b2",
		"scaled|(standardize)":       "#9a8500",
		"cubed|(power)|exponent = 3": "#666666",
		"features|(concatenate)":     "#a8558a",
		"next|(readout, not fitted)|objective = ridge|objective.alpha = 0.01": "stroke-dasharray",
		"3, next step": "stroke-dasharray",
		"53":           "<path",
	} {
		require.Contains(t, groups, text)
		assert.Contains(t, groups[text].Inner, look, text)
	}
	assert.NotContains(t, groups["53"].Inner, "stroke-dasharray")
}

func TestFittedReadoutIsMarked(t *testing.T) {
	m, err := factories.OttESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1}, Reservoir: nodes.ESNLayer{Units: 20}}.Build(1)
	require.NoError(t, err)
	wave := mat.NewDense(300, 1, nil)
	wave.Apply(func(r, _ int, _ float64) float64 { return math.Sin(float64(r)) }, wave)
	m, _, err = trainers.Fit(t.Context(), m, trainers.Series(wave), trainers.Options{})
	require.NoError(t, err)
	for text, g := range drawn(t, m) {
		assert.Equal(t, strings.HasPrefix(text, "output|(readout, fitted)"), strings.Count(g.Inner, `stroke="#d55e00"`) == 2 && g.Class == "node", text)
	}
}

// peak is a user's node that pools a sequence.
type peak struct {
	Note string `setting:"note"`
}

func (p peak) Build([]graph.Port, graph.Seed) (graph.Op, error) { return p, nil }
func (peak) Port() graph.Port                                   { return graph.Port{Width: 1, AtEnd: true} }
func (peak) Init() []float64                                    { return []float64{0} }
func (peak) Kernel() graph.Kernel                               { return nil }

func TestHostileNames(t *testing.T) {
	g := graph.New(1)
	last := g.Add("graph", nodes.Input{Width: 1})
	shown := map[string]string{
		`"]; n0 -> n0 [label="`:      `"]; n0 -> n0 [label="`,
		`\N \G \l C:\new\`:           `\N \G \l C:\new\`,
		`<b>&amp; &#60; &x</b>{a|b}`: `<b>&amp; &#60; &x</b>{a|b}`,
		"a\nb\x00\x1b\u202e\uffffc":  "a bc",
		"Größe λ température\xff":    "Größe λ température\ufffd",
		strings.Repeat("long", 9000): strings.Repeat("long", 10)[:39] + "…" + strings.Repeat("long", 5),
	}
	for name := range shown {
		last = g.Add(name, nodes.Concatenate{}, last)
	}
	g.Add("mine", peak{Note: `--> "]]>`}, last)
	groups := drawn(t, compile(t, g))
	for _, text := range shown {
		assert.Contains(t, groups, text+"|(concatenate)")
	}
	assert.Contains(t, groups["mine|(viz_test.peak)|note = --> \"]]>"].Inner, "#0072b2", "a node with memory")
	assert.Contains(t, groups, "1, at end")
}

func TestPNGEdgesAreLines(t *testing.T) {
	if testing.Short() {
		t.Skip("reads two million pixels")
	}
	var file bytes.Buffer
	require.NoError(t, viz.PNG(&file, twoHeads(t)))
	picture, err := png.Decode(&file)
	require.NoError(t, err)
	size := picture.Bounds().Size()
	pixels := map[color.Color]float64{}
	for i := range size.X * size.Y {
		pixels[picture.At(i%size.X, i/size.X)] += 1 / float64(size.X*size.Y)
	}
	for _, edge := range []color.RGBA{{0x44, 0x44, 0x44, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0, 0, 0, 0xff}} {
		assert.Positive(t, pixels[edge], edge)
		assert.Less(t, pixels[edge], 0.01, "a filled curve covers far more")
	}
}

func TestConcurrentDrawingsAgree(t *testing.T) {
	g := graph.New(1)
	g.Add("squared", nodes.Power{}, g.Add("u", nodes.Input{Width: 1}))
	m := compile(t, g)
	var pictures [8]bytes.Buffer
	var all sync.WaitGroup
	for i := range pictures {
		all.Go(func() {
			assert.NoError(t, []func(io.Writer, *graph.Model) error{viz.SVG, viz.PNG}[i%2](&pictures[i], m))
		})
	}
	all.Wait()
	for i := range pictures {
		assert.True(t, bytes.Equal(pictures[i%2].Bytes(), pictures[i].Bytes()), i)
	}
}

func TestAnEdgePastManyLayersIsTwoStubs(t *testing.T) {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	last := u
	for i := range 250 {
		last = g.Add(fmt.Sprint(i), nodes.Power{}, last)
	}
	g.Feed(g.Add("output", nodes.Readout{Width: 1}, g.Add("both", nodes.Concatenate{}, u, last)), u)
	var svg strings.Builder
	require.NoError(t, viz.SVG(&svg, compile(t, g)))
	for _, text := range []string{">to both<", ">from u<", ">to u<", ">from output<"} {
		assert.Equal(t, 1, strings.Count(svg.String(), text), text)
	}
}

func TestLongEdgesToOneNodeShareAStub(t *testing.T) {
	g := graph.New(1)
	all := []graph.Ref{g.Add("u", nodes.Input{Width: 1})}
	for i := range 40 {
		all = append(all, g.Add(fmt.Sprint("p", i), nodes.Power{}, all[i]))
	}
	g.Add("output", nodes.Readout{Width: 1}, g.Add("all", nodes.Concatenate{}, all...))
	var dot strings.Builder
	require.NoError(t, viz.DOT(&dot, compile(t, g)))
	assert.Equal(t, 10, strings.Count(dot.String(), `"to all"`))
	assert.Equal(t, 1, strings.Count(dot.String(), `"from `))
	assert.Contains(t, dot.String(), `"from u\np0\nand 8 more"`)
}

func TestRefusals(t *testing.T) {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	for i := range 500 {
		g.Add(fmt.Sprint(i), nodes.Power{}, u)
	}
	huge := compile(t, g)
	assert.NoError(t, viz.SVG(io.Discard, huge), "its copies fold")
	assert.ErrorContains(t, viz.Options{Expand: true}.SVG(io.Discard, huge), "2001 nodes, edges and bends")

	g = graph.New(1)
	first := g.Add("u", nodes.Input{Width: 1})
	for i, last := 0, first; i < 30; i++ {
		last = g.Add(fmt.Sprint(i), nodes.Concatenate{}, last, first, first, first, first, first)
	}
	assert.ErrorContains(t, viz.SVG(io.Discard, compile(t, g)), "write it as DOT", "few edges, but long ones")
	assert.NoError(t, viz.DOT(io.Discard, huge))
	assert.ErrorContains(t, viz.Save("graph.jpg", huge), ".svg, .png, .pdf or .dot")
	assert.ErrorContains(t, viz.Options{Detail: "some"}.DOT(io.Discard, huge), "names")
	assert.ErrorContains(t, viz.PNG(io.Discard, nil), "nil")
}

func TestPNGKeepsNoCanvas(t *testing.T) {
	model := twoHeads(t)
	heldAfter := func(drawings int) int64 {
		for range drawings {
			require.NoError(t, viz.PNG(io.Discard, model))
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	before := heldAfter(1)
	assert.Less(t, heldAfter(3)-before, int64(4<<20), "one canvas takes more")
}

func TestOpticalLoopIsDrawnInsideItsNode(t *testing.T) {
	m, err := factories.OpticalESN{Base: factories.Base{FeedbackSize: 3, OutputSize: 3, DriverSize: 1}}.Build(1)
	require.NoError(t, err)
	groups := drawn(t, m)
	for text, class := range map[string]string{
		"reservoir|(optical_reservoir)|grid.columns = 16|grid.rows = 16|grid.width = 0.0006|grid.height = 0.0006|grid.wavelength = 1e-06": "cluster",
		"phase_mask": "node", "free_space|distance = 0.02": "node", "saturable": "node", "detector": "node", "delay line|feedback_gain = 0.8|delay = 1": "node",
	} {
		assert.Equal(t, class, groups[text].Class, text)
	}
	var dot strings.Builder
	require.NoError(t, viz.DOT(&dot, m))
	assert.Equal(t, 2, strings.Count(dot.String(), "dir=back"), "the feed and the delay line")
}
