package graph

import (
	"cmp"
	"slices"

	"github.com/tarn-rc/tarn/internal/settings"
)

// inferWidth returns the width that a node on a loop will have, before the nodes that
// it reads are built. It returns 0 if that cannot be told. known holds the widths
// that this search has found, and 0 for the nodes that it is working on.
func (c *compiler) inferWidth(ref Ref, known map[Ref]int) int {
	if i, built := c.built[ref]; built && i != failed {
		return c.plan.Nodes[i].Port.Width
	}
	d := c.declared[ref]
	if width, seen := known[ref]; seen || d == nil {
		return width
	}
	known[ref] = 0
	if _, tried := c.fixedWidths[ref]; !tried {
		c.fixedWidths[ref] = fixedWidth(d)
	}
	if width := c.fixedWidths[ref]; width > 0 {
		known[ref] = width
		return width
	}
	in, widest := make([]int, len(d.in)), 0
	for k, source := range d.in {
		in[k] = c.inferWidth(source, known)
		widest = max(widest, in[k])
	}
	if d.kind != nodeKind || widest == 0 && len(in) > 0 {
		known[ref] = widest
		return widest
	}
	// An input that leads back to this node is taken to be as wide as the others,
	// as in a running sum.
	for k := range in {
		in[k] = cmp.Or(in[k], widest)
	}
	known[ref] = trialWidth(d.node, in)
	return known[ref]
}

// fixedWidth returns a node's width if that does not depend on its inputs, or else 0.
func fixedWidth(d *declaration) int {
	if inlet, ok := settingsOf(d.node).(Inlet); ok {
		return inlet.InputWidth()
	}
	switch node := d.node.(type) {
	case Built:
		if node.Op != nil {
			return node.Op.Port().Width
		}
	case Saved:
		if node.Width > 0 {
			return node.Width
		}
	}
	if sized, ok := resolved(d.node).(Sized); ok {
		return sized.OutputWidth()
	}
	narrow := trialWidth(d.node, slices.Repeat([]int{1}, len(d.in)))
	if narrow == 0 || narrow != trialWidth(d.node, slices.Repeat([]int{2}, len(d.in))) {
		return 0
	}
	return narrow
}

// trialWidth builds a node for inputs of some widths. It returns 0 if that fails.
func trialWidth(node Node, in []int) int {
	ports := make([]Port, len(in))
	for k, width := range in {
		ports[k].Width = width
	}
	if op, err := Build(settingsOf(node), ports, 0); err == nil && op != nil {
		return op.Port().Width
	}
	return 0
}

// resolved returns a node's settings with their defaults, or nil if they are wrong.
func resolved(node Node) Node {
	if node = settingsOf(node); node == nil {
		return nil
	}
	node, err := settings.Resolve(node)
	if err != nil {
		return nil
	}
	return node
}
