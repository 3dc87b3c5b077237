package graph

import (
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Plan is a compiled graph, as trainers, back ends and diagrams read it.
// Nobody may change it. Its integers are indices into Nodes.
type Plan struct {
	Seed       uint64
	Nodes      []Vertex // in topological order
	Inputs     []int    // in the order of a table's columns
	Outputs    []int    // in the order of a result's columns
	Feeds      []Feed
	InputWidth int
	Initial    []float64 // the values of a fresh state
}

// Vertex is a node in its place in a plan.
type Vertex struct {
	Built
	Name    string
	ID      uuid.UUID // derived from the name
	In      []int     // the nodes that it reads, which come before it
	Port    Port
	Traits  Traits
	State   Span // its share of a state's values
	Columns Span // for an input, its columns of a table

	// Late stands in place of In for a delay that closes a loop. It reads only
	// the earlier rows of those nodes, so they may come after it.
	Late []int
	// Sites lists the nodes that are tied to this one, and itself, in order. It is
	// nil if there are none.
	Sites []int
	// Observer is set by [Graph.Observer].
	Observer bool

	given       bool   // see [Plan.Cut]
	noiseOffset uint64 // sets a tied site's noise apart from the first one's
	digest      func() []byte
	drawn       bool // its weights are those that its settings and seed give; see [Model.Lend]
}

// Feed is a one-step delay from a node to an input.
type Feed struct{ From, To int }

// Span is the indices from Start up to, but not including, End.
type Span struct{ Start, End int }

// Len returns the number of indices.
func (s Span) Len() int { return s.End - s.Start }

// Of returns the span's part of x.
func (s Span) Of(x []float64) []float64 { return x[s.Start:s.End:s.End] }

// Sources returns the nodes that the node reads, whether late or not.
func (v *Vertex) Sources() []int {
	if len(v.Late) > 0 {
		return v.Late
	}
	return v.In
}

// IsInput reports whether the caller supplies the node's rows.
func (v *Vertex) IsInput() bool {
	_, ok := v.Op.(InputOp)
	return ok
}

// Learns reports whether the node is a [Learner] with that lesson.
func (v *Vertex) Learns(lesson Lesson) bool {
	return v.Traits.Learner != nil && v.Traits.Learner.Lesson() == lesson
}

// Ready reports whether the node is fitted or needs no fitting.
func (v *Vertex) Ready() bool { return v.Traits.Learner == nil || v.Traits.Learner.Fitted() }

// Index returns the place of the named node.
func (p *Plan) Index(name string) (int, error) {
	if i := slices.IndexFunc(p.Nodes, func(v Vertex) bool { return v.Name == name }); i >= 0 {
		return i, nil
	}
	if inside := p.Within(name); len(inside) > 0 {
		return 0, fmt.Errorf("graph: %q is a part; name one of its nodes, such as %q", name, p.Nodes[inside[len(inside)-1]].Name)
	}
	var names []string
	for _, v := range p.Nodes {
		names = append(names, v.Name)
	}
	return 0, fmt.Errorf("graph: %w", settings.Unknown("node", name, names))
}

// Width returns the total width of some nodes.
func (p *Plan) Width(nodes ...int) int {
	width := 0
	for _, i := range nodes {
		width += p.Nodes[i].Port.Width
	}
	return width
}

// Upstream returns the given nodes and all that they depend on, in order.
func (p *Plan) Upstream(nodes ...int) []int {
	marked := p.mark(nodes)
	for again := true; again; {
		again = false
		for i := len(p.Nodes) - 1; i >= 0; i-- {
			for _, source := range p.Nodes[i].Sources() {
				if marked[i] && !marked[source] {
					marked[source], again = true, again || source > i
				}
			}
		}
	}
	return indices(marked)
}

// Downstream returns the given nodes and all that depend on them, in order.
func (p *Plan) Downstream(nodes ...int) []int {
	marked, loops := p.mark(nodes), p.hasLoop()
	for again := true; again; {
		again = false
		for i := range p.Nodes {
			for _, source := range p.Nodes[i].Sources() {
				if marked[source] && !marked[i] {
					marked[i], again = true, loops
				}
			}
		}
	}
	return indices(marked)
}

// FinalReadouts returns the supervised learners that no state depends on: those
// that lead to no node with memory and to no other readout, except through a Feed edge.
func (p *Plan) FinalReadouts() []int {
	var sources []int
	for _, v := range p.Nodes {
		if v.State.Len() > 0 || v.Learns(Supervised) {
			sources = append(sources, v.Sources()...)
		}
	}
	needed := p.mark(p.Tied(p.Upstream(sources...)...))
	readouts := p.Where(func(v *Vertex) bool { return v.Learns(Supervised) })
	return slices.DeleteFunc(readouts, func(i int) bool { return needed[i] })
}

// Lag returns the steps before every [Lagged] node reads only real rows.
func (p *Plan) Lag() int {
	lags := make([]int, len(p.Nodes))
	for i, v := range p.Nodes {
		for _, source := range v.In {
			lags[i] = max(lags[i], lags[source])
		}
		lags[i] += v.Traits.Lag
	}
	return slices.Max(lags)
}

// Where returns the nodes that pass a test, in order.
func (p *Plan) Where(test func(*Vertex) bool) []int {
	var list []int
	for i := range p.Nodes {
		if test(&p.Nodes[i]) {
			list = append(list, i)
		}
	}
	return list
}

// Columns returns the columns of a table that are fed back, and the drivers.
func (p *Plan) Columns() (fed, drivers []int) {
	for _, i := range p.Inputs {
		list := &drivers
		if p.isFed(i) {
			list = &fed
		}
		for c := p.Nodes[i].Columns.Start; c < p.Nodes[i].Columns.End; c++ {
			*list = append(*list, c)
		}
	}
	return fed, drivers
}

func (p *Plan) isFed(input int) bool {
	return slices.ContainsFunc(p.Feeds, func(f Feed) bool { return f.To == input })
}

// mark returns, for each node of the plan, whether it is in the list.
func (p *Plan) mark(nodes []int) []bool {
	marked := make([]bool, len(p.Nodes))
	for _, i := range nodes {
		marked[i] = true
	}
	return marked
}

func indices(marked []bool) []int {
	var list []int
	for i, is := range marked {
		if is {
			list = append(list, i)
		}
	}
	return list
}
