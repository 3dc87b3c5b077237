package trainers

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// route says where one node gets its targets. A target enters at a root, which is usually
// an output. Each [graph.Inverter] carries it back to its inputs, until it meets a
// readout.
type route struct {
	node int
	// A root reads the explicit target name or, without one, some columns of
	// the table.
	name    string
	columns graph.Span
	// Any other route is input number port of its parent's node.
	parent *route
	port   int
}

func (r *route) root() *route {
	for r.parent != nil {
		r = r.parent
	}
	return r
}

// routing is the routes of one fit.
type routing struct {
	plan       *graph.Plan
	invertible []bool // by node: its target can be carried back to a readout that is being fitted
	routes     map[int]*route
	roots      []*route
	aligned    bool // the table supplies the targets of the fed-back heads
	// delayed names the explicit targets that are read a row late.
	delayed []string
}

func newRouting(plan *graph.Plan, explicit []string, kept []int) (*routing, error) {
	r := &routing{plan: plan, invertible: make([]bool, len(plan.Nodes)), routes: map[int]*route{}}
	for i, v := range plan.Nodes {
		r.invertible[i] = v.Learns(graph.Supervised) && !slices.Contains(kept, i) ||
			v.Traits.Inverter != nil && slices.ContainsFunc(v.In, func(source int) bool { return r.invertible[source] })
	}
	for _, name := range explicit {
		i, err := plan.Index(name)
		if err != nil {
			return nil, fmt.Errorf("trainers: targets: %w", err)
		}
		if !r.invertible[i] {
			return nil, &graph.NodeError{Node: name, Err: errors.New("has targets, but they lead to no readout that is being fitted")}
		}
		if err := r.add(&route{node: r.outputOf(i), name: name}); err != nil {
			return nil, err
		}
	}
	if err := r.addFeeds(kept); err != nil {
		return nil, err
	}
	var errs []error
	for i, v := range plan.Nodes {
		wants := v.Learns(graph.Supervised) && r.invertible[i] || v.Learns(graph.FromTargets) && !v.Ready()
		trainedPart := v.Ready() && v.Scope() != "" // it stays as it is, unless a target reaches it
		if wants && !trainedPart && !r.hasSites(i) {
			errs = append(errs, &graph.NodeError{Node: v.Name, Err: errors.New("no target reaches it; give it targets by name, or feed it back to an input")})
		}
	}
	return r, errors.Join(append(errs, r.findDelayed())...)
}

// site is a place where a learner gets rows: the node, or one that is tied to it.
type site struct {
	index int
	route *route // nil if it takes no targets
}

// sites returns the places where a node learns. One that takes targets learns only
// at the sites that have some.
func (r *routing) sites(node int) (sites []site) {
	all := r.plan.Nodes[node].Sites
	if all == nil {
		all = []int{node}
	}
	for _, i := range all {
		if r.plan.Nodes[i].Learns(graph.FromInputs) {
			sites = append(sites, site{index: i})
		} else if r.routes[i] != nil {
			sites = append(sites, site{i, r.routes[i]})
		}
	}
	return sites
}

// hasSites reports whether a learner gets rows at any site.
func (r *routing) hasSites(node int) bool { return len(r.sites(node)) > 0 }

// addFeeds lets the table supply the targets of fed-back heads, unless explicit
// targets already do.
func (r *routing) addFeeds(kept []int) error {
	var named []string
	for _, feed := range r.plan.Feeds {
		if !r.invertible[feed.From] {
			if err := checkFeed(r.plan, feed); err != nil {
				return err
			}
		}
		own := r.routes[feed.From]
		switch {
		case own != nil && own.root().name != "":
			named = append(named, r.plan.Nodes[feed.From].Name)
		case own != nil: // it feeds two inputs, and learns from the first
		case r.invertible[feed.From]:
			r.aligned = true
			if err := r.add(&route{node: feed.From, columns: r.plan.Nodes[feed.To].Columns}); err != nil {
				return err
			}
		case slices.ContainsFunc(r.plan.Upstream(feed.From), func(i int) bool { return slices.Contains(kept, i) }):
			r.aligned = true
		}
	}
	if r.aligned && len(named) > 0 {
		return fmt.Errorf("trainers: %q has explicit targets and another fed-back head has none; give them to all such heads or to none", named[0])
	}
	return nil
}

// outputOf follows a head through the inverters that stand between it and an
// output, as far as the way is unique.
func (r *routing) outputOf(i int) int {
	for {
		readers := r.plan.Where(func(v *graph.Vertex) bool { return v.Traits.Inverter != nil && slices.Contains(v.In, i) })
		fed := slices.Contains(feedSources(r.plan), i)
		if len(readers) != 1 || fed || slices.Contains(r.plan.Outputs, i) {
			return i
		}
		i = readers[0]
	}
}

func (r *routing) add(next *route) error {
	v := &r.plan.Nodes[next.node]
	if r.routes[next.node] != nil {
		return &graph.NodeError{Node: v.Name, Err: errors.New("two targets reach it")}
	}
	r.routes[next.node] = next
	if next.parent == nil {
		r.roots = append(r.roots, next)
	}
	for port, source := range v.In {
		if !v.Learns(graph.Supervised) && r.invertible[source] {
			if err := r.add(&route{node: source, parent: next, port: port}); err != nil {
				return err
			}
		}
	}
	return nil
}

// dependencies returns the nodes that a learner's fit needs: its own input, the inverters
// on its route, and their sides. A side is an input of an inverter that does not come from
// a readout, such as the signal to which a change is added.
func (r *routing) dependencies(node int) (input, sides, inverters []int) {
	v := &r.plan.Nodes[node]
	if !v.Learns(graph.FromTargets) {
		input = v.In
	}
	for at := r.routes[node]; at != nil && at.parent != nil && !v.Learns(graph.FromInputs); at = at.parent {
		inverters = append(inverters, at.parent.node)
		for _, source := range r.plan.Nodes[at.parent.node].In {
			if !r.invertible[source] {
				sides = append(sides, source)
			}
		}
	}
	return input, sides, inverters
}

// feedSources returns the nodes that are fed back.
func feedSources(plan *graph.Plan) (sources []int) {
	for _, feed := range plan.Feeds {
		sources = append(sources, feed.From)
	}
	return sources
}

// checkFeed refuses a Feed edge from a reservoir. A fit reads the table in place
// of the edge, which is right only if the edge carries an estimate of the table.
func checkFeed(plan *graph.Plan, feed graph.Feed) error {
	readouts := plan.Where(func(v *graph.Vertex) bool { return v.Learns(graph.Supervised) })
	for _, i := range plan.Cut(readouts).Upstream(feed.From) {
		if v := &plan.Nodes[i]; v.State.Len() > 0 && v.Traits.Learner == nil && len(v.Weights()) > 0 {
			return &graph.NodeError{Node: plan.Nodes[feed.To].Name, Err: fmt.Errorf(
				"is fed by the reservoir %q with no readout between, but training reads the table in place of a Feed edge; to read that node one step late, use a Delay instead of this Input", v.Name)}
		}
	}
	return nil
}
