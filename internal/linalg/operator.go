package linalg

import (
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/simd"
)

// Operator is a fixed matrix, laid out for multiplying vectors. The layout
// depends only on the shape, the nonzero entries and the instruction set.
// It is safe to share.
type Operator struct {
	rows, cols int
	entries    int // that are not zero
	// One of these holds the matrix. A small one may be held by column as well.
	sparse   *slicedSparse
	byRow    Matrix
	byColumn Matrix

	// These lay out a dense and a sparse matrix for many vectors, on first use.
	packed  func() *Panels
	windows func() [][]simd.Run
}

const (
	// maxSparse is the density above which the dense kernels are faster.
	maxSparse = 0.3
	// maxNarrowCols is the most columns for which it pays to add up whole columns.
	maxNarrowCols = 16
	// Up to maxSmallRows rows, the sums of whole columns stay in registers, and a column
	// takes as long as columnCost sparse entries, or one for each of its vectors.
	maxSmallRows = 64
	columnCost   = 6
)

// NewOperator copies m.
func NewOperator(m mat.Matrix) *Operator { return newOperator(m, maxSparse) }

// NewSparseOperator is NewOperator for a matrix that is to stay sparse however
// full it is, so that its rows are summed from left to right.
func NewSparseOperator(m mat.Matrix) *Operator { return newOperator(m, 1) }

func newOperator(m mat.Matrix, density float64) *Operator {
	o := &Operator{}
	o.rows, o.cols = m.Dims()
	counts := countEntries(m)
	for _, count := range counts {
		o.entries += count
	}
	thin := o.cols <= maxNarrowCols && o.rows > 1
	if thin || max(o.rows, o.cols) <= maxSmallRows && o.entries >= o.cols*max(columnCost, o.rows/simd.Lanes()) {
		o.byColumn = Transpose(denseCopy(m))
	}
	switch {
	case thin:
	case o.rows >= simd.SliceRows && float64(o.entries) <= density*float64(o.rows)*float64(o.cols):
		o.sparse = newSlicedSparse(m, counts)
		o.windows = sync.OnceValue(o.sparse.cutIntoWindows)
	default:
		o.byRow = denseCopy(m)
	}
	o.packed = sync.OnceValue(o.pack)
	return o
}

// pack returns the transpose of a dense matrix in panels.
func (o *Operator) pack() *Panels {
	p := &Panels{}
	if o.byRow.Data != nil {
		p.PackTransposed(o.byRow, o.cols)
	} else {
		p.Pack(o.byColumn)
	}
	return p
}

// Matrix returns the matrix, which must not be changed. If it is stored
// sparse, the result implements [mat.NonZeroDoer].
func (o *Operator) Matrix() mat.Matrix {
	switch {
	case o.sparse != nil:
		return o.sparse
	case o.byRow.Data != nil:
		return Dense(o.byRow)
	default:
		return Dense(Transpose(o.byColumn))
	}
}

// Entries returns the number of nonzero entries.
func (o *Operator) Entries() int { return o.entries }

// Cost estimates the time of one product, in units of one sparse entry.
func (o *Operator) Cost() int {
	if o.sparse != nil {
		return len(o.sparse.values)
	}
	return int(maxSparse * float64(o.rows*o.cols))
}

// Apply sets dst = start + M·x. dst may be start, but not x.
func (o *Operator) Apply(dst, start, x []float64) { o.ApplyRange(dst, start, x, 0, o.rows) }

// ApplyRange is Apply for entries lo to hi only. Each end is a multiple of
// [simd.SliceRows] or the number of rows.
func (o *Operator) ApplyRange(dst, start, x []float64, lo, hi int) {
	dst, start, x = dst[lo:hi], start[lo:hi], x[:o.cols]
	switch {
	case o.byColumn.Data != nil:
		simd.Combine(dst, start, o.byColumn.Data[lo:], o.byColumn.Stride, x)
	case o.sparse != nil:
		o.sparse.apply(dst, start, x, lo)
	default:
		copy(dst, start)
		simd.AddDots(dst, o.byRow.Data[lo*o.byRow.Stride:], o.byRow.Stride, x)
	}
}

// Batch applies an operator to many vectors. It holds scratch for one goroutine.
type Batch struct {
	operator *Operator
	inputs   Panels
	product  Product
}

// NewBatch returns a batch for o.
func (o *Operator) NewBatch() *Batch { return &Batch{operator: o} }

// Pays reports whether Apply beats multiplying that many vectors one by one.
func (b *Batch) Pays(vectors int) bool {
	return b.operator.byRow.Data != nil && b.operator.rows >= maxNarrowCols && vectors >= simd.TileRows
}

// Apply sets each row of dst to start + M·(that row of x). Rows are contiguous.
func (b *Batch) Apply(dst, start, x []float64) {
	o := b.operator
	vectors := len(x) / o.cols
	if o.rows == 1 && vectors > 1 { // the same sums, with the vectors as the matrix
		for r := range vectors {
			dst[r] = start[0]
		}
		simd.AddDots(dst[:vectors], x, o.cols, Row(o.byRow, 0))
		return
	}
	if !b.Pays(vectors) {
		for r := range vectors {
			o.Apply(dst[r*o.rows:], start, x[r*o.cols:])
		}
		return
	}
	for r := range vectors {
		copy(dst[r*o.rows:], start[:o.rows])
	}
	b.inputs.PackTransposed(Matrix{Rows: vectors, Cols: o.cols, Stride: o.cols, Data: x}, o.cols)
	b.product.C = Matrix{Rows: vectors, Cols: o.rows, Stride: o.rows, Data: dst}
	b.product.Alpha, b.product.A, b.product.B = 1, &b.inputs, o.packed()
	b.product.Run()
}
