package optics

import (
	"math/cmplx"

	"github.com/tphakala/simd/c128"
	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("nonlinear", Nonlinear{})
	Register("saturable", Saturable{})
}

// Nonlinear keeps the phase, and maps the amplitude by your function. Where it
// is dark, the phase is 0.
type Nonlinear struct {
	// Response is called from several goroutines at once.
	Response func(amplitude float64) float64 `setting:"response" required:"true" help:"the new amplitude for an old one"`
}

// Prepare implements [Element].
func (n Nonlinear) Prepare(Grid, Random) (Operator, error) {
	kernel := func(field []complex128) {
		for i, e := range field {
			a := cmplx.Abs(e)
			if a == 0 {
				field[i] = complex(n.Response(0), 0)
				continue
			}
			b := n.Response(a)
			field[i] = complex(real(e)/a*b, imag(e)/a*b)
		}
	}
	return func() Kernel { return kernel }, nil
}

// Saturable keeps the phase, and maps the amplitude a to a²/(1 + a²).
type Saturable struct{}

// Prepare implements [Element].
func (Saturable) Prepare(g Grid, _ Random) (Operator, error) {
	size := min(g.Pixels(), 512) // a piece stays in the first cache through its passes
	return func() Kernel {
		above, below := linalg.Aligned(size), linalg.Aligned(2*size)
		return func(field []complex128) {
			for first := 0; first < len(field); first += size {
				piece := field[first:min(first+size, len(field))]
				c128.AbsSq(below, piece)
				f64.Sqrt(above, below)
				f64.AddScalar(below[:size], below, 1)
				f64.Div(above, above, below)
				f64.Interleave2(below, above, above) // c128.MulReal has no vector form
				simd.Mul(linalg.Parts(piece), linalg.Parts(piece), below)
			}
		}
	}, nil
}
