package solvers

import (
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/simd"
)

// rowSums is the part of an accumulator that checks rows and sums them up in a
// [Scatter], for objectives that need nothing else of them.
type rowSums struct {
	problem Problem
	centred bool
	// reduces says that the objective can use a [reduction], so it gains from keeping
	// the rows whenever they are fewer than the features.
	reduces bool
	// leastPenalty is the least for which the sums must be accurate.
	leastPenalty float64
	layout       Layout
	scatter      Scatter
	rowCount
}

// restart forgets the rows.
func (s *rowSums) restart(orthogonal bool) error {
	if err := s.Close(); err != nil {
		return err
	}
	s.layout, s.rowCount = Layout{s.problem.Features, s.problem.Targets, s.centred, orthogonal}, rowCount{}
	sums := newScatter(s.layout)
	sums.remainder = remainder{penalty: s.leastPenalty, expected: s.problem.Rows}
	if s.reduces {
		sums.expect(s.problem.Rows)
	}
	s.scatter = sums
	if s.problem.Engine == nil {
		return sums.checkMemory(s.problem.Rows)
	}
	scatter, err := s.problem.Engine.NewScatter(s.layout)
	if err == nil {
		s.scatter = scatter
	}
	return err
}

func (s *rowSums) Close() error {
	if s.scatter == nil {
		return nil
	}
	return s.scatter.Close()
}

func (s *rowSums) Add(x, y mat.Matrix, weights []float64) error {
	weights, after, err := s.problem.checkRows(x, y, weights, s.rowCount)
	if err == nil && after.rows > s.rows {
		err = s.scatter.Add(x, y, weights)
	}
	if err == nil {
		s.rowCount = after
	}
	return err
}

// moments brings the sums up to date.
func (s *rowSums) moments() (mean []float64, trace float64, err error) {
	if s.rows == 0 {
		return nil, 0, errNoRows
	}
	if mean, trace, err = s.scatter.Moments(); err == nil && (trace-trace != 0 || simd.NonFinite(mean) >= 0) {
		err = errNotFinite
	}
	return mean, trace, err
}
