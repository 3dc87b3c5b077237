package modelfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
)

const (
	inputsKey  = "inputs"
	widthKey   = "width"
	partKey    = "part"
	factoryKey = "factory"
	modelKey   = "model"
)

// specParser fills a spec, and collects its mistakes.
type specParser struct {
	*Spec
	graph *specGraph // the one being read: a part, or the spec's own
	names []string   // of its nodes
	known map[string]bool
	// partSizes counts the nodes of each part, with those of the parts inside it.
	partSizes map[string]int
	errs      []error
}

func parseSpec(source string, text []byte) (*Spec, error) {
	p := specParser{Spec: &Spec{source: source, text: string(text)}, partSizes: map[string]int{}}
	if len(text) > maxSpecBytes {
		return nil, p.locate(fmt.Errorf("it has over %d bytes, which is the limit", maxSpecBytes))
	}
	root, err := parseYAML(text)
	if err != nil {
		return nil, p.locate(err)
	}
	parts, rest := root.Take("parts")
	p.partList(parts)
	p.read(&p.specGraph, rest, p.section)
	if len(p.errs) > 0 {
		return nil, p.locate(errors.Join(p.errs...))
	}
	return p.Spec, nil
}

func (p *specParser) fail(err error) {
	if err != nil {
		p.errs = append(p.errs, err)
	}
}

// full reports that there is no use in looking for more mistakes.
func (p *specParser) full() bool { return len(p.errs) >= maxErrors }

func (p *specParser) partList(t settings.Tree) {
	if t.Shape != settings.Map && t.Shape != settings.Null {
		p.fail(t.Errorf(`"parts" is %v; want it to map names to graphs, as in parts: {cell: {nodes: ...}}`, t))
		return
	}
	total := 0
	for _, item := range t.Items {
		part := specGraph{name: item.Key}
		p.partSizes[part.name] = p.read(&part, item, p.wiringSection)
		p.parts = append(p.parts, part)
		if total += p.partSizes[part.name]; total > maxNodes {
			p.fail(item.Errorf("the parts have over %d nodes in all, which is the limit", maxNodes))
			return
		}
	}
}

// read fills a graph, and returns the number of its nodes, with those inside its parts.
// It hands every key but "nodes" to section.
func (p *specParser) read(into *specGraph, root settings.Tree, section func(settings.Tree)) (size int) {
	p.graph, p.names, p.known = into, nil, map[string]bool{}
	list, rest := root.Take("nodes")
	if list.Shape != settings.Map || len(list.Items) == 0 || len(list.Items) > maxNodes {
		p.fail(list.Errorf(`"nodes" is %v; want it to map from 1 to %d names to nodes, as in nodes: {u: {type: input}}`, list, maxNodes))
		list.Items = nil
	}
	for _, item := range list.Items {
		p.names, p.known[item.Key] = append(p.names, item.Key), true
	}
	for _, item := range list.Items {
		if !p.full() {
			p.node(item)
		}
	}
	for _, item := range rest.Items {
		if root.Shape == settings.Map && !p.full() {
			section(item)
		}
	}
	for _, n := range into.nodes {
		size += max(1, p.partSizes[n.part])
	}
	if size > maxNodes {
		p.fail(list.Errorf("with its parts the graph has %d nodes, and the limit is %d", size, maxNodes))
	}
	if len(p.errs) == 0 {
		p.inferWidths()
	}
	return size
}

// wiringKeys are those that a part has too.
var wiringKeys = []string{"nodes", "ties", "observers", "outputs"}

func (p *specParser) wiringSection(t settings.Tree) {
	switch t.Key {
	case "outputs":
		p.graph.outputs = p.refs(t)
	case "observers":
		p.graph.observers = p.refs(t)
	case "ties":
		p.tieList(t)
	default:
		p.fail(t.Errorf("%w", settings.Unknown("key", t.Key, wiringKeys)))
	}
}

func (p *specParser) section(t settings.Tree) {
	switch {
	case slices.Contains(wiringKeys, t.Key):
		p.wiringSection(t)
	case t.Key == "seed":
		seed, err := strconv.ParseUint(t.Text, 10, 64)
		p.seed = &seed
		if err != nil {
			p.fail(t.Errorf("seed is %v; want a whole number at least 0", t))
		}
	case t.Key == "feeds":
		p.feedList(t)
	case slices.Contains(sizeKeys, t.Key):
		var err error
		if p.sizes, err = settings.Set(p.sizes, t.Key, t.Text); err != nil {
			p.fail(t.Errorf("%w", err))
		}
	default:
		p.fail(t.Errorf("%w", settings.Unknown("key", t.Key, slices.Concat([]string{"seed", "parts", "feeds"}, wiringKeys, sizeKeys))))
	}
}

// tieList reads a list of names, or a list of such lists.
func (p *specParser) tieList(t settings.Tree) {
	ties := t.Items
	if t.Shape != settings.Null && (t.Shape != settings.List || len(ties) > 0 && ties[0].IsScalar()) {
		ties = []settings.Tree{t}
	}
	for _, tie := range ties {
		if tie.Shape != settings.List || len(tie.Items) < 2 {
			p.fail(tie.Errorf("a tie is %v; want a list of two or more nodes or parts", tie))
			return
		}
		p.graph.ties = append(p.graph.ties, p.refs(tie))
	}
}

