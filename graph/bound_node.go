package graph

import (
	"errors"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// boundNode is one node of a schedule, with the kernel, state and buffers that one runner
// gives it.
type boundNode struct {
	index      int
	vertex     *Vertex
	sources    []int // the vertex's
	kernel     Kernel
	state      NodeState
	in         []Block
	out        Block
	buffer     *Block // which other nodes may share; it gets its data when first used
	tap        Block  // if it has data, it takes the place of the buffer
	limits     Limits
	members    []*boundNode // if it is a joined node, the nodes whose columns make up its output
	joined     bool         // it is a member of a joined node
	onLoop     bool         // it lies on a loop
	stateOnly  bool         // only its state is wanted; see [Absorber]
	fed        bool         // it is the input at the end of a Feed edge
	inOpenLoop bool         // an open loop needs it too
	closed     bool         // it runs in closed loop, so its limits apply
	computed   bool         // a batch kernel has done this block

	goodRows int // the rows before err
	err      error
}

func (n *boundNode) addMember(member *boundNode) {
	n.members, member.joined = append(n.members, member), true
}

// resize sets the number of output rows. When a joined node has a single row, its
// members' outputs point into that row, which saves a copy.
func (n *boundNode) resize(rows int) {
	storage := &n.tap
	if storage.Data == nil {
		storage = n.buffer
	}
	if storage.Data == nil {
		storage.Data = linalg.Aligned(storage.Rows * storage.Cols)
	}
	n.out = storage.Resized(rows)
	rest := n.out.Data
	for _, member := range n.members {
		member.resize(rows)
		if rows == 1 {
			member.out.Data, rest = rest[:member.out.Cols], rest[member.out.Cols:]
		}
	}
}

// needed reports whether anything depends on the node in the current block.
func (n *boundNode) needed() bool { return n.inOpenLoop || n.closed }

func (n *boundNode) cost() int { return n.vertex.Port.Width + memoryCost*n.vertex.State.Len() }

// run computes the node's current block and checks the values. It leaves any failure in
// err.
func (n *boundNode) run() {
	n.err = nil
	if !n.needed() {
		return
	}
	if n.stateOnly {
		n.vertex.Traits.Absorber.Absorb(&n.state, n.in)
		return
	}
	written := n.out.Data
	if n.computed {
		n.computed = false
	} else if err := n.kernel(&n.state, n.in, n.out); err != nil {
		n.fail(err)
		written = written[:n.goodRows*n.out.Cols]
	}
	bad := simd.NonFinite(written)
	if n.closed && bad < 0 && len(written) > 0 {
		bad = n.limits.exceeded(written)
	}
	if bad >= 0 {
		n.diverge(bad)
	}
	if n.out.Rows > 1 {
		n.copyToMembers()
	}
}

// copyToMembers copies a joined node's columns to its members.
func (n *boundNode) copyToMembers() {
	rest := n.out.Data
	for _, member := range n.members {
		out := member.out
		linalg.CopyRows(out.Data, out.Cols, rest, n.out.Cols, out.Rows, out.Cols)
		rest = rest[out.Cols:]
	}
}

func (n *boundNode) fail(err error) {
	n.goodRows = 0
	if at, ok := errors.AsType[*rowError](err); ok {
		n.goodRows = min(max(at.row, 0), n.out.Rows-1)
	}
	n.err = &StepError{n.vertex.Name, n.state.Step + int64(n.goodRows), err}
}

// diverge records a bad output value, under the name of the node that wrote it.
func (n *boundNode) diverge(at int) {
	node, column := n.vertex, at%n.out.Cols
	for _, member := range n.members {
		if node = member.vertex; column < node.Port.Width {
			break
		}
		column -= node.Port.Width
	}
	n.goodRows = at / n.out.Cols
	n.err = &DivergenceError{node.Name, n.state.Step + int64(n.goodRows), column, n.out.Data[at]}
}
