package linalg

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/simd"
)

// A product with a group of vectors goes through their rows a window at a time, so that
// those rows stay in the first-level cache.
const (
	denseWindow  = 64
	sparseWindow = 256
	// minWindowEntries is the fewest entries in a row and a window that pay for a pass.
	minWindowEntries = 12
)

// NewGroup returns zeros for [simd.GroupSize] interleaved vectors of length n, padded
// for [Operator.ApplyGroup].
func NewGroup(n int) []float64 { return Aligned(simd.GroupSize * roundUp(n, panel)) }

// Repeated returns a group whose vectors all equal x.
func Repeated(x []float64) []float64 {
	group := NewGroup(len(x))
	simd.Interleave(group, &simd.Group{x, x, x, x, x, x, x, x}, 0, len(x))
	return group
}

// ApplyGroup is [Operator.ApplyRange] for a group of vectors, which reads the matrix once
// for all of them. Each end is a multiple of [simd.PanelWidth] or the number of rows.
func (o *Operator) ApplyGroup(dst, start, x []float64, lo, hi int) {
	const size = simd.GroupSize
	if s := o.sparse; s != nil {
		for _, runs := range o.windows() {
			simd.SparseGroup(dst[lo*size:], start[lo*size:], x, s.values, s.columns, runs[lo/sliceRows:ceilDiv(hi, sliceRows)])
			start = dst
		}
		return
	}
	packed := o.packed()
	for top := lo; top < hi; top += panel {
		values, from := packed.Panel(top/panel).Data, start
		for k := 0; k < o.cols; k += denseWindow {
			simd.PanelGroup(dst[top*size:], from[top*size:], x[k*size:], values[k*panel:min(k+denseWindow, o.cols)*panel])
			from = dst
		}
	}
}

// cutIntoWindows returns, for each window, a run of the entries of each slice. A row's
// entries are in order, so equal shares of them lie in about the same columns.
func (s *slicedSparse) cutIntoWindows() [][]simd.Run {
	windows := make([][]simd.Run, max(1, min(s.cols/sparseWindow+1, int(slices.Max(s.widths))/minWindowEntries)))
	for w := range windows {
		for i, width := range s.widths {
			first, end := w*int(width)/len(windows), (w+1)*int(width)/len(windows)
			windows[w] = append(windows[w], simd.Run{s.starts[i] + first*sliceRows, (end - first) * sliceRows})
		}
	}
	return windows
}
