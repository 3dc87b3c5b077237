package solvers

import (
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/simd"
)

// stream is the part of an accumulator that checks rows and sums them up in a
// [Scatter], for objectives that need nothing else of them.
type stream struct {
	problem Problem
	centred bool
	// reduces says that the objective gains from any shortfall of rows against features.
	reduces bool
	layout  Layout
	scatter Scatter
	tally
}

// restart forgets the rows.
func (s *stream) restart(orthogonal bool) error {
	if err := s.Close(); err != nil {
		return err
	}
	s.layout, s.tally = Layout{s.problem.Features, s.problem.Targets, s.centred, orthogonal}, tally{}
	sums := newScatter(s.layout)
	if s.reduces {
		sums.expect(s.problem.Rows)
	}
	s.scatter = sums
	if s.problem.Engine == nil {
		return sums.check(s.problem.Rows)
	}
	scatter, err := s.problem.Engine.NewScatter(s.layout)
	if err == nil {
		s.scatter = scatter
	}
	return err
}

func (s *stream) Close() error {
	if s.scatter == nil {
		return nil
	}
	return s.scatter.Close()
}

func (s *stream) Add(x, y mat.Matrix, weights []float64) error {
	weights, after, err := s.problem.checkRows(x, y, weights, s.tally)
	if err == nil && after.rows > s.rows {
		err = s.scatter.Add(x, y, weights)
	}
	if err == nil {
		s.tally = after
	}
	return err
}

// moments brings the sums up to date.
func (s *stream) moments() (mean []float64, trace float64, err error) {
	if s.rows == 0 {
		return nil, 0, errNoRows
	}
	if mean, trace, err = s.scatter.Moments(); err == nil && (trace-trace != 0 || simd.NonFinite(mean) >= 0) {
		err = errNotFinite
	}
	return mean, trace, err
}
