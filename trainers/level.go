package trainers

import (
	"cmp"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes"
)

// level is the range of the fed-back targets of a readout that is fitted only to
// what other nodes leave of them, such as their changes. Bounds on the readout
// alone would let the sum of those drift without end.
type level struct{ linalg.Range }

// levelOf returns an empty range for such a readout, and nil for any other.
func (f *fit) levelOf(p *pupil) *level {
	if p.route == nil {
		return nil
	}
	plan, root := f.model.Plan(), p.route.root().node
	if _, sides, _ := f.routing.reads(p.index); len(sides) == 0 || !slices.ContainsFunc(plan.Feeds, func(f graph.Feed) bool { return f.From == root }) {
		return nil
	}
	return &level{linalg.NewRange(plan.Width(root))}
}

// with returns the range of both. Either may be nil.
func (l *level) with(other *level) *level {
	if l == nil || other == nil {
		return cmp.Or(l, other)
	}
	both := &level{linalg.NewRange(len(l.Least))}
	both.Merge(l.Range)
	both.Merge(other.Range)
	return both
}

// attach gives the range, if there is one, to the fitted readout.
func (l *level) attach(fitted graph.Built) graph.Built {
	if l == nil {
		return fitted
	}
	least, most := slices.Clone(l.Least), slices.Clone(l.Most)
	for c := range least {
		if least[c] > most[c] { // never seen, and so left unbounded
			least[c], most[c] = 0, 0
		}
	}
	fitted.Op = fitted.Op.(*nodes.ReadoutOp).WithLevel(least, most)
	return fitted
}
