package optics_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/optics"
)

const mm = optics.Millimetre

var methods = []optics.Method{optics.AngularSpectrum, optics.Fresnel}

func grid(columns, rows int, size float64) optics.Grid {
	return optics.Grid{Columns: columns, Rows: rows, Width: size, Height: size, Wavelength: 633 * optics.Nanometre}
}

func emit(t *testing.T, source optics.Source, g optics.Grid) optics.Wavefront {
	t.Helper()
	w, err := optics.Emit(source, g)
	require.NoError(t, err)
	return w
}

func through(t *testing.T, w optics.Wavefront, elements ...optics.Element) optics.Wavefront {
	t.Helper()
	w, err := w.Through(elements...)
	require.NoError(t, err)
	return w
}

// periodic applies an element without Through's look at the light.
func periodic(t *testing.T, w optics.Wavefront, element optics.Element) optics.Wavefront {
	t.Helper()
	operator, err := optics.Build(element, w.Grid, nil)
	require.NoError(t, err)
	w.Field = slices.Clone(w.Field)
	operator()(w.Field)
	return w
}

func gap(a, b optics.Wavefront) float64 { return cmplxs.Distance(a.Field, b.Field, math.Inf(1)) }

// moments returns the centre of the intensity along x, and twice its deviation,
// which is a Gaussian beam's radius.
func moments(w optics.Wavefront) (centre, radius float64) {
	var x, intensity []float64
	for i, e := range w.Field {
		x, intensity = append(x, w.Grid.X(i%w.Grid.Columns)), append(intensity, real(e*cmplx.Conj(e)))
	}
	centre, deviation := stat.PopMeanStdDev(x, intensity)
	return centre, 2 * deviation
}

func TestFreeSpaceKeepsPowerAndIsReversible(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {5, 5}, {12, 12}, {13, 12}, {32, 16}, {37, 50}, {200, 1}, {1, 256}} {
		for _, method := range methods {
			speckle := through(t, emit(t, optics.GaussianBeam{}, grid(shape[0], shape[1], mm)), optics.PhaseMask{})
			there := periodic(t, speckle, optics.FreeSpace{Distance: new(0.03), Method: method})
			assert.InEpsilon(t, speckle.Power(), there.Power(), 1e-12, shape)
			assert.Greater(t, gap(speckle, there), 0.01, shape)
			assert.Less(t, gap(speckle, periodic(t, there, optics.FreeSpace{Distance: new(-0.03), Method: method})), 1e-12, shape)
		}
	}
}

func TestGaussianBeamSpreadsAsTheorySays(t *testing.T) {
	const waist = 0.2 * mm
	g := grid(100, 128, 4*mm)
	rayleigh := math.Pi * waist * waist / g.Wavelength
	for _, method := range methods {
		for _, z := range []float64{0.5 * rayleigh, rayleigh, 2 * rayleigh} {
			got := through(t, emit(t, optics.GaussianBeam{Waist: new(waist)}, g), optics.FreeSpace{Distance: &z, Method: method})
			_, radius := moments(got)
			assert.InEpsilon(t, waist*math.Hypot(1, z/rayleigh), radius, 1e-6)
			assert.Less(t, gap(got, emit(t, optics.GaussianBeam{Waist: new(waist), Distance: z}, g)), 1e-6, "with its curvature and Gouy phase")
		}
	}
}

func TestLensFocusesAtItsFocalLength(t *testing.T) {
	const focal, waist = 0.1, 0.6 * mm
	g := grid(1024, 1, 5*mm)
	focused := through(t, emit(t, optics.GaussianBeam{Waist: new(waist)}, g), optics.ThinLens{FocalLength: focal})
	for _, method := range methods {
		narrowest, at := math.Inf(1), 0.0
		for percent := 50.0; percent <= 150; percent++ {
			if _, radius := moments(through(t, focused, optics.FreeSpace{Distance: new(focal * percent / 100), Method: method})); radius < narrowest {
				narrowest, at = radius, percent
			}
		}
		assert.Equal(t, 100.0, at)
		assert.InEpsilon(t, g.Wavelength*focal/(math.Pi*waist), narrowest, 1e-3)
	}
}

func TestPaddingLetsLightLeave(t *testing.T) {
	for _, g := range []optics.Grid{grid(128, 1, 2*mm), grid(128, 24, 2*mm)} {
		const tilt = 0.005
		w := emit(t, optics.GaussianBeam{Waist: new(0.3 * mm)}, g)
		cmplxs.Mul(w.Field, emit(t, optics.PlaneWave{TiltX: tilt}, g).Field)
		centre, _ := moments(through(t, w, optics.FreeSpace{Distance: new(0.05), Padding: 2}))
		assert.InEpsilon(t, 0.05*tilt, centre, 1e-3, "the beam goes where it points")

		far := optics.FreeSpace{Distance: new(2 * mm / tilt)}
		assert.InEpsilon(t, w.Power(), periodic(t, w, far).Power(), 1e-12, "it wraps round")
		far.Padding = 3
		assert.Less(t, through(t, w, far).Power(), 1e-4*w.Power())
	}
}

