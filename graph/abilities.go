package graph

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Lesson says which rows a [Learner] is fitted to.
type Lesson int

const (
	// FromInputs learns from the rows that reach the node, as a scaler does.
	FromInputs Lesson = iota
	// FromTargets learns from the node's targets, as a node that undoes a scaling does.
	FromTargets
	// Supervised learns to map its inputs to its targets. It marks a readout.
	Supervised
)

// Learner is an Op with one input that must be fitted before it runs.
type Learner interface {
	Op
	Lesson() Lesson
	Fitted() bool
	Accumulator() (Accumulator, error)
}

// Accumulator takes a [Learner]'s training rows a few at a time, from one goroutine
// at a time. The rows of one call are consecutive, and a sequence's calls come in
// order; but those of different sequences, and of tied sites, are interleaved and
// unmarked. The order is the same for any number of cores.
type Accumulator interface {
	// Add takes inputs x, targets y and a weight for each row. x or y is nil if
	// the lesson has no use for it. Rows of weight zero are to be skipped, and
	// may hold NaN. The arguments are valid only during the call.
	Add(x, y mat.Matrix, weights []float64) error
	// Finish returns the fitted Op.
	Finish(ctx context.Context) (Op, error)
}

// Inverter is an Op that can stand between a readout and an output, because it
// can carry a target backwards.
type Inverter interface {
	Op
	// Invert writes to dst what input number port should have been for the
	// output to be wanted. Inputs that do not come from a readout are in in;
	// the others are empty. NaN marks a missing target.
	Invert(dst Block, port int, wanted Block, in []Block)
}

// Monotone is an [Inverter] without memory that keeps the order of each
// column's values. After a readout it gets a [Guard] of its own, from the readout's
// target range converted to its units. The readout's alone would be too loose, because
// ten ranges of a logarithm are many powers of ten of the data.
type Monotone interface {
	Inverter
	Monotone()
}

// Guarded is an Op that keeps its own [Guard] among its weights.
type Guarded interface {
	Op
	Guard() *Guard
}

// Bounded is an Op whose [Guard] is fixed limits for each output column.
type Bounded interface {
	Op
	Bounds() (low, high []float64)
}

// Bookkeeper is an Op whose state ends in clocks, counts or records. Diagnostics
// that disturb a state leave those alone.
type Bookkeeper interface {
	Op
	// Variables returns how many values at the start of the state may take any value.
	Variables() int
}

// Batcher is an Op with a faster kernel for several sequences at once.
type Batcher interface {
	Op
	// BatchKernel returns a kernel with scratch of its own, for one goroutine.
	BatchKernel() BatchKernel
}

// BatchKernel does, to rounding, what a [Kernel] that cannot fail does for each
// of up to [MaxCalls] calls. Their blocks may differ in length.
type BatchKernel func(calls []Call)

// MaxCalls is the most sequences that a [BatchKernel] gets at once.
const MaxCalls = 8

// Call is the arguments of a [Kernel].
type Call struct {
	State *NodeState
	In    []Block
	Out   Block
}

// LongRunner is an Op whose [Kernel] is much faster on blocks that are too long
// for the cache. A pass over one sequence gives it those, as far as memory allows.
type LongRunner interface {
	Op
	// BlockRows returns the length of block that it wants, or 0 for the usual one.
	BlockRows() int
}

// Absorber is an Op whose state costs much less to update than its rows cost to
// write. Absorb takes the place of the kernel wherever nothing reads those rows.
type Absorber interface {
	Op
	// Absorb updates the state as the kernel would. It keeps no scratch.
	Absorb(s *NodeState, in []Block)
}

// Lagged is an Op whose first rows are made up, because they would read rows
// from before the sequence. The default washout leaves them out of a fit.
type Lagged interface {
	Op
	// Lag returns the number of those rows.
	Lag() int
}

// Weights are the arrays of an Op by name: dense matrices, vectors, or sparse
// matrices that implement [mat.NonZeroDoer].
type Weights map[string]mat.Matrix

// Weighted is an Op with weights that were drawn or learned. They tell its
// model from others, and are what a model file stores. Its Node is a [Restorer].
type Weighted interface {
	Op
	// Weights returns the weights, which must not be changed. It returns none
	// for a Learner that is not fitted.
	Weights() Weights
}

// Restorer is a Node that can be built from saved weights, which it checks.
type Restorer interface {
	Node
	Restore(in []Port, seed Seed, weights Weights) (Op, error)
}

// Inlet is the Node of an input. In a part, another node takes its place.
type Inlet interface {
	Node
	// InputWidth returns the number of columns, or 0 if that is unset.
	InputWidth() int
}

// Gatherer is a Node that reads one node, but may be given several. [Graph.Add]
// then puts a node named NAME_inputs before it.
type Gatherer interface {
	Node
	// Gather returns the node that makes one input of several.
	Gather() Node
}

// Delayer is a Node that may close a loop, and whose Op is a [Recaller].
type Delayer interface {
	Node
	// Delays reports whether each output row depends only on earlier input rows.
	// The receiver has its defaults.
	Delays() bool
}

// Recaller is an Op that knows its next output row before it has read the next
// input row. On a loop, each step starts with Recall and ends with the kernel.
type Recaller interface {
	Op
	// Recall writes the row that the kernel will write at this step. It leaves
	// the state unchanged.
	Recall(s *NodeState, out []float64)
}

// Sized is a Node whose settings give its width. A delay that closes a loop needs
// the width of its source before that is built. For any other node, Compile finds
// it by building the node on trial inputs.
type Sized interface {
	Node
	// OutputWidth returns the width of the output. The receiver has its defaults.
	OutputWidth() int
}
