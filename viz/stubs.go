package viz

import (
	"fmt"
	"slices"
)

// mostPassed is how many layers an edge may pass by. Nobody could follow a longer
// one, and Graphviz takes cubic time to route it and, at about 200, overflows its stack.
const mostPassed = 30

// arrival is the ends of the edges to one node that were too long to draw.
type arrival struct {
	to    anchors
	from  []string
	look  string
	label string // of the only edge
}

// stubs reports whether an edge is too long. If so it draws its start as a stub
// that names the far node, and leaves its end to [diagram.arrive].
func (d *diagram) stubs(from, to anchors, look, label string) bool {
	if passed := max(to.top-from.bottom-1, from.bottom-to.top); passed <= mostPassed {
		d.size += passed // each costs a layout as a node does
		return false
	}
	id := d.size
	d.add("to%d [label=%s, %s]", id, quote("to "+to.name), stubLook)
	d.add("%s -> to%d [weight=0, %s, label=%s]", from.out, id, look, quote(label))
	if at := slices.IndexFunc(d.arrivals, func(a *arrival) bool { return a.to == to }); at >= 0 {
		d.arrivals[at].from, d.arrivals[at].label = append(d.arrivals[at].from, from.name), ""
	} else {
		d.arrivals = append(d.arrivals, &arrival{to, []string{from.name}, look, label})
	}
	return true
}

// arrive draws one stub for all of the long edges that end at each node.
func (d *diagram) arrive() {
	const mostNames = 3
	for _, a := range d.arrivals {
		id, lines := d.size, a.from
		lines[0] = "from " + lines[0]
		if len(lines) > mostNames {
			lines = append(lines[:mostNames-1], fmt.Sprintf("and %d more", len(lines)-mostNames+1))
		}
		d.add("from%d [label=%s, %s]", id, quote(lines...), stubLook)
		d.add("from%d -> %s [%s, label=%s%s]", id, a.to.in, a.look, quote(a.label), a.to.stop)
	}
	d.arrivals = nil
}
