package trainers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// Alignment says which row of its targets a head estimates.
type Alignment string

const (
	// NextRow pairs the target of row t with the fed columns of row t-1 and the
	// drivers of row t.
	NextRow Alignment = "next row"
	// SameRow pairs the target of row t with the inputs of row t. If the head is an
	// observer in a graph with a Feed, the drivers are those of row t+1.
	SameRow Alignment = "same row"
	// WholeSequence pairs one target with the end of each sequence.
	WholeSequence Alignment = "whole sequence"
)

// alignment returns how a head's rows are paired with its targets. head may be any of its
// sites.
func (r *routing) alignment(head int) Alignment {
	v := &r.plan.Nodes[head]
	switch {
	case v.Port.AtEnd:
		return WholeSequence
	case !v.Observer && r.readsRowBefore(head):
		return NextRow
	}
	return SameRow
}

// readsRowBefore reports whether a node depends on fed columns that a fit delays.
func (r *routing) readsRowBefore(node int) bool {
	upstream := r.plan.Upstream(node)
	return r.aligned && slices.ContainsFunc(r.plan.Feeds, func(f graph.Feed) bool { return slices.Contains(upstream, f.To) })
}

// findDelayed lists the explicit targets that are to be read a row late, as the fed
// columns are. It refuses an observer that cannot be given such targets.
func (r *routing) findDelayed() error {
	for _, i := range r.plan.Where(func(v *graph.Vertex) bool { return v.Observer && !v.Port.AtEnd }) {
		if r.routes[i] == nil {
			continue
		}
		root := r.routes[i].root()
		if root.name == "" {
			return &graph.NodeError{Node: r.plan.Nodes[i].Name, Err: errors.New("is fed back, so it estimates the next row and cannot be an observer")}
		}
		for other, v := range r.plan.Nodes {
			shares := v.Learns(graph.Supervised) && r.routes[other] != nil && r.routes[other].root() == root
			if (shares || slices.Contains(v.Sites, i)) && !v.Observer {
				return &graph.NodeError{Node: v.Name, Err: fmt.Errorf("shares its target or its weights with the observer %q, so it must be one too", r.plan.Nodes[i].Name)}
			}
		}
		if r.readsRowBefore(root.node) && !slices.Contains(r.delayed, root.name) {
			r.delayed = append(r.delayed, root.name)
		}
	}
	return nil
}

// checkNoObserver refuses observers in a fit that takes a sequence in pieces, and so lacks
// the target of the row before.
func (r *routing) checkNoObserver() error {
	if len(r.delayed) == 0 {
		return nil
	}
	return &graph.NodeError{Node: r.delayed[0], Err: errors.New("is an observer, which learns only from whole sequences; fit it with Fit or Partial.Add, and Keep it here")}
}

// delayTargets moves the named targets and their weights down a row, to the step that
// reads their own row. before is the piece before in its sequence, as it was read, or nil.
func (p *piece) delayTargets(names []string, before *piece) {
	p.targets = slices.Clone(p.targets)
	for k, t := range p.targets {
		if !slices.Contains(names, t.name) || t.Rows != p.inputs.Rows || t.Rows == 0 {
			continue // a target of another shape is refused when it is read
		}
		late, weights := nanBlock(t.Rows, t.Cols), slices.Repeat([]float64{1}, t.Rows)
		linalg.CopyRows(late.Data[t.Cols:], t.Cols, t.Data, t.Stride, t.Rows-1, t.Cols)
		copy(weights[1:], p.weights)
		if before != nil && before.target(t.name).Rows == before.inputs.Rows {
			last := before.inputs.Rows - 1
			copy(late.Row(0), linalg.Row(before.target(t.name), last))
			if before.weights != nil {
				weights[0] = before.weights[last]
			}
		}
		p.targets[k] = target{t.name, linalg.Raw(late.Dense()), weights}
	}
}
