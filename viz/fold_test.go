package viz_test

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/pdf/pdftest"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/viz"
)

func dotOf(t *testing.T, options viz.Options, m *graph.Model) string {
	t.Helper()
	var dot strings.Builder
	require.NoError(t, options.DOT(&dot, m))
	return dot.String()
}

func texts(t *testing.T, m *graph.Model) []string {
	t.Helper()
	return slices.Sorted(maps.Keys(drawn(t, m)))
}

func tiedRing(t *testing.T) *graph.Model {
	t.Helper()
	m, err := factories.ParallelESN{Base: factories.Base{FeedbackSize: 128, OutputSize: 128}, Reservoir: nodes.ESNLayer{Units: 20}, Tied: true}.Build(1)
	require.NoError(t, err)
	return m
}

func TestARingFoldsToFitAPage(t *testing.T) {
	m := tiedRing(t)
	assert.Subset(t, texts(t, m), []string{"cell_1 … cell_16|x 16, tied", "#1 to 16: 16 × 8", "128, next step"})
	var svg strings.Builder
	require.NoError(t, viz.SVG(&svg, m))
	width, err := strconv.Atoi(regexp.MustCompile(`width="(\d+)pt"`).FindStringSubmatch(svg.String())[1])
	require.NoError(t, err)
	assert.Less(t, width, 504)
	assert.Contains(t, svg.String(), ">index = 0 to 15<")

	expanded := dotOf(t, viz.Options{Expand: true, Direction: viz.LeftToRight}, m)
	assert.Contains(t, expanded, "rankdir=LR")
	assert.Equal(t, 16, strings.Count(expanded, "subgraph"))
	assert.Equal(t, 15, strings.Count(expanded, `\ntied to cell_1"`))
}

func TestDetail(t *testing.T) {
	m := twoHeads(t)
	assert.Contains(t, dotOf(t, viz.Options{Detail: viz.Names}, m), `[label="fast",`)
	assert.NotContains(t, dotOf(t, viz.Options{}, m), "activation")
	assert.Contains(t, dotOf(t, viz.Options{Detail: viz.AllSettings}, m), "activation = tanh")
}

func TestUnlikeMembersFoldByRole(t *testing.T) {
	for _, separator := range []string{"/", "_"} {
		g := graph.New(1)
		u := g.Add("u", nodes.Input{Width: 1})
		var estimates []graph.Ref
		for k, radius := range []float64{0.5, 1. / 3, 0.98765} {
			name, x := fmt.Sprint("m", k+1, separator), u
			if k > 0 {
				x = g.Add(name+"root", nodes.Sqrt{}, x)
			}
			x = g.Add(name+"reservoir", nodes.ESNLayer{Units: 20, SpectralRadius: &radius, Activation: []nodes.Activation{"tanh", "relu"}[k%2]}, x)
			estimates = append(estimates, g.Add(name+"readout", nodes.Readout{Width: 1}, x))
		}
		g.Add("median", nodes.Median{}, estimates...)
		assert.Subset(t, texts(t, compile(t, g)), []string{"m1 … m3|x 3", "root|(sqrt)|in 2 of 3", "1, to m1", "3 × 1",
			"reservoir|(esn_layer)|units = 20|spectral_radius = 0.3333 to 0.9877|leak_rate = 1|activation = relu or tanh"})
	}
}

func TestOnlyLongChainsOfPartsFold(t *testing.T) {
	layer := graph.New(1)
	layer.Add("root", nodes.Sqrt{}, layer.Add("square", nodes.Square{}, layer.Add("in", nodes.Input{})))
	chain := func(length int) *graph.Model {
		g := graph.New(1)
		last := g.Add("u", nodes.Input{Width: 1})
		for k := range length {
			last = g.AddPart(fmt.Sprint("layer", k+1), layer, last)
		}
		return compile(t, g)
	}
	assert.Subset(t, texts(t, chain(3)), []string{"layer1", "layer2", "layer3"})
	assert.Subset(t, texts(t, chain(40)), []string{"layer1 … layer40|x 40", "1, to layer1", "1, between copies", "1, from layer40"})
}

func TestARingOfDelayedLinksFolds(t *testing.T) {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	for k := range 6 {
		late := g.Add(fmt.Sprint("late", k), nodes.Delay{}, graph.Ref(fmt.Sprint("cell", (k+1)%6)))
		g.Output(g.Add(fmt.Sprint("cell", k), nodes.ESNLayer{Units: 20}, u, late))
	}
	assert.Subset(t, texts(t, compile(t, g)), []string{"late0 … late5|(delay)|x 6|lags = 1", "20, delayed, between copies", "#2: 20"})
}

func TestOrderTiesAndDelayedLinksAreShown(t *testing.T) {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	left := g.Add("left", nodes.ESNLayer{Units: 20}, u, g.Add("late", nodes.Delay{Lags: []int{1}}, "right"))
	right := g.Add("right", nodes.ESNLayer{Units: 20}, u, left)
	g.Tie(left, right)
	g.Output(g.Add("sum", nodes.Add{}, left, right))
	m := compile(t, g)
	groups := drawn(t, m)
	assert.Contains(t, groups["20, delayed"].Inner, "stroke-dasharray")
	dot := dotOf(t, viz.Options{}, m)
	assert.Equal(t, []int{2, 2, 1}, []int{strings.Count(dot, "#1: 1"), strings.Count(dot, "#2: 20"), strings.Count(dot, "tied to left")})
}

func TestUsersTextStaysTextInFramesAndPDF(t *testing.T) {
	const hostile = `"] } (λ) \N &lt; `
	part := graph.New(1)
	part.Add("km/h", nodes.Sqrt{}, part.Add("square", nodes.Square{}, part.Add("in", nodes.Input{})))
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	g.Tie(g.AddPart(hostile+"a", part, u), g.AddPart(hostile+"b", part, u))
	m := compile(t, g)
	assert.Subset(t, texts(t, m), []string{hostile + "b|tied to " + hostile + "a", "km/h|(sqrt)"})
	var file bytes.Buffer
	require.NoError(t, viz.PDF(&file, m))
	assert.Subset(t, pdftest.Lines(t, file.Bytes()), []string{hostile + "b", "tied to " + hostile + "a", "km/h"})
}
