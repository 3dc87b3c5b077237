package trainers

import (
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// learner is a readout or scaler during its fit. It decides which rows count, and passes
// them to the node's accumulator. A learner that is a readout is called a head.
type learner struct {
	index       int
	vertex      *graph.Vertex
	sites       []site
	hasWashout  bool
	accumulator graph.Accumulator
	readout     *nodes.ReadoutFit // the accumulator, if it is a readout's
	fed         linalg.Range      // see newFedRange
	targets     linalg.Range      // for a supervised learner that is not a Readout, which keeps its own
	counts      RowCounts
	validation  *Validation // how its penalty was chosen, if other heads chose theirs apart
	weights     []float64
}

// newLearner returns a learner without an accumulator.
func (f *fit) newLearner(index int) *learner {
	plan := f.model.Plan()
	l := &learner{index: index, vertex: &plan.Nodes[index], sites: f.routing.sites(index), hasWashout: true, fed: f.routing.newFedRange(index)}
	if l.vertex.Learns(graph.FromInputs) {
		remembers := func(i int) bool { return plan.Nodes[i].State.Len() > 0 }
		l.hasWashout = !l.vertex.Port.AtEnd && slices.ContainsFunc(plan.Upstream(plan.Tied(index)...), remembers)
	}
	return l
}

// readsEnds reports whether a learner takes only the last row of each sequence. A
// pooling node that is fitted takes all of them.
func readsEnds(v *graph.Vertex) bool {
	return v.Port.AtEnd && (v.Ports[0].AtEnd || !v.Learns(graph.FromInputs))
}

// startLearner returns a learner with its accumulator, which the caller closes.
// problem says which penalties a readout's sums must serve, and the rest is filled in.
func (f *fit) startLearner(index int, problem solvers.Problem) (l *learner, err error) {
	l = f.newLearner(index)
	if op := nodes.ReadoutOf(l.vertex); op != nil {
		problem.Engine, _ = f.model.Backend().(solvers.Engine)
		problem.Rows, problem.Repeatable = len(l.sites)*f.expectedRows(l.vertex), true
		l.readout, err = op.Begin(problem)
		l.accumulator = l.readout
		return l, l.nodeError(err)
	}
	if l.vertex.Learns(graph.Supervised) {
		l.targets = linalg.NewRange(l.vertex.Port.Width)
	}
	l.accumulator, err = l.vertex.Traits.Learner.Accumulator()
	return l, l.nodeError(err)
}

// expectedRows counts the rows that would reach a readout if none had a gap.
func (f *fit) expectedRows(readout *graph.Vertex) (rows int) {
	if readout.Port.AtEnd {
		return len(f.data.extents)
	}
	for i, e := range f.data.extents {
		rows += max(e.end-e.leading-f.washout(i), 0)
	}
	return rows
}

func (l *learner) nodeError(err error) error {
	if err == nil {
		return nil
	}
	return &graph.NodeError{Node: l.vertex.Name, Err: err}
}

// fitted turns what the accumulator returned into the node that replaces the vertex.
func (l *learner) fitted(solved graph.Built) graph.Built {
	if len(l.targets.Least) > 0 {
		solved.Guard = &graph.Guard{Targets: l.targets, Limit: graph.DefaultLimit}
	}
	return fittedNode(l.vertex, solved, l.fed)
}

func (l *learner) close() {
	if closer, ok := l.accumulator.(io.Closer); ok {
		_ = closer.Close() // its results are already out
	}
}

// addTile adds a tile's usable rows at one site. x is nil for a learner that reads only targets.
func (l *learner) addTile(f *fit, s site, from *piece, tile *graph.Tile, x mat.Matrix, targets *targetReader) error {
	rows, washout := len(tile.Filled), 0
	if l.hasWashout {
		washout = f.washout(from.sequence)
	}
	first := int(min(max(int64(washout)-tile.Step, 0), int64(rows)))
	atEnd := readsEnds(&targets.plan.Nodes[s.index])
	if atEnd {
		first = min(rows, f.data.extents[from.sequence].rows-1-from.start-tile.Row)
	} else {
		l.counts.Washout += first
	}
	if first == rows {
		return nil
	}
	var y graph.Block
	if s.route != nil {
		var err error
		if y, err = targets.targetsOf(s.route, from, tile); err != nil {
			return err
		}
	}
	l.weights = slices.Grow(l.weights[:0], rows)[:rows]
	clear(l.weights)
	hasGaps, weights := simd.NonFinite(y.Data) >= 0, from.weightsOf(s.route)
	for r := first; r < rows; r++ {
		switch {
		case hasGaps && simd.NonFinite(y.Row(r)) >= 0:
			l.counts.Missing++
		case tile.Filled[r] && !atEnd:
			l.counts.Filled++
		case weights == nil:
			l.weights[r] = 1
		default:
			l.weights[r] = weights[tile.Row+r]
		}
		if l.weights[r] > 0 {
			l.counts.Used++
		}
	}
	if len(l.fed.Least) > 0 {
		root, _ := targets.targetsOf(s.route.root(), from, tile) // it has just been read
		l.fed.AddWeighted(linalg.Raw(root.Dense()), l.weights)
	}
	if len(l.targets.Least) > 0 {
		l.targets.AddWeighted(linalg.Raw(y.Dense()), l.weights)
	}
	if s.route == nil {
		return l.nodeError(l.accumulator.Add(x, nil, l.weights))
	}
	return l.nodeError(l.accumulator.Add(x, y.Dense(), l.weights))
}

// check refuses to fit a node to no rows, or to fit a readout to fewer rows than
// it has features when gaps in the inputs took nearly all of the others. leading
// counts the rows that were dropped before every column had a value.
func (c RowCounts) check(v *graph.Vertex, leading int) error {
	const lostPerRow = 20
	var err error
	switch features, lost := v.Ports[0].Width, c.Filled+leading; {
	case c.Used == 0:
		err = fmt.Errorf("has no rows to learn from: %d fell in the washout, %d had no target and %d read a filled gap", c.Washout, c.Missing, c.Filled)
	case v.Learns(graph.Supervised) && c.Used < features && lost > lostPerRow*c.Used:
		err = fmt.Errorf("has %d features and only %d rows to learn from, because %d rows have a gap in an input; fill the gaps, or leave out the column that has them", features, c.Used, lost)
	default:
		return nil
	}
	return &graph.NodeError{Node: v.Name, Err: err}
}
