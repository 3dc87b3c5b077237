package viz

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/label"
	"github.com/tarn-rc/tarn/internal/settings"
)

const preamble = `digraph model {
	graph [rankdir=TB, compound=true, nodesep=0.35, ranksep=0.25, pad=0.1, fontname="Helvetica", fontsize=10]
	node [shape=box, style=filled, fontname="Helvetica", fontsize=10, margin="0.14,0.06", height=0.3, penwidth=0.8]
	edge [fontname="Helvetica", fontsize=9, color="#444444", fontcolor="#444444", arrowsize=0.6, penwidth=0.8]
`

// Kinds differ in shape as well as colour, so they survive printing in grey.
const (
	inputLook     = `shape=ellipse, margin="0.06,0.03", fillcolor="#d9f0e6", color="#007a59"`
	memoryLook    = `style="filled,rounded", penwidth=1.6, fillcolor="#d6e8f5", color="#0072b2"`
	fittedLook    = `peripheries=2, fillcolor="#fbe0cc", color="#d55e00"`
	unfittedLook  = `style="filled,dashed", fillcolor="#ffffff", color="#d55e00"`
	scalerLook    = `shape=octagon, margin="0.06,0.02", fillcolor="#fcf6d0", color="#9a8500"`
	joinLook      = `shape=invtrapezium, margin="0.02,0.02", fillcolor="#f3e1ec", color="#a8558a"`
	transformLook = `fillcolor="#f2f2f2", color="#666666"`
	feedLook      = `color="#d55e00", fontcolor="#b04e00"`
	stubLook      = `shape=plaintext, style="", fontsize=9, fontcolor="#444444", height=0.2`
)

// source returns the diagram in the DOT language. Nodes go by number, so users'
// text occurs only in quoted labels.
func source(plan *graph.Plan) (dot string, size int) {
	var d diagram
	d.text.WriteString(preamble)
	ends := make([]anchors, len(plan.Nodes))
	for i := range plan.Nodes {
		v := &plan.Nodes[i]
		end, layers := d.node(fmt.Sprint("n", i), v)
		for _, from := range v.In {
			end.top = max(end.top, ends[from].bottom+1)
		}
		end.name, end.bottom = v.Name, end.top+layers-1
		ends[i] = end
	}
	for i, v := range plan.Nodes {
		for _, from := range v.In {
			if text := width(plan.Nodes[from].Port); !d.stubs(ends[from], ends[i], "style=solid", text) {
				d.add("%s -> %s [label=%s%s]", ends[from].out, ends[i].in, quote(text), ends[i].stop)
			}
		}
	}
	for k, i := range plan.Outputs {
		d.add(`out%d [shape=point, width=0.06, color="#444444"]`, k)
		d.add("%s -> out%d [label=%s]", ends[i].out, k, quote(width(plan.Nodes[i].Port)))
	}
	for _, feed := range plan.Feeds {
		from, to := ends[feed.From], ends[feed.To]
		if text := width(plan.Nodes[feed.From].Port) + ", next step"; !d.stubs(from, to, "style=dashed, "+feedLook, text) {
			d.back(from.out, to.in, "weight=0, "+feedLook+", label="+quote(text))
		}
	}
	d.arrive()
	return d.text.String() + "}\n", d.size
}

// node draws a node, and returns its anchors and the most layers that it takes.
func (d *diagram) node(id string, v *graph.Vertex) (anchors, int) {
	if composite, ok := v.Settings.(graph.Composite); ok {
		if parts, links := composite.Parts(); len(parts) > 0 {
			return d.cluster(id, v, parts, links), len(parts)
		}
	}
	effective, calibrated := v.Effective()
	lines := caption(v, settings.Describe(effective))
	if calibrated {
		lines = append(lines, "calibrated")
	}
	d.add("%s [label=%s, %s]", id, quote(lines...), look(v))
	return anchors{in: id, out: id}, 1
}

// diagram is DOT in the making.
type diagram struct {
	text     strings.Builder
	size     int // nodes and edges
	arrivals []*arrival
}

// anchors are where a node's edges arrive and leave.
type anchors struct {
	in, out     string
	stop        string // ends an edge at a frame, clear of the caption inside
	name        string
	top, bottom int // the layers of in and out
}

func (d *diagram) add(format string, args ...any) {
	fmt.Fprintf(&d.text, "\t"+format+"\n", args...)
	d.size++
}

// back adds a dashed edge against the flow. It is laid out forwards and drawn
// backwards, which avoids more crossings.
func (d *diagram) back(from, to, attributes string) {
	d.add("%s -> %s [style=dashed, dir=back, %s]", to, from, attributes)
}

func look(v *graph.Vertex) string {
	switch {
	case v.IsInput():
		return inputLook
	case v.Learns(graph.Supervised) && v.Ready():
		return fittedLook
	case v.Learns(graph.Supervised):
		return unfittedLook
	case v.State.Len() > 0:
		return memoryLook
	case v.Learns(graph.FromInputs), v.Learns(graph.FromTargets):
		return scalerLook
	case len(v.In) > 1:
		return joinLook
	}
	return transformLook
}

// caption returns the lines of a node: its name, its type and its key settings.
func caption(v *graph.Vertex, own []settings.Setting) []string {
	own = slices.DeleteFunc(own, func(s settings.Setting) bool { // its edges show that
		return s.Key == "width" && s.Value == fmt.Sprint(v.Port.Width)
	})
	kind := settings.NameOf(v.Settings)
	switch {
	case v.Learns(graph.Supervised) && v.Ready():
		kind += ", fitted"
	case v.Learns(graph.Supervised):
		kind += ", not fitted"
	}
	if kind == v.Name {
		return append([]string{kind}, keySettings(own)...)
	}
	return append([]string{v.Name, "(" + kind + ")"}, keySettings(own)...)
}

// keySettings lists the settings that are tagged to be shown or were changed.
func keySettings(all []settings.Setting) (lines []string) {
	const mostLines = 12
	for _, s := range all {
		if s.Changed() || s.Show && s.Value != "" {
			lines = append(lines, s.Key+" = "+label.Line(s.Value, 28))
		}
	}
	if len(lines) > mostLines {
		return append(lines[:mostLines-1], fmt.Sprintf("and %d more", len(lines)-mostLines+1))
	}
	return lines
}

// width returns an edge's label, with spaces that keep it clear of the line.
func width(port graph.Port) string {
	if port.AtEnd {
		return fmt.Sprintf("  %d, at end", port.Width)
	}
	return fmt.Sprint("  ", port.Width)
}

// Graphviz reads backslashes and entities inside a quoted label.
var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `&`, `&amp;`)

// quote returns a label that shows the lines as they are.
func quote(lines ...string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = escaper.Replace(label.Line(line, 60))
	}
	return `"` + strings.Join(escaped, `\n`) + `"`
}