func TestBandLimitRemovesAliasing(t *testing.T) {
	slit := through(t, emit(t, optics.PlaneWave{}, grid(256, 1, 4*mm)), optics.RectangularAperture{Width: 1.2 * mm, Height: mm})
	for _, method := range methods {
		space := optics.FreeSpace{Distance: new(3.0), Method: method, Padding: 64}
		require.NoError(t, space.Check(slit.Grid))
		right := through(t, slit, space)

		space.Padding = 2
		assert.ErrorContains(t, space.Check(slit.Grid), "aliases")
		aliased := gap(right, periodic(t, slit, space))
		space.BandLimit = true
		assert.NoError(t, space.Check(slit.Grid))
		assert.Less(t, gap(right, through(t, slit, space)), aliased/3)
	}
}

func TestSteepAndEvanescentWaves(t *testing.T) {
	g := grid(32, 32, 4*optics.Micrometre)
	assert.ErrorContains(t, optics.FreeSpace{Distance: new(2e-7), Method: optics.Fresnel}.Check(g), "use angular_spectrum")
	speckle := through(t, emit(t, optics.PlaneWave{}, g), optics.PhaseMask{})
	for _, z := range []float64{mm, -mm} {
		assert.Less(t, through(t, speckle, optics.FreeSpace{Distance: &z}).Power(), speckle.Power()/2)
	}
	assert.Less(t, gap(speckle, through(t, speckle, optics.FreeSpace{Distance: new(0.0), BandLimit: true, Strict: true})), 1e-14)
}

func TestDetector(t *testing.T) {
	w := optics.Wavefront{Grid: grid(4, 2, mm), Field: []complex128{1, 1i, 0, 0.5, 2, 0, 0.5i, 0}}
	image := func(d optics.Detector, w optics.Wavefront) []float64 {
		m, err := d.Image(w, rand.New(rand.NewPCG(1, 2)))
		require.NoError(t, err)
		return m.RawMatrix().Data
	}
	assert.Equal(t, []float64{6, 0.5}, image(optics.Detector{Binning: 2}, w))
	assert.Equal(t, []float64{1, 1, 0, 0, 3, 0, 0, 0}, image(optics.Detector{Bits: 2, FullScale: new(3.0)}, w))

	flat := emit(t, optics.PlaneWave{}, grid(100, 100, mm))
	noisy := image(optics.Detector{Noise: 0.1}, flat)
	mean, deviation := stat.MeanStdDev(noisy, nil)
	assert.InDelta(t, 1, mean, 0.004)
	assert.InDelta(t, 0.1, deviation, 0.004)
	assert.Equal(t, noisy, image(optics.Detector{Noise: 0.1}, flat))
	_, err := optics.Detector{Noise: 0.1}.Image(flat, nil)
	assert.ErrorContains(t, err, "no random numbers")
}

func TestFeedbackIsAbsentUntilTheLineFills(t *testing.T) {
	glowing := optics.Nonlinear{Response: func(a float64) float64 { return a + 10 }}
	cavity, err := optics.Loop{Forward: []optics.Element{}, Feedback: []optics.Element{glowing}, FeedbackGain: new(1.0), Delay: new(2)}.Build(grid(1, 1, mm), nil)
	require.NoError(t, err)
	line, step := cavity.NewLine(), cavity.Stepper()
	var out []complex128
	for frame, in := range []complex128{0, 2, 3, 4, 5} {
		out = append(out, step(line, int64(frame), []complex128{in})...)
	}
	assert.Equal(t, []complex128{0, 2, 13, 16, 28}, out)
}

func TestBadElementsAreNamed(t *testing.T) {
	w := emit(t, optics.PlaneWave{}, grid(4, 6, mm))
	for want, element := range map[string]optics.Element{
		"phase_mask: mask is 4×6; want 6×4":          optics.PhaseMask{Mask: mat.NewDense(4, 6, nil)},
		"mask_aperture: mask is a nil *mat.Dense":    optics.MaskAperture{Mask: (*mat.Dense)(nil)},
		"slm: mask has NaN":                          optics.SLM{Mask: mat.NewDense(1, 1, []float64{math.NaN()})},
		"slm: is so small":                           optics.SLM{Mask: mat.NewDense(1, 1, nil), Width: new(1e-9)},
		"round_aperture: radius is -1":               optics.RoundAperture{Radius: -1},
		"round_aperture: is so small":                optics.RoundAperture{Radius: 1e-9},
		"rectangular_aperture: height is required":   optics.RectangularAperture{Width: 1},
		"thin_lens: focal_length is required":        optics.ThinLens{},
		"thin_lens: the transmission is (NaN":        optics.ThinLens{FocalLength: 1e-320},
		"free_space: distance is +Inf":               optics.FreeSpace{Distance: new(math.Inf(1))},
		"free_space: the transfer function is (NaN":  optics.FreeSpace{Distance: new(1e308)},
		"free_space: over 9 m the transfer function": optics.FreeSpace{Distance: new(9.0), Strict: true},
		"nonlinear: response is required":            optics.Nonlinear{},
		"the field is (NaN":                          optics.Nonlinear{Response: func(float64) float64 { return math.NaN() }},
		"element 0: sequence: elements.1: is nil":    optics.Sequence{Elements: []optics.Element{optics.Saturable{}, nil}},
		"element 0: is nil":                          (*optics.FreeSpace)(nil),
	} {
		_, err := w.Through(element)
		assert.ErrorContains(t, err, want, fmt.Sprintf("%#v", element))
	}
	_, err := optics.Wavefront{Grid: w.Grid}.Through()
	assert.ErrorContains(t, err, "the field has 0 values; want 6×4")
	_, err = optics.Emit(optics.PlaneWave{}, grid(1<<40, 1<<40, mm))
	assert.ErrorContains(t, err, "want at most")
}
