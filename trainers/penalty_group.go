package trainers

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// penaltyGroup is heads that get one penalty, because their errors cannot be told
// apart: they share a loop or, as an ensemble's members do, a target.
type penaltyGroup struct {
	Validation
	heads     []*learner
	taps      []int // the targets that they reach, as indices into the holdout's taps
	loop      bool  // they are fed back
	low, high float64
	scores    map[float64]score // by penalty
}

// score is a candidate, with the product of the heads' condition numbers.
type score struct {
	Candidate
	condition float64
}

// groupHeads sorts heads into groups. Loops come first, since the other heads
// read what they forecast. taps lists the nodes that have targets.
func groupHeads(plan *graph.Plan, heads []*learner, taps []int) []*penaltyGroup {
	label := make([]int, len(heads)) // the first head of each one's group
	for k := range label {
		label[k] = k
	}
	join := func(nodes []int) {
		var joined []int
		nodes = plan.Tied(nodes...)
		for k, head := range heads {
			if slices.Contains(nodes, head.index) {
				joined = append(joined, label[k])
			}
		}
		for k := range label {
			if slices.Contains(joined, label[k]) {
				label[k] = slices.Min(joined)
			}
		}
	}
	fed := plan.Upstream(feedSources(plan)...)
	for _, feed := range plan.Feeds {
		readers := slices.DeleteFunc(plan.Downstream(feed.To), func(i int) bool { return !slices.Contains(fed, i) })
		join(append(readers, plan.Upstream(feed.From)...))
	}
	for _, tap := range taps {
		join(plan.Upstream(tap))
	}

	groups := make([]*penaltyGroup, len(heads))
	for k, head := range heads {
		if label[k] == k {
			groups[k] = &penaltyGroup{scores: map[float64]score{}}
		}
		g := groups[label[k]]
		g.heads, g.loop = append(g.heads, head), g.loop || slices.Contains(plan.Tied(fed...), head.index)
		reached := plan.Downstream(plan.Tied(head.index)...)
		for t, tap := range taps {
			if slices.Contains(reached, tap) {
				g.taps = union(g.taps, []int{t})
			}
		}
	}
	loops := slices.DeleteFunc(slices.Clone(groups), func(g *penaltyGroup) bool { return g == nil || !g.loop })
	return append(loops, slices.DeleteFunc(groups, func(g *penaltyGroup) bool { return g == nil || g.loop })...)
}
