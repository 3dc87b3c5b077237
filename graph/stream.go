package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"weak"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// Pass says how [Model.Stream] reads tables and which rows it hands out.
type Pass struct {
	// Taps and Resident are indices into the plan's nodes; see [Tile].
	Taps, Resident []int
	// Aligned delays the fed columns by one row, as [Model.Observe] does.
	Aligned bool
	// Bridge accepts gaps. Rows before every column has had a value are
	// dropped; later, a driver keeps its last value and a delayed column takes
	// the model's estimate.
	Bridge bool
	// Training turns training noise on, never closes the loop (every gap keeps
	// the last value) and runs only what the taps need.
	Training bool
	// Given lists nodes that a training pass does not compute, because
	// [Sequence.Given] has their rows. That is how a readout on a loop is
	// replaced by its targets while it is fitted (teacher forcing).
	Given []int
	// Ends hands out only the last row of each sequence. That is much faster
	// for taps that are read at the end, and goes without Given.
	Ends bool

	advance []int // nodes that a training pass keeps ready to compute, without tapping them
}

// Sequence is a table and the state that it starts from.
type Sequence struct {
	Rows mat.Matrix
	// State is advanced in place, and is spoilt by an error. If it is nil, the
	// sequence starts afresh, with ID as the number that keys its noise.
	State *State
	ID    uint64
	// Given has the columns of [Pass.Given] side by side, for each row of the table.
	Given mat.Matrix
}

// Tile is some consecutive steps of one sequence. It is valid during the visit.
type Tile struct {
	Sequence int   // the index of the sequence
	Row      int   // the table row of the first step
	Step     int64 // the steps that the state took before it
	// Filled has an entry for each step: whether it read a value that was not
	// observed.
	Filled []bool
	// Taps and Resident hold the rows of the pass's nodes. Resident ones stay
	// in the back end's memory.
	Taps     []Block
	Resident []mat.Matrix
	// Err is what stopped the sequence after these steps.
	Err error
}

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
		s = m.shelf.take(func(s *stream) bool { return s.pass.equal(&pass) && s.executor.(*cpu).suits(len(tables), rows) })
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
	s.sequences, s.tables, s.begun = sequences, tables, 0
	if err = s.run(ctx, visit); err == nil && m.backend == nil {
		m.shelf.put(s)
	}
	return err
}

func (p *Pass) equal(q *Pass) bool {
	return slices.Equal(p.Taps, q.Taps) && slices.Equal(p.Resident, q.Resident) && slices.Equal(p.Given, q.Given) &&
		slices.Equal(p.advance, q.advance) && p.Aligned == q.Aligned && p.Bridge == q.Bridge && p.Training == q.Training
}

// task lists the nodes that a pass runs. Outside training that includes every
// node with memory, so that the state stays whole whatever is tapped.
func (m *Model) task(pass *Pass) (*Task, error) {
	p := &m.plan
	wanted := slices.Concat(pass.Taps, pass.Resident)
	if named := slices.Concat(wanted, pass.Given, pass.advance); slices.ContainsFunc(named, func(i int) bool { return i < 0 || i >= len(p.Nodes) }) {
		return nil, fmt.Errorf("graph: the pass taps nodes %v of a plan with %d", named, len(p.Nodes))
	}
	if len(pass.Given) > 0 && (!pass.Training || m.backend != nil) {
		return nil, errors.New("graph: only a training pass on the CPU takes given rows")
	}
	p = p.Cut(pass.Given)
	wanted = append(wanted, slices.DeleteFunc(p.Upstream(pass.advance...), func(i int) bool { return p.Nodes[i].State.Len() == 0 })...)
	if !pass.Training {
		blocked := p.mark(p.Downstream(p.Where(func(v *Vertex) bool { return !v.Ready() })...))
		for i := range p.Nodes {
			if p.Nodes[i].State.Len() > 0 && !blocked[i] {
				wanted = append(wanted, i)
			}
		}
		if pass.Aligned {
			wanted = append(wanted, p.feedSources()...)
		}
	}
	task := &Task{Plan: p, Nodes: p.Upstream(wanted...), Taps: pass.Taps, Resident: pass.Resident, Training: pass.Training}
	for _, i := range task.Nodes {
		if !p.Nodes[i].Ready() {
			return nil, &NodeError{p.Nodes[i].Name, ErrUnfitted}
		}
	}
	return task, nil
}

// stream is the scratch of a pass, and the sequences of the call in hand.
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
	begun     int
}

// newStream prepares a pass over so many sequences, of at most so many rows.
func (m *Model) newStream(pass Pass, sequences, rows int) (*stream, error) {
	pass.Taps, pass.Resident, pass.Given = slices.Clone(pass.Taps), slices.Clone(pass.Resident), slices.Clone(pass.Given)
	s := &stream{plan: &m.plan, pass: pass}
	task, err := m.task(&s.pass)
	if err != nil {
		return nil, err
	}
	task.Sequences, task.Rows = sequences, rows
	if m.backend == nil {
		s.executor, err = newCPU(task, m.joints)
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
	for cursors := s.cursors[:width]; ; {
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
			c.describe(&s.tile)
			c.settle()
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
		if s.begun == len(s.sequences) {
			return nil
		}
		state := s.sequences[s.begun].State
		if state == nil {
			state = s.plan.blankState()
			state.Sequence = s.sequences[s.begun].ID
		}
		c.sequence = s.begun
		c.begin(s.tables[s.begun], state)
		s.begun++
	}
}

func (c *cursor) describe(tile *Tile) {
	tile.Sequence, tile.Row, tile.Step = c.sequence, c.first, c.State.Step
	tile.Filled, tile.Resident, tile.Err = c.filled[:c.Good], c.Resident, c.Err
	tile.Taps = tile.Taps[:0]
	for k := range c.pass.Taps {
		tile.Taps = append(tile.Taps, c.Taps[k].Resized(c.Good))
	}
}

// inSequence says which sequence failed, if there is more than one.
func inSequence(i, of int, err error) error {
	if of == 1 || err == nil {
		return err
	}
	return fmt.Errorf("sequence %d: %w", i, err)
}
