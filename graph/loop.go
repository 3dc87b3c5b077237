package graph

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// loopsOf returns the strongly connected components of a directed graph that hold
// a cycle, each in increasing order. sources lists the edges that reach a node.
func loopsOf(nodes int, sources func(node int) []int) (loops [][]int) {
	edges, readsItself := simple.NewDirectedGraph(), make([]bool, nodes)
	for i := range nodes {
		edges.AddNode(simple.Node(i))
	}
	for i := range nodes {
		for _, source := range sources(i) {
			if source == i {
				readsItself[i] = true
			} else {
				edges.SetEdge(simple.Edge{F: simple.Node(source), T: simple.Node(i)})
			}
		}
	}
	for _, component := range topo.TarjanSCC(edges) {
		var members []int
		for _, node := range component {
			members = append(members, int(node.ID()))
		}
		slices.Sort(members)
		if len(members) > 1 || readsItself[members[0]] {
			loops = append(loops, members)
		}
	}
	slices.SortFunc(loops, slices.Compare)
	return loops
}

// Loops returns the sets of nodes that depend on each other through delays, and
// so run a row at a time. Feed edges do not count.
func (p *Plan) Loops() [][]int {
	if !p.hasLoop() {
		return nil
	}
	return loopsOf(len(p.Nodes), func(i int) []int { return p.Nodes[i].Sources() })
}

func (p *Plan) hasLoop() bool {
	for i := range p.Nodes {
		if len(p.Nodes[i].Late) > 0 {
			return true
		}
	}
	return false
}

// findLateNodes marks the delays that lie on a cycle. They are built before the
// nodes that they read.
func (c *compiler) findLateNodes() {
	declarations, place, leadsBack := c.graph.nodes, map[Ref]int{}, false
	for i, d := range declarations {
		for _, source := range d.in {
			_, earlier := place[source]
			leadsBack = leadsBack || !earlier
		}
		place[Ref(d.name)] = i
	}
	if !leadsBack {
		return
	}
	c.late = map[Ref]bool{}
	for _, loop := range loopsOf(len(declarations), func(i int) (sources []int) {
		for _, source := range declarations[i].in {
			if k, known := place[source]; known {
				sources = append(sources, k)
			}
		}
		return sources
	}) {
		for _, i := range loop {
			if delay, ok := resolved(declarations[i].node).(Delayer); ok && delay.Delays() {
				c.late[Ref(declarations[i].name)] = true
			}
		}
	}
}

// closeLoops gives each delay on a loop its sources, now that they are built, and
// checks that they have the widths that were inferred.
func (c *compiler) closeLoops() {
	for _, d := range c.graph.nodes {
		if !c.late[Ref(d.name)] {
			continue
		}
		var sources []int
		for _, ref := range d.in {
			sources = append(sources, c.find(ref, fmt.Sprintf("node %q", d.name)))
		}
		i := c.visit(Ref(d.name))
		if i == failed || slices.Contains(sources, failed) {
			continue
		}
		v := &c.plan.Nodes[i]
		v.Late = sources
		if v.Traits.Recaller == nil {
			c.fail(v.Name, fmt.Errorf("closes a loop, so %T must be a graph.Recaller", v.Op))
		}
		for k, port := range v.Ports {
			switch source := &c.plan.Nodes[sources[k]]; {
			case source.Port.AtEnd:
				c.fail(v.Name, fmt.Errorf("has memory, so it reads every step, but %q is read only at a sequence's end", source.Name))
			case source.Port.Width != port.Width:
				c.fail(v.Name, fmt.Errorf("closes a loop from %q, whose width depends on its own: %d columns come back as %d; put a node of fixed width on the loop, such as a reservoir",
					source.Name, port.Width, source.Port.Width))
			}
		}
	}
}
