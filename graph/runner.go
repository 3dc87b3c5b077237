package graph

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// runner holds the scratch for running one lane at a time on the CPU.
type runner struct {
	task   *Task
	stages []*stage // by index in the schedule; nil for nodes that are not run
	levels []*level
	inputs []*stage
	lane   *Lane
	rows   int  // that the blocks are sized to
	inTaps bool // the tapped stages write to the lane's taps
}

func newRunner(task *Task, s *schedule) *runner {
	r := &runner{task: task, stages: make([]*stage, len(s.nodes))}
	buffers := make([]Block, len(s.buffers))
	for b, width := range s.buffers {
		buffers[b] = Block{Rows: s.rows, Cols: width}
	}
	for _, nodes := range s.levels {
		for _, i := range nodes {
			v := &s.nodes[i]
			r.stages[i] = &stage{index: i, vertex: v, sources: v.Sources(), in: make([]Block, len(v.Sources())), buffer: &buffers[s.buffer[i]], always: s.always[i], absorbs: s.absorbs[i], limits: s.limits[i]}
			for _, member := range s.members[i] {
				r.stages[i].adopt(r.stages[member])
			}
		}
		r.addLevel(s, nodes)
	}
	for _, feed := range task.Plan.Feeds {
		if st := r.stages[feed.To]; st != nil {
			st.fed = true
		}
	}
	return r
}

func (r *runner) addLevel(s *schedule, nodes []int) {
	var stages, free []*stage
	var loops [][]*stage
	for _, i := range nodes {
		st := r.stages[i]
		if st.vertex.IsInput() {
			r.inputs = append(r.inputs, st)
		}
		if st.vertex.IsInput() || st.joined {
			continue
		}
		stages = append(stages, st)
		st.looped = s.onLoop(i)
		switch k := slices.IndexFunc(loops, func(loop []*stage) bool { return s.shareLoop(i, loop[0].index) }); {
		case !st.looped:
			free = append(free, st)
		case k < 0:
			loops = append(loops, []*stage{st})
		default:
			loops[k] = append(loops[k], st)
		}
	}
	branches := branchesOf(free)
	for _, members := range loops {
		branches = append(branches, newLoop(members))
	}
	if len(stages) > 0 {
		r.levels = append(r.levels, newLevel(stages, branches))
	}
}

// advance runs a lane: as one block, or in closed loop as blocks of one row.
func (r *runner) advance(ctx context.Context, lane *Lane) {
	for r.bind(ctx, lane); r.load(); r.store() {
		for k := range r.levels {
			r.runLevel(k)
		}
	}
}

func (r *runner) bind(ctx context.Context, lane *Lane) {
	state := lane.State
	if state.Values == nil {
		state.Values = slices.Clone(r.task.Plan.Initial)
	}
	for _, l := range r.levels {
		for _, st := range l.stages {
			st.state = NodeState{Values: st.vertex.State.Of(state.Values), Sequence: state.Sequence + st.vertex.noise, Training: r.task.Training, ctx: ctx}
			st.closed = lane.Closed || st.looped
			if lane.Closed {
				st.limits.Follow(lane.Observed)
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
		r.stages[i].tap = Block{}
		if inTaps {
			r.stages[i].tap = r.lane.Taps[k]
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
	for _, st := range r.inputs {
		if lane.Closed && st.fed {
			copy(st.out.Data, st.vertex.Columns.Of(lane.Next))
			continue
		}
		data, stride := lane.Inputs.Data, lane.Inputs.Cols
		if st.vertex.given {
			data, stride = lane.given.Data, lane.given.Stride
		}
		linalg.CopyRows(st.out.Data, st.out.Cols, data[lane.Good*stride+st.vertex.Columns.Start:], stride, rows, st.out.Cols)
	}
	return true
}

// store hands the block's good rows to the lane.
func (r *runner) store() {
	lane, plan := r.lane, r.task.Plan
	for k, i := range r.task.Taps {
		copy(lane.Taps[k].Data[lane.Good*lane.Taps[k].Cols:], r.stages[i].out.Data)
	}
	lane.Good += r.rows
	if lane.Closed {
		for _, feed := range plan.Feeds {
			copy(plan.Nodes[feed.To].Columns.Of(lane.Next), r.stages[feed.From].out.Data)
		}
	}
}

func (r *runner) resize(rows int) {
	if rows == r.rows {
		return
	}
	r.rows = rows
	for _, st := range r.inputs {
		st.resize(rows)
	}
	for _, l := range r.levels {
		for _, st := range l.stages {
			st.resize(rows)
		}
		for _, st := range l.stages {
			for k, source := range st.sources {
				st.in[k] = r.stages[source].out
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
	for _, st := range l.stages {
		st.state.Step = r.step()
	}
	l.run(r.rows)
	for _, st := range l.stages {
		if st.err != nil && st.good < r.rows {
			r.lane.Err = st.err
			r.resize(st.good)
		}
	}
}
