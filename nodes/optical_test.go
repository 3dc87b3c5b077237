package nodes_test

import (
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/optics"
)

func opticalGrid(columns, rows int) optics.Grid {
	return optics.Grid{Columns: columns, Rows: rows, Width: 4e-4, Height: 3e-4, Wavelength: 1e-6}
}

func opticalModel(node nodes.OpticalReservoir, channels int) (*graph.Model, error) {
	g := graph.New(1)
	g.Add("bench", node, g.Add("u", nodes.Input{Width: channels}))
	return g.Compile()
}

func opticalRipples(rows, columns int) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(r, c int, _ float64) float64 { return 1 + math.Sin(float64(r*(c+2)+c)) }, m)
	return m
}

func opticalImages(t *testing.T, node nodes.OpticalReservoir, u *mat.Dense) *mat.Dense {
	t.Helper()
	model, err := opticalModel(node, u.RawMatrix().Cols)
	require.NoError(t, err)
	images, err := model.Run(t.Context(), u)
	require.NoError(t, err)
	return images
}

func init() { modelfile.Register("optical_test_tanh", math.Tanh) }

// crowdedBench has every element, and is large enough to be shared by cores.
func crowdedBench() nodes.OpticalReservoir {
	return nodes.OpticalReservoir{
		Grid: opticalGrid(20, 16), Beam: optics.PlaneWave{TiltX: 0.001}, Encoding: nodes.Phase, TimeMask: []float64{1, -0.5, 0.3},
		Detector: optics.Detector{Binning: 2, Noise: 0.01, Bits: 20, FullScale: new(50.0)},
		Loop: optics.Loop{Delay: new(5), Feedback: []optics.Element{optics.Nonlinear{Response: math.Tanh}, optics.PhaseMask{}}, Forward: []optics.Element{
			optics.PhaseMask{Mask: opticalRipples(16, 20), Period: new(1.0)},
			optics.Sequence{Elements: []optics.Element{optics.ThinLens{FocalLength: 0.05, Radius: new(1e-4)}, optics.PhaseMask{}}},
			optics.SLM{Mask: opticalRipples(2, 3), Width: new(2e-4)},
			optics.RoundAperture{Radius: 2e-4}, optics.RectangularAperture{Width: 3.5e-4, Height: 1}, optics.MaskAperture{Mask: opticalRipples(16, 20)},
			optics.FreeSpace{Distance: new(0.01), Method: optics.Fresnel, Padding: 2, BandLimit: true}, optics.Saturable{},
		}},
	}
}

func TestOpticalReservoirKeepsTheContracts(t *testing.T) {
	graphtest.Check(t, nodes.OpticalReservoir{}, 1)
	graphtest.Check(t, nodes.OpticalReservoir{Grid: opticalGrid(5, 3), TimeMask: []float64{1, 0.8}, Loop: optics.Loop{Delay: new(7)}}, 2)
	graphtest.Check(t, crowdedBench(), 2, 1)
}

func TestAnAliasedBeamIsRefusedUnlessItWasSaved(t *testing.T) {
	node := nodes.OpticalReservoir{Beam: optics.PlaneWave{TiltX: 0.001}}
	model, err := opticalModel(node, 1)
	require.NoError(t, err)
	node.Beam = optics.PlaneWave{TiltX: 0.04}
	_, err = opticalModel(node, 1)
	require.ErrorContains(t, err, "too coarse for [plane_wave]")
	v := &model.Plan().Nodes[1]
	_, err = graph.Saved{Settings: node, Weights: v.Weights()}.Build(v.Ports, v.Seed)
	require.NoError(t, err)
}

func TestOpticalReservoirIsTheSameOnAnyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	alone := opticalImages(t, crowdedBench(), opticalRipples(20, 2))
	runtime.GOMAXPROCS(3)
	assert.True(t, mat.Equal(alone, opticalImages(t, crowdedBench(), opticalRipples(20, 2))))
}

func TestOpticalEncodings(t *testing.T) {
	node := nodes.OpticalReservoir{
		Grid: opticalGrid(2, 1), Beam: optics.PlaneWave{}, TimeMask: []float64{2}, InputOffset: new(0.25),
		Patterns: mat.NewDense(2, 2, []float64{1, 0, 0.5, -1}), Loop: optics.Loop{Forward: []optics.Element{}},
	}
	for encoding, want := range map[nodes.Encoding][]complex128{nodes.Amplitude: {4.5, -3.5}, nodes.Phase: {cmplx.Exp(4.5i), cmplx.Exp(-3.5i)}} {
		node.Encoding = encoding
		model, err := opticalModel(node, 2)
		require.NoError(t, err)
		state := model.NewState()
		_, err = model.Run(t.Context(), mat.NewDense(1, 2, []float64{1, 2}), graph.Advance(state))
		require.NoError(t, err)
		light, err := nodes.Light(model, state, "bench")
		require.NoError(t, err)
		assert.Equal(t, want, light.Field)
		_, err = nodes.Light(model, state, "u")
		assert.ErrorContains(t, err, "not an optical reservoir")
	}
}

func TestOpticalChannelsAreToldApart(t *testing.T) {
	first, second := mat.NewDense(1, 2, []float64{1, 0}), mat.NewDense(1, 2, []float64{0, 1})
	assert.False(t, mat.EqualApprox(opticalImages(t, nodes.OpticalReservoir{}, first), opticalImages(t, nodes.OpticalReservoir{}, second), 0.01))
}

func TestOpticalDetectorNoiseIsFreshAtEachStep(t *testing.T) {
	node, dark := nodes.OpticalReservoir{Detector: optics.Detector{Noise: 1}}, mat.NewDense(2, 1, nil)
	images := opticalImages(t, node, dark)
	assert.NotEqual(t, images.RawRowView(0), images.RawRowView(1))
	assert.Equal(t, images, opticalImages(t, node, dark))
}

