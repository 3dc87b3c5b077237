package linalg

import "github.com/tarn-rc/tarn/internal/simd"

// Flock applies an operator to a few separate vectors at once, which reads the
// matrix once for all of them. It holds scratch for one goroutine.
type Flock struct {
	operator *Operator
	from, to simd.Flock
	spare    []float64 // receives the products of absent vectors
	x        Panels    // the vectors as columns
	sums     []float64
	product  Product
}

// fewVectors is the most that are faster one by one.
const fewVectors = 2

// NewFlock returns a flock for o.
func (o *Operator) NewFlock() *Flock {
	f := &Flock{operator: o, spare: make([]float64, o.rows)}
	if f.x.Reset(o.cols, simd.FlockSize); o.sparse != nil {
		f.sums = Aligned(simd.FlockSize * roundUp(o.rows, sliceRows))
	} else if o.packed != nil {
		f.product.C, f.product.Alpha, f.product.A, f.product.B = New(simd.FlockSize, o.rows), 1, &f.x, o.packed()
	}
	return f
}

// AddTo adds M·x[i] to dst[i], for at most [simd.FlockSize] vectors.
func (f *Flock) AddTo(dst, x [][]float64) {
	o := f.operator
	if len(x) <= fewVectors || o.cols <= narrow {
		for i := range x {
			o.Apply(dst[i], dst[i], x[i])
		}
		return
	}
	for i := range simd.FlockSize {
		if f.from[i], f.to[i] = x[0], f.spare; i < len(x) {
			f.from[i], f.to[i] = x[i], dst[i]
		}
	}
	if s := o.sparse; s != nil {
		simd.Interleave(f.x.data, simd.FlockSize, &f.from)
		simd.SparseFlock(f.sums, f.x.data, s.values, s.columns, s.widths)
		simd.AddColumns(&f.to, f.sums, simd.FlockSize)
		return
	}
	simd.Interleave(f.x.data, panel, &f.from)
	clear(f.product.C.Data)
	f.product.Run()
	for i := range dst {
		simd.Axpy(dst[i], 1, Row(f.product.C, i))
	}
}
