package graph

import (
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
)

// maxWidth is the largest width of a port.
const maxWidth = 1 << 24

// idSpace is the namespace of node ids.
var idSpace = uuid.NewSHA1(uuid.NameSpaceURL, []byte("github.com/tarn-rc/tarn"))

// Compile checks the graph and draws its weights. Its error joins every
// mistake that it found, most as a [*NodeError].
func (g *Graph) Compile() (*Model, error) {
	c := compiler{graph: g, declared: g.declared(), built: map[Ref]int{}, sites: map[Ref][]int{}, fixedWidths: map[Ref]int{}, plan: Plan{Seed: g.seed}}
	c.ties, c.errs = g.tieGroups()
	c.checkNames()
	c.findLateNodes()
	for _, d := range g.nodes {
		c.visit(Ref(d.name))
	}
	c.closeLoops()
	c.listSites()
	c.listInputs()
	c.linkFeeds()
	c.markObservers()
	c.listOutputs()
	if len(c.errs) > 0 {
		return nil, errors.Join(c.errs...)
	}
	return newModel(c.plan, nil), nil
}

type compiler struct {
	graph    *Graph
	declared map[Ref]*declaration
	built    map[Ref]int // index in the plan, or failed
	path     []string    // the nodes being visited, consumers first
	sources  int         // the declarations before this have had their sources visited
	plan     Plan
	errs     []error

	ties        tieGroups
	sites       map[Ref][]int // of each tie, under its first node, those built so far
	late        map[Ref]bool  // the delays that close a loop
	fixedWidths map[Ref]int   // see fixedWidth
}

const failed = -1

func (c *compiler) fail(node string, err error) { c.errs = append(c.errs, &NodeError{node, err}) }

func (c *compiler) checkNames() {
	for i, d := range c.graph.nodes {
		switch {
		case d.name == "":
			c.errs = append(c.errs, fmt.Errorf("node number %d has no name", i+1))
		case c.declared[Ref(d.name)] != &c.graph.nodes[i]:
			c.fail(d.name, errors.New("the name is used twice"))
		}
	}
}

// find is visit for a name that may be misspelt. user says who refers to it, for the
// error.
func (c *compiler) find(ref Ref, user string) int {
	switch d := c.declared[ref]; {
	case d == nil:
		c.errs = append(c.errs, fmt.Errorf("%s: %w", user, c.graph.unknown(ref)))
	case d.kind == partKind && d.err == nil && len(d.in) != 1:
		c.errs = append(c.errs, fmt.Errorf("%s: the part %q has the outputs %q; name one node", user, ref, d.in))
	}
	return c.visit(ref)
}

func (g *Graph) unknown(ref Ref) error {
	var names []string
	for _, d := range g.nodes {
		names = append(names, d.name)
	}
	return settings.Unknown("node", string(ref), names)
}

// visit builds a node after those it reads, and returns its index in the plan.
func (c *compiler) visit(ref Ref) int {
	d := c.declared[ref]
	if d == nil {
		return failed
	}
	if i, done := c.built[ref]; done {
		return i
	}
	if at := slices.Index(c.path, d.name); at >= 0 {
		cycle := slices.Clone(c.path[at:])
		slices.Reverse(cycle[1:])
		c.errs = append(c.errs, &CycleError{cycle})
		return failed
	}
	if len(d.in) == 0 {
		c.visitSourcesBefore(d)
	}
	var in []int
	if !c.late[ref] {
		c.path = append(c.path, d.name)
		in = make([]int, len(d.in))
		for k, source := range d.in {
			in[k] = c.find(source, fmt.Sprintf("node %q", d.name))
		}
		c.path = c.path[:len(c.path)-1]
	}

	c.built[ref] = failed
	if d.kind != nodeKind {
		c.built[ref] = c.resolveAlias(d, in)
	} else if v, err := c.build(d, in); err != nil {
		c.fail(d.name, err)
	} else if v.Op != nil {
		c.built[ref] = len(c.plan.Nodes)
		c.plan.Nodes = append(c.plan.Nodes, v)
		if c.ties[ref] != "" {
			c.sites[c.ties.first(ref)] = append(c.sites[c.ties.first(ref)], c.built[ref])
		}
	}
	return c.built[ref]
}

