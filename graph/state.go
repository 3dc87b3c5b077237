package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/google/uuid"
)

// State is all that a model remembers of one sequence. It works with any
// model that differs only in its final readouts. One goroutine at a time may
// advance it.
type State struct {
	// Values holds each node's share, where its [Vertex] says.
	Values []float64
	// Step counts the steps taken.
	Step int64
	// Sequence keys the noise: sequences with the same number get the same.
	Sequence uint64

	// Held is the latest value of each input column, or NaN before the first.
	Held []float64
	// Aligned says that the fed columns of Held are what the next step reads.
	// It is false after an open-loop step, which has already read them.
	Aligned bool
	// Filled says that some fed column of Held was not observed.
	Filled bool

	// Model is the [Model.Fingerprint] of the model that made the state.
	Model uuid.UUID
}

// NewState returns the state at the start of a sequence.
func (m *Model) NewState() *State {
	s := m.plan.blankState()
	s.Values, s.Model = slices.Clone(m.plan.Initial), m.fingerprint()
	return s
}

// blankState is a fresh state without the parts that cost time to make.
func (p *Plan) blankState() *State {
	return &State{Held: slices.Repeat([]float64{math.NaN()}, p.InputWidth)}
}

// Clone returns an independent copy.
func (s *State) Clone() *State {
	clone := &State{}
	clone.CopyFrom(s)
	return clone
}

// CopyFrom makes s a copy of source, reusing its memory.
func (s *State) CopyFrom(source *State) {
	values, held := s.Values[:0], s.Held[:0]
	values, held = append(values, source.Values...), append(held, source.Held...)
	*s = *source
	s.Values, s.Held = values, held
}

// maxSteps leaves a count of steps room to grow without overflowing.
const maxSteps = 1 << 62

// CheckState returns an error unless the model can use s: [ErrForeignState] if
// it belongs to another.
func (m *Model) CheckState(s *State) error {
	switch {
	case s == nil:
		return errors.New("graph: the state is nil; make one with NewState")
	case s.Model != m.fingerprint() || len(s.Values) != len(m.plan.Initial) || len(s.Held) != m.plan.InputWidth:
		return ErrForeignState
	case s.Step < 0 || s.Step > maxSteps:
		return fmt.Errorf("graph: the state is damaged: it counts %d steps", s.Step)
	case slices.ContainsFunc(s.Held, func(v float64) bool { return math.IsInf(v, 0) }):
		return errors.New("graph: the state is damaged: it holds an infinite input")
	}
	return nil
}
