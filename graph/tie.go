package graph

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Tie makes some nodes, or some parts, the sites of one set of weights: those of
// the first. Each site has its own inputs, state and noise. A tied node that is
// fitted learns from the rows of all its sites.
//
// The sites must have the same settings, and inputs of the same widths.
func (g *Graph) Tie(sites ...Ref) { g.ties = append(g.ties, slices.Clone(sites)) }

// tieGroups is a union-find forest. It maps each tied node to its parent, and the first
// node of each group to itself.
type tieGroups map[Ref]Ref

// first returns the node whose weights a node has.
func (t tieGroups) first(node Ref) Ref {
	for t[node] != "" && t[node] != node {
		node = t[node]
	}
	return node
}

func (t tieGroups) join(first, other Ref) {
	first, other = t.first(first), t.first(other)
	if first != other {
		t[first], t[other] = first, first
	}
}

// tieGroups works out which nodes the ties join. Parts are joined node by node.
func (g *Graph) tieGroups() (groups tieGroups, errs []error) {
	if len(g.ties) == 0 {
		return nil, nil
	}
	groups, declared := tieGroups{}, g.declared()
	for _, sites := range g.ties {
		var first Ref
		var members []Ref
		for _, site := range sites {
			if declared[site] == nil {
				errs = append(errs, fmt.Errorf("Tie: %w", g.unknown(site)))
				continue
			}
			own := g.members(declared[site])
			if first == "" {
				first, members = site, own
			}
			if !slices.Equal(own, members) {
				errs = append(errs, &NodeError{string(site), fmt.Errorf("is tied to %q, but they do not hold the same nodes", first)})
				continue
			}
			for _, member := range members {
				groups.join(first+member, site+member)
			}
		}
	}
	return groups, errs
}

// members returns the sorted suffixes that turn a site's name into the names of its
// nodes. For a single node, that is one empty suffix.
func (g *Graph) members(site *declaration) (suffixes []Ref) {
	if site.kind == nodeKind {
		return []Ref{""}
	}
	for _, d := range g.nodes {
		if d.kind == nodeKind && d.inPart && strings.HasPrefix(d.name, site.name+separator) {
			suffixes = append(suffixes, Ref(d.name[len(site.name):]))
		}
	}
	slices.Sort(suffixes)
	return suffixes
}

// checkTied refuses a site whose settings are not those of the first.
func checkTied(site, first *declaration, resolved Node) error {
	if site == first {
		return nil
	}
	own, err := settings.Resolve(settingsOf(site.node))
	if err != nil {
		return err
	}
	if !bytes.Equal(newDigest(Built{Settings: own}, nil)(), newDigest(Built{Settings: resolved}, nil)()) {
		return fmt.Errorf("is tied to %q, but has other settings", first.name)
	}
	return nil
}

// share gives v the weights of a site that is already built.
func (v *Vertex) share(site *Vertex) error {
	if !slices.Equal(widths(v.Ports), widths(site.Ports)) {
		return fmt.Errorf("reads inputs of widths %v, but is tied to %q, which reads %v", widths(v.Ports), site.Name, widths(site.Ports))
	}
	ports := v.Ports
	v.Built, v.Traits, v.digest, v.drawn = site.Built, site.Traits, site.digest, site.drawn
	v.Ports = ports
	return nil
}

// siteBits shifts a site's number past the bits of any sequence's number. Their sum keys
// the noise, so no two sites or sequences get the same.
const siteBits = 40

// listSites tells each tied node of its group.
func (c *compiler) listSites() {
	for _, first := range slices.Sorted(maps.Keys(c.sites)) {
		sites := c.sites[first]
		for k, i := range sites {
			v := &c.plan.Nodes[i]
			if v.IsInput() {
				c.fail(v.Name, errors.New("is an Input, which has no weights to tie"))
			}
			v.Sites = sites
			v.noiseOffset = uint64(k) << siteBits
		}
	}
}

// Tied returns the given nodes and all that are tied to them, in order.
func (p *Plan) Tied(nodes ...int) []int {
	marked := p.mark(nodes)
	for _, i := range nodes {
		for _, site := range p.Nodes[i].Sites {
			marked[site] = true
		}
	}
	return indices(marked)
}

// FirstSite returns the first node in the plan that has the weights of node i.
func (p *Plan) FirstSite(i int) int {
	if sites := p.Nodes[i].Sites; len(sites) > 0 {
		return sites[0]
	}
	return i
}

// WithWeightsOf returns the model with another's weights in each node whose name
// they share, and in the nodes tied to it. That is how a ring of tied cells that
// was fitted to a small field becomes the model of a larger one. The result must
// need no more fitting than the other model does.
func (m *Model) WithWeightsOf(other *Model) (*Model, error) {
	if other == nil {
		return nil, errors.New("graph: there is no model to take weights from")
	}
	byName := map[string]*Vertex{}
	for i := range other.plan.Nodes {
		byName[other.plan.Nodes[i].Name] = &other.plan.Nodes[i]
	}
	taken := map[int]*Vertex{} // by first site
	for i, v := range m.plan.Nodes {
		source, first := byName[v.Name], m.plan.FirstSite(i)
		switch earlier := taken[first]; {
		case source == nil || source.Traits.Weighted == nil && source.Traits.Learner == nil:
		case earlier == nil:
			taken[first] = source
		case len(source.Sites) == 0 || !slices.Equal(source.Sites, earlier.Sites):
			return nil, &NodeError{v.Name, fmt.Errorf("is tied to %q, but not in the model that gives the weights", earlier.Name)}
		}
	}
	for i, v := range m.plan.Nodes {
		if (v.Traits.Learner != nil || len(v.Weights()) > 0) && taken[m.plan.FirstSite(i)] == nil {
			return nil, &NodeError{v.Name, errors.New("has weights, and the other model has none under that name or one tied to it")}
		}
	}
	nodes := map[string]Built{}
	for _, i := range slices.Sorted(maps.Keys(taken)) {
		nodes[taken[i].Name] = taken[i].Built
	}
	return m.Replace(nodes)
}
