package trainers

import (
	"cmp"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// level is the range of the fed-back targets of a readout that is fitted only to
// what other nodes leave of them, such as their changes. Bounds on the readout
// alone would let the sum of those drift without end.
type level struct{ least, most []float64 }

// levelOf returns an empty range for such a readout, and nil for any other.
func (f *fit) levelOf(p *pupil) *level {
	if p.route == nil {
		return nil
	}
	plan, root := f.model.Plan(), p.route.root().node
	if _, sides, _ := f.routing.reads(p.index); len(sides) == 0 || !slices.ContainsFunc(plan.Feeds, func(f graph.Feed) bool { return f.From == root }) {
		return nil
	}
	infinite := func(sign int) []float64 { return slices.Repeat([]float64{math.Inf(sign)}, plan.Width(root)) }
	return &level{infinite(1), infinite(-1)}
}

// widen takes in the rows of some weight, and passes over their gaps.
func (l *level) widen(targets graph.Block, weights []float64) {
	for r, w := range weights {
		for c, v := range targets.Row(r) {
			if w > 0 && !math.IsNaN(v) {
				l.least[c], l.most[c] = min(l.least[c], v), max(l.most[c], v)
			}
		}
	}
}

// with returns the range of both. Either may be nil.
func (l *level) with(other *level) *level {
	if l == nil || other == nil {
		return cmp.Or(l, other)
	}
	both := &level{slices.Clone(l.least), slices.Clone(l.most)}
	for c := range both.least {
		both.least[c], both.most[c] = min(l.least[c], other.least[c]), max(l.most[c], other.most[c])
	}
	return both
}

// attach gives the range, if there is one, to the fitted readout.
func (l *level) attach(fitted graph.Built) graph.Built {
	if l == nil {
		return fitted
	}
	least, most := slices.Clone(l.least), slices.Clone(l.most)
	for c := range least {
		if least[c] > most[c] { // never seen, and so left unbounded
			least[c], most[c] = 0, 0
		}
	}
	fitted.Op = fitted.Op.(*nodes.ReadoutOp).WithLevel(least, most)
	return fitted
}
