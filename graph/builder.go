package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Ref refers to a node or a part by its name. It may come before what it names.
type Ref string

// Node returns the Ref of a node inside the part r, such as "cell3/reservoir".
func (r Ref) Node(name string) Ref { return r + separator + Ref(name) }

// Graph collects nodes and edges. Mistakes are reported by [Graph.Compile].
type Graph struct {
	seed      uint64
	nodes     []declaration
	feeds     [][2]Ref
	ties      [][]Ref
	observers []Ref
	outputs   []Ref
}

// declaration is a name in a graph, and what it reads.
type declaration struct {
	name       string
	kind       kind
	node       Node
	in         []Ref
	partInputs []Ref // what a part reads
	inPart     bool  // it is one of a part's nodes
	err        error // a mistake for Compile to report
}

type kind int

const (
	nodeKind kind = iota
	// partKind is the name of a part. It stands for the part's outputs, listed in in.
	partKind
	// inletKind is an Input of a part. It stands for the outer node in in.
	inletKind
)

// New returns an empty graph. The seed fixes every weight and all noise.
func New(seed uint64) *Graph { return &Graph{seed: seed} }

// Add adds a node that reads the given nodes, in that order. It copies the
// node's settings, so the caller may change them afterwards.
func (g *Graph) Add(name string, node Node, in ...Ref) Ref {
	node = copyNode(node)
	if gatherer, ok := settingsOf(node).(Gatherer); ok && len(in) > 1 {
		in = []Ref{g.Add(name+gatherSuffix, gatherer.Gather(), in...)}
	}
	g.nodes = append(g.nodes, declaration{name: name, node: node, in: slices.Clone(in)})
	return Ref(name)
}

const gatherSuffix = "_inputs"

func copyNode(node Node) Node {
	if c, ok := node.(prebuilt); ok && !settings.IsNil(c) {
		return c.clone()
	}
	return settings.Copy(node)
}

// settingsOf returns a node without the weights that it may bring, or nil.
func settingsOf(node Node) Node {
	if c, ok := node.(prebuilt); ok && !settings.IsNil(c) {
		node = c.saved().Settings
	}
	if settings.IsNil(node) {
		return nil
	}
	return node
}

// Feed declares that the input node to is the node from, one step later. The
// table holds the true values of that input, and from is their estimate. To lead
// back a signal that is not in the table, use a [Delayer].
func (g *Graph) Feed(from, to Ref) { g.feeds = append(g.feeds, [2]Ref{from, to}) }

// Observer declares that some readouts estimate the row whose fed columns they
// read. In a graph with a Feed, any other readout estimates the row after it.
func (g *Graph) Observer(heads ...Ref) { g.observers = append(g.observers, heads...) }

// Output adds to the model's outputs. If it is never called, the outputs are
// the nodes that no other node reads, in the order they were added.
func (g *Graph) Output(refs ...Ref) { g.outputs = append(g.outputs, refs...) }

// Set changes one setting, and that of every node that is tied to its node. The
// key is NODE.setting, as in "cell3/reservoir.units".
func (g *Graph) Set(key, value string) error {
	var names []string
	owner := ""
	for _, d := range g.nodes {
		if d.kind != nodeKind {
			continue
		}
		names = append(names, d.name)
		if strings.HasPrefix(key, d.name+".") && len(d.name) > len(owner) {
			owner = d.name
		}
	}
	if owner == "" {
		name, _, _ := strings.Cut(key, ".")
		if slices.Contains(names, name) {
			return fmt.Errorf("%q is a node; want %[1]s.SETTING", key)
		}
		return settings.Unknown("node", name, names)
	}
	ties, _ := g.tieGroups() // Compile reports the mistakes
	changed := slices.Clone(g.nodes)
	for i := range changed {
		d := &changed[i]
		if d.kind != nodeKind || ties.first(Ref(d.name)) != ties.first(Ref(owner)) {
			continue
		}
		if _, built := d.node.(prebuilt); built {
			return &NodeError{d.name, errors.New("brings its weights from a model, so its settings cannot change")}
		}
		var err error
		if d.node, err = settings.Set(d.node, key[len(owner)+1:], value); err != nil {
			return &NodeError{owner, err}
		}
	}
	g.nodes = changed
	return nil
}

// declared finds the first declaration of each name.
func (g *Graph) declared() map[Ref]*declaration {
	byName := make(map[Ref]*declaration, len(g.nodes))
	for i, d := range slices.Backward(g.nodes) {
		byName[Ref(d.name)] = &g.nodes[i]
	}
	delete(byName, "")
	return byName
}

// results returns the outputs, with each part replaced by its own outputs.
func (g *Graph) results() (refs []Ref) {
	declared := g.declared()
	expand := func(ref Ref) []Ref {
		if d := declared[ref]; d != nil && d.kind == partKind {
			return d.in
		}
		return []Ref{ref}
	}
	for _, ref := range g.outputs {
		refs = append(refs, expand(ref)...)
	}
	if len(g.outputs) > 0 {
		return refs
	}
	read := map[Ref]bool{}
	for _, d := range g.nodes {
		if d.name == "" || d.inPart {
			continue
		}
		refs = append(refs, expand(Ref(d.name))...)
		sources := d.in
		if d.kind == partKind {
			sources = d.partInputs
		}
		for _, source := range sources {
			for _, ref := range expand(source) {
				read[ref] = true
			}
		}
	}
	return slices.DeleteFunc(refs, func(ref Ref) bool { return read[ref] })
}
