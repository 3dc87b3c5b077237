package linalg

import (
	"context"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Bidiagonal is a [Band] that is narrowed to two diagonals. It never changes.
type Bidiagonal struct {
	band   *Band
	unit   float64      // B is kept in this unit, in which its norm is about 1
	d, e   []float64    // the diagonal, and the one above it with a final zero
	c      Matrix       // a row for each right-hand side
	rights []reflection // what V has beyond the band's
}

// NewBidiagonal takes [R Z], which has any number of right-hand sides.
func NewBidiagonal(ctx context.Context, system Matrix) (*Bidiagonal, error) {
	band, err := NewBand(ctx, system)
	if err != nil {
		return nil, err
	}
	n := band.n
	b := &Bidiagonal{band: band, unit: 1, d: make([]float64, n), e: make([]float64, n), c: New(band.c.Cols, band.c.Rows)}
	band.c.unpackTransposed(b.c)
	b.c.Cols = n
	if size := math.Sqrt(simd.Dot(band.b.Data, band.b.Data)); size > 0 {
		b.unit = math.Ldexp(1, math.Ilogb(size))
	}
	// a has room only for a panel's width below the diagonal, and two above. Its
	// rows overlap elsewhere.
	const stride = 3 * panel
	a := Matrix{Rows: n, Cols: n, Stride: stride, Data: make([]float64, (stride+1)*(n+1))}
	for i := range n {
		simd.Axpy(a.Data[i*stride+i:][:panel+1], 1/b.unit, Row(band.b, i)[i%panel:])
	}
	if err := b.chaseBulges(ctx, a); err != nil {
		return nil, err
	}
	for k := range n {
		b.d[k], b.e[k] = a.Data[k*stride+k], a.Data[k*stride+k+1]
	}
	return b, nil
}

// reflection is I - τ·v·vᵀ, on the entries of a vector from at onwards.
type reflection struct {
	at  int
	tau float64
	v   []float64
}

// householder returns the reflection that takes x to (β, 0, 0, …). It replaces x
// with v, which begins with 1.
func householder(x []float64, at int) (h reflection, beta float64) {
	first, rest := x[0], simd.Dot(x[1:], x[1:])
	x[0] = 1
	if rest < negligible {
		return reflection{at, 0, x}, first
	}
	beta = -math.Copysign(math.Sqrt(first*first+rest), first)
	scale(x[1:], 1/(first-beta))
	return reflection{at, (beta - first) / beta, x}, beta
}

// apply reflects each row of m.
func (h reflection) apply(m Matrix) {
	var dots [2 * panel]float64
	for top := 0; top < m.Rows && h.tau != 0; top += len(dots) {
		some, rows := dots[:min(len(dots), m.Rows-top)], m.Data[top*m.Stride+h.at:]
		clear(some)
		simd.AddDots(some, rows, m.Stride, h.v)
		for r, dot := range some {
			simd.Axpy(rows[r*m.Stride:][:len(h.v)], -h.tau*dot, h.v)
		}
	}
}

// chaseBulges reduces the band to two diagonals, a row at a time. Zeroing a row beyond its
// second entry makes a bulge, which reflections from the right and the left in turn push
// down and off the end.
func (b *Bidiagonal) chaseBulges(ctx context.Context, a Matrix) error {
	n := a.Rows
	var column [panel]float64
	var sums [2 * panel]float64
	for i := 0; i < n-2 && ctx.Err() == nil; i++ {
		for row, first := i, i+1; first < n; row, first = first, first+panel {
			size := min(panel, n-first)
			stray := a.Data[row*a.Stride+first:][:size]
			right, beta := householder(slices.Clone(stray), first)
			clear(stray)
			stray[0], b.rights = beta, append(b.rights, right)
			right.apply(View(a, row+1, 0, first+size-row-1, n))

			block := View(a, first, first, size, min(2*panel, n-first))
			for r := range size {
				column[r] = Row(block, r)[0]
			}
			left, beta := householder(column[:size], first)
			left.apply(b.c)
			clear(sums[:])
			simd.Combine(sums[:block.Cols], sums[:], block.Data, block.Stride, left.v)
			for r, v := range left.v {
				simd.Axpy(Row(block, r), -left.tau*v, sums[:])
				Row(block, r)[0] = 0
			}
			block.Data[0] = beta
		}
	}
	return ctx.Err()
}

// unrotate returns V·y for each row y of m, in the units of R.
func (b *Bidiagonal) unrotate(m Matrix) Matrix {
	const each = 16
	x := New(m.Rows, roundUp(m.Cols, panel))
	CopyRows(x.Data, x.Stride, m.Data, m.Stride, m.Rows, m.Cols)
	scale(x.Data, 1/b.unit)
	parallel.For(ceilDiv(x.Rows, each), func(task int) {
		some := View(x, task*each, 0, min(each, x.Rows-task*each), x.Cols)
		for _, h := range slices.Backward(b.rights) {
			h.apply(some)
		}
	})
	return b.band.unrotate(x)
}

// Leftover describes the ridge solutions x for a penalty above zero. It returns
// |R·x - z|² for each z, and Σ σ²/(σ² + alpha) over the singular values of R.
//
// Rotations make B stacked on √alpha·I bidiagonal again (Eldén, 1977). At step k,
// one folds the penalty's row into row k, and another passes what that leaves on
// to the penalty's next row.
func (b *Bidiagonal) Leftover(alpha float64) (squares []float64, freedom float64) {
	n, root := len(b.d), math.Sqrt(alpha)/b.unit
	d, e, into, onward := make([]float64, n), make([]float64, n), make([]rotation, n), make([]rotation, n)
	for k, penalty := 0, root; k < n; k++ {
		into[k], d[k] = givens(b.d[k], penalty)
		e[k] = into[k].cos * b.e[k]
		onward[k], penalty = givens(root, -into[k].sin*b.e[k])
	}
	for k, share := n-1, 0.0; k >= 0; k-- { // share is alpha times the squared length of a row of the inverse
		own, passed := root/d[k], e[k]/d[k]
		share = own*own + passed*passed*share
		freedom += 1 - share
	}
	squares = make([]float64, b.c.Rows)
	rotated := make([]float64, n)
	for t := range squares {
		c, carried, after := Row(b.c, t), 0.0, 0.0
		for k := range c {
			rotated[k], carried = into[k].apply(c[k], carried)
			carried *= onward[k].sin
		}
		for k := n - 1; k >= 0; k-- {
			y := (rotated[k] - e[k]*after) / d[k]
			residual := b.d[k]*y + b.e[k]*after - c[k]
			squares[t], after = squares[t]+residual*residual, y
		}
	}
	return squares, freedom
}
