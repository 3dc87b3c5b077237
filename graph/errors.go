package graph

import (
	"errors"
	"fmt"
	"strings"
)

var (
	// ErrUnfitted means that a node must be trained before it runs.
	ErrUnfitted = errors.New("not fitted; train the model with trainers.Fit")
	// ErrForeignState means that a state belongs to another model.
	ErrForeignState = errors.New("graph: the state belongs to a model with other nodes, weights or scaling")

	errSharedState = errors.New("graph: two sequences share one state")
)

// NodeError is a mistake in one node's settings or wiring.
type NodeError struct {
	Node string
	Err  error
}

func (e *NodeError) Error() string {
	prefix := fmt.Sprintf("node %q: ", e.Node)
	return prefix + strings.ReplaceAll(e.Err.Error(), "\n", "\n"+prefix)
}

func (e *NodeError) Unwrap() error { return e.Err }

// CycleError lists nodes that depend on each other, in the direction of flow.
type CycleError struct{ Nodes []string }

func (e *CycleError) Error() string {
	return fmt.Sprintf("cycle %s -> %s; only a Feed edge, or a Delay with no lag of 0 and no hold, may lead back", strings.Join(e.Nodes, " -> "), e.Nodes[0])
}

// InputError is a value that a model cannot read.
type InputError struct {
	Row, Column int
	Value       float64
}

func (e *InputError) Error() string {
	return fmt.Sprintf("input row %d, column %d is %v; want a finite number", e.Row, e.Column, e.Value)
}

// DivergenceError says that a node gave NaN or an infinity or, in closed loop,
// left the range of its training targets far behind.
type DivergenceError struct {
	Node   string
	Step   int64 // steps that the sequence took before this one
	Column int
	Value  float64
}

func (e *DivergenceError) Error() string {
	text := fmt.Sprintf("node %q diverged at step %d: column %d is %.6g", e.Node, e.Step, e.Column, e.Value)
	if e.Value-e.Value == 0 {
		text += ", far outside its training targets; a larger penalty or training noise usually steadies a closed loop, and a larger divergence_limit lets it follow a trend"
	}
	return text
}

// StepError is a failure that a node's kernel reported.
type StepError struct {
	Node string
	Step int64 // steps that the sequence took before this one
	Err  error
}

func (e *StepError) Error() string {
	return fmt.Sprintf("node %q failed at step %d: %v", e.Node, e.Step, e.Err)
}

func (e *StepError) Unwrap() error { return e.Err }

// AtRow marks a kernel's error with the row of the block at which it happened.
// The rows before it are returned to the caller as good.
func AtRow(row int, err error) error { return &rowError{row, err} }

type rowError struct {
	row int
	error
}

func (e *rowError) Unwrap() error { return e.error }
