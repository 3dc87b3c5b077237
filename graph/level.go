package graph

import (
	"math"
	"slices"
)

// Levelled is a [Ranged] Op that may have been fitted to the changes of a level,
// which later nodes add up and feed back. The level is then bounded too.
type Levelled interface {
	Ranged
	// Level returns the range of each fed-back column in training, or nothing.
	Level() (least, most []float64)
}

// drift bounds a fed-back level. A model of changes works at any level, so the
// range of training is first stretched to the one last observed.
type drift struct {
	reach
	nodes []Vertex
	fed   Span // the input columns
}

// driftOf finds the [Levelled] nodes that lead to a Feed edge through inverters.
// It returns nil if there are none.
func driftOf(nodes []Vertex, feed Feed) *drift {
	var r reach
	leads, width := map[int]bool{feed.From: true}, nodes[feed.From].Port.Width
	for i := feed.From; i >= 0; i-- {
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
	if r.sources == nil {
		return nil
	}
	return &drift{r, nodes, nodes[feed.To].Columns}
}

// bound sets the limits that follow an input row.
func (d *drift) bound(l *limits, observed []float64) {
	l.low, l.high = l.low[:0], l.high[:0]
	for c, last := range d.fed.Of(observed) {
		least, most := d.ends.Row(0)[c], d.ends.Row(1)[c]
		if least < most && !math.IsNaN(last) {
			least, most = min(least, last), max(most, last)
		}
		low, high := d.around(d.nodes, least, most)
		l.low, l.high = append(l.low, low), append(l.high, high)
	}
}
