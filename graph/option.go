package graph

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/memory"
)

// Option adjusts a run. Those that take a list take one item for each sequence.
type Option func(*options)

type options struct {
	states   []*State
	starts   int // how many options gave states, even if there are none
	advance  bool
	drivers  []mat.Matrix
	progress func(done, total int)
}

// From starts from a state, and leaves it unchanged.
func From(states ...*State) Option {
	return func(o *options) { o.states, o.starts, o.advance = states, o.starts+1, false }
}

// Advance starts from a state, and moves it past the last row (of the horizon,
// in a forecast). If its sequence fails, the state is unchanged.
func Advance(states ...*State) Option {
	return func(o *options) { o.states, o.starts, o.advance = states, o.starts+1, true }
}

// Drivers gives a forecast the future of the inputs that are not fed back:
// one row for each step of the horizon.
func Drivers(future ...mat.Matrix) Option { return func(o *options) { o.drivers = future } }

// Progress reports the number of rows done, from the calling goroutine.
func Progress(report func(done, total int)) Option {
	return func(o *options) { o.progress = report }
}

func collectOptions(list []Option, sequences int) (*options, error) {
	o := &options{}
	for _, option := range list {
		if option == nil {
			return nil, errors.New("graph: an option is nil")
		}
		option(o)
	}
	if o.starts > 1 {
		return nil, errors.New("graph: From or Advance is given twice; give one of them, with a state for each sequence")
	}
	if o.starts > 0 && len(o.states) != sequences {
		return nil, fmt.Errorf("graph: %d states for %d sequences", len(o.states), sequences)
	}
	if o.drivers != nil && len(o.drivers) != sequences {
		return nil, fmt.Errorf("graph: %d tables of future drivers for %d sequences", len(o.drivers), sequences)
	}
	return o, nil
}

// sequences pairs the tables with copies of their starting states.
func (o *options) sequences(m *Model, tables []mat.Matrix) ([]Sequence, error) {
	if err := memory.Check("graph: a copy of each state", float64(len(o.states))*float64(len(m.plan.Initial))); err != nil {
		return nil, err
	}
	list, advanced := make([]Sequence, len(tables)), map[*State]bool{}
	for i, table := range tables {
		list[i] = Sequence{Rows: table, ID: uint64(i)}
		if o.starts > 0 {
			if err := m.CheckState(o.states[i]); err != nil {
				return nil, inSequence(i, len(tables), err)
			}
			if advanced[o.states[i]] {
				return nil, errSharedState
			}
			advanced[o.states[i]] = o.advance
			list[i].State = o.states[i].Clone()
		}
	}
	return list, nil
}

// commit moves the caller's states on, if asked to, where nothing failed.
func (o *options) commit(sequences []Sequence, failures []error) {
	for i := 0; o.advance && i < len(o.states); i++ {
		if failures[i] == nil {
			o.states[i].CopyFrom(sequences[i].State)
		}
	}
}
