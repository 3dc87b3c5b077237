package linalg

import (
	"sync"
	"sync/atomic"

	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// A task of a [winogradGram] is a block of this size, in whole tiles of either
// shape. Its columns of B fill half of the smallest second-level cache, Zen 3's.
const winogradRows, winogradCols = 40, 120

// winogradPays reports whether [simd.Winograd] earns back its packing on a Gram
// matrix of that size, from that many rows.
func winogradPays(size, depth int) bool {
	return simd.HasWinograd() && size >= 8*panel && depth >= Depth/4 && depth <= 2*Depth
}

// leftOperand is A, packed for [simd.Winograd]: a row for each of its columns.
type leftOperand struct {
	packed Matrix
}

// reset changes the shape of A, and leaves the contents undefined.
func (l *leftOperand) reset(depth, cols int) {
	m := &l.packed
	m.Rows, m.Cols = roundUp(cols, panel)+simd.TileRows, simd.WinogradHeader+depth // a tile may overhang
	if m.Stride = roundUp(m.Cols, 8); m.Rows*m.Stride > len(m.Data) {
		m.Data = Aligned(m.Rows * m.Stride)
	}
}

// pack takes panel q of A, which has cols columns before its padding. scratch has
// room for the panel and its header.
func (l *leftOperand) pack(q int, values []float64, cols int, scratch []float64) {
	simd.PackWinograd(scratch, values, cols, simd.Left)
	_, width := simd.WinogradShape()
	for j, rows := 0, l.packed.Cols; j < panel; j += width {
		transposeTo(View(l.packed, q*panel+j, 0, width, rows), Matrix{Rows: rows, Cols: width, Stride: width, Data: scratch[j*rows:]})
	}
}

// addProduct adds alpha·AᵀB to c, for the columns of A from first onwards and the
// packed strips b. c has at most the rows of one tile.
func (l *leftOperand) addProduct(c Matrix, alpha float64, first int, b []float64) {
	height, width := simd.WinogradShape()
	a, depth, whole := l.packed.Data[first*l.packed.Stride:], l.packed.Cols-simd.WinogradHeader, 0
	if c.Rows == height && c.Cols >= width {
		whole = c.Cols / width
		simd.Winograd(c.Data, c.Stride, alpha, a, l.packed.Stride, b, depth, whole)
	}
	for j := whole * width; j < c.Cols; j += width {
		var tile [simd.TileRows * panel]float64
		simd.Winograd(tile[:], panel, alpha, a, l.packed.Stride, b[j*l.packed.Cols:], depth, 1)
		addPart(View(c, 0, j, c.Rows, min(width, c.Cols-j)), &tile)
	}
}

// winogradGram computes a [Product] of a matrix with itself, above the diagonal.
type winogradGram struct {
	product *Product
	left    leftOperand
	right   Panels
	job     *parallel.Job

	claimed  atomic.Int64 // the panels that some task has begun to pack
	unpacked sync.WaitGroup
}

func newWinogradGram(p *Product) *winogradGram {
	g := &winogradGram{product: p}
	g.job = parallel.NewJob(g.block)
	return g
}

func (g *winogradGram) start() {
	a, c := g.product.A, g.product.C
	g.left.reset(a.Rows, a.Cols)
	g.right.Reset(simd.WinogradHeader+a.Rows, a.Cols)
	g.claimed.Store(0)
	g.unpacked.Add(a.Count())
	g.job.Start(ceilDiv(c.Rows, winogradRows) * ceilDiv(c.Cols, winogradCols))
}

// pack returns when every panel is packed. The first tasks share that work, so the
// caller of Start has none of it to do.
func (g *winogradGram) pack() {
	for count := int64(g.product.A.Count()); g.claimed.Load() < count; {
		if q := g.claimed.Add(1) - 1; q < count {
			g.packPanel(int(q))
		}
	}
	g.unpacked.Wait()
}

func (g *winogradGram) packPanel(q int) {
	defer g.unpacked.Done()
	a, packed := g.product.A, g.right.Panel(q).Data
	g.left.pack(q, a.Panel(q).Data, a.width(q), packed)
	simd.PackWinograd(packed, a.Panel(q).Data, a.width(q), simd.Right)
}

func (g *winogradGram) block(task int) {
	g.pack()
	c := g.product.C
	height, width := simd.WinogradShape()
	down := ceilDiv(c.Rows, winogradRows)
	top, left := task%down*winogradRows, task/down*winogradCols
	bottom, right := min(top+winogradRows, c.Rows), min(left+winogradCols, c.Cols)
	for i := top; i < min(bottom, right); i += height {
		j := max(left, i/width*width)
		g.left.addProduct(View(c, i, j, min(height, bottom-i), right-j), g.product.Alpha, i, g.right.data[j*g.right.Rows:])
	}
}
