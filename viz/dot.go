package viz

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/label"
	"github.com/tarn-rc/tarn/internal/settings"
)

const preamble = `digraph model {
	graph [rankdir=%s, compound=true, nodesep=0.35, ranksep=0.25, pad=0.1, fontname="Helvetica", fontsize=10]
	node [shape=box, style=filled, fontname="Helvetica", fontsize=10, margin="0.19,0.06", height=0.3, penwidth=0.8]
	edge [fontname="Helvetica", fontsize=9, color="#444444", fontcolor="#444444", arrowsize=0.6, penwidth=0.8]
`

// Kinds differ in shape as well as colour, so they survive printing in grey.
const (
	inputStyle     = `shape=ellipse, margin="0.06,0.03", fillcolor="#d9f0e6", color="#007a59"`
	memoryStyle    = `style="filled,rounded", penwidth=1.6, fillcolor="#d6e8f5", color="#0072b2"`
	fittedStyle    = `peripheries=2, fillcolor="#fbe0cc", color="#d55e00"`
	unfittedStyle  = `style="filled,dashed", fillcolor="#ffffff", color="#d55e00"`
	scalerStyle    = `shape=octagon, margin="0.06,0.02", fillcolor="#fcf6d0", color="#9a8500"`
	joinStyle      = `shape=invtrapezium, margin="0.02,0.02", fillcolor="#f3e1ec", color="#a8558a"`
	transformStyle = `fillcolor="#f2f2f2", color="#666666"`
	feedStyle      = `color="#d55e00", fontcolor="#b04e00"`
	delayStyle     = `color="#0072b2", fontcolor="#0072b2"`
	frameStyle     = `style="filled,rounded", penwidth=0.8, fillcolor="#fafafa", color="#888888", labeljust=l, margin=8`
	stubStyle      = `shape=plaintext, style="", fontsize=9, fontcolor="#444444", height=0.2`
)

// diagram is a DOT source that is being written. Nodes go by number, so users' text occurs
// only in quoted labels.
type diagram struct {
	Options
	*outline
	text     strings.Builder
	size     int // nodes and edges
	frames   int
	ends     map[*item]*anchors // of the boxes
	arrivals []*arrival
}

// source returns the diagram in the DOT language.
func (o Options) source(m *graph.Model) (dot string, size int, err error) {
	if m == nil {
		return "", 0, errors.New("viz: the model is nil")
	}
	if o, err = settings.Resolve(o); err != nil {
		return "", 0, fmt.Errorf("viz: %w", err)
	}
	d := diagram{Options: o, outline: newOutline(m.Plan(), o.Expand), ends: map[*item]*anchors{}}
	fmt.Fprintf(&d.text, preamble, o.Direction)
	for _, it := range d.top {
		d.draw(it, placement{})
	}
	d.drawEdges()
	return d.text.String() + "}\n", d.size, nil
}

// draw draws a box, or a frame with all that it holds.
func (d *diagram) draw(it *item, at placement) {
	switch {
	case it.children == nil:
		d.ends[it] = d.drawBox(it, at)
	case len(it.children) == 1 && len(it.names) == 1: // also a name such as "km/h"
		at.prefix += it.names[0]
		d.draw(it.children[0], at)
	default:
		d.frames++
		fmt.Fprintf(&d.text, "\tsubgraph cluster_%d {\n", d.frames)
		inside := placement{tied: at.tied || d.tie(it) != ""}
		for _, count := range d.counts(it) {
			inside.copies += count
		}
		for _, child := range it.children {
			d.draw(child, inside)
		}
		d.endFrame(append([]string{at.prefix + it.title()}, d.notes(it, at)...), frameStyle)
	}
}

func (d *diagram) endFrame(lines []string, style string) {
	fmt.Fprintf(&d.text, "\t\tgraph [label=%s, %s]\n\t}\n", quote(lines...), style)
}

func (d *diagram) drawBox(box *item, at placement) *anchors {
	v, id := &d.plan.Nodes[box.nodes[0]], fmt.Sprint("n", box.nodes[0])
	name, lines := at.prefix+box.title(), d.heading(box, at)
	own, calibrated := d.settingsOf(box)
	if composite, ok := v.Settings.(graph.Composite); ok && d.Detail != Names {
		if parts, links := composite.Parts(); len(parts) > 0 {
			end := d.cluster(id, lines, own, parts, links)
			end.name = name
			return &end
		}
	}
	lines = append(lines, d.Detail.settingLines(own)...)
	if calibrated && d.Detail != Names {
		lines = append(lines, "calibrated")
	}
	d.add("%s [label=%s, %s]", id, quote(lines...), styleOf(v))
	return &anchors{in: id, out: id, name: name}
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

// addBackEdge adds an edge against the flow. It is laid out forwards and drawn
// backwards, which avoids more crossings.
func (d *diagram) addBackEdge(from, to, attributes string) {
	d.add("%s -> %s [dir=back, %s]", to, from, attributes)
}

func styleOf(v *graph.Vertex) string {
	switch {
	case v.IsInput():
		return inputStyle
	case v.Learns(graph.Supervised) && v.Ready():
		return fittedStyle
	case v.Learns(graph.Supervised):
		return unfittedStyle
	case v.State.Len() > 0:
		return memoryStyle
	case v.Learns(graph.FromInputs), v.Learns(graph.FromTargets):
		return scalerStyle
	case len(v.In) > 1:
		return joinStyle
	}
	return transformStyle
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
