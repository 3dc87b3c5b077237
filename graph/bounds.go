package graph

import (
	"math"
	"slices"
)

// Bounded is an Op that knows when a closed loop has run away.
type Bounded interface {
	Op
	// Bounds returns the limits of each output column.
	Bounds() (low, high []float64)
}

// Ranged is a [Bounded] Op whose bounds follow from the range of its targets.
type Ranged interface {
	Bounded
	// Range returns the least and greatest target of each column, or nil.
	Range() (least, most []float64)
	// Limits returns the bounds for targets of any range.
	Limits(least, most float64) (low, high float64)
}

// Levelled is a [Ranged] Op that may have been fitted to the changes of a level,
// which later nodes add up and feed back. The level is then bounded too.
type Levelled interface {
	Ranged
	// Level returns the range of each fed-back column in training, or nothing.
	Level() (least, most []float64)
}

// Monotone is an [Inverter] without memory that keeps the order of each
// column's values. After [Ranged] nodes it is bounded as they are, but in its
// own units: ten ranges of a logarithm are many powers of ten of the data.
type Monotone interface {
	Inverter
	Monotone()
}

// limits are the bounds of one node's columns. They are nil if it has none.
type limits struct{ low, high []float64 }

// exceeded returns the first column of a row that is out of bounds, or -1.
func (l limits) exceeded(row []float64) int {
	for c, low := range l.low {
		if row[c] < low || row[c] > l.high[c] {
			return c
		}
	}
	return -1
}

// reach is where the training targets lay at one node.
type reach struct {
	ends    Block // two rows, between which each column lay
	sources []int // the Ranged nodes whose targets they were
}

// boundsOf returns the limits of a closed loop, by index in the plan.
func boundsOf(task *Task) []limits {
	nodes := task.Plan.Nodes
	bounds, reaches := make([]limits, len(nodes)), make([]reach, len(nodes))
	for _, i := range task.Nodes {
		switch op := nodes[i].Op.(type) {
		case Bounded:
			bounds[i].low, bounds[i].high = op.Bounds()
			if ranged, ok := op.(Ranged); ok {
				least, most := ranged.Range()
				reaches[i] = reach{Block{2, len(least), slices.Concat(least, most)}, []int{i}}
			}
		case Monotone:
			reaches[i] = carry(&nodes[i], reaches)
			bounds[i] = reaches[i].limits(nodes)
		}
	}
	for _, feed := range task.Plan.Feeds {
		if bounds[feed.From].low == nil {
			bounds[feed.From] = levelOf(nodes, feed.From).limits(nodes)
		}
	}
	return bounds
}

// levelOf returns the reach of a fed-back node, from the [Levelled] nodes that
// lead to it through inverters.
func levelOf(nodes []Vertex, fed int) (r reach) {
	leads, width := map[int]bool{fed: true}, nodes[fed].Port.Width
	for i := fed; i >= 0; i-- {
		if !leads[i] {
			continue
		}
		switch op := nodes[i].Op.(type) {
		case Levelled:
			if least, most := op.Level(); len(least) == width {
				r = reach{Block{2, width, slices.Concat(least, most)}, append(r.sources, i)}
			}
		case Inverter:
			for _, source := range nodes[i].In {
				leads[source] = true
			}
		}
	}
	return r
}

// carry takes the reaches of a node's inputs through it, if all have one.
func carry(v *Vertex, reaches []reach) (r reach) {
	var in []Block
	for _, source := range v.In {
		if reaches[source].ends.Cols == 0 {
			return reach{}
		}
		in, r.sources = append(in, reaches[source].ends), append(r.sources, reaches[source].sources...)
	}
	r.sources = slices.Compact(slices.Sorted(slices.Values(r.sources)))
	if r.ends = NewBlock(2, v.Port.Width); v.State.Len() > 0 || v.Op.Kernel()(&NodeState{}, in, r.ends) != nil {
		return reach{}
	}
	return r
}

// limits takes the most lenient source's word. A constant column has no range
// to measure by, and is left to the sources' own bounds.
func (r reach) limits(nodes []Vertex) (l limits) {
	for c := range r.ends.Cols {
		least, most := min(r.ends.Row(0)[c], r.ends.Row(1)[c]), max(r.ends.Row(0)[c], r.ends.Row(1)[c])
		low, high := least, most
		for _, source := range r.sources {
			below, above := nodes[source].Op.(Ranged).Limits(least, most)
			low, high = min(low, below), max(high, above)
		}
		if !(least < most) {
			low, high = math.Inf(-1), math.Inf(1)
		}
		l.low, l.high = append(l.low, low), append(l.high, high)
	}
	return l
}
