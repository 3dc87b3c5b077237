package graph

import (
	"errors"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// Range holds the Least and the Most value of each column of some rows.
type Range = linalg.Range

// Guard says when a closed loop has run away at a readout. The trainer gives
// one to every supervised [Learner].
type Guard struct {
	// Targets is the range of the training targets.
	Targets Range
	// Fed is the training range of the fed-back signal, if the readout gives
	// only a part of it, such as its change. Otherwise it has no columns.
	Fed Range
	// Limit is how far a value may leave a range, in multiples of that range.
	Limit float64
	// Low and High are fixed limits, for a guard that has no Targets.
	Low, High []float64
}

// DefaultLimit is the [Guard.Limit] of a learner that does not set its own.
const DefaultLimit = 10

// Around returns the limits of a column that lay between least and most.
func (g *Guard) Around(least, most float64) (low, high float64) {
	// The floor keeps rounding on a constant series from counting.
	margin := g.Limit * max(most-least, 1e-6*math.Abs(most), 1e-300)
	return least - margin, most + margin
}

// Save adds the ranges to some weights, under names that start with prefix.
func (g *Guard) Save(weights Weights, prefix string) {
	weights[prefix+"target_min"], weights[prefix+"target_max"] = linalg.Column(g.Targets.Least), linalg.Column(g.Targets.Most)
	if len(g.Fed.Least) > 0 {
		weights[prefix+"level_min"], weights[prefix+"level_max"] = linalg.Column(g.Fed.Least), linalg.Column(g.Fed.Most)
	}
}

// Load reads what [Guard.Save] wrote for a node of that width.
func (g *Guard) Load(weights Weights, prefix string, width int) error {
	var errs []error
	read := func(name string, width int) []float64 {
		values, err := linalg.Vector(prefix+name, weights[prefix+name], width)
		errs = append(errs, err)
		return values
	}
	g.Targets = Range{Least: read("target_min", width), Most: read("target_max", width)}
	if fed := max(linalg.Rows(weights[prefix+"level_min"]), linalg.Rows(weights[prefix+"level_max"])); fed > 0 {
		if err := memory.Check(prefix+"level_min", float64(fed)); err != nil {
			return err
		}
		g.Fed = Range{Least: read("level_min", fed), Most: read("level_max", fed)}
	}
	return errors.Join(errs...)
}

// Limits are the values that one node's columns must stay within in closed loop.
type Limits struct {
	Low, High []float64 // nil if there are none

	// For a fed-back signal that is a sum of changes: its guard and input columns.
	moving  *Guard
	columns Span
}

// Limits returns the limits of each node, by its index in the plan. A readout
// that is on no loop and leads to no Feed edge has none, because it cannot run away by itself.
func (t *Task) Limits() []Limits {
	plan := t.Plan
	limits, guards := make([]Limits, len(plan.Nodes)), make([]*Guard, len(plan.Nodes))
	inLoop := plan.mark(append(plan.Upstream(plan.feedSources()...), slices.Concat(plan.Loops()...)...))
	for _, i := range t.Nodes {
		v, l := &plan.Nodes[i], &limits[i]
		switch guard := v.Traits.Guard; {
		case !inLoop[i] && (v.Learns(Supervised) || v.Guard != nil):
		case guard != nil:
			guards[i], l.Low, l.High = guard, guard.Low, guard.High
			for c, least := range guard.Targets.Least {
				l.append(guard.Around(least, guard.Targets.Most[c]))
			}
		case v.Traits.Monotone:
			guards[i] = carryGuards(v, guards)
			for c, least := range guards[i].Targets.Least {
				l.append(guards[i].aroundUnlessConstant(least, guards[i].Targets.Most[c]))
			}
		}
	}
	for _, feed := range plan.Feeds {
		if limits[feed.From].Low == nil {
			limits[feed.From] = Limits{moving: plan.fedGuard(feed.From), columns: plan.Nodes[feed.To].Columns}
		}
	}
	return limits
}

// carryGuards passes the target ranges of a [Monotone] node's inputs through it,
// and takes the largest of their limits. The result is empty if an input has no range.
func carryGuards(v *Vertex, guards []*Guard) *Guard {
	carried, ends := &Guard{}, NewBlock(2, v.Port.Width)
	var in []Block
	for _, source := range v.In {
		g := guards[source]
		if g == nil || len(g.Targets.Least) == 0 {
			return carried
		}
		in = append(in, Block{2, len(g.Targets.Least), slices.Concat(g.Targets.Least, g.Targets.Most)})
		carried.Limit = max(carried.Limit, g.Limit)
	}
	if v.State.Len() == 0 && v.Op.Kernel()(&NodeState{}, in, ends) == nil {
		carried.Targets = linalg.NewRange(ends.Cols)
		carried.Targets.Add(ends.Row(0))
		carried.Targets.Add(ends.Row(1))
	}
	return carried
}

// fedGuard combines the guards that know the range of a fed-back node, among the
// readouts that lead to it through inverters. It returns nil if there are none.
func (p *Plan) fedGuard(node int) (combined *Guard) {
	leads := p.mark([]int{node})
	for i, v := range slices.Backward(p.Nodes[:node+1]) {
		switch g := v.Traits.Guard; {
		case !leads[i]:
		case g != nil && len(g.Fed.Least) == p.Width(node):
			if combined == nil {
				combined = &Guard{}
			}
			combined.Fed, combined.Limit = g.Fed, max(combined.Limit, g.Limit)
		case v.Traits.Inverter != nil:
			for _, source := range v.In {
				leads[source] = true
			}
		}
	}
	return combined
}

// aroundUnlessConstant sets no limits on a column without a range to measure
// by. The readout's own limits still hold.
func (g *Guard) aroundUnlessConstant(least, most float64) (low, high float64) {
	if !(least < most) {
		return math.Inf(-1), math.Inf(1)
	}
	return g.Around(least, most)
}

func (l *Limits) append(low, high float64) { l.Low, l.High = append(l.Low, low), append(l.High, high) }

// Moving returns the guard whose Fed range [Limits.Follow] stretches, or nil if the limits are fixed.
func (l *Limits) Moving() *Guard { return l.moving }

// Follow moves the limits of a signal that is a sum of changes, and leaves others
// alone. A model of changes works at any height, so the training range is first
// stretched to [Lane.Observed]. Call it before a closed lane runs, on a copy of
// the limits that no other lane is using.
func (l *Limits) Follow(observed []float64) {
	if l.moving == nil {
		return
	}
	l.Low, l.High = l.Low[:0], l.High[:0]
	for c, last := range l.columns.Of(observed) {
		least, most := l.moving.Fed.Least[c], l.moving.Fed.Most[c]
		if least < most && !math.IsNaN(last) {
			least, most = min(least, last), max(most, last)
		}
		l.append(l.moving.aroundUnlessConstant(least, most))
	}
}

// exceeded returns the first column of a row that is outside the limits, or -1.
func (l *Limits) exceeded(row []float64) int {
	for c, low := range l.Low {
		if row[c] < low || row[c] > l.High[c] {
			return c
		}
	}
	return -1
}
