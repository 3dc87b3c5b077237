package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// SpecError is a mistake in a spec.
type SpecError struct {
	File string // empty after [ParseSpec]
	Line int    // 0 if the mistake is in no one place
	Err  error
}

func (e *SpecError) Error() string {
	place := cmp.Or(e.File, "spec")
	if e.Line > 0 {
		place += fmt.Sprintf(", line %d", e.Line)
	}
	return place + ": " + e.Err.Error()
}

func (e *SpecError) Unwrap() error { return e.Err }

// maxErrors is the most that an error lists.
const maxErrors = 20

// locate gives each of the mistakes that err joins its line, and sorts them.
func (s *Spec) locate(err error) error {
	var located []*SpecError
	for _, mistake := range splitErrors(err) {
		located = append(located, &SpecError{s.source, s.lineOf(mistake), mistake})
	}
	slices.SortStableFunc(located, func(a, b *SpecError) int { return a.Line - b.Line })
	var errs []error
	for _, mistake := range located[:min(len(located), maxErrors)] {
		errs = append(errs, mistake)
	}
	return errors.Join(errs...)
}

// splitErrors undoes [errors.Join], also inside a node's error.
func splitErrors(err error) (mistakes []error) {
	switch err := err.(type) { //nolint:errorlint // Only the outermost layer is taken apart.
	case nil:
	case interface{ Unwrap() []error }:
		for _, joined := range err.Unwrap() {
			mistakes = append(mistakes, splitErrors(joined)...)
		}
	case *graph.NodeError:
		for _, inner := range splitErrors(err.Err) {
			mistakes = append(mistakes, &graph.NodeError{Node: err.Node, Err: inner})
		}
	default:
		mistakes = append(mistakes, err)
	}
	return mistakes
}

func (s *Spec) lineOf(mistake error) int {
	name := ""
	if e, ok := errors.AsType[*settings.LineError](mistake); ok {
		return e.Line
	} else if e, ok := errors.AsType[*graph.NodeError](mistake); ok {
		name = e.Node
	} else if e, ok := errors.AsType[*graph.CycleError](mistake); ok {
		name = e.Nodes[0]
	}
	if i := slices.IndexFunc(s.nodes, func(n specNode) bool { return n.name == name }); i >= 0 {
		return s.nodes[i].line
	}
	if i := s.owner(name, "/"); i >= 0 {
		return s.nodes[i].line
	}
	return 0
}
