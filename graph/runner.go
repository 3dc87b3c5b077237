package graph

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// runner holds the scratch for running one lane at a time on the CPU.
type runner struct {
	task   *Task
	nodes  []*boundNode // by index in the schedule; nil for nodes that are not run
	levels []*level
	inputs []*boundNode
	lane   *Lane
	rows   int  // that the blocks are sized to
	inTaps bool // the tapped nodes write to the lane's taps
}

func newRunner(task *Task, s *schedule) *runner {
	r := &runner{task: task, nodes: make([]*boundNode, len(s.nodes))}
	buffers := make([]Block, len(s.buffers))
	for b, width := range s.buffers {
		buffers[b] = Block{Rows: s.rows, Cols: width}
	}
	for _, nodes := range s.levels {
		for _, i := range nodes {
			v := &s.nodes[i]
			r.nodes[i] = &boundNode{index: i, vertex: v, sources: v.Sources(), in: make([]Block, len(v.Sources())), buffer: &buffers[s.buffer[i]], inOpenLoop: s.inOpenLoop[i], stateOnly: s.stateOnly[i], limits: s.limits[i]}
			for _, member := range s.members[i] {
				r.nodes[i].addMember(r.nodes[member])
			}
		}
		r.addLevel(s, nodes)
	}
	for _, feed := range task.Plan.Feeds {
		if n := r.nodes[feed.To]; n != nil {
			n.fed = true
		}
	}
	return r
}

// addLevel groups the nodes of one level of the schedule into branches.
func (r *runner) addLevel(s *schedule, nodes []int) {
	var bound, offLoop []*boundNode
	var loops [][]*boundNode
	for _, i := range nodes {
		n := r.nodes[i]
		if n.vertex.IsInput() {
			r.inputs = append(r.inputs, n)
		}
		if n.vertex.IsInput() || n.joined {
			continue
		}
		bound = append(bound, n)
		n.onLoop = s.onLoop(i)
		switch k := slices.IndexFunc(loops, func(loop []*boundNode) bool { return s.shareLoop(i, loop[0].index) }); {
		case !n.onLoop:
			offLoop = append(offLoop, n)
		case k < 0:
			loops = append(loops, []*boundNode{n})
		default:
			loops[k] = append(loops[k], n)
		}
	}
	branches := branchesOf(offLoop)
	for _, members := range loops {
		branches = append(branches, newLoop(members))
	}
	if len(bound) > 0 {
		r.levels = append(r.levels, newLevel(bound, branches))
	}
}

// advance runs a lane: as one block, or in closed loop as blocks of one row.
func (r *runner) advance(ctx context.Context, lane *Lane) {
	r.bind(ctx, lane)
	for r.load() {
		for k := range r.levels {
			r.runLevel(k)
		}
		r.store()
	}
}

// bind points the nodes at a lane's state, and starts at its first row.
func (r *runner) bind(ctx context.Context, lane *Lane) {
	state := lane.State
	if state.Values == nil {
		state.Values = slices.Clone(r.task.Plan.Initial)
	}
	for _, l := range r.levels {
		for _, n := range l.nodes {
			n.state = NodeState{Values: n.vertex.State.Of(state.Values), Sequence: state.Sequence + n.vertex.noiseOffset, Training: r.task.Training, ctx: ctx}
			n.closed = lane.Closed || n.onLoop
			if lane.Closed {
				n.limits.Follow(lane.Observed)
			}
		}
	}
	r.lane, lane.Good, lane.Err = lane, 0, nil
	copy(lane.Next, lane.Inputs.Row(0))
	r.placeTaps()
}

// placeTaps makes the tapped nodes compute a long block in the lane's taps, which
// saves copying it there.
func (r *runner) placeTaps() {
	inTaps := !r.lane.Closed && r.lane.Inputs.Rows >= minTile
	if !inTaps && !r.inTaps {
		return
	}
	for k, i := range r.task.Taps {
		r.nodes[i].tap = Block{}
		if inTaps {
			r.nodes[i].tap = r.lane.Taps[k]
		}
	}
	r.inTaps, r.rows = inTaps, -1
}

func (r *runner) step() int64 { return r.lane.State.Step + int64(r.lane.Good) }

// load fills the inputs with the lane's next block, if it has one.
func (r *runner) load() bool {
	lane, rows := r.lane, r.lane.Inputs.Rows
	if lane.Good == rows || lane.Err != nil {
		return false
	}
	if lane.Closed {
		rows = 1
	}
	r.resize(rows)
	for _, n := range r.inputs {
		if lane.Closed && n.fed {
			copy(n.out.Data, n.vertex.Columns.Of(lane.Next))
			continue
		}
		data, stride := lane.Inputs.Data, lane.Inputs.Cols
		if n.vertex.given {
			data, stride = lane.given.Data, lane.given.Stride
		}
		linalg.CopyRows(n.out.Data, n.out.Cols, data[lane.Good*stride+n.vertex.Columns.Start:], stride, rows, n.out.Cols)
	}
	return true
}

// store hands the block's good rows to the lane.
func (r *runner) store() {
	lane, plan := r.lane, r.task.Plan
	for k, i := range r.task.Taps {
		copy(lane.Taps[k].Data[lane.Good*lane.Taps[k].Cols:], r.nodes[i].out.Data)
	}
	lane.Good += r.rows
	if lane.Closed {
		for _, feed := range plan.Feeds {
			copy(plan.Nodes[feed.To].Columns.Of(lane.Next), r.nodes[feed.From].out.Data)
		}
	}
}

func (r *runner) resize(rows int) {
	if rows == r.rows {
		return
	}
	r.rows = rows
	for _, n := range r.inputs {
		n.resize(rows)
	}
	for _, l := range r.levels {
		for _, n := range l.nodes {
			n.resize(rows)
		}
		for _, n := range l.nodes {
			for k, source := range n.sources {
				n.in[k] = r.nodes[source].out
			}
		}
	}
}

// runLevel takes the block through one level. When a node fails, the block
// shrinks to the rows before the failure, which go on to the outputs.
func (r *runner) runLevel(k int) {
	if r.rows == 0 {
		return
	}
	l := r.levels[k]
	for _, n := range l.nodes {
		n.state.Step = r.step()
	}
	l.run(r.rows)
	for _, n := range l.nodes {
		if n.err != nil && n.goodRows < r.rows {
			r.lane.Err = n.err
			r.resize(n.goodRows)
		}
	}
}
