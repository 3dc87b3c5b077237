package export

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

// ErrSpoilt means that the C code's results are too far from the model's.
var ErrSpoilt = errors.New("rounding spoils the exported model")

// Agreement compares one output of the C code with the model's own.
type Agreement struct {
	Name string
	// Rows is how many estimates were compared, and Difference is the RMS between them.
	Rows       int
	Difference float64
	// Allowed is half of the model's own median error, and at least 1e-9 of the output's
	// size. Without true values it is 1e-3 of its deviation, and for a probability 0.01.
	Allowed float64
}

// Check builds the source with this machine's C compiler, and compares its one-step
// estimates of a table, which was read for the model, with a [pipeline.Predictor]'s.
// It returns ErrSpoilt if an output differs by more than is allowed.
func (s *Source) Check(ctx context.Context, t *series.Table) ([]Agreement, error) {
	p, err := s.model.NewPredictor(&t.Schema)
	if err != nil {
		return nil, err
	}
	all, err := s.replay(ctx, t, p)
	if err != nil {
		return nil, err
	}
	got, err := s.run(ctx, all.script)
	if err != nil {
		return nil, err
	}
	var list []Agreement
	for c, name := range s.unit.Outputs {
		var difference metrics.Tally
		var own, misses []float64
		for i := c; i < len(all.want); i += len(s.unit.Outputs) {
			if want := all.want[i]; !math.IsNaN(want) {
				own = append(own, want)
				difference.Add(want, got[i])
			}
			if i < len(all.truth) && !math.IsNaN(all.truth[i]-all.want[i]) {
				misses = append(misses, math.Abs(all.truth[i]-all.want[i]))
			}
		}
		a := Agreement{name, difference.Count, difference.RMSE(), 0.01}
		mean, deviation := stat.PopMeanStdDev(own, nil)
		if len(misses) > 0 { // the median passes over the rows in which the state warms up
			slices.Sort(misses)
			a.Allowed = max(misses[len(misses)/2]/2, 1e-9*math.Hypot(mean, deviation))
		} else if s.unit.Task != pipeline.Classifier {
			a.Allowed = 1e-3 * deviation
		}
		switch list = append(list, a); {
		case len(own) == 0:
			return list, errors.New("the table is too short to check the code on")
		case 10*a.Rows < 9*len(own):
			return list, fmt.Errorf("%w: it fails at %d of %s", ErrSpoilt, len(own)-a.Rows, phrase.Count(len(own), "row"))
		case !(a.Difference <= a.Allowed):
			return list, fmt.Errorf("%w: %s is off by %.3g (RMS), and %.3g would be harmless", ErrSpoilt, phrase.Quote(name), a.Difference, a.Allowed)
		}
	}
	return list, nil
}

// replay returns the requests that take the C code through a table, one series after
// another, and the answers that the model gives.
func (s *Source) replay(ctx context.Context, t *series.Table, p *pipeline.Predictor) (all track, _ error) {
	u := s.unit
	tracks := make([]track, len(t.Series))
	for row, err := range t.Rows(ctx) {
		if err != nil {
			return all, err
		}
		own := &tracks[row.Series]
		if own.scale == nil {
			own.script, own.scale = script{inputs: len(u.Inputs)}, series.NewScale(u.Fed)
			own.add(start)
		}
		estimates, err := p.Step(row)
		if err != nil {
			return all, err
		}
		for back := row.Absent; back >= 0; back-- {
			values, err := s.model.RowAt(&t.Schema, row, back)
			if err != nil {
				return all, err
			}
			own.take(u, values, estimates, p.Truth(row), back == 0)
		}
	}
	for _, own := range tracks {
		if u.Task == pipeline.Classifier && own.scale != nil {
			decision, err := s.model.Classes.Decide(own.latest)
			if err != nil {
				continue
			}
			own.add(estimate)
			own.want = decision.Probabilities
		}
		all.requests, all.want, all.truth = append(all.requests, own.requests...), append(all.want, own.want...), append(all.truth, own.truth...)
	}
	return all, nil
}

// track is the requests for one series, with the model's answers and any true values.
type track struct {
	script
	want, truth, latest []float64
	scale               *series.Scale
	rows                int
}

// take observes a row. If compared, a forecaster is asked for its estimate before it, and a regression after.
func (t *track) take(u *unit, values, estimates, truth []float64, compared bool) {
	ask := func() {
		t.add(estimate, values...)
		t.want, t.truth = append(t.want, estimates...), append(t.truth, truth...)
	}
	if compared && u.Task == pipeline.Forecaster && t.rows >= u.HistoryRows {
		ask()
	}
	if u.Scaled { // as a predictor scales each series by its rows so far
		mean, above := make([]float64, u.Fed), slices.Repeat([]float64{1}, u.Fed)
		t.scale.Add(values)
		t.scale.Undo(mean)
		t.scale.Undo(above)
		for c := range above {
			above[c] -= mean[c]
		}
		t.add(setScale, append(mean, above...)...)
	}
	t.add(observe, values...)
	if compared && u.Task == pipeline.Regression {
		ask()
	}
	t.rows, t.latest = t.rows+1, append(t.latest[:0], estimates...)
}
