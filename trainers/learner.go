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

// learner is a learner during its fit. It decides which rows count.
type learner struct {
	index       int
	vertex      *graph.Vertex
	route       *route // nil if it takes no targets
	hasWashout  bool
	accumulator graph.Accumulator
	readout     *nodes.ReadoutFit // the accumulator, if it is a readout's
	fed         linalg.Range      // see newFedRange
	counts      RowCounts
	weights     []float64
}

// newLearner returns one without an accumulator.
func (f *fit) newLearner(index int) *learner {
	plan := f.model.Plan()
	p := &learner{index: index, vertex: &plan.Nodes[index], route: f.routing.routes[index], hasWashout: true, fed: f.routing.newFedRange(index)}
	if p.vertex.Learns(graph.FromInputs) {
		remembers := func(i int) bool { return plan.Nodes[i].State.Len() > 0 }
		p.route, p.hasWashout = nil, slices.ContainsFunc(plan.Upstream(index), remembers)
	}
	return p
}

func (f *fit) startLearner(index int, anyPenalty bool) (p *learner, err error) {
	p = f.newLearner(index)
	switch op := p.vertex.Op.(type) {
	case *nodes.ReadoutOp:
		engine, _ := f.model.Backend().(solvers.Engine)
		p.readout, err = op.Begin(solvers.Problem{Rows: f.expectedRows(p.vertex), Repeatable: true, AnyPenalty: anyPenalty, Engine: engine})
		p.accumulator = p.readout
	case graph.Learner:
		p.accumulator, err = op.Accumulator()
	}
	return p, p.nodeError(err)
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

func (p *learner) nodeError(err error) error {
	if err == nil {
		return nil
	}
	return &graph.NodeError{Node: p.vertex.Name, Err: err}
}

// fitted turns what the accumulator returned into the node that replaces the vertex.
func (p *learner) fitted(solved graph.Built) graph.Built { return fittedNode(p.vertex, solved, p.fed) }

func (p *learner) close() {
	if closer, ok := p.accumulator.(io.Closer); ok {
		_ = closer.Close() // its results are already out
	}
}

// learn adds a tile's usable rows. x is nil for a lesson that reads no input.
func (p *learner) learn(f *fit, from *piece, tile *graph.Tile, x mat.Matrix, targets *targetReader) error {
	rows, washout := len(tile.Filled), 0
	if p.hasWashout {
		washout = f.washout(from.sequence)
	}
	first := int(min(max(int64(washout)-tile.Step, 0), int64(rows)))
	atEnd := p.vertex.Port.AtEnd
	if atEnd {
		first = min(rows, f.data.extents[from.sequence].rows-1-from.start-tile.Row)
	} else {
		p.counts.Washout += first
	}
	if first == rows {
		return nil
	}
	var y graph.Block
	if p.route != nil {
		var err error
		if y, err = targets.wanted(p.route, from, tile); err != nil {
			return err
		}
	}
	p.weights = slices.Grow(p.weights[:0], rows)[:rows]
	clear(p.weights)
	gaps := simd.NonFinite(y.Data) >= 0
	for r := first; r < rows; r++ {
		switch {
		case gaps && simd.NonFinite(y.Row(r)) >= 0:
			p.counts.Missing++
		case tile.Filled[r] && !atEnd:
			p.counts.Filled++
		case from.weights == nil:
			p.weights[r] = 1
		default:
			p.weights[r] = from.weights[tile.Row+r]
		}
		if p.weights[r] > 0 {
			p.counts.Used++
		}
	}
	if len(p.fed.Least) > 0 {
		root, _ := targets.wanted(p.route.root(), from, tile) // it has just been read
		p.fed.AddWeighted(linalg.Raw(root.Dense()), p.weights)
	}
	if p.route == nil {
		return p.nodeError(p.accumulator.Add(x, nil, p.weights))
	}
	return p.nodeError(p.accumulator.Add(x, y.Dense(), p.weights))
}

// check refuses a fit of a node that has nothing to learn from.
func (c RowCounts) check(node string) error {
	if c.Used > 0 {
		return nil
	}
	return &graph.NodeError{Node: node, Err: fmt.Errorf("has no rows to learn from: %d fell in the washout, %d had no target and %d read a filled gap", c.Washout, c.Missing, c.Filled)}
}
