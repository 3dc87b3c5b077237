package graph

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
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

	untapped []int // nodes that are not tapped, but whose upstream states must still advance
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

func (p *Pass) equal(q *Pass) bool {
	return slices.Equal(p.Taps, q.Taps) && slices.Equal(p.Resident, q.Resident) && slices.Equal(p.Given, q.Given) &&
		slices.Equal(p.untapped, q.untapped) && p.Aligned == q.Aligned && p.Bridge == q.Bridge && p.Training == q.Training
}

// task lists the nodes that a pass runs. Outside training that includes every
// node with memory, so that the state stays whole whatever is tapped.
func (m *Model) task(pass *Pass) (*Task, error) {
	p := &m.plan
	wanted := slices.Concat(pass.Taps, pass.Resident)
	if named := slices.Concat(wanted, pass.Given, pass.untapped); slices.ContainsFunc(named, func(i int) bool { return i < 0 || i >= len(p.Nodes) }) {
		return nil, fmt.Errorf("graph: the pass taps nodes %v of a plan with %d", named, len(p.Nodes))
	}
	if len(pass.Given) > 0 && (!pass.Training || m.backend != nil) {
		return nil, errors.New("graph: only a training pass on the CPU takes given rows")
	}
	p = p.Cut(pass.Given)
	wanted = append(wanted, slices.DeleteFunc(p.Upstream(pass.untapped...), func(i int) bool { return p.Nodes[i].State.Len() == 0 })...)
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
