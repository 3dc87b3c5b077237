package linalg

import "github.com/tarn-rc/tarn/internal/simd"

// Group applies an operator to a few separate vectors at once, which reads the
// matrix once for all of them. It holds scratch for one goroutine.
type Group struct {
	operator *Operator
	from, to simd.Group
	spare    []float64 // receives the products of absent vectors
	x        Panels    // the vectors as columns
	sums     []float64
	product  Product
}

// fewVectors is the most that are faster one by one.
const fewVectors = 2

// NewGroup returns a Group for o.
func (o *Operator) NewGroup() *Group {
	g := &Group{operator: o, spare: make([]float64, o.rows)}
	if g.x.Reset(o.cols, simd.GroupSize); o.sparse != nil {
		g.sums = Aligned(simd.GroupSize * roundUp(o.rows, sliceRows))
	} else if o.packed != nil {
		g.product.C, g.product.Alpha, g.product.A, g.product.B = New(simd.GroupSize, o.rows), 1, &g.x, o.packed()
	}
	return g
}

// AddTo adds M·x[i] to dst[i], for at most [simd.GroupSize] vectors.
func (g *Group) AddTo(dst, x [][]float64) {
	o := g.operator
	if len(x) <= fewVectors || o.cols <= narrow {
		for i := range x {
			o.Apply(dst[i], dst[i], x[i])
		}
		return
	}
	for i := range simd.GroupSize {
		if g.from[i], g.to[i] = x[0], g.spare; i < len(x) {
			g.from[i], g.to[i] = x[i], dst[i]
		}
	}
	if s := o.sparse; s != nil {
		simd.Interleave(g.x.data, simd.GroupSize, &g.from)
		simd.SparseGroup(g.sums, g.x.data, s.values, s.columns, s.widths)
		simd.AddColumns(&g.to, g.sums, simd.GroupSize)
		return
	}
	simd.Interleave(g.x.data, panel, &g.from)
	clear(g.product.C.Data)
	g.product.Run()
	for i := range dst {
		simd.Axpy(dst[i], 1, Row(g.product.C, i))
	}
}
