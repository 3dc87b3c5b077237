package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/series"
)

// Add is [Predictor.Step] without the estimate. A classifier of whole sequences is
// then many times faster, since it runs their rows together when [Predictor.Labels]
// asks, or when a sequence has gathered many.
func (p *Predictor) Add(row *series.Row) error {
	const mostValues = 1 << 16
	t, e := p.byID[row.ID], p.estimators[p.model]
	if e == nil || len(row.Values) != p.schema.Width() || t == nil && !e.readsOnlyEnds() || t != nil && !t.holds {
		_, err := p.Step(row)
		return err
	}
	if t == nil {
		t = &track{id: row.ID, estimate: gaps(len(p.Columns)), lanes: []*lane{{estimator: e}}, holds: true}
		p.tracks, p.byID[row.ID] = append(p.tracks, t), t
	}
	p.rows, t.label = p.rows+1, cmp.Or(row.Label, t.label)
	for absent := row.Absent; absent >= 0; absent-- {
		if absent > 0 {
			t.hold(p.absent)
		} else {
			t.hold(row.Values)
		}
		if len(t.held) >= mostValues {
			if err := t.catchUp(); err != nil {
				return err
			}
		}
	}
	return nil
}

// readsOnlyEnds reports whether a label follows from one run of the graph to a sequence's end.
func (e *estimator) readsOnlyEnds() bool {
	plan := e.watch.Plan()
	return e.Classes != nil && len(plan.Outputs) == 1 && plan.Nodes[plan.Outputs[0]].Port.AtEnd && len(plan.Feeds) == 0 &&
		!slices.ContainsFunc(e.Ranges, func(r Range) bool { return r.Effect == Linear })
}

// hold keeps a row as the graph is to read it.
func (t *track) hold(row []float64) {
	l, refused := t.lanes[0], -1
	for k, c := range l.pick {
		v, ok := row[c], true
		if k < len(l.Ranges) {
			v, _, ok = l.Ranges[k].admit(v)
		}
		if t.held = append(t.held, v); !ok {
			refused = k
		}
	}
	if l.rows++; refused >= 0 {
		l.outsideRows++
		l.counts.outside[inputNames(l.Schema)[refused]] = true
	}
}

// catchUp runs the held rows into a state, and lets them go.
func (t *track) catchUp() error {
	if l := t.lanes[0]; l.state == nil {
		l.state = l.watch.NewState()
	}
	return runHeld([]*track{t})
}

// runHeld estimates the last held row of each track. A track without a state keeps its
// rows, which are mostly smaller than a state would be.
func runHeld(tracks []*track) error {
	tracks = slices.DeleteFunc(slices.Clone(tracks), func(t *track) bool { return len(t.held) == 0 })
	if len(tracks) == 0 {
		return nil
	}
	model, sequences := tracks[0].lanes[0].watch.Model, make([]graph.Sequence, len(tracks))
	for i, t := range tracks {
		sequences[i] = graph.Sequence{Rows: mat.NewDense(len(t.held)/model.InputWidth(), model.InputWidth(), t.held), State: t.lanes[0].state}
		if sequences[i].State != nil {
			t.held = t.held[:0]
		}
	}
	pass := graph.Pass{Taps: model.Plan().Outputs, Aligned: true, Bridge: true, Ends: true}
	return model.Stream(context.Background(), pass, sequences, func(tile *graph.Tile) error {
		t := tracks[tile.Sequence]
		if tile.Err != nil {
			t.failure = fmt.Errorf("sequence %q cannot be classified: %w", t.id, tile.Err)
		}
		copy(t.estimate, tile.Taps[0].Data)
		return nil
	})
}
