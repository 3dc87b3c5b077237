package graph

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/blas/blas64"
)

// Stepper advances states one row at a time without allocating. It holds only
// scratch, so one stepper serves any number of states; make one for each
// goroutine. A call that fails leaves the state unchanged.
type Stepper struct {
	model         *Model
	open, aligned stepMode
	width         int
	backup        State
}

// stepMode is what a [Stepper] needs for one kind of step: open loop, or aligned.
type stepMode struct {
	cursor *cursor
	runner *runner
	err    error // why this kind of step cannot be taken
}

// NewStepper returns a stepper for a model on the CPU.
func (m *Model) NewStepper() (*Stepper, error) {
	if m.backend != nil {
		return nil, errors.New("graph: single steps run on the CPU; call NewStepper on model.On(nil)")
	}
	s := &Stepper{model: m, width: m.OutputWidth(), backup: *m.NewState()}
	s.open = m.newStepMode(&Pass{Taps: m.plan.Outputs})
	s.aligned = m.newStepMode(&Pass{Taps: m.plan.Outputs, Aligned: true, Bridge: true})
	if s.open.err != nil {
		return nil, s.open.err
	}
	return s, nil
}

func (m *Model) newStepMode(pass *Pass) stepMode {
	task, err := m.task(pass)
	if err != nil {
		return stepMode{err: err}
	}
	task.Sequences, task.Rows = 1, 1
	schedule, err := newSchedule(task, m.joined)
	if err == nil {
		err = schedule.checkMemory(task, 1, 1)
	}
	if err != nil {
		return stepMode{err: err}
	}
	return stepMode{cursor: newCursor(&m.plan, pass, 1), runner: newRunner(task, schedule)}
}

// Step is [Model.Run] for one row: it reads in and writes out.
func (s *Stepper) Step(state *State, in, out []float64) error {
	_, err := s.step(&s.open, state, in, out)
	return err
}

// Observe is [Model.Observe] for one row. It reports whether it wrote an
// estimate to out, which it does not for a row that only primes the loop.
// A row whose fed columns are NaN takes one step of a forecast.
func (s *Stepper) Observe(state *State, row, out []float64) (bool, error) {
	return s.step(&s.aligned, state, row, out)
}

func (s *Stepper) step(mode *stepMode, state *State, in, out []float64) (bool, error) {
	if mode.err != nil {
		return false, mode.err
	}
	if len(in) != s.model.InputWidth() || len(out) != s.width {
		return false, fmt.Errorf("graph: a step reads %d values and writes %d, and got room for %d and %d", s.model.InputWidth(), s.width, len(in), len(out))
	}
	if err := s.model.CheckState(state); err != nil {
		return false, err
	}
	s.backup.CopyFrom(state)
	c := mode.cursor
	c.begin(blas64.General{Rows: 1, Cols: len(in), Stride: len(in), Data: in}, state)
	err := c.load()
	if err == nil && c.Inputs.Rows > 0 {
		mode.runner.advance(context.Background(), &c.Lane)
		err = c.Err
	}
	if err != nil {
		state.CopyFrom(&s.backup)
		return false, err
	}
	if c.Inputs.Rows == 0 {
		return false, nil
	}
	c.updateState()
	for _, tap := range c.Taps {
		out = out[copy(out, tap.Data):]
	}
	return true, nil
}