// visitSourcesBefore keeps the inputs in the order they were added, so that
// adding a plan's nodes in their order gives the same plan.
func (c *compiler) visitSourcesBefore(last *declaration) {
	for c.sources < len(c.graph.nodes) {
		d := &c.graph.nodes[c.sources]
		if d == last {
			return
		}
		if len(d.in) == 0 && c.declared[Ref(d.name)] == d {
			c.visit(Ref(d.name))
		}
		c.sources++
	}
}

// build returns a vertex without an Op if one of its inputs failed to build.
func (c *compiler) build(d *declaration, in []int) (v Vertex, err error) {
	v = Vertex{Name: d.name, ID: uuid.NewSHA1(idSpace, []byte(d.name)), In: in}
	first := c.declared[c.ties.first(Ref(d.name))] // d itself, unless it is tied
	v.Settings, v.Seed = first.node, Seed(c.plan.Seed).Derive(first.name)
	source, hasWeights := first.node.(prebuilt)
	var digest []byte
	if hasWeights && !settings.IsNil(source) {
		saved := source.saved()
		v.Settings, v.Seed, digest = saved.Settings, saved.Seed, saved.Digest
	}
	if v.Settings == nil || d.node == nil {
		return v, errors.New("is nil")
	}
	if v.Settings, err = settings.Resolve(v.Settings); err != nil || slices.Contains(in, failed) {
		return v, err
	}
	if err := checkTied(d, first, v.Settings); err != nil {
		return v, err
	}
	if v.Ports, err = c.ports(d, in); err != nil {
		return v, err
	}
	if sites := c.sites[Ref(first.name)]; len(sites) > 0 {
		if err := v.share(&c.plan.Nodes[sites[0]]); err != nil {
			return v, err
		}
		return v, c.plan.typeCheck(&v)
	}
	build := v.Settings.Build
	if hasWeights {
		build = source.Build
	}
	if w := findLent(&v); w != nil && !hasWeights {
		v.Op, v.Traits, v.digest, v.drawn = w.Op, w.Traits, w.digest, true
		return v, c.plan.typeCheck(&v)
	}
	if v.Op, err = build(slices.Clone(v.Ports), v.Seed); err != nil {
		return v, err
	}
	if v.Op == nil {
		return v, errors.New("its Build method returned neither an Op nor an error")
	}
	if hasWeights {
		if v.Guard, err = source.guard(v.Op.Port().Width); err != nil {
			return v, err
		}
	}
	if err := v.readOp(); err != nil {
		return v, err
	}
	v.drawn = !hasWeights && v.Traits.Weighted != nil && v.Traits.Learner == nil
	if len(digest) > 0 {
		v.digest = func() []byte { return digest }
	}
	return v, c.plan.typeCheck(&v)
}

// ports returns the ports that a node reads. A delay that closes a loop is built before
// its sources, so their widths are inferred.
func (c *compiler) ports(d *declaration, in []int) (ports []Port, err error) {
	for _, i := range in {
		ports = append(ports, c.plan.Nodes[i].Port)
	}
	if !c.late[Ref(d.name)] {
		return ports, nil
	}
	for _, source := range d.in {
		width := c.inferWidth(source, map[Ref]int{})
		if width < 1 || width > maxWidth {
			return nil, fmt.Errorf("closes a loop from %q, whose width cannot be worked out; check the settings of the nodes on the loop, one of which must fix a width, as a reservoir does", source)
		}
		ports = append(ports, Port{Width: width})
	}
	return ports, nil
}

