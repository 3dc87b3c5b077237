package graph

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
)

// separator joins the name of a part to the names inside it.
const separator = "/"

// Subgraph is what can be a part of a graph: a [*Graph] or a [*Model].
type Subgraph interface{ subgraph() *Graph }

// Factory is the settings of an architecture. Package factories has the usual ones.
type Factory interface {
	// Build checks the settings and returns an unfitted model.
	Build(seed uint64) (*Model, error)
}

// AddPart adds a copy of a graph or a model under a name. Its nodes are named
// NAME/node, and the name alone stands for its output.
//
// The part's Input nodes are replaced by the given nodes, in order. An Input
// without a width accepts any. The part's Feed edges are left out, because the
// table belongs to the whole graph: feed the part's output back there.
//
// A model keeps its weights. The nodes of a graph draw theirs from g's seed and
// their scoped names, so two copies differ unless [Graph.Tie] joins them.
func (g *Graph) AddPart(name string, part Subgraph, in ...Ref) Ref {
	whole := declaration{name: name, kind: partKind, partInputs: slices.Clone(in)}
	if settings.IsNil(part) {
		whole.err = errors.New("the part is nil")
		g.nodes = append(g.nodes, whole)
		return Ref(name)
	}
	scoped := func(refs []Ref) []Ref {
		list := make([]Ref, len(refs))
		for k, ref := range refs {
			list[k] = Ref(name).Node(string(ref))
		}
		return list
	}
	sub := part.subgraph()
	whole.in = scoped(sub.results())
	var inlets []string
	for _, d := range sub.nodes {
		if d.name != "" {
			d.name = name + separator + d.name
		}
		d.in, d.inPart = scoped(d.in), true
		if _, isInput := settingsOf(d.node).(Inlet); isInput && d.kind == nodeKind && len(d.in) == 0 {
			d.kind = inletKind
			if k := len(inlets); k < len(in) {
				d.in = []Ref{in[k]}
			}
			inlets = append(inlets, d.name)
		}
		g.nodes = append(g.nodes, d)
	}
	if len(in) != len(inlets) {
		whole.err = fmt.Errorf("the part reads %s %q, and got %d", phrase.Count(len(inlets), "input"), inlets, len(in))
	}
	g.nodes = append(g.nodes, whole)
	for _, tie := range sub.ties {
		g.ties = append(g.ties, scoped(tie))
	}
	g.observers = append(g.observers, scoped(sub.observers)...)
	return Ref(name)
}

func (g *Graph) subgraph() *Graph { return g }

func (m *Model) subgraph() *Graph { return m.plan.graph(func(v *Vertex) Node { return v.Built }) }

// Graph returns the model's settings and wiring, without its weights. Use it to
// change a factory's graph, or to add it as a part that draws weights of its own.
func (m *Model) Graph() *Graph { return m.plan.graph(func(v *Vertex) Node { return v.Settings }) }

// graph declares the plan again, with the given form of each node.
func (p *Plan) graph(node func(*Vertex) Node) *Graph {
	refs := func(nodes ...int) []Ref {
		list := make([]Ref, len(nodes))
		for k, i := range nodes {
			list[k] = Ref(p.Nodes[i].Name)
		}
		return list
	}
	g := New(p.Seed)
	for i := range p.Nodes {
		v := &p.Nodes[i]
		ref := g.Add(v.Name, node(v), refs(v.Sources()...)...)
		if len(v.Sites) > 0 && v.Sites[0] == i {
			g.Tie(refs(v.Sites...)...)
		}
		if v.Observer {
			g.Observer(ref)
		}
	}
	for _, feed := range p.Feeds {
		g.Feed(Ref(p.Nodes[feed.From].Name), Ref(p.Nodes[feed.To].Name))
	}
	g.Output(refs(p.Outputs...)...)
	return g
}

// Scope returns the name of the innermost part that the node belongs to, such as
// "ring/cell3", or "" if it belongs to none.
func (v *Vertex) Scope() string { return v.Name[:max(strings.LastIndex(v.Name, separator), 0)] }

// Within returns the nodes of the named part, and of the parts inside it.
func (p *Plan) Within(part string) []int {
	return p.Where(func(v *Vertex) bool { return strings.HasPrefix(v.Name, part+separator) })
}

// resolveAlias returns the plan's index of the node that a part's name, or one of its Input
// nodes, stands for. in holds the indices of the nodes in d.in.
func (c *compiler) resolveAlias(d *declaration, in []int) int {
	if d.err != nil {
		c.fail(d.name, d.err)
		return failed
	}
	if len(in) != 1 || slices.Contains(in, failed) {
		return failed
	}
	if inlet, ok := settingsOf(d.node).(Inlet); ok {
		if want, source := inlet.InputWidth(), &c.plan.Nodes[in[0]]; want != 0 && want != source.Port.Width {
			c.fail(d.name, fmt.Errorf("has width %d, but the part is given %q of width %d", want, source.Name, source.Port.Width))
			return failed
		}
	}
	return in[0]
}
