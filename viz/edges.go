package viz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/graph"
)

// link is one node's reading of another.
type link struct {
	from, to int // to is noNode for an output
	position int // among the reader's inputs, from 1, or 0 if their order does not matter
}

const noNode = -1

// edge is the links that are drawn as one arrow.
type edge struct {
	route
	links []link
}

// route is what the links of an edge share.
type route struct {
	from, to      *item
	timing        string // empty within a step
	betweenCopies bool
	repeat        int // a node may read another several times
}

const (
	delayed  = "delayed"
	nextStep = "next step"
)

// edges returns the plan's links, outputs and feeds, gathered by their boxes.
func (o *outline) edges() (edges []edge) {
	var singles []edge
	add := func(sources []int, to int, timing string, ordered bool) {
		repeats := map[int]int{}
		for k, from := range sources {
			e := edge{route{from: o.box(from), timing: timing, repeat: repeats[from]}, []link{{from: from, to: to}}}
			if to != noNode {
				e.to, e.betweenCopies = o.box(to), o.betweenCopies(from, to)
			}
			if ordered && len(sources) > 1 {
				e.links[0].position = k + 1
			}
			repeats[from]++
			singles = append(singles, e)
		}
	}
	for i, v := range o.plan.Nodes {
		node, ok := v.Settings.(graph.Commutative)
		ordered := !ok || !node.Commutes()
		add(v.In, i, "", ordered)
		add(v.Late, i, delayed, ordered)
	}
	add(o.plan.Outputs, noNode, "", true)
	for _, feed := range o.plan.Feeds {
		add([]int{feed.From}, feed.To, nextStep, false)
	}
	for _, same := range groupBy(singles, func(e edge) route { return e.route }) {
		for _, e := range same[1:] {
			same[0].links = append(same[0].links, e.links...)
		}
		edges = append(edges, same[0])
	}
	return edges
}

// forward reports whether the edge puts its end below its start.
func (e edge) forward() bool { return e.to != nil && e.timing == "" && !e.betweenCopies }

// edgeLabel returns an edge's text, such as "#1 to 16: 16 × 8": its place among its
// reader's inputs, and what it carries.
func (d *diagram) edgeLabel(e edge) string {
	var positions, widths, counts []int
	for _, l := range e.links {
		widths = append(widths, d.plan.Nodes[l.from].Port.Width)
		if l.position > 0 {
			positions = append(positions, l.position)
		}
	}
	readers := groupBy(e.links, func(l link) int { return l.to })
	for _, links := range readers {
		counts = append(counts, len(links))
	}
	var carried []string
	if d.Detail != Names {
		carried = append(carried, rangeText(widths))
		if slices.Max(counts) > 1 {
			carried[0] = rangeText(counts) + " × " + carried[0]
		}
		if d.plan.Nodes[e.links[0].from].Port.AtEnd {
			carried = append(carried, "at end")
		}
	}
	if e.timing != "" {
		carried = append(carried, e.timing)
	}
	switch only := e.links[0]; {
	case e.betweenCopies, e.to != nil && slices.ContainsFunc(e.links, func(l link) bool { return d.mismatchedCopies(l.from, l.to) }):
		carried = append(carried, "between copies")
	case len(e.links) > 1:
	case len(e.from.nodes) > 1 && (e.to == nil || d.copyName(only.to) == ""):
		carried = append(carried, "from "+d.copyName(only.from))
	case e.to != nil && len(e.to.nodes) > 1 && d.copyName(only.from) == "":
		carried = append(carried, "to "+d.copyName(only.to))
	}
	text := strings.Join(carried, ", ")
	if positions != nil {
		text = strings.TrimSuffix("#"+rangeText(positions)+": "+text, ": ")
	}
	return "  " + text // the spaces keep it clear of the line
}

// drawEdges draws the edges between boxes that have been drawn.
func (d *diagram) drawEdges() {
	edges := d.edges()
	d.assignLayers(edges)
	for k, e := range edges {
		from, text := *d.ends[e.from], d.edgeLabel(e)
		if e.to == nil {
			d.add(`out%d [shape=point, width=0.06, color="#444444"]`, k)
			d.add("%s -> out%d [label=%s]", from.out, k, quote(text))
			continue
		}
		to := *d.ends[e.to]
		style := map[string]string{"": "style=solid", delayed: "style=dashed, " + delayStyle, nextStep: "style=dashed, " + feedStyle}[e.timing]
		switch {
		case d.drawStub(from, to, style, text):
		case e.forward():
			d.add("%s -> %s [label=%s%s]", from.out, to.in, quote(text), to.stop)
		default:
			d.addBackEdge(from.out, to.in, fmt.Sprintf("%s, label=%s", style, quote(text)))
		}
	}
	d.drawArrivals()
}

// assignLayers moves each box's layers below those of the boxes that it reads.
func (d *diagram) assignLayers(edges []edge) {
	unvisited := map[*item][]*item{}
	for _, e := range edges {
		if e.forward() {
			unvisited[e.to] = append(unvisited[e.to], e.from)
		}
	}
	var visit func(box *item)
	visit = func(box *item) {
		end, sources := d.ends[box], unvisited[box]
		delete(unvisited, box)
		for _, source := range sources {
			visit(source)
			down := max(0, d.ends[source].bottom+1-end.top)
			end.top, end.bottom = end.top+down, end.bottom+down
		}
	}
	for i := range d.plan.Nodes {
		visit(d.box(i))
	}
}
