package trainers

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// forced returns the nodes that a pass replaces by their targets, because they lie
// on a loop of delays and are not fitted yet (teacher forcing). That is the readout
// itself, unless its target depends on the pass; then it is the output that it leads to.
func (f *fit) forced() (given []int) {
	plan := f.model.Plan()
	for _, i := range slices.Concat(plan.Loops()...) {
		if v := &plan.Nodes[i]; v.Ready() || !v.Learns(graph.Supervised) || f.routing.routes[i] == nil {
			continue
		}
		switch _, sides, inverters := f.routing.reads(i); {
		case len(sides) > 0:
			given = union(given, []int{f.routing.routes[i].root().node})
		case !slices.ContainsFunc(inverters, func(i int) bool { return !plan.Nodes[i].Ready() }):
			given = union(given, []int{i})
		}
	}
	return given
}

// forcedRows returns the targets of some nodes side by side, for all rows of a piece.
func (f *fit) forcedRows(given []int, p *piece) (mat.Matrix, error) {
	plan, whole := f.model.Plan(), &graph.Tile{Filled: make([]bool, p.inputs.Rows)}
	targets := &targetReader{plan: plan, buffers: map[*route]graph.Block{}}
	rows, left := graph.NewBlock(p.inputs.Rows, plan.Width(given...)), 0
	for _, i := range given {
		wanted, err := targets.wanted(f.routing.routes[i], p, whole)
		if err != nil {
			return nil, err
		}
		linalg.CopyRows(rows.Data[left:], rows.Cols, wanted.Data, wanted.Cols, wanted.Rows, wanted.Cols)
		left += wanted.Cols
	}
	return rows.Dense(), nil
}

// whyStuck explains a learner that waits for something that will never be fitted.
func (f *fit) whyStuck(node int) error {
	plan := f.model.Plan()
	v := &plan.Nodes[node]
	reason := "it is kept while its input changes, or its target depends on its own output"
	upstream := plan.Upstream(v.Sources()...)
	for _, site := range v.Sites {
		upstream = union(upstream, plan.Upstream(plan.Nodes[site].Sources()...))
	}
	switch {
	case slices.Contains(slices.Concat(plan.Loops()...), node):
		reason = "a loop leads its own output back to it, and no targets can stand in for that; move it off the loop, or close the loop from the output that has the targets"
	case slices.ContainsFunc(v.Sites, func(site int) bool { return slices.Contains(upstream, site) }):
		reason = "one of its tied sites reads another"
	}
	return &graph.NodeError{Node: v.Name, Err: errors.New("cannot be fitted: " + reason)}
}

// checkFeed refuses a Feed edge from a reservoir. A fit reads the table in place
// of the edge, which is right only if the edge carries an estimate of the table.
func checkFeed(plan *graph.Plan, feed graph.Feed) error {
	readouts := plan.Where(func(v *graph.Vertex) bool { return v.Learns(graph.Supervised) })
	for _, i := range plan.Cut(readouts).Upstream(feed.From) {
		if v := &plan.Nodes[i]; v.State.Len() > 0 && v.Traits.Learner == nil && len(v.Weights()) > 0 {
			return &graph.NodeError{Node: plan.Nodes[feed.To].Name, Err: fmt.Errorf(
				"is fed by the reservoir %q with no readout between, but training reads the table in place of a Feed edge; to read that node one step late, use a Delay instead of this Input", v.Name)}
		}
	}
	return nil
}
