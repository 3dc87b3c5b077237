package linalg

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// panelArea is the number of values in a square block as wide as a panel.
const panelArea = panel * panel

// reflectorBlock is the Householder reflections that reduce one panel, as I - V·T·Vᵀ
// (Schreiber and Van Loan, 1989).
type reflectorBlock struct {
	v  Matrix // overwrites the panel
	at int    // the entry of a vector that meets row 0 of v
	t  [panelArea]float64

	// A panel that is stacked under a triangle gives V the identity above it, which
	// meets count rows of that triangle from first onwards.
	first, count int
}

// negligible is the squared length below which a column is not reflected,
// because its squares are about to underflow.
const negligible = 1e-290

// factorUnder reduces a panel into the triangle r that stands on it.
func (h *reflectorBlock) factorUnder(r, v Matrix) {
	var step, dots [panel]float64
	h.v, h.count, h.t = v, r.Rows, [panelArea]float64{}
	simd.Reflect(v.Data, 0, 0, 1, &step, &dots)
	for j := range r.Rows {
		unit := h.eliminate(j, Row(r, j), nil, &step, &dots)
		simd.Reflect(v.Data, j, min(j+1, panel-1), unit, &step, &dots)
	}
}

// factorAlone reduces a panel by itself, and returns its triangle.
func (h *reflectorBlock) factorAlone(v Matrix) Matrix {
	var step, dots, unused [panel]float64
	h.v = v
	r := New(panel, panel)
	simd.Reflect(v.Data[panel:], 0, 0, 1, &step, &dots)
	for j := range panel {
		row := Row(v, j)
		copy(Row(r, j)[j:], row[j:])
		clear(row[j:])
		row[j] = 1
		unit, below := h.eliminate(j, Row(r, j), row[:j], &step, &dots), v.Data[(j+1)*panel:]
		top := min(panel, len(below)) // the next row of the triangle has no part in dots
		simd.Reflect(below[:top], j, j, unit, &step, &unused)
		simd.Reflect(below[top:], j, min(j+1, panel-1), unit, &step, &dots)
	}
	return r
}

// eliminate finds Householder reflection j, and applies it to row j of the triangle.
// beside holds the earlier reflections' entries in that row. dots holds the products of
// column j with each column, below that row, and is cleared.
//
// It sets step to the multiples of column j to add to the other columns, and returns the
// factor that turns column j into that of V.
func (h *reflectorBlock) eliminate(j int, row, beside []float64, step, dots *[panel]float64) (unit float64) {
	clear(step[:])
	if dots[j] >= negligible {
		beta := -math.Copysign(math.Sqrt(row[j]*row[j]+dots[j]), row[j])
		tau, cos := (beta-row[j])/beta, row[j]/beta
		unit, row[j] = 1/(row[j]-beta), beta
		for k := j + 1; k < len(row); k++ {
			step[k] = -unit * tau * (row[k] + unit*dots[k])
			row[k] = cos*row[k] + dots[k]/beta
		}
		var products, column [panel]float64
		copy(products[:], beside)
		simd.Axpy(products[:j], unit, dots[:])
		simd.AddDots(column[:j], h.t[:], panel, products[:])
		for i, sum := range column[:j] {
			h.t[i*panel+j] = -tau * sum
		}
		h.t[j*panel+j] = tau
	}
	clear(dots[:])
	return unit
}

// reflector is a block that is laid out for products with panels.
type reflector struct {
	*reflectorBlock
	vt    Panels
	mixer [panelArea]float64
}

// prepare makes apply multiply by Qᵀ, as the factorisation did, or else by Q.
func (f *reflector) prepare(h *reflectorBlock, undo bool) {
	f.reflectorBlock, f.mixer = h, h.t
	f.vt.PackTransposed(h.v, panel)
	if undo {
		transposeTo(square(&f.mixer), square(&h.t))
	}
}

func square(x *[panelArea]float64) Matrix {
	return Matrix{Rows: panel, Cols: panel, Stride: panel, Data: x[:]}
}

// apply reflects the columns of top stacked on the panel b. top has the rows
// of the triangle.
func (f *reflector) apply(top, b Matrix) {
	var sums, w, above [panelArea]float64
	CopyRows(above[:], panel, top.Data, top.Stride, top.Rows, top.Cols)
	sums = above
	addProduct(sums[:], 1, f.v.Data, b.Data, b.Rows)
	addProduct(w[:], -1, f.mixer[:], sums[:], panel)
	simd.Axpy(above[:top.Rows*panel], 1, w[:])
	CopyRows(top.Data, top.Stride, above[:], panel, top.Rows, top.Cols)
	for i := 0; i < b.Rows; i += simd.TileRows {
		simd.Tile(b.Data[i*panel:], panel, 1, f.vt.data[i/panel*panelArea+i%panel:], w[:], panel)
	}
}

// applyAndTranspose is apply for a panel whose square blocks begin stride values apart. It
// leaves each of them transposed.
func (f *reflector) applyAndTranspose(b []float64, stride int) {
	var sums, w [panelArea]float64
	for k := range f.vt.Count() {
		addProduct(sums[:], 1, f.v.Data[k*panelArea:], b[k*stride:], panel)
	}
	addProduct(w[:], -1, f.mixer[:], sums[:], panel)
	for k := range f.vt.Count() {
		one := (*[panelArea]float64)(b[k*stride:])
		transposeTo(square(&sums), square(one))
		addProduct(sums[:], 1, w[:], f.vt.data[k*panelArea:], panel)
		*one = sums
	}
}

// addProduct adds alpha·AᵀB to the square c, for two panels with the given rows.
func addProduct(c []float64, alpha float64, a, b []float64, rows int) {
	for i := 0; i < panel; i += simd.TileRows {
		simd.Tile(c[i*panel:], panel, alpha, a[i:], b, rows)
	}
}

// multiplyByQ multiplies one vector by Q. top is its part that meets the triangle.
func (h *reflectorBlock) multiplyByQ(top, x []float64) {
	var sums, w [panel]float64
	top, x = top[h.first:][:h.count], x[h.at:][:h.v.Rows]
	copy(sums[:], top)
	simd.Combine(sums[:], sums[:], h.v.Data, panel, x)
	simd.AddDots(w[:], h.t[:], panel, sums[:])
	scale(w[:], -1)
	simd.Axpy(top, 1, w[:])
	simd.AddDots(x, h.v.Data, panel, w[:])
}

// multiplyByQ multiplies each row of m by the product of some blocks. The entries
// from split onwards meet their triangle.
func multiplyByQ(blocks []*reflectorBlock, m Matrix, split int) {
	if m.Rows < simd.TileRows { // too few to fill a panel
		for _, h := range slices.Backward(blocks) {
			for r := range m.Rows {
				h.multiplyByQ(Row(m, r)[split:], Row(m, r))
			}
		}
		return
	}
	const each = 8 * panel // rows that share the laying out of a block
	parallel.For(ceilDiv(m.Rows, each), func(task int) {
		var (
			f       reflector
			columns Panels
		)
		some := View(m, task*each, 0, min(each, m.Rows-task*each), m.Cols)
		columns.PackTransposed(some, m.Cols)
		for _, h := range slices.Backward(blocks) {
			f.prepare(h, true)
			for q := range columns.Count() {
				f.apply(View(columns.Panel(q), split+h.first, 0, h.count, panel), View(columns.Panel(q), h.at, 0, h.v.Rows, panel))
			}
		}
		columns.unpackTransposed(some)
	})
}
