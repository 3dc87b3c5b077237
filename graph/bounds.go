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
	return bounds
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

func (r reach) limits(nodes []Vertex) (l limits) {
	for c := range r.ends.Cols {
		a, b := r.ends.Row(0)[c], r.ends.Row(1)[c]
		low, high := r.around(nodes, min(a, b), max(a, b))
		l.low, l.high = append(l.low, low), append(l.high, high)
	}
	return l
}

// around takes the most lenient source's word on a range. A constant column has
// none to measure by, and is left to the sources' own bounds.
func (r reach) around(nodes []Vertex, least, most float64) (low, high float64) {
	if !(least < most) {
		return math.Inf(-1), math.Inf(1)
	}
	low, high = least, most
	for _, source := range r.sources {
		below, above := nodes[source].Op.(Ranged).Limits(least, most)
		low, high = min(low, below), max(high, above)
	}
	return low, high
}
