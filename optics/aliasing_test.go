package optics_test

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/optics"
)

// line has 20 µm between its points at 1 µm, so it holds tilts up to 25 mrad.
var line = optics.Grid{Columns: 512, Rows: 1, Width: 511 * 20e-6, Height: mm, Wavelength: 1e-6}

func TestAliasedLightIsNotPropagated(t *testing.T) {
	slit := optics.RectangularAperture{Width: mm, Height: 1}
	for _, strict := range []bool{false, true} {
		space := optics.FreeSpace{Distance: new(0.04), Padding: 2, Strict: strict}
		centre, _ := moments(through(t, emit(t, optics.PlaneWave{TiltX: 0.01}, line), slit, space))
		assert.InDelta(t, 0.4*mm, centre, 0.01*mm)
		for name, w := range map[string]optics.Wavefront{
			"tilt":           through(t, emit(t, optics.PlaneWave{TiltX: 0.04}, line), slit),
			"lens":           through(t, emit(t, optics.PlaneWave{}, line), optics.ThinLens{FocalLength: 0.04}),
			"two lenses":     through(t, emit(t, optics.PlaneWave{}, line), optics.ThinLens{FocalLength: 0.25}, &optics.ThinLens{FocalLength: 0.25}),
			"narrow waist":   emit(t, optics.GaussianBeam{Waist: new(5e-6)}, line),
			"past its waist": emit(t, optics.GaussianBeam{Waist: new(5e-6), Distance: 0.05}, line),
		} {
			_, err := w.Through(optics.Sequence{Elements: []optics.Element{space}})
			assert.ErrorContains(t, err, "too coarse", name)
		}
	}

	// This lens aliases only where the beam is dark.
	beam, lens := emit(t, optics.GaussianBeam{Waist: new(0.3 * mm)}, line), optics.ThinLens{FocalLength: 0.04}
	through(t, beam, lens, optics.FreeSpace{Distance: new(0.04)})
	strict := optics.FreeSpace{Distance: new(0.04), Strict: true}
	_, err := beam.Through(lens, strict)
	assert.ErrorContains(t, err, "thin_lens: its phase aliases")
	loop := optics.Loop{Forward: []optics.Element{lens}, Feedback: []optics.Element{strict}}
	_, err = loop.Build(line, nil)
	assert.ErrorContains(t, err, "thin_lens: its phase aliases")
	_, err = loop.Lenient().Build(line, nil)
	assert.NoError(t, err)
}

// Whatever passes must be near the sum of the secondary waves, here in Fresnel's form.
func TestWhatPassesAgreesWithTheDiffractionSum(t *testing.T) {
	slit, passed := through(t, emit(t, optics.PlaneWave{}, line), optics.RectangularAperture{Width: 0.2 * mm, Height: 1}), 0
	for _, z := range []float64{0.5, 1, 4} {
		want := line.Sample(func(x, _ float64) (sum complex128) {
			for i, e := range slit.Field {
				sum += e * cmplx.Rect(20e-6/math.Sqrt(1e-6*z), math.Pi*(math.Pow(x-line.X(i), 2)/(1e-6*z)+2*z/1e-6-0.25))
			}
			return sum
		})
		for _, space := range []optics.FreeSpace{{}, {BandLimit: true}, {BandLimit: true, Strict: true}, {Padding: 2}, {Padding: 2, BandLimit: true, Strict: true}} {
			space.Distance = &z
			got, err := slit.Through(space)
			if space.Strict {
				require.Equal(t, space.Padding == 2, err == nil, err)
			}
			if err != nil {
				continue
			}
			passed++
			power := optics.Wavefront{Grid: line, Field: want}.Power()
			for i := range want {
				got.Field[i] -= want[i]
			}
			assert.Less(t, got.Power()/power, 0.05, "%+v over %v", space, z)
		}
	}
	assert.Greater(t, passed, 3)
}
