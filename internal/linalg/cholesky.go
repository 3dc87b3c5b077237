package linalg

import (
	"context"
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/simd"
)

// ErrNotPositive means that a matrix is not positive definite to rounding.
var ErrNotPositive = errors.New("the matrix is not positive definite")

// Cholesky overwrites [G B] with [U U⁻ᵀB], where G = UᵀU is square and B has
// any number of columns. Only the upper triangle of G is read or meaningful.
func Cholesky(ctx context.Context, m Matrix) error {
	c, _ := choleskyScratch.Get().(*cholesky)
	c.m = m
	err := c.factor(ctx, 0, m.Rows)
	c.m, c.update.C = Matrix{}, Matrix{}
	choleskyScratch.Put(c)
	return err
}

// A small factorisation takes less time than collecting its scratch would.
var choleskyScratch = sync.Pool{New: func() any {
	c := &cholesky{}
	c.update = Product{Alpha: -1, A: &c.done, B: &c.done, Upper: true}
	return c
}}

type cholesky struct {
	m      Matrix
	done   Panels
	update Product
}

const choleskyLeaf = 16

// factor finishes rows top to bottom by halves, which turns nearly all of the
// work into products.
func (c *cholesky) factor(ctx context.Context, top, bottom int) error {
	for bottom-top > choleskyLeaf {
		middle := top + min(Depth, WholeStrips((bottom-top)/2))
		if err := errors.Join(c.factor(ctx, top, middle), ctx.Err()); err != nil {
			return err
		}
		c.done.Pack(View(c.m, top, middle, middle-top, c.m.Cols-middle))
		c.update.C = View(c.m, middle, middle, bottom-middle, c.m.Cols-middle)
		c.update.Run()
		top = middle
	}
	var above [choleskyLeaf]float64
	for j := top; j < bottom; j++ {
		row := Row(c.m, j)[j:]
		for k := top; k < j; k++ {
			above[k-top] = -Row(c.m, k)[j]
		}
		simd.Combine(row, row, c.m.Data[top*c.m.Stride+j:], c.m.Stride, above[:j-top])
		if !(row[0] > 0) {
			return ErrNotPositive
		}
		scale(row, 1/math.Sqrt(row[0]))
	}
	return nil
}

func scale(x []float64, factor float64) {
	floats.Scale(factor, x)
}

// SolveUpper replaces each row b of x with the solution of U·x = b, where U is
// the leading upper triangle of u.
func SolveUpper(u, x Matrix) {
	known := make([]float64, x.Rows)
	for j := x.Cols - 1; j >= 0; j-- {
		row := Row(u, j)[:x.Cols]
		clear(known)
		simd.AddDots(known, x.Data[j+1:], x.Stride, row[j+1:])
		for r, sum := range known {
			x.Data[r*x.Stride+j] = (x.Data[r*x.Stride+j] - sum) / row[j]
		}
	}
}

// SolveUpperTransposed replaces b with the solution of Uᵀ·x = b.
func SolveUpperTransposed(u Matrix, b []float64) {
	for j := range b {
		row := Row(u, j)
		b[j] /= row[j]
		simd.Axpy(b[j+1:], -b[j], row[j+1:])
	}
}
