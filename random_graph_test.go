package tarn_test

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/trainers"
)

// Nodes and their settings come from the registries, so a new kind is tested
// without being named here.

// Settings that take a function choose among these.
func init() {
	modelfile.Register("test_row", func(y, x []float64) { y[0] = math.Sin(x[0]) })
	modelfile.Register("test_soften", func(a float64) float64 { return a / (1 + a) })
	modelfile.Register("test_relax", func(dx, x, u []float64, _ float64) { dx[0] = (u[0] - x[0]) / 4 })
	modelfile.Register("test_lagged", func(dx, _ []float64, past [][]float64, u []float64, _ float64) { dx[0] = u[0] - past[0][0] })
}

// kinds lists the nodes that read others.
func kinds() []string {
	return slices.DeleteFunc(settings.Names[graph.Node](), func(name string) bool { return name == "input" })
}

func describe[P any](part P) []settings.Setting {
	resolved, _ := settings.Resolve(part)
	return settings.Describe(resolved)
}

// choices returns the values of a setting that is a switch or a name.
func choices(s settings.Setting) []string {
	if _, list, ok := strings.Cut(s.Range, "one of "); ok {
		return strings.Split(list, ", ")
	}
	if s.Range == "true or false" {
		return []string{"true", "false"}
	}
	return nil
}

func lastKey(s settings.Setting) string { return s.Key[strings.LastIndex(s.Key, ".")+1:] }

// small gives a part that many units, and the settings that it requires.
func small[P any](part P, units int) P {
	for _, s := range describe(part) {
		value := ""
		switch {
		case slices.Contains([]string{"units", "reservoir_size", "capacity"}, lastKey(s)), s.Key == "grid.rows", s.Key == "grid.columns":
			value = strconv.Itoa(units)
		case s.Required && (s.Value == "" || s.Value == "0"):
			if value = append(choices(s), "1")[0]; s.Key == "period" {
				value = "5"
			}
		}
		if changed, err := settings.Set(part, s.Key, value); value != "" && err == nil {
			part = changed
		}
	}
	return part
}

// signal returns a table between 0.1 and 0.9, which is another for each phase.
func signal(rows, cols, phase int) *mat.Dense {
	table := mat.NewDense(rows, cols, nil)
	table.Apply(func(r, c int, _ float64) float64 {
		time := float64(r + 7*phase)
		return 0.5 + 0.25*math.Sin(0.31*time+float64(c)) + 0.15*math.Sin(0.9*time*float64(c+1))
	}, table)
	return table
}

// lessons returns sequences with a target for each head that is not fed back.
func lessons(model *graph.Model, lengths ...int) trainers.Sequences {
	plan := model.Plan()
	var list trainers.Sequences
	for i, rows := range lengths {
		targets := map[string]mat.Matrix{}
		for _, v := range plan.Nodes {
			if v.Learns(graph.Supervised) && (v.Name != "y" || len(plan.Feeds) == 0) {
				targets[v.Name] = signal(rows, v.Port.Width, i+1)
			}
		}
		list = append(list, trainers.Sequence{Inputs: signal(rows, model.InputWidth(), i), Targets: targets})
	}
	return list
}

// growth is a random graph in the making.
type growth struct {
	*graph.Graph
	t    *rapid.T
	refs []graph.Ref
	port map[graph.Ref]graph.Port
}

func newGrowth(t *rapid.T) *growth {
	return &growth{Graph: graph.New(rapid.Uint64().Draw(t, "seed")), t: t, port: map[graph.Ref]graph.Port{}}
}

// streaming returns the nodes that are read at every step.
func (g *growth) streaming() []graph.Ref {
	return slices.DeleteFunc(slices.Clone(g.refs), func(ref graph.Ref) bool { return g.port[ref].AtEnd })
}

// put adds a node if it builds on those inputs.
func (g *growth) put(name string, node graph.Node, in ...graph.Ref) bool {
	var ports []graph.Port
	for _, ref := range in {
		ports = append(ports, g.port[ref])
	}
	op, err := graph.Build(node, ports, 1)
	if err != nil || op.Port().Width > 200 {
		return false
	}
	port := op.Port()
	if slices.ContainsFunc(ports, func(p graph.Port) bool { return p.AtEnd }) {
		if port.AtEnd = true; len(op.Init()) > 0 {
			return false
		}
	}
	g.t.Logf("%s: %s %v", name, settings.NameOf(node), in)
	g.refs = append(g.refs, g.Add(name, node, in...))
	g.port[graph.Ref(name)] = port
	return true
}

