package viz

import (
	"slices"
)

// maxLayersPassed is how many layers an edge may pass by. Nobody could follow a longer
// one, and Graphviz takes cubic time to route it and, at about 200, overflows its stack.
const maxLayersPassed = 30

// arrival is the ends of the edges to one node that were too long to draw.
type arrival struct {
	to    anchors
	from  []string
	style string
	label string // of the only edge
}

// drawStub reports whether an edge is too long. If so it draws its start as a stub
// that names the far node, and leaves its end to [diagram.drawArrivals].
func (d *diagram) drawStub(from, to anchors, style, label string) bool {
	if passed := max(to.top-from.bottom-1, from.bottom-to.top); passed <= maxLayersPassed {
		d.size += passed // each costs a layout as a node does
		return false
	}
	id := d.size
	d.add("to%d [label=%s, %s]", id, quote("to "+to.name), stubStyle)
	d.add("%s -> to%d [weight=0, %s, label=%s]", from.out, id, style, quote(label))
	if at := slices.IndexFunc(d.arrivals, func(a *arrival) bool { return a.to == to }); at >= 0 {
		d.arrivals[at].from, d.arrivals[at].label = append(d.arrivals[at].from, from.name), ""
	} else {
		d.arrivals = append(d.arrivals, &arrival{to, []string{from.name}, style, label})
	}
	return true
}

// drawArrivals draws one stub for all of the long edges that end at each node.
func (d *diagram) drawArrivals() {
	const maxNames = 3
	for _, a := range d.arrivals {
		id, lines := d.size, a.from
		lines[0] = "from " + lines[0]
		d.add("from%d [label=%s, %s]", id, quote(truncate(lines, maxNames)...), stubStyle)
		d.add("from%d -> %s [%s, label=%s%s]", id, a.to.in, a.style, quote(a.label), a.to.stop)
	}
	d.arrivals = nil
}
