package metrics

import (
	"fmt"
	"iter"
	"math"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Tables are compared in strips of whole rows, of about stripValues values, so
// that narrow ones fill the vectors too.
const stripValues = 512

func stripRows(m linalg.Matrix) int { return max(1, min(m.Rows, stripValues/m.Cols)) }

// repeated returns a matrix of the shape of like, each of whose rows is row.
func repeated(row []float64, like linalg.Matrix) linalg.Matrix {
	return linalg.Matrix{Rows: like.Rows, Cols: like.Cols, Data: row}
}

// stripReader returns a function that gives rows of m without space between them.
func stripReader(m linalg.Matrix) func(top, rows int) []float64 {
	if m.Stride == m.Cols || stripRows(m) == 1 {
		return func(top, rows int) []float64 { return m.Data[top*m.Stride:][:rows*m.Cols] }
	}
	strip := make([]float64, stripRows(m)*m.Cols)
	return func(top, rows int) []float64 {
		if top == 0 || m.Stride > 0 {
			linalg.CopyRows(strip, m.Cols, m.Data[top*m.Stride:], m.Stride, rows, m.Cols)
		}
		return strip[:rows*m.Cols]
	}
}

// differences yields the first row of each strip, and a - b there.
func differences(a, b linalg.Matrix) iter.Seq2[int, []float64] {
	return func(yield func(int, []float64) bool) {
		height, readA, readB := stripRows(a), stripReader(a), stripReader(b)
		strip := linalg.Aligned(height * a.Cols)
		for top := 0; top < a.Rows; top += height {
			rows := min(height, a.Rows-top)
			f64.Sub(strip[:rows*a.Cols], readA(top, rows), readB(top, rows))
			if !yield(top, strip[:rows*a.Cols]) {
				return
			}
		}
	}
}

// A gapRule says which pairs of values are not scored.
type gapRule func(truth, estimate float64) bool

func noTruth(truth, _ float64) bool { return math.IsNaN(truth) }

// misses hands visit each strip of truth - estimate, with zero in the gaps. It
// returns the number of values scored in each column.
func misses(truth, estimate linalg.Matrix, gap gapRule, visit func(strip []float64)) (counts []float64, err error) {
	counts = make([]float64, truth.Cols)
	for top, strip := range differences(truth, estimate) {
		if simd.NonFinite(strip) >= 0 {
			for i, miss := range strip {
				if miss-miss == 0 {
					continue
				}
				r, c := top+i/truth.Cols, i%truth.Cols
				if want, got := linalg.Row(truth, r)[c], linalg.Row(estimate, r)[c]; gap(want, got) {
					strip[i], counts[c] = 0, counts[c]-1
				} else if want-want != 0 || got-got != 0 {
					return nil, fmt.Errorf("metrics: row %d, column %d has the truth %v and the estimate %v; want finite numbers", r, c, want, got)
				}
			}
		}
		visit(strip)
	}
	f64.AddScalar(counts, counts, float64(truth.Rows))
	return counts, nil
}

// total has a running sum for each place of a strip.
type total []float64

func newTotal(m linalg.Matrix) total { return linalg.Aligned(stripRows(m) * m.Cols) }

func (t total) add(strip []float64) { f64.Add(t[:len(strip)], t, strip) }

func (t total) addSquares(strip []float64) { f64.MulAdd(t[:len(strip)], strip, strip) }

// addSizes overwrites the strip.
func (t total) addSizes(strip []float64) {
	f64.Abs(strip, strip)
	t.add(strip)
}

// byColumn ends the total, and returns the sum of each column.
func (t total) byColumn(cols int) []float64 {
	for rows := len(t) / cols; rows > 1; rows -= rows / 2 {
		t.add(t[(rows-rows/2)*cols : rows*cols])
	}
	return t[:cols]
}