// typeCheck gives v its port and its share of the state.
func (p *Plan) typeCheck(v *Vertex) error {
	v.Port = v.Op.Port()
	if v.Port.Width < 1 || v.Port.Width > maxWidth {
		return fmt.Errorf("has width %d; want 1 to %d", v.Port.Width, maxWidth)
	}
	if v.Traits.Learner != nil && len(v.In) != 1 {
		return fmt.Errorf("a node that is fitted reads one node, and got %d", len(v.In))
	}
	initial := v.Op.Init()
	for k, port := range v.Ports {
		if port.AtEnd && len(initial) > 0 {
			return fmt.Errorf("has memory, so it reads every step, but %q is read only at a sequence's end", p.Nodes[v.In[k]].Name)
		}
		v.Port.AtEnd = v.Port.AtEnd || port.AtEnd
	}
	// The plan holds one state, and a call works on a copy of the caller's.
	if err := memory.Check("the model's state", 3*float64(len(p.Initial)+len(initial))); err != nil {
		return err
	}
	v.State = Span{len(p.Initial), len(p.Initial) + len(initial)}
	p.Initial = append(p.Initial, initial...)
	return nil
}

func (c *compiler) listInputs() {
	for _, d := range c.graph.nodes {
		if i := c.visit(Ref(d.name)); i != failed && d.kind == nodeKind && c.plan.Nodes[i].IsInput() {
			v := &c.plan.Nodes[i]
			v.Columns = Span{c.plan.InputWidth, c.plan.InputWidth + v.Port.Width}
			c.plan.InputWidth = v.Columns.End
			c.plan.Inputs = append(c.plan.Inputs, i)
		}
	}
	if len(c.plan.Inputs) == 0 && len(c.errs) == 0 {
		c.errs = append(c.errs, errors.New("the graph has no Input node"))
	}
}

func (c *compiler) linkFeeds() {
	for _, ends := range c.graph.feeds {
		feed := Feed{From: c.find(ends[0], "Feed"), To: c.find(ends[1], "Feed")}
		if feed.From == failed || feed.To == failed {
			continue
		}
		switch from, to := c.plan.Nodes[feed.From], c.plan.Nodes[feed.To]; {
		case !to.IsInput():
			c.fail(to.Name, fmt.Errorf("is fed by %q, but only an Input can be fed", from.Name))
		case from.Port.Width != to.Port.Width:
			c.fail(to.Name, fmt.Errorf("has width %d, but is fed by %q of width %d", to.Port.Width, from.Name, from.Port.Width))
		case from.Port.AtEnd:
			c.fail(to.Name, fmt.Errorf("is fed at every step, but %q is read only at a sequence's end", from.Name))
		case slices.ContainsFunc(c.plan.Feeds, func(f Feed) bool { return f.To == feed.To }):
			c.fail(to.Name, errors.New("is fed twice"))
		default:
			c.plan.Feeds = append(c.plan.Feeds, feed)
		}
	}
}

func (c *compiler) markObservers() {
	fed := c.plan.mark(c.plan.feedSources())
	for _, ref := range c.graph.observers {
		switch i := c.find(ref, "Observer"); {
		case i == failed:
		case !c.plan.Nodes[i].Learns(Supervised):
			c.fail(c.plan.Nodes[i].Name, errors.New("is not a readout, so it cannot be an observer"))
		case fed[i]:
			c.fail(c.plan.Nodes[i].Name, errors.New("is fed back, so it estimates the next row and cannot be an observer"))
		default:
			c.plan.Nodes[i].Observer = true
		}
	}
}

func (c *compiler) listOutputs() {
	for _, ref := range c.graph.results() {
		c.plan.Outputs = append(c.plan.Outputs, c.find(ref, "Output"))
	}
	if len(c.plan.Outputs) == 0 && len(c.errs) == 0 {
		c.errs = append(c.errs, errors.New("every node is read by another, so the graph has no output; name its outputs"))
	}
}
