package graph

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
)

// Backend executes plans somewhere other than on the CPU. It replaces only
// the arithmetic: alignment, gaps and training are the same everywhere.
type Backend interface {
	// Load prepares a task, or says which of its nodes it cannot run.
	Load(task *Task) (Executor, error)
}

// Task is the part of a plan that one pass over the data needs.
type Task struct {
	Plan     *Plan
	Nodes    []int // what to run, in topological order
	Taps     []int // nodes whose rows go to [Lane.Taps]
	Resident []int // nodes whose rows go to [Lane.Resident]
	Training bool
	// Sequences and Rows bound the number of lanes and the rows of any one.
	Sequences, Rows int
}

// Executor runs one task. One goroutine uses it.
type Executor interface {
	// Capacity returns the most lanes, and rows in each, that Advance takes.
	Capacity() (lanes, rows int)
	// Advance runs every lane. A failure of one sequence goes into its lane.
	Advance(ctx context.Context, lanes []*Lane) error
	Close() error
}

// Lane is the next few rows of one sequence.
type Lane struct {
	// State has Values to read and update; if nil, they are [Plan.Initial].
	State *State
	// Final says that the updated values will not be read.
	Final bool
	// Inputs has a row of every input column for each step.
	Inputs Block
	// Closed closes the loop: after the first row, the fed columns are the
	// previous step's estimates, and nodes must keep within [Task.Limits].
	Closed bool
	// Observed is an input row whose fed columns hold the last values that were
	// not estimated in this call. See [Limits.Follow].
	Observed []float64

	// Next is an input row. In closed loop its fed columns receive the last
	// step's estimates.
	Next []float64
	// Taps receive the rows of the task's Taps.
	Taps []Block
	// Resident is set to the rows of the task's Resident nodes, as matrices
	// that may live in the back end's memory until the next Advance.
	Resident []mat.Matrix
	// Good is set to the number of rows completed, and Err to what stopped
	// the rest: a [*DivergenceError] or a [*StepError].
	Good int
	Err  error

	given blas64.General // a row for each step; see [Pass.Given]
}
