package optics

import (
	"errors"
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/internal/memory"
)

func init() { Register("free_space", FreeSpace{}) }

// Method is a way to propagate light. Each multiplies the plane wave of
// transverse wavenumber K by a transfer function H.
type Method string

const (
	// AngularSpectrum is exact for scalar light: H = exp(i·z·√(k² - K²)).
	// Evanescent waves, with K > k, decay in either direction.
	AngularSpectrum Method = "angular_spectrum"
	// Fresnel is its form for small angles: H = exp(i·z·(k - K²/(2k))).
	Fresnel Method = "fresnel"
)

// FreeSpace is a stretch of vacuum. The grid is periodic, so light that leaves
// at one edge comes in at the other, unless there is padding.
type FreeSpace struct {
	Distance *float64 `setting:"distance" default:"0.02" show:"true" help:"in metres; negative goes back"`
	Method   Method   `setting:"method" default:"angular_spectrum" choices:"angular_spectrum,fresnel" help:"exact, or for small angles"`
	Padding  int      `setting:"padding" default:"1" min:"1" max:"64" help:"propagate on a grid this many times as wide and high, dark outside"`
	// BandLimit follows Matsushima and Shimobaba, Optics Express 17 (2009).
	BandLimit bool `setting:"band_limit" default:"false" help:"drop the waves at which the transfer function aliases"`
	Strict    bool `setting:"strict" default:"false" help:"refuse a grid on which the method is not valid, or any part of the bench aliases"`
}

// Prepare implements [Element].
func (f FreeSpace) Prepare(g Grid, _ Random) (Operator, error) {
	if err := f.validity(g); f.Strict && err != nil {
		return nil, err
	}
	x, y := f.axes(g)
	if err := memory.Check("the transfer function", 4*float64(x.count)*float64(y.count)); err != nil {
		return nil, err
	}
	carrier := phasor(g.Wavenumber() * *f.Distance)
	filter, err := newFilter(g, x.count, y.count, func(m, n int) complex128 {
		kx, ky := x.wavenumber(m), y.wavenumber(n)
		if f.BandLimit && (math.Abs(kx) > x.limit || math.Abs(ky) > y.limit) {
			return 0
		}
		return carrier * f.transfer(g.Wavenumber(), kx*kx+ky*ky)
	})
	if err != nil {
		return nil, err
	}
	return filter.fastest(), nil
}

// transfer returns H/exp(i·k·z). The carrier, often 1e5 radians, is kept apart
// so that its rounding is the same for every wave.
func (f FreeSpace) transfer(k, transverse2 float64) complex128 {
	switch z := *f.Distance; {
	case f.Method == Fresnel:
		return phasor(-z * transverse2 / (2 * k))
	case transverse2 > k*k:
		return phasor(-k*z) * complex(math.Exp(-math.Abs(z)*math.Sqrt(transverse2-k*k)), 0)
	default:
		return phasor(-z * transverse2 / (k + math.Sqrt(k*k-transverse2)))
	}
}

// axis is the wavenumbers along x or y.
type axis struct {
	count int
	step  float64
	limit float64 // beyond it, the phase of H moves by more than π in a step
}

func (f FreeSpace) axes(g Grid) (x, y axis) {
	along := func(points int, spacing float64) axis {
		if points == 1 { // the field does not vary along it
			return axis{count: 1, limit: math.Inf(1)}
		}
		window := float64(points*f.Padding) * spacing
		// H aliases for a wave that walks sideways by more than half the window.
		slope := window / (2 * math.Abs(*f.Distance))
		if f.Method == AngularSpectrum && !math.IsInf(slope, 0) {
			slope = math.Sin(math.Atan(slope))
		}
		return axis{points * f.Padding, 2 * math.Pi / window, g.Wavenumber() * slope}
	}
	dx, dy := g.Spacing()
	return along(g.Columns, dx), along(g.Rows, dy)
}

func (a axis) wavenumber(m int) float64 {
	if 2*m >= a.count {
		m -= a.count
	}
	return float64(m) * a.step
}

func (a axis) highest() float64 { return float64(a.count/2) * a.step }

// Check returns an error, with a remedy, if the method is not valid for every
// field on the grid. A smooth field may still come out right.
func (f FreeSpace) Check(g Grid) error {
	if err := g.Check(); err != nil {
		return err
	}
	return withResolved(f, func(f FreeSpace) error { return f.validity(g) })
}

// aliases reports whether the transfer function aliases for some wave of the grid.
func (f FreeSpace) aliases(g Grid) bool {
	x, y := f.axes(g)
	return x.highest() > x.limit || y.highest() > y.limit
}

func (f FreeSpace) validity(g Grid) error {
	x, y := f.axes(g)
	k, z := g.Wavenumber(), math.Abs(*f.Distance)
	if !f.BandLimit && f.aliases(g) {
		return fmt.Errorf("over %g m the transfer function aliases, and only %.0f%% of the grid's band is right; add padding, or use padding 2 with band_limit",
			z, 100*min(x.limit/x.highest(), y.limit/y.highest()))
	}
	if f.BandLimit && f.Padding == 1 && z > 0 {
		return errors.New("band_limit drops waves that would stay on the grid, and keeps some that wrap round it, unless padding is 2 or more")
	}
	steepest := math.Hypot(min(x.highest(), x.limit), min(y.highest(), y.limit))
	// The first term that Fresnel leaves out is z·K⁴/(8k³).
	if phaseError := z * k * math.Pow(steepest/k, 4) / 8; f.Method == Fresnel && z > 0 && (phaseError > 1 || steepest > k) {
		return fmt.Errorf("over %g m the grid's steepest waves are too steep for the Fresnel method (by %.2g radians of phase); use angular_spectrum", z, phaseError)
	}
	return nil
}
