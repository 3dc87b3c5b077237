package modelfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// specGraph is the wiring of a spec, or of one of the parts that it defines.
// Copies share memory, so a change replaces the list that it touches.
type specGraph struct {
	name      string // of a part
	nodes     []specNode
	feeds     [][2]graph.Ref
	ties      [][]graph.Ref
	observers []graph.Ref
	outputs   []graph.Ref
	// scoped holds the keys and values of changes to nodes inside its parts.
	scoped [][2]string
}

// specNode is a node, or a place where a part is added.
type specNode struct {
	name   string
	line   int
	inputs []graph.Ref
	// sized maps settings to the key of the size that they wait for.
	sized map[string]string

	// One of these is set.
	node    graph.Node
	part    string // the name of one of the spec's parts
	factory graph.Factory
	model   string // a path
}

// settings returns the node's or the factory's settings. Other parts have none.
func (n *specNode) settings() []settings.Setting {
	switch {
	case n.node != nil:
		return settings.Describe(n.node)
	case n.factory != nil:
		return settings.Describe(n.factory)
	}
	return nil
}

// set changes one setting of a copy that shares its memory with the original.
func (n *specNode) set(key, value string) (err error) {
	n.sized = maps.Clone(n.sized)
	delete(n.sized, key)
	switch {
	case n.node != nil:
		n.node, err = settings.Set(n.node, key, value)
	case n.factory != nil:
		n.factory, err = settings.Set(n.factory, key, value)
	default:
		err = fmt.Errorf("is a part, whose settings are named %s/NODE.setting", n.name)
	}
	if err != nil {
		return &graph.NodeError{Node: n.name, Err: err}
	}
	return nil
}

func (n *specNode) applySizes(sizes Sizes) error {
	values, waiting := map[string]int{feedbackSize: sizes.Feedback, driverSize: sizes.Driver, outputSize: sizes.Output}, n.sized
	for _, key := range slices.Sorted(maps.Keys(waiting)) {
		size := waiting[key]
		if values[size] == 0 {
			return &graph.NodeError{Node: n.name, Err: fmt.Errorf("takes its %s from %s, which is 0; give data with such columns, or set %[2]s", key, size)}
		}
		if err := n.set(key, strconv.Itoa(values[size])); err != nil {
			return err
		}
	}
	return nil
}

// owner returns the node with the longest name that, with a mark after it, begins
// key. It returns -1 if there is none.
func (g *specGraph) owner(key, mark string) int {
	best := -1
	for i, n := range g.nodes {
		if strings.HasPrefix(key, n.name+mark) && (best < 0 || len(n.name) > len(g.nodes[best].name)) {
			best = i
		}
	}
	return best
}

// set changes a setting, at all the sites of a tie. A change inside a part is only
// noted, and assemble checks it.
func (g *specGraph) set(key, value string) error {
	i := g.owner(key, ".")
	if i < 0 && g.owner(key, "/") >= 0 {
		g.scoped = append(slices.Clip(g.scoped), [2]string{key, value})
		return nil
	}
	if i < 0 {
		return g.unknownKey(key)
	}
	g.nodes = slices.Clone(g.nodes)
	sites := g.sitesOf(graph.Ref(g.nodes[i].name))
	for k := range g.nodes {
		if slices.Contains(sites, graph.Ref(g.nodes[k].name)) {
			if err := g.nodes[k].set(key[len(g.nodes[i].name)+1:], value); err != nil {
				return err
			}
		}
	}
	return nil
}

// sitesOf returns a node and those that are tied to it.
func (g *specGraph) sitesOf(node graph.Ref) []graph.Ref {
	sites, rest := []graph.Ref{node}, slices.Clone(g.ties)
	for k := 0; k < len(sites); k++ {
		rest = slices.DeleteFunc(rest, func(tie []graph.Ref) bool {
			joined := slices.Contains(tie, sites[k])
			if joined {
				sites = append(sites, tie...)
			}
			return joined
		})
	}
	return sites
}

func (g *specGraph) unknownKey(key string) error {
	var names []string
	for _, n := range g.nodes {
		for _, setting := range n.settings() {
			if setting.Key == key {
				return fmt.Errorf("a spec's keys are NODE.setting; did you mean %q?", n.name+"."+key)
			}
		}
		names = append(names, n.name)
	}
	if node, _, dotted := strings.Cut(key, "."); dotted {
		return settings.Unknown("node", node, names)
	}
	return fmt.Errorf("unknown setting %q; want NODE.setting, or one of %s", key, strings.Join(sizeKeys, ", "))
}

// assembler turns a spec into a graph.
type assembler struct {
	*Spec
	seed  uint64
	built map[string]graph.Subgraph // each of the spec's parts, once it is needed
}

// changeError is a mistake in a change to a node inside a part.
type changeError struct{ error }

func (e changeError) Unwrap() error { return e.error }

func (s *Spec) assemble(seed uint64) (*graph.Graph, error) {
	return (&assembler{s, seed, map[string]graph.Subgraph{}}).graph(&s.specGraph)
}

func (a *assembler) graph(from *specGraph) (*graph.Graph, error) {
	g := graph.New(a.seed)
	var errs []error
	for _, n := range from.nodes {
		if err := n.applySizes(a.sizes); err != nil {
			errs = append(errs, err)
		} else if n.node != nil {
			g.Add(n.name, n.node, n.inputs...)
		} else if part, err := a.subgraph(&n); err != nil {
			errs = append(errs, &graph.NodeError{Node: n.name, Err: err})
		} else {
			g.AddPart(n.name, part, n.inputs...)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	for _, feed := range from.feeds {
		g.Feed(feed[0], feed[1])
	}
	for _, tie := range from.ties {
		g.Tie(tie...)
	}
	g.Observer(from.observers...)
	g.Output(from.outputs...)
	for _, change := range from.scoped {
		if err := g.Set(change[0], change[1]); err != nil {
			return nil, changeError{err}
		}
	}
	return g, nil
}

func (a *assembler) subgraph(n *specNode) (graph.Subgraph, error) {
	switch {
	case n.model != "":
		return Load(n.model)
	case n.factory != nil:
		model, err := n.factory.Build(a.seed)
		if err != nil {
			return nil, err
		}
		return model.Graph(), nil
	case a.built[n.part] == nil:
		part, err := a.graph(&a.parts[a.partIndex(n.part)])
		if err != nil {
			return nil, err
		}
		a.built[n.part] = part
	}
	return a.built[n.part], nil
}
