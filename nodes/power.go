package nodes

import (
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("power", Power{})
	Register("selective_power", SelectivePower{})
}

// Power raises every entry to a power: xᵖ in the plain form, and sign(x)·|x|ᵖ in
// the sign-preserving form. The two differ at even p, so a sweep over the
// exponent should fix the form.
type Power struct {
	Exponent       *float64 `setting:"exponent" default:"2" min:"0" show:"true" help:"the power"`
	SignPreserving *bool    `setting:"sign_preserving" needs:"exponent!=1|3|5|7" help:"take sign(x)·|x|^p; if unset, only for an exponent that is not whole"`
}

// Signed reports whether the node takes the sign-preserving form.
func (n Power) Signed() bool {
	if n.SignPreserving != nil {
		return *n.SignPreserving
	}
	return n.Exponent != nil && *n.Exponent != math.Trunc(*n.Exponent)
}

// Build implements [graph.Node].
func (n Power) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	raise := n.powerFunc()
	return transform{width, func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		raise(out.Data, in[0].Data)
		return n.checkDomain(in[0], 0, 1)
	}}, err
}

// maxMultipliedPower is the largest exponent that is taken by multiplying.
const maxMultipliedPower = 8

// powerFunc returns the function that fills y from x.
func (n Power) powerFunc() func(y, x []float64) {
	p, signed := *n.Exponent, n.Signed()
	even := math.Mod(p, 2) == 0
	byProducts := p == math.Trunc(p) && p >= 2 && p <= maxMultipliedPower
	return func(y, x []float64) {
		switch {
		case p == 1:
			copy(y, x)
		case byProducts:
			simd.Mul(y, x, x)
			for range int(p) - 2 {
				simd.Mul(y, y, x)
			}
		default:
			simd.SignedPower(y, x, p)
		}
		switch {
		case p == 0 && !signed:
			for i := range y {
				y[i] = 1
			}
		case even && signed && byProducts:
			for i, v := range x {
				y[i] = math.Copysign(y[i], v)
			}
		case even && !signed && !byProducts:
			for i, v := range y {
				y[i] = math.Abs(v)
			}
		}
	}
}

// checkDomain refuses a plain fractional power of a negative number in every
// stride-th column from first.
func (n Power) checkDomain(x graph.Block, first, stride int) error {
	if p := *n.Exponent; n.Signed() || p == math.Trunc(p) || !slices.ContainsFunc(x.Data, math.Signbit) {
		return nil
	}
	for r := range x.Rows {
		for c := first; c < x.Cols; c += stride {
			if v := x.Row(r)[c]; v < 0 {
				return graph.AtRow(r, fmt.Errorf("(%g)^%g is not a real number; use the sign-preserving form", v, *n.Exponent))
			}
		}
	}
	return nil
}

// SelectivePower is [Power] for every other entry. It copies the rest.
type SelectivePower struct {
	Power Power `setting:",inline"`
	Index int   `setting:"index" min:"0" show:"true" help:"entries whose index, from 0, has the parity of this are raised"`
}

// Build implements [graph.Node].
func (n SelectivePower) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	raise, parity := n.Power.powerFunc(), n.Index%2
	return transform{width, func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		raise(out.Data, in[0].Data) // a vector kernel raises all entries faster than a loop raises half
		y, x := out.Data, in[0].Data
		for row := 0; row < len(x); row += width {
			for i := row + 1 - parity; i < row+width; i += 2 {
				y[i] = x[i]
			}
		}
		return n.Power.checkDomain(in[0], parity, 2)
	}}, err
}
