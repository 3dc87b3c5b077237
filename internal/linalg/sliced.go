package linalg

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/simd"
)

const sliceRows = simd.SliceRows

// slicedSparse is a sparse matrix in the layout of [simd.Sparse]. Rows shorter than
// the longest of their slice are padded with zeros.
type slicedSparse struct {
	rows, cols int
	starts     []int // of each slice, in values and columns
	widths     []uint32
	values     []float64
	columns    []uint32
}

// newSlicedSparse copies m, which has counts[i] entries in row i.
func newSlicedSparse(m mat.Matrix, counts []int) *slicedSparse {
	s := &slicedSparse{starts: []int{0}}
	s.rows, s.cols = m.Dims()
	total := 0
	for rows := range slices.Chunk(counts, sliceRows) {
		width := slices.Max(rows)
		total += sliceRows * width
		s.starts, s.widths = append(s.starts, total), append(s.widths, uint32(width))
	}
	s.values, s.columns = Aligned(total), make([]uint32, total)
	filled := make([]int, s.rows)
	DoNonZero(m, func(i, j int, v float64) {
		at := s.starts[i/sliceRows] + filled[i]*sliceRows + i%sliceRows
		// A row is summed from left to right, in whatever order m lists it.
		for ; at-sliceRows >= s.starts[i/sliceRows] && int(s.columns[at-sliceRows]) > j; at -= sliceRows {
			s.values[at], s.columns[at] = s.values[at-sliceRows], s.columns[at-sliceRows]
		}
		s.values[at], s.columns[at] = v, uint32(j)
		filled[i]++
	})
	return s
}

// apply sets dst = start + M·x, for the rows of M from lo onwards.
func (s *slicedSparse) apply(dst, start, x []float64, lo int) {
	first, end := lo/sliceRows, ceilDiv(lo+len(dst), sliceRows)
	from, to := s.starts[first], s.starts[end]
	simd.Sparse(dst, start, x, s.values[from:to], s.columns[from:to], s.widths[first:end])
}

func (s *slicedSparse) Dims() (rows, cols int) { return s.rows, s.cols }

func (s *slicedSparse) T() mat.Matrix { return mat.Transpose{Matrix: s} }

func (s *slicedSparse) At(i, j int) (value float64) {
	s.doRow(i, func(_, column int, v float64) {
		if column == j {
			value = v
		}
	})
	return value
}

// DoNonZero goes row by row.
func (s *slicedSparse) DoNonZero(visit func(i, j int, v float64)) {
	for i := range s.rows {
		s.doRow(i, visit)
	}
}

func (s *slicedSparse) doRow(i int, visit func(i, j int, v float64)) {
	for at := s.starts[i/sliceRows] + i%sliceRows; at < s.starts[i/sliceRows+1] && s.values[at] != 0; at += sliceRows {
		visit(i, int(s.columns[at]), s.values[at])
	}
}
