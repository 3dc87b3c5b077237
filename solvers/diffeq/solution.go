package diffeq

import (
	"iter"

	"gonum.org/v1/gonum/mat"
)

// Solution is the state over a span of time. Between steps it is the method's
// own interpolating polynomial. Goroutines may read it together.
type Solution struct {
	from, length float64
	end          []float64
	pieces       denseOutput // their times count from the start of the span
}

// Span returns the first and the last time.
func (s *Solution) Span() (from, to float64) { return s.from, s.from + s.length }

// End returns the state at the last time, which must not be changed.
func (s *Solution) End() []float64 { return s.end }

// At writes the state at time t to dst, which has room for it. Outside the
// span, that is the state at the nearer end.
func (s *Solution) At(dst []float64, t float64) { s.at(dst[:len(s.end)], 0, t) }

// Value returns value i of the state at time t.
func (s *Solution) Value(i int, t float64) float64 {
	var value [1]float64
	s.at(value[:], i, t)
	return value[0]
}

func (s *Solution) at(dst []float64, lo int, t float64) {
	end := s.end[lo:][:len(dst)]
	if t >= s.from+s.length {
		copy(dst, end)
	} else {
		s.pieces.at(dst, lo, t-s.from)
	}
}

// Mean writes to dst the state's integral over the span, divided by its length.
func (s *Solution) Mean(dst []float64) { s.pieces.mean(dst[:len(s.end)], s.length) }

// Sample returns a row of the state for each time.
func (s *Solution) Sample(times ...float64) *mat.Dense {
	if len(times) == 0 {
		return &mat.Dense{}
	}
	rows := mat.NewDense(len(times), len(s.end), nil)
	for r, t := range times {
		s.At(rows.RawRowView(r), t)
	}
	return rows
}

// Steps yields the time at the end of each step and the state there, which
// must not be changed.
func (s *Solution) Steps() iter.Seq2[float64, []float64] {
	return func(yield func(float64, []float64) bool) {
		for i := 1; i < s.pieces.count; i++ {
			if p := s.pieces.piece(i); !yield(s.from+p.start(), p.coefficients()[:len(s.end)]) {
				return
			}
		}
		yield(s.from+s.length, s.end)
	}
}
