package optics

import (
	"errors"
	"math"

	"github.com/tarn-rc/tarn/internal/settings"
)

func init() {
	RegisterSource("plane_wave", PlaneWave{})
	RegisterSource("gaussian_beam", GaussianBeam{})
}

// Source is the settings of a beam.
type Source interface {
	// Field returns the beam on a grid, row after row. Its receiver already has
	// its defaults filled in and its ranges checked; see [Emit].
	Field(g Grid) ([]complex128, error)
}

// RegisterSource makes a source available by name, to specs and model files.
func RegisterSource(name string, source Source) { settings.Register(name, source) }

// PlaneWave has amplitude 1 everywhere: E = exp(i·k·(x·sin TiltX + y·sin TiltY)).
type PlaneWave struct {
	TiltX float64 `setting:"tilt_x" default:"0" help:"radians from the axis towards x"`
	TiltY float64 `setting:"tilt_y" default:"0" help:"radians from the axis towards y"`
}

// Field implements [Source].
func (p PlaneWave) Field(g Grid) ([]complex128, error) {
	alongX, alongY := math.Sin(p.TiltX), math.Sin(p.TiltY)
	if math.Hypot(alongX, alongY) > 1 {
		return nil, errors.New("the tilts together pass a right angle")
	}
	return g.Sample(func(x, y float64) complex128 { return phasor(g.Wavenumber() * (x*alongX + y*alongY)) }), nil
}

func (p PlaneWave) phaseGradient(g Grid, _, _ float64) (kx, ky float64) {
	return g.Wavenumber() * math.Sin(p.TiltX), g.Wavenumber() * math.Sin(p.TiltY)
}

// GaussianBeam is the fundamental mode, with amplitude 1 at the centre of its
// waist w₀. At a distance z past the waist and r from its centre,
//
//	E = (w₀/w)·exp(-r²/w² + i·(k·z + k·r²·z/(2·(z² + zR²)) - atan(z/zR)))
//
// where zR = π·w₀²/wavelength and w = w₀·√(1 + z²/zR²).
type GaussianBeam struct {
	Waist    *float64 `setting:"waist" above:"0" help:"radius at which the amplitude falls to 1/e; if unset, a third of the grid's width"`
	Distance float64  `setting:"distance" default:"0" help:"how far the beam has come from its waist"`
	X        float64  `setting:"x" default:"0" help:"place of its centre"`
	Y        float64  `setting:"y" default:"0" help:"place of its centre"`
}

// Field implements [Source].
func (b GaussianBeam) Field(g Grid) ([]complex128, error) {
	waist, k, z := valueOr(b.Waist, g.Width/3), g.Wavenumber(), b.Distance
	rayleigh := k * waist * waist / 2
	radius := waist * math.Hypot(1, z/rayleigh)
	onAxis := phasor(k*z) * phasor(-math.Atan(z/rayleigh))
	return g.Sample(func(x, y float64) complex128 {
		r2 := (x-b.X)*(x-b.X) + (y-b.Y)*(y-b.Y)
		amplitude := waist / radius * math.Exp(-r2/(radius*radius))
		return complex(amplitude, 0) * onAxis * phasor(k*r2*z/(2*(z*z+rayleigh*rayleigh)))
	}), nil
}

// phaseGradient is that of the beam's curvature, or of the waves that make up its waist
// if they are steeper, as they are when it is narrower than the points are apart.
func (b GaussianBeam) phaseGradient(g Grid, x, y float64) (kx, ky float64) {
	waist, k, z := valueOr(b.Waist, g.Width/3), g.Wavenumber(), b.Distance
	rayleigh := k * waist * waist / 2
	curvature := k * z / (z*z + rayleigh*rayleigh)
	along := func(offset, spacing float64) float64 {
		if spread := 2 / waist; b.Waist != nil && spread*spacing > math.Pi {
			return spread
		}
		return curvature * offset
	}
	dx, dy := g.Spacing()
	return along(x-b.X, dx), along(y-b.Y, dy)
}

func valueOr(setting *float64, unset float64) float64 {
	if setting == nil {
		return unset
	}
	return *setting
}
