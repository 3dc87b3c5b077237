package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"weak"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// Stream runs sequences in parallel and hands visit their rows a tile at a
// time, in an order that does not depend on the number of cores. Its memory
// does not grow with their length. Every other way to run or train a model is
// built on it. An error from visit ends the pass.
func (m *Model) Stream(ctx context.Context, pass Pass, sequences []Sequence, visit func(*Tile) error) error {
	seen := map[*State]bool{}
	for _, sequence := range sequences {
		if sequence.State == nil {
			continue
		}
		if err := m.CheckState(sequence.State); err != nil {
			return err
		}
		if seen[sequence.State] {
			return errSharedState
		}
		seen[sequence.State] = true
	}
	if pass.Ends {
		return m.streamEnds(ctx, pass, sequences, visit)
	}
	return m.stream(ctx, pass, sequences, visit)
}

// stream is Stream for states that are known to fit.
func (m *Model) stream(ctx context.Context, pass Pass, sequences []Sequence, visit func(*Tile) error) (err error) {
	tables, rows, err := m.tables(sequences)
	if err != nil {
		return err
	}
	var s *stream
	if m.backend == nil {
		s = m.streams.take(func(s *stream) bool { return s.pass.equal(&pass) && s.executor.(*cpu).canRun(len(tables), rows) })
	}
	if s == nil {
		if s, err = m.newStream(pass, len(tables), rows); err != nil {
			return err
		}
	}
	defer func() {
		closing := s.executor.Close()
		if err == nil {
			err = closing
		}
	}()
	s.sequences, s.tables, s.started = sequences, tables, 0
	if err = s.run(ctx, visit); err == nil && m.backend == nil {
		m.streams.put(s)
	}
	return err
}

// stream is the scratch of a pass, and the sequences of the current call.
type stream struct {
	plan     *Plan
	pass     Pass
	executor Executor
	cursors  []*cursor
	lanes    []*Lane
	tile     Tile
	self     weak.Pointer[stream]

	sequences []Sequence
	tables    []blas64.General
	started   int
}

// newStream prepares a pass over some sequences, the longest of which has the given rows.
func (m *Model) newStream(pass Pass, sequences, rows int) (*stream, error) {
	pass.Taps, pass.Resident, pass.Given = slices.Clone(pass.Taps), slices.Clone(pass.Resident), slices.Clone(pass.Given)
	s := &stream{plan: &m.plan, pass: pass}
	task, err := m.task(&s.pass)
	if err != nil {
		return nil, err
	}
	task.Sequences, task.Rows = sequences, rows
	if m.backend == nil {
		s.executor, err = newCPU(task, m.joined)
	} else if err = m.plan.checkForBackend(); err == nil {
		s.executor, err = m.backend.Load(task)
	}
	return s, err
}

// checkForBackend refuses the wiring that only the CPU's scheduler knows.
func (p *Plan) checkForBackend() error {
	for _, v := range p.Nodes {
		if len(v.Late) > 0 || len(v.Sites) > 0 {
			return &NodeError{v.Name, errors.New("is tied or closes a loop, which a back end cannot run; run this model on the CPU")}
		}
	}
	return nil
}

// tables refuses tables that do not fit, and finds the rows of the longest.
func (m *Model) tables(sequences []Sequence) (tables []blas64.General, rows int, err error) {
	tables = make([]blas64.General, len(sequences))
	for i, sequence := range sequences {
		tables[i] = linalg.Raw(sequence.Rows)
		if err := m.checkWidth(tables[i]); err != nil {
			return nil, 0, err
		}
		rows = max(rows, tables[i].Rows)
	}
	return tables, rows, nil
}

func (m *Model) checkWidth(table blas64.General) error {
	if table.Rows > 0 && table.Cols != m.plan.InputWidth {
		return fmt.Errorf("graph: the data has %d columns, and the model reads %d; rows are time and columns are channels", table.Cols, m.plan.InputWidth)
	}
	return nil
}

func (s *stream) run(ctx context.Context, visit func(*Tile) error) error {
	width, rows := s.executor.Capacity()
	width = min(width, len(s.sequences))
	for len(s.cursors) < width {
		s.cursors = append(s.cursors, newCursor(s.plan, &s.pass, rows))
	}
	cursors := s.cursors[:width]
	for {
		s.lanes = s.lanes[:0]
		for _, c := range cursors {
			if err := s.load(c); err != nil {
				return err
			}
			if c.Inputs.Rows > 0 {
				s.lanes = append(s.lanes, &c.Lane)
			}
		}
		if err := ctx.Err(); err != nil || len(s.lanes) == 0 {
			return err
		}
		if err := s.executor.Advance(ctx, s.lanes); err != nil {
			return err
		}
		for _, c := range cursors {
			if c.Inputs.Rows == 0 {
				continue
			}
			c.fillTile(&s.tile)
			c.updateState()
			if c.Err != nil {
				c.next = c.table.Rows
			}
			if err := visit(&s.tile); err != nil {
				return err
			}
		}
	}
}

// load gives a cursor its next steps, moving on to a new sequence at the end
// of a table. It leaves the lane empty when none remain.
func (s *stream) load(c *cursor) error {
	for {
		if err := c.load(); err != nil {
			return inSequence(c.sequence, len(s.sequences), err)
		}
		if c.Inputs.Rows > 0 {
			c.Final = c.next == c.table.Rows && s.sequences[c.sequence].State == nil
			if len(s.pass.Given) == 0 {
				return nil
			}
			return inSequence(c.sequence, len(s.sequences), c.loadGiven(s.plan, linalg.Raw(s.sequences[c.sequence].Given)))
		}
		if s.started == len(s.sequences) {
			return nil
		}
		state := s.sequences[s.started].State
		if state == nil {
			state = s.plan.blankState()
			state.Sequence = s.sequences[s.started].ID
		}
		c.sequence = s.started
		c.begin(s.tables[s.started], state)
		s.started++
	}
}

// inSequence says which sequence failed, if there is more than one.
func inSequence(i, of int, err error) error {
	if of == 1 || err == nil {
		return err
	}
	return fmt.Errorf("sequence %d: %w", i, err)
}