func (p *specParser) feedList(t settings.Tree) {
	if t.Shape != settings.List && t.Shape != settings.Null {
		t.Items = []settings.Tree{t}
	}
	for _, item := range t.Items {
		from, rest := item.Take("from")
		to, rest := rest.Take("to")
		if !from.IsScalar() || !to.IsScalar() || len(rest.Items) > 0 {
			p.fail(item.Errorf("want each feed to be {from: NODE, to: INPUT}"))
			return
		}
		p.feeds = append(p.feeds, [2]graph.Ref{p.ref(from), p.ref(to)})
	}
}

// refs reads one node's name, or a list of them.
func (p *specParser) refs(t settings.Tree) (refs []graph.Ref) {
	if t.Shape != settings.List && t.Shape != settings.Null {
		t.Items = []settings.Tree{t}
	}
	for _, item := range t.Items {
		refs = append(refs, p.ref(item))
	}
	return refs
}

func (p *specParser) ref(t settings.Tree) graph.Ref {
	switch {
	case p.full():
	case !t.IsScalar():
		p.fail(t.Errorf("a node's name is %v; want a word", t))
	case !p.known[t.Text] && !p.insidePart(t.Text):
		p.fail(t.Errorf("%w", settings.Unknown("node", t.Text, p.names)))
	}
	return graph.Ref(t.Text)
}

// insidePart reports whether a name may be that of a node in a part. Build checks it.
func (p *specParser) insidePart(name string) bool {
	for at, c := range name {
		if c == '/' && p.known[name[:at]] {
			return true
		}
	}
	return false
}

func (p *specParser) node(t settings.Tree) {
	inputs, rest := t.Take(inputsKey)
	n := specNode{name: t.Key, line: t.Line, inputs: p.refs(inputs), sized: map[string]string{}}
	rest.Items = slices.Clone(rest.Items)
	for i, item := range rest.Items {
		if item.IsScalar() && slices.Contains(sizeKeys, item.Text) {
			n.sized[item.Key], rest.Items[i].Text = item.Text, "1" // so that the key is checked now
		}
	}
	if err := p.contents(&n, rest); err != nil {
		name := n.name
		if p.graph.name != "" {
			name = p.graph.name + "/" + name
		}
		p.fail(&graph.NodeError{Node: name, Err: err})
	}
	p.graph.nodes = append(p.graph.nodes, n)
}

// contents reads what an entry holds: a node, or else one of the three kinds of part.
func (p *specParser) contents(n *specNode, t settings.Tree) (err error) {
	typed, _ := t.Take("type")
	at := slices.IndexFunc(t.Items, func(item settings.Tree) bool {
		return item.Key == partKey || item.Key == factoryKey || item.Key == modelKey
	})
	if typed.Shape != settings.Null || at < 0 {
		if n.node, err = settings.Read[graph.Node](t, inputsKey); err == nil && n.node == nil {
			err = t.Errorf("has no type")
		}
		return err
	}
	switch kind := t.Items[at]; {
	case !kind.IsScalar() || kind.Text == "":
		return kind.Errorf("%s is %v; want a name", kind.Key, kind)
	case kind.Key == factoryKey && len(settings.Names[graph.Factory]()) == 0:
		return kind.Errorf("names a factory, but this program has none; import package factories")
	case kind.Key == factoryKey:
		t.Items[at].Key = "type"
		n.factory, err = settings.Read[graph.Factory](t, inputsKey)
	case len(t.Items) > 1:
		return kind.Errorf("takes no keys but %s and inputs; its nodes have their own settings", kind.Key)
	case kind.Key == modelKey:
		n.model = kind.Text
	case p.partIndex(kind.Text) < 0:
		return kind.Errorf("no part named %q is defined before this; the parts so far are %q", kind.Text, slices.Sorted(maps.Keys(p.partSizes)))
	default:
		n.part = kind.Text
	}
	return err
}

// inferWidths leaves to the data each required width that was not given. The input
// of a part needs none, since it takes that of the node that it is given.
func (p *specParser) inferWidths() {
	first := true
	for _, n := range p.graph.nodes {
		size := outputSize
		if _, isInput := n.node.(nodes.Input); isInput {
			if p.graph != &p.specGraph {
				continue
			}
			fed := slices.ContainsFunc(p.feeds, func(feed [2]graph.Ref) bool { return feed[1] == graph.Ref(n.name) })
			size = driverSize
			if fed || first && len(p.feeds) == 0 {
				size = feedbackSize
			}
			first = false
		}
		for _, s := range n.settings() {
			switch own := cmp.Or(s.Size, s.Key); {
			case !s.Required || s.Value != "0":
			case n.factory != nil && slices.Contains(sizeKeys, own):
				n.sized[s.Key] = own
			case s.Key == widthKey:
				n.sized[widthKey] = size
			}
		}
	}
}