func TestOpticalOverflowIsAnError(t *testing.T) {
	model, err := opticalModel(nodes.OpticalReservoir{Grid: opticalGrid(3, 3), Loop: optics.Loop{Forward: []optics.Element{}, FeedbackGain: new(1e3)}}, 1)
	require.NoError(t, err)
	_, err = model.Run(t.Context(), opticalRipples(100, 1))
	var diverged *graph.DivergenceError
	require.ErrorAs(t, err, &diverged)
	assert.Equal(t, "bench", diverged.Node)
}

func TestOpticalMistakesAreNamedAtCompileTime(t *testing.T) {
	type node = nodes.OpticalReservoir
	with := func(e optics.Element) node {
		return node{Loop: optics.Loop{Feedback: []optics.Element{optics.Saturable{}, e}}}
	}
	for want, n := range map[string]node{
		"feedback.1: phase_mask: mask is 4×4; want 16×16":                           with(optics.PhaseMask{Mask: mat.NewDense(4, 4, nil)}),
		"feedback.1: mask_aperture: mask is 16×1; want 16×16":                       with(optics.MaskAperture{Mask: mat.NewDense(16, 1, nil)}),
		"feedback.1.radius is -1; want a finite number above 0 (in round_aperture)": with(optics.RoundAperture{Radius: -1}),
		"feedback.1.width is 0; want a finite number above 0 (in slm)":              with(optics.SLM{Mask: mat.NewDense(1, 1, nil), Width: new(0.0)}),
		"feedback.1: is nil":            with(nil),
		"delay is 0":                    {Loop: optics.Loop{Delay: new(0)}},
		"delay is -1":                   {Loop: optics.Loop{Delay: new(-1)}},
		"the delay line needs":          {Loop: optics.Loop{Delay: new(math.MaxInt)}},
		"grid.wavelength is 0":          {Grid: optics.Grid{Columns: 2, Rows: 2, Width: 1, Height: 1}},
		"grid.wavelength is -1":         {Grid: optics.Grid{Columns: 2, Rows: 2, Width: 1, Height: 1, Wavelength: -1}},
		"grid.height is 0":              {Grid: optics.Grid{Columns: 2, Rows: 2, Width: 1, Wavelength: 1}},
		"grid.rows is 0":                {Grid: opticalGrid(2, 0)},
		"grid is 1000000×1000000":       {Grid: opticalGrid(1e6, 1e6)},
		"beam.waist is 0":               {Beam: optics.GaussianBeam{Waist: new(0.0)}},
		"time_mask is empty":            {TimeMask: []float64{}},
		"patterns is 1×3; want 1×256":   {Patterns: mat.NewDense(1, 3, nil)},
		"detector: binning is 3, which": {Detector: optics.Detector{Binning: 3}},
	} {
		_, err := opticalModel(n, 1)
		assert.ErrorContains(t, err, `node "bench": `+want)
	}
}

func TestOpticalModelFileContinuesBitForBit(t *testing.T) {
	for _, node := range []nodes.OpticalReservoir{{}, crowdedBench(), {Loop: optics.Loop{Forward: []optics.Element{}, Feedback: []optics.Element{}}}} {
		model, err := opticalModel(node, 2)
		require.NoError(t, err)
		state, u := model.NewState(), opticalRipples(7, 2)
		_, err = model.Run(t.Context(), u, graph.Advance(state))
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "bench.tarn")
		require.NoError(t, (&modelfile.File{Model: model, State: state}).Save(path))
		file, err := modelfile.Open(path)
		require.NoError(t, err)

		want, err := model.Run(t.Context(), u, graph.From(state))
		require.NoError(t, err)
		got, err := file.Model.Run(t.Context(), u, graph.From(file.State))
		require.NoError(t, err)
		assert.True(t, mat.Equal(want, got))
	}
}

func TestOpticalMasksComeFromTheWeights(t *testing.T) {
	ports := []graph.Port{{Width: 1}}
	op, err := graph.Build(nodes.OpticalReservoir{}, ports, 1)
	require.NoError(t, err)
	saved := graph.Saved{Settings: nodes.OpticalReservoir{}, Seed: 2, Weights: op.(graph.Weighted).Weights()}
	restored, err := saved.Build(ports, 0)
	require.NoError(t, err)
	assert.Equal(t, saved.Weights, restored.(graph.Weighted).Weights())

	saved.Weights["draws"] = mat.NewDense(3, 1, nil)
	_, err = saved.Build(ports, 0)
	assert.ErrorContains(t, err, "draws has 3 numbers, and the elements take 512")
}

func TestOpticalSpecOfTheManual(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "docs", "optics.md"))
	require.NoError(t, err)
	_, text, _ := strings.Cut(string(page), "```yaml\n")
	text, _, _ = strings.Cut(text, "```")
	spec, err := modelfile.ParseSpec([]byte(text))
	require.NoError(t, err)
	model, err := spec.Build(1)
	require.NoError(t, err)
	u := opticalRipples(9, 1)
	images, err := model.Run(t.Context(), u)
	require.NoError(t, err)
	assert.Equal(t, opticalImages(t, nodes.OpticalReservoir{
		Grid: optics.Grid{Columns: 8, Rows: 8, Width: 3e-4, Height: 3e-4, Wavelength: 633e-9},
		Loop: optics.Loop{
			Forward:  []optics.Element{optics.PhaseMask{}},
			Feedback: []optics.Element{optics.Saturable{}, optics.FreeSpace{Distance: new(0.01), Padding: 2}},
			Delay:    new(3),
		},
	}, u), images)
}