// grow adds a node of a kind, with some of its choices changed and some noise.
func (g *growth) grow(kind string) bool {
	t, name := g.t, fmt.Sprint("n", len(g.refs))
	node, _ := settings.New[graph.Node](kind)
	units := rapid.SampledFrom([]int{4, 6, 11}).Draw(t, "units")
	plain := small(node, units)
	node = plain
	for range rapid.IntRange(0, 3).Draw(t, "changes") {
		var changes [][2]string
		for _, s := range describe(node) {
			for _, choice := range choices(s) {
				changes = append(changes, [2]string{s.Key, choice})
			}
			if strings.HasSuffix(s.Key, "noise") {
				changes = append(changes, [2]string{s.Key, "0.01"})
			}
		}
		if len(changes) > 0 {
			change := rapid.SampledFrom(changes).Draw(t, "change")
			node, _ = settings.Set(node, change[0], change[1])
			node = small(node, units)
		}
	}
	in := rapid.SliceOfN(rapid.SampledFrom(g.refs), 1, 3).Draw(t, "inputs")
	for _, node := range []graph.Node{node, plain} {
		if g.put(name, node, in...) || g.put(name, node, in[0]) || g.put(name, node, "u") || g.put(name, node, "u", "u") {
			return true
		}
	}
	return false
}

// lastNode returns a node of the kind if it learns from targets, and so goes
// after a readout.
func lastNode(kind string, width int) graph.Node {
	node, _ := settings.New[graph.Node](kind)
	node = small(node, 4)
	op, _ := graph.Build(node, []graph.Port{{Width: width}}, 1)
	if learner, ok := op.(graph.Learner); ok && learner.Lesson() == graph.FromTargets {
		return node
	}
	return nil
}

// randomGraph returns an unfitted model that has a node of the kind among its
// first few. It reads "u" and a driver, and its head "y" may be fed back.
// compose adds more before the head.
func randomGraph(t *rapid.T, kind string, compose composition) *graph.Model {
	g := newGrowth(t)
	width := rapid.IntRange(2, 4).Draw(t, "width")
	g.put("u", nodes.Input{Width: width})
	g.put("d", nodes.Input{Width: 1})
	others := func() {
		for _, other := range rapid.SliceOfN(rapid.SampledFrom(kinds()), 0, 3).Draw(t, "others") {
			if lastNode(other, width) == nil {
				g.grow(other)
			}
		}
	}
	others()
	last := lastNode(kind, width)
	if last == nil && !g.grow(kind) {
		t.Fatalf("no %s could be built; teach small what it needs", kind)
	}
	others()
	if last == nil {
		compose(g, kind, width)
	}
	y := g.Add("y", nodes.Readout{Width: width}, g.streaming()...)
	if last != nil {
		y = g.Add("last", last, y)
	}
	if rapid.Bool().Draw(t, "unscaled") {
		y = g.Add("unscaled", nodes.Destandardize{}, y)
	}
	if rapid.Bool().Draw(t, "fed") {
		g.Feed(y, "u")
	}
	g.Output(append(g.refs[2:], y)...)
	model, err := g.Compile()
	if err != nil {
		require.NotRegexp(t, "tied|loop|part", err.Error())
		t.Skip(err) // such as weights that have no cycle under this seed
	}
	return model
}

// composition adds to a graph some wiring around a node of the kind. width is that of "u".
type composition func(g *growth, kind string, width int)

func nothing(*growth, string, int) {}

// cells adds a random part at several sites, which may be tied. Each site reads "u"
// or, through a delay, a reservoir that reads all of the sites, which closes a loop.
func cells(g *growth, kind string, width int) {
	t := g.t
	cell := newGrowth(t)
	cell.put("u", nodes.Input{Width: width})
	for _, kind := range []string{kind, rapid.SampledFrom(kinds()).Draw(t, "other")} {
		if lastNode(kind, width) == nil {
			cell.grow(kind)
		}
	}
	// A scaler on a loop cannot be fitted, since its input depends on itself.
	scales := false
	if alone, err := cell.Compile(); err == nil {
		scales = len(alone.Plan().Where(func(v *graph.Vertex) bool { return v.Learns(graph.FromInputs) })) > 0
	}
	cell.Output(cell.Add("own", nodes.ESNLayer{Units: 5, InputNoise: 0.01}, cell.streaming()...))

	// Four or more tied sites run as a batch of up to eight.
	sites := make([]graph.Ref, rapid.SampledFrom([]int{2, 5, 9}).Draw(t, "sites"))
	for k := range sites {
		in := graph.Ref("u")
		if !scales && rapid.Bool().Draw(t, "late") {
			in = g.Add(fmt.Sprint("late", k), nodes.Delay{Lags: []int{1 + k%3}}, "positive")
		}
		sites[k] = g.AddPart(fmt.Sprint("cell", k), cell.Graph, in)
	}
	if rapid.Bool().Draw(t, "tied") {
		g.Tie(sites...)
	}
	hub := g.Add("hub", nodes.ESNLayer{Units: width, Activation: nodes.Sigmoid, Topology: weights.RandomDense{}}, append(sites, "d")...)
	g.refs = append(g.refs, g.Add("positive", nodes.Clamp{Min: []float64{0.1}}, hub))
}
