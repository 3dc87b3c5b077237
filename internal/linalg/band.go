package linalg

import (
	"context"
	"math"

	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Band is a square system R·x = z restated as B·y = c, where R = U·B·Vᵀ with U
// and V orthogonal, c = Uᵀz and x = V·y. B has only a panel's width of diagonals
// above its own, so nearly all of the work is in products (Großer and Lang, 1999).
// It costs as much as four penalised solutions by [QR], and makes each further
// one cheap. It never changes.
type Band struct {
	n      int    // the size, before it is padded with zeros to whole panels
	b      Matrix // each row, from the first column of its own panel to the last of the next
	c      Panels // a column for each right-hand side
	rights Reflections
}

// NewBand takes [R Z], which has any number of right-hand sides. It factors the
// first panel of R, transposes what remains, and begins again. R is kept in
// squares, each of which is transposed where it lies.
func NewBand(ctx context.Context, system Matrix) (*Band, error) {
	n, count := system.Rows, ceilDiv(system.Rows, panel)
	b := &Band{n: n, b: New(count*panel, 2*panel)}
	b.c.PackPadded(View(system, 0, n, n, system.Cols-n), count*panel)
	var (
		r Panels
		f reflector
	)
	r.PackPadded(View(system, 0, 0, n, n), count*panel)
	// What remains is rows × cols squares, with the strides down and across.
	rest, rows, cols, down, across := r.data, count, count, panelArea, count*panelArea
	job := parallel.NewJob(func(task int) {
		if task < cols-1 {
			f.applyAndTranspose(rest[(1+task)*across:], down)
		} else {
			f.apply(Matrix{}, View(b.c.Panel(task-(cols-1)), f.at, 0, rows*panel, panel))
		}
	})
	for step := 0; ctx.Err() == nil; step++ {
		h, top, v, tasks := &reflectorBlock{at: (count - rows) * panel}, step/2*panel, New(rows*panel, panel), cols-1
		CopyRows(v.Data, panelArea, rest, down, rows, panelArea)
		triangle := h.factorAlone(v)
		if step%2 == 1 {
			transposeTo(View(b.b, top, panel, panel, panel), triangle)
			b.rights = append(b.rights, h)
		} else {
			CopyRows(b.b.Data[top*b.b.Stride:], b.b.Stride, triangle.Data, panel, panel, panel)
			tasks += b.c.Count()
		}
		f.prepare(h, false)
		job.Run(tasks)
		if cols == 1 {
			break
		}
		rest, rows, cols, down, across = rest[across:], cols-1, rows, across, down
	}
	return b, ctx.Err()
}

// Ridge returns a row x for each z, which minimises |R·x - z|² + alpha·|x|².
// alpha is above zero.
//
// It is Eldén's method (1977), a panel at a time: the penalty's rows take in
// what the last panel has left over, and then the rows of B.
func (b *Band) Ridge(alpha float64) Matrix {
	var (
		qr   QR
		tile Panels
	)
	sides := b.c.Cols
	// Each row is like one of b and then one of c, which gives way to one of y.
	r := New(b.b.Rows+panel, 2*panel+sides)
	tile.Reset(panel, r.Cols)
	for top := 0; top < b.b.Rows; top += panel {
		rows := View(r, top, 0, panel, r.Cols)
		for j := range panel {
			Row(rows, j)[j] = math.Sqrt(alpha)
		}
		copy(tile.Panel(0).Data, tile.Panel(1).Data)
		clear(tile.Panel(1).Data)
		qr.Add(rows, &tile, nil)
		for q := range 2 {
			CopyRows(tile.Panel(q).Data, panel, b.b.Data[top*b.b.Stride+q*panel:], b.b.Stride, panel, panel)
		}
		for q := range b.c.Count() {
			copy(tile.Panel(2+q).Data, b.c.Panel(q).Data[top*panel:])
		}
		qr.Add(rows, &tile, nil)
	}
	y := View(r, 0, 2*panel, r.Rows, sides)
	for i := b.b.Rows - 1; i >= 0; i-- {
		row := Row(r, i)[i%panel : 2*panel]
		scale(row[1:], -1)
		simd.Combine(Row(y, i), Row(y, i), y.Data[(i+1)*y.Stride:], y.Stride, row[1:])
		scale(Row(y, i), 1/row[0])
	}
	return b.unrotate(Transpose(View(y, 0, 0, b.b.Rows, sides)))
}

// unrotate replaces each padded row y of m with V·y, and returns it unpadded.
func (b *Band) unrotate(m Matrix) Matrix {
	multiplyByQ(b.rights, m, 0)
	return View(m, 0, 0, m.Rows, b.n)
}
