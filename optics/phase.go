package optics

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

func init() {
	Register("phase_mask", PhaseMask{})
	Register("thin_lens", ThinLens{})
	Register("slm", SLM{})
}

// PhaseMask is a diffractive layer: it multiplies by exp(2πi·Mask/Period).
type PhaseMask struct {
	Mask   mat.Matrix `setting:"mask" help:"rows × columns of the grid; if unset, every phase is random"`
	Period *float64   `setting:"period" default:"6.283185307179586" above:"0" help:"the mask's value for a whole turn; the default is for radians"`
}

// Prepare implements [Element].
func (p PhaseMask) Prepare(g Grid, random Random) (Operator, error) {
	if p.Mask == nil {
		if random == nil {
			return nil, errors.New("has no mask, and no random numbers to draw one from")
		}
		return Screen(g.each(func(_, _ int) complex128 { return phasor(2 * math.Pi * random.Float64()) }))
	}
	if err := linalg.Check("mask", p.Mask, g.Rows, g.Columns); err != nil {
		return nil, err
	}
	return Screen(g.each(func(row, column int) complex128 { return phasor(2 * math.Pi * p.Mask.At(row, column) / *p.Period) }))
}

// ThinLens multiplies by exp(-i·k·r²/(2·FocalLength)). Light outside its radius
// passes unchanged; add a [RoundAperture] to stop it.
type ThinLens struct {
	FocalLength float64  `setting:"focal_length" required:"true" help:"negative for a diverging lens"`
	Radius      *float64 `setting:"radius" above:"0" help:"if unset, the lens covers the grid"`
}

// Prepare implements [Element].
func (l ThinLens) Prepare(g Grid, _ Random) (Operator, error) {
	radius := valueOr(l.Radius, math.Inf(1))
	return Screen(g.Sample(func(x, y float64) complex128 {
		if r2 := x*x + y*y; r2 <= radius*radius {
			return phasor(-g.Wavenumber() * r2 / (2 * l.FocalLength))
		}
		return 1
	}))
}

func (l ThinLens) phaseGradient(g Grid, x, y float64) (kx, ky float64) {
	if l.Radius != nil && math.Hypot(x, y) > *l.Radius {
		return 0, 0
	}
	return -g.Wavenumber() * x / l.FocalLength, -g.Wavenumber() * y / l.FocalLength
}

// SLM is a spatial light modulator: a centred rectangle of cells, each of which
// adds its phase to the points that it covers. It can only retard light, so a
// negative phase counts as 0. Light outside it passes unchanged.
type SLM struct {
	Mask   mat.Matrix `setting:"mask" required:"true" help:"the cells' phases in radians; any shape"`
	Width  *float64   `setting:"width" above:"0" help:"if unset, the grid's"`
	Height *float64   `setting:"height" above:"0" help:"if unset, the grid's"`
}

// Prepare implements [Element].
func (s SLM) Prepare(g Grid, _ Random) (Operator, error) {
	if linalg.Rows(s.Mask) == 0 {
		return nil, errors.New("mask is empty")
	}
	cellRows, cellColumns := s.Mask.Dims()
	if err := linalg.Check("mask", s.Mask, cellRows, cellColumns); err != nil {
		return nil, err
	}
	top, rows := covered(g.Rows, g.Y, valueOr(s.Height, g.Height))
	left, columns := covered(g.Columns, g.X, valueOr(s.Width, g.Width))
	if rows == 0 || columns == 0 {
		return nil, errors.New("is so small that it covers no point of the grid")
	}
	return Screen(g.each(func(row, column int) complex128 {
		if row, column = row-top, column-left; row < 0 || row >= rows || column < 0 || column >= columns {
			return 1
		}
		return phasor(max(0, s.Mask.At(row*cellRows/rows, column*cellColumns/columns)))
	}))
}

// skipsCells reports whether some cell falls between the grid's points.
func (s SLM) skipsCells(g Grid) bool {
	cellRows, cellColumns := s.Mask.Dims()
	_, rows := covered(g.Rows, g.Y, valueOr(s.Height, g.Height))
	_, columns := covered(g.Columns, g.X, valueOr(s.Width, g.Width))
	return cellRows > rows || cellColumns > columns
}

// covered returns which of an axis's n points a centred length covers.
func covered(n int, place func(int) float64, length float64) (first, count int) {
	for first < n && place(first) < -length/2 {
		first++
	}
	return first, max(0, n-2*first)
}
