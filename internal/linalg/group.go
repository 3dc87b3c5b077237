package linalg

import "github.com/tarn-rc/tarn/internal/simd"

// Group applies an operator to a few separate vectors at once, which reads the
// matrix once for all of them. It holds scratch for one caller.
type Group struct {
	operator *Operator
	vectors  [][]float64
	x        Panels    // the vectors as columns
	spare    []float64 // receives the products of absent vectors
	sums     []float64
}

// fewVectors is the most vectors that are faster to multiply one by one.
const fewVectors = 2

// NewGroup returns a Group for o.
func (o *Operator) NewGroup() *Group {
	g := &Group{operator: o, spare: make([]float64, o.rows), sums: Aligned(simd.GroupSize * roundUp(o.rows, panel))}
	g.x.Reset(o.cols, simd.GroupSize)
	return g
}

func (g *Group) oneByOne() bool {
	return len(g.vectors) <= fewVectors || g.operator.cols <= maxNarrowCols
}

// Load sets the vectors to multiply, of which there are at most [simd.GroupSize].
// They must not change until their products have been taken.
func (g *Group) Load(vectors [][]float64) {
	g.vectors = vectors
	if g.oneByOne() {
		return
	}
	var all simd.Group
	for i := range all {
		all[i] = vectors[i%len(vectors)]
	}
	stride := panel
	if g.operator.sparse != nil {
		stride = simd.GroupSize
	}
	simd.Interleave(g.x.data, stride, &all)
}

// AddRange adds entries lo to hi of M·(vector i) to dst[i]. Each end is a multiple of
// [simd.PanelWidth] or the number of rows. Separate ranges may run at the same time.
func (g *Group) AddRange(dst [][]float64, lo, hi int) {
	switch o := g.operator; {
	case g.oneByOne():
		for i, x := range g.vectors {
			o.ApplyRange(dst[i], dst[i], x, lo, hi)
		}
	case o.sparse != nil:
		var all simd.Group
		for i := range all {
			all[i] = g.spare[lo:hi]
			if i < len(dst) {
				all[i] = dst[i][lo:hi]
			}
		}
		s, first, sums := o.sparse, lo/sliceRows, g.sums[lo*simd.GroupSize:]
		simd.SparseGroup(sums, g.x.data, s.values[s.starts[first]:], s.columns[s.starts[first]:], s.widths[first:ceilDiv(hi, sliceRows)])
		simd.AddColumns(&all, sums, simd.GroupSize)
	default:
		width := roundUp(hi-lo, panel)
		sums, packed := g.sums[lo*simd.GroupSize:][:width*simd.GroupSize], o.packed()
		clear(sums)
		for k := 0; k < o.cols; k += 2 * Depth {
			for j := lo; j < hi; j += panel {
				simd.Tile(sums[j-lo:], width, 1, g.x.data[k*panel:], packed.Panel(j / panel).Data[k*panel:], min(2*Depth, o.cols-k))
			}
		}
		for i := range dst {
			simd.Axpy(dst[i][lo:hi], 1, sums[i*width:])
		}
	}
}
