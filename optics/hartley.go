package optics

import (
	"math"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// byHartley uses the real matrix cos + sin in place of the Fourier transform,
// which an even transfer function allows. Each product XᵀC transforms one axis
// of a field's real or imaginary part, and turns the other axis to the front.
func (f *filter) byHartley() Operator {
	rows, columns := f.grid.Rows, f.grid.Columns
	alongY, alongX := hartley(f.height, rows, f.height), hartley(f.width, columns, f.width)
	backY, backX := hartley(f.height, f.height, rows), hartley(f.width, f.width, columns)
	spectrum := func(h []float64) *packedMatrix {
		return newPackedMatrix(f.height, f.width, func(r, c int) float64 { return h[c*f.height+r] })
	}
	byRe, byIm := spectrum(f.re), spectrum(f.im)
	return func() Kernel {
		blank := func(rows, columns int) *packedMatrix {
			return newPackedMatrix(rows, columns, func(_, _ int) float64 { return 0 })
		}
		re, im := blank(rows, columns), blank(rows, columns)
		there, back := blank(columns, f.height), blank(f.width, rows)
		a, b, filtered := blank(f.height, f.width), blank(f.height, f.width), blank(f.height, f.width)
		return func(field []complex128) {
			re.pieces(im, field, f64.Deinterleave2)
			a.product(there.product(re, alongY), alongX)
			b.product(there.product(im, alongY), alongX)

			simd.Mul(filtered.data, b.data, byIm.data)
			f64.Neg(filtered.data, filtered.data)
			f64.FMA(filtered.data, a.data, byRe.data, filtered.data)
			re.product(back.product(filtered, backY), backX)
			simd.Mul(filtered.data, a.data, byIm.data)
			f64.FMA(filtered.data, b.data, byRe.data, filtered.data)
			im.product(back.product(filtered, backY), backX)
			re.pieces(im, field, func(re, im, parts []float64) { f64.Interleave2(parts, re, im) })
		}
	}
}

// hartley returns a corner of the transform of n points, which is its own
// inverse but for a factor of n.
func hartley(n, rows, columns int) *packedMatrix {
	return newPackedMatrix(rows, columns, func(r, c int) float64 {
		sin, cos := math.Sincos(2 * math.Pi * float64(r*c%n) / float64(n))
		return cos + sin
	})
}

// packedMatrix is a real matrix in the panels that [simd.Tile] both reads and writes.
type packedMatrix struct {
	rows, columns int
	panel         int // values from one to the next
	data          []float64
}

func newPackedMatrix(rows, columns int, entry func(r, c int) float64) *packedMatrix {
	p := &packedMatrix{rows: rows, columns: columns, panel: linalg.WholeStrips(rows) * simd.PanelWidth}
	p.data = linalg.Aligned((columns + simd.PanelWidth - 1) / simd.PanelWidth * p.panel)
	for r := range rows {
		for c := range columns {
			p.from(r, c)[0] = entry(r, c)
		}
	}
	return p
}

func (p *packedMatrix) from(r, c int) []float64 {
	return p.data[c/simd.PanelWidth*p.panel+r*simd.PanelWidth+c%simd.PanelWidth:]
}

// product sets p to AᵀB, and returns it.
func (p *packedMatrix) product(a, b *packedMatrix) *packedMatrix {
	clear(p.data)
	for c := 0; c < p.columns; c += simd.PanelWidth {
		for r := 0; r < p.rows; r += simd.TileRows {
			simd.Tile(p.from(r, c), simd.PanelWidth, 1, a.from(0, r), b.from(0, c), a.rows)
		}
	}
	return p
}

// pieces visits matching runs of a field and of its two parts, p and im.
func (p *packedMatrix) pieces(im *packedMatrix, field []complex128, visit func(re, im, parts []float64)) {
	for c := 0; c < p.columns; c += simd.PanelWidth {
		n := min(simd.PanelWidth, p.columns-c)
		for r := range p.rows {
			visit(p.from(r, c)[:n], im.from(r, c)[:n], linalg.Parts(field[r*p.columns+c:][:n]))
		}
	}
}
