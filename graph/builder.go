package graph

import (
	"slices"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Ref refers to a node by its name.
type Ref string

// Graph collects nodes and edges. Mistakes are reported by [Graph.Compile].
type Graph struct {
	seed    uint64
	nodes   []declaration
	feeds   [][2]Ref
	outputs []Ref
}

type declaration struct {
	name string
	node Node
	in   []Ref
}

// New returns an empty graph. The seed fixes every weight and all noise.
func New(seed uint64) *Graph { return &Graph{seed: seed} }

// Add adds a node that reads the given nodes, in that order. It copies the
// node's settings, so the caller may change them afterwards.
func (g *Graph) Add(name string, node Node, in ...Ref) Ref {
	g.nodes = append(g.nodes, declaration{name, copyNode(node), slices.Clone(in)})
	return Ref(name)
}

func copyNode(node Node) Node {
	if c, ok := node.(carrier); ok && !settings.IsNil(c) {
		return c.clone()
	}
	return settings.Copy(node)
}

// Feed declares that the input node to is the node from, one step later.
func (g *Graph) Feed(from, to Ref) { g.feeds = append(g.feeds, [2]Ref{from, to}) }

// Output adds to the model's outputs. If it is never called, the outputs are
// the nodes that no other node reads, in the order they were added.
func (g *Graph) Output(refs ...Ref) { g.outputs = append(g.outputs, refs...) }
