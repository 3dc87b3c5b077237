package trainers

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// dataset is a source, with the sizes that [scanData] found in it.
type dataset struct {
	source  Source
	plan    *graph.Plan
	targets []string // the names of the explicit targets
	delayed []string // those that are read a row late; see [routing.findDelayed]
	extents []extent
	rows    int
	lag     int // of the plan
	first   int // the number that keys the noise of sequence 0
}

// extent is the size of one sequence.
type extent struct {
	rows      int
	leading   int // rows before every column has had a value
	end       int // one past the last row without a gap
	targetEnd int // one past the last row that has a weight and, if any is explicit, a target
}

// scanData reads the source once, and refuses anything that a fit cannot use.
func scanData(ctx context.Context, source Source, plan *graph.Plan) (*dataset, error) {
	if settings.IsNil(source) {
		return nil, errors.New("trainers: there is no data")
	}
	d := &dataset{source: source, plan: plan, lag: plan.Lag()}
	seen := make([]bool, plan.InputWidth)
	for p, err := range d.pieces(ctx) {
		if err != nil {
			return nil, err
		}
		if p.sequence == len(d.extents) {
			d.extents = append(d.extents, extent{})
			clear(seen)
		}
		if err := d.extents[p.sequence].measure(p, seen); err != nil {
			return nil, fmt.Errorf("trainers: sequence %d: %w", p.sequence, err)
		}
		for _, t := range p.targets {
			if !slices.Contains(d.targets, t.name) {
				d.targets = append(d.targets, t.name)
			}
		}
		d.rows += p.inputs.Rows
	}
	if d.rows == 0 {
		return nil, errors.New("trainers: the data has no rows")
	}
	return d, nil
}

func (e *extent) measure(p piece, seen []bool) error {
	for r := range p.inputs.Rows {
		whole := true
		for c, v := range linalg.Row(p.inputs, r) {
			switch {
			case v-v == 0:
				seen[c] = true
			case math.IsNaN(v):
				whole = false
			default:
				return &graph.InputError{Row: e.rows, Column: c, Value: v}
			}
		}
		if p.weights != nil && !(p.weights[r] >= 0 && p.weights[r] <= math.MaxFloat64) {
			return fmt.Errorf("row %d has weight %v; want a finite number at least 0", e.rows, p.weights[r])
		}
		if e.leading == e.rows && slices.Contains(seen, false) {
			e.leading++
		}
		e.rows++
		if whole {
			e.end = e.rows
		}
	}
	for r := p.inputs.Rows - 1; r >= 0; r-- {
		if p.hasTarget(r) {
			e.targetEnd = p.start + r + 1
			break
		}
	}
	return nil
}

// pieces reads the source from the start.
func (d *dataset) pieces(ctx context.Context) iter.Seq2[piece, error] {
	return func(yield func(piece, error) bool) {
		sequence, start := 0, 0
		var before *piece // the latest with rows in this sequence, if there are observers
		for chunk, err := range d.source.Chunks() {
			p := piece{sequence: sequence, start: start, weights: chunk.Weights}
			if err == nil {
				if err = p.fill(chunk, d.plan); err != nil {
					err = fmt.Errorf("trainers: sequence %d: %w", sequence, err)
				}
			}
			if err == nil {
				err = ctx.Err()
			}
			if err == nil && len(d.delayed) > 0 && p.inputs.Rows > 0 {
				read := p
				p.delayTargets(d.delayed, before)
				before = &read
			}
			if !yield(p, err) || err != nil {
				return
			}
			start += p.inputs.Rows
			if !chunk.More {
				sequence, start, before = sequence+1, 0, nil
			}
		}
	}
}
