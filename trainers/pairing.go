package trainers

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
)

// Pairing matches a model's estimates with the data's truth as [Fit] does, so
// that a fitted model can be scored.
type Pairing struct {
	// Pass taps the estimates.
	Pass graph.Pass

	plan    *graph.Plan
	roots   []*route
	delayed []string
}

// Pair returns the pairing for data whose targets are named as the sequence's are.
func Pair(model *graph.Model, sequence Sequence) (*Pairing, error) {
	if model == nil {
		return nil, errNoModel
	}
	routing, err := newRouting(model.Plan(), slices.Sorted(maps.Keys(sequence.Targets)), nil)
	if err != nil {
		return nil, err
	}
	if routing.roots == nil {
		return nil, errors.New("trainers: the model has no readout, so it estimates nothing")
	}
	return newPairing(model.Plan(), routing), nil
}

func newPairing(plan *graph.Plan, routing *routing) *Pairing {
	p := &Pairing{Pass: graph.Pass{Aligned: routing.aligned, Bridge: true}, plan: plan, roots: routing.roots, delayed: routing.delayed}
	for _, root := range p.roots {
		p.Pass.Taps = append(p.Pass.Taps, root.node)
	}
	return p
}

// AtEnd reports whether some tap is read only at the end of a sequence.
func (p *Pairing) AtEnd() bool {
	return slices.ContainsFunc(p.Pass.Taps, func(i int) bool { return p.plan.Nodes[i].Port.AtEnd })
}

// Truth returns what the taps should give, side by side, at some rows of a
// sequence. NaN marks a value that is missing or of no weight. A tap that is
// read at the end has a value in the last of the rows alone.
func (p *Pairing) Truth(sequence Sequence, rows graph.Span) (*mat.Dense, error) {
	whole := piece{weights: sequence.Weights}
	if err := whole.fill(Chunk{Sequence: sequence}, p.plan); err != nil {
		return nil, fmt.Errorf("trainers: %w", err)
	}
	if rows.Start < 0 || rows.Len() < 1 || rows.End > whole.inputs.Rows {
		return nil, fmt.Errorf("trainers: rows %d to %d are not among the sequence's %d", rows.Start, rows.End, whole.inputs.Rows)
	}
	whole.delayTargets(p.delayed, nil)
	truth := nanBlock(rows.Len(), p.plan.Width(p.Pass.Taps...))
	return truth.Dense(), p.readTruth(truth, rows, whole)
}

// readTruth copies into truth, which stands for some rows of a sequence and
// starts as gaps, the targets that a piece of that sequence has for those rows.
func (p *Pairing) readTruth(truth graph.Block, rows graph.Span, from piece) error {
	end, left := min(rows.End, from.start+from.inputs.Rows), 0
	for _, root := range p.roots {
		port, start := p.plan.Nodes[root.node].Port, max(rows.Start, from.start)
		if port.AtEnd {
			start = max(start, rows.End-1)
		}
		if start < end {
			part := graph.NewBlock(end-start, port.Width)
			if err := root.read(part, p.plan, &from, start-from.start); err != nil {
				return err
			}
			weights := from.weightsOf(root)
			for r := start; r < end; r++ {
				if weights == nil || weights[r-from.start] != 0 {
					copy(truth.Row(r - rows.Start)[left:], part.Row(r-start))
				}
			}
		}
		left += port.Width
	}
	return nil
}

// nanBlock returns a block of NaN.
func nanBlock(rows, columns int) graph.Block {
	return graph.Block{Rows: rows, Cols: columns, Data: slices.Repeat([]float64{math.NaN()}, rows*columns)}
}
