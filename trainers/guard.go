package trainers

import (
	"reflect"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
)

// newFedRange returns an empty range for a readout that is fitted only to what
// other nodes leave of a fed-back signal, such as its changes. Limits on that
// readout alone would let the signal drift without end. For any other node the
// range has no columns.
func (r *routing) newFedRange(node int) linalg.Range {
	if !r.plan.Nodes[node].Learns(graph.Supervised) {
		return linalg.Range{}
	}
	width := 0
	for _, at := range r.sites(node) {
		root := at.route.root().node
		_, sides, _ := r.dependencies(at.index)
		fed := slices.Contains(feedSources(r.plan), root)
		if len(sides) == 0 || !fed || width > 0 && width != r.plan.Width(root) {
			return linalg.Range{}
		}
		width = r.plan.Width(root)
	}
	return linalg.NewRange(width)
}

// mergeRanges returns the range of both. Either may have no columns.
func mergeRanges(a, b linalg.Range) linalg.Range {
	both := linalg.NewRange(max(len(a.Least), len(b.Least)))
	for _, part := range []linalg.Range{a, b} {
		if len(part.Least) > 0 {
			both.Merge(part)
		}
	}
	return both
}

// fittedNode turns what an accumulator returned into the replacement for v. It
// gives a readout the range of the fed-back signal, and puts v's wrappers back.
func fittedNode(v *graph.Vertex, solved graph.Built, fed linalg.Range) graph.Built {
	fed = mergeRanges(fed, linalg.Range{})
	for c := range fed.Least {
		if fed.Least[c] > fed.Most[c] { // a column that was never seen gets no limits
			fed.Least[c], fed.Most[c] = 0, 0
		}
	}
	if op, ok := solved.Op.(*nodes.ReadoutOp); ok {
		guard := *op.Guard()
		guard.Fed = fed
		solved.Op = op.WithGuard(guard)
		if solved.Settings != nil && reflect.TypeOf(solved.Settings) != reflect.TypeOf(v.Settings) {
			solved.Settings = settings.WithPart(v.Settings, op.Settings().Objective)
		}
	} else if solved.Guard != nil {
		solved.Guard.Fed = fed
	}
	_, wrap := graph.Innermost[graph.Learner](v.Op)
	solved.Op = wrap(solved.Op)
	return solved
}
