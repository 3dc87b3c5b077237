package graph

import (
	"errors"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// stage is one node, bound to a runner's buffers.
type stage struct {
	index       int
	vertex      *Vertex
	sources     []int // the vertex's
	kernel      Kernel
	state       NodeState
	in          []Block
	out         Block
	buffer      *Block // which other stages may share; it gets its data when first used
	tap         Block  // if it has data, it takes the place of the buffer
	limits      Limits
	members     []*stage // of a joined node, whose output columns they share out
	joined      bool     // it is a member of a joined node
	looped      bool     // it lies on a loop
	absorbs     bool     // only its state is wanted; see [Absorber]
	fed, always bool
	closed      bool // the loop is closed
	computed    bool // a batch kernel has done this block

	good int // the rows before err
	err  error
}

func (st *stage) adopt(member *stage) {
	st.members, member.joined = append(st.members, member), true
}

// resize sets the rows of the output. A member's single row needs no copy.
func (st *stage) resize(rows int) {
	room := &st.tap
	if room.Data == nil {
		room = st.buffer
	}
	if room.Data == nil {
		room.Data = linalg.Aligned(room.Rows * room.Cols)
	}
	st.out = room.Resized(rows)
	rest := st.out.Data
	for _, member := range st.members {
		member.resize(rows)
		if rows == 1 {
			member.out.Data, rest = rest[:member.out.Cols], rest[member.out.Cols:]
		}
	}
}

func (st *stage) needed() bool { return st.always || st.closed }

func (st *stage) cost() int { return st.vertex.Port.Width + memoryCost*st.vertex.State.Len() }

func (st *stage) run() {
	st.err = nil
	if !st.needed() {
		return
	}
	if st.absorbs {
		st.vertex.Traits.Absorber.Absorb(&st.state, st.in)
		return
	}
	written := st.out.Data
	if st.computed {
		st.computed = false
	} else if err := st.kernel(&st.state, st.in, st.out); err != nil {
		st.fail(err)
		written = written[:st.good*st.out.Cols]
	}
	bad := simd.NonFinite(written)
	if st.closed && bad < 0 && len(written) > 0 {
		bad = st.limits.exceeded(written)
	}
	if bad >= 0 {
		st.diverge(bad)
	}
	if st.out.Rows > 1 {
		st.distribute()
	}
}

// distribute copies a joined node's columns to its members.
func (st *stage) distribute() {
	rest := st.out.Data
	for _, member := range st.members {
		out := member.out
		linalg.CopyRows(out.Data, out.Cols, rest, st.out.Cols, out.Rows, out.Cols)
		rest = rest[out.Cols:]
	}
}

func (st *stage) fail(err error) {
	st.good = 0
	if at, ok := errors.AsType[*rowError](err); ok {
		st.good = min(max(at.row, 0), st.out.Rows-1)
	}
	st.err = &StepError{st.vertex.Name, st.state.Step + int64(st.good), err}
}

// diverge records a bad output value, under the name of the node that wrote it.
func (st *stage) diverge(at int) {
	node, column := st.vertex, at%st.out.Cols
	for _, member := range st.members {
		if node = member.vertex; column < node.Port.Width {
			break
		}
		column -= node.Port.Width
	}
	st.good = at / st.out.Cols
	st.err = &DivergenceError{node.Name, st.state.Step + int64(st.good), column, st.out.Data[at]}
}
