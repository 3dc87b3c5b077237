package auto

import (
	"context"
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/trainers"
)

// Result is a tuned model.
type Result struct {
	Model  *graph.Model
	Report Report
	// Fit is the trainer's report, with a head for each readout that is a member's own.
	Fit trainers.Report
	// Intervals are a forecaster's.
	Intervals *Intervals
	// Start is set if a regression feeds its output back. Its table then has the
	// targets' columns before the inputs, and Start is the row that primes them.
	Start []float64
	// Classes name a classifier's outputs.
	Classes trainers.Classes

	loaded *modelfile.File // nil unless the result came from one
}

// Refit returns a forecaster with the same recipes, pool and intervals, fitted to
// other tables of the same columns.
func (r *Result) Refit(ctx context.Context, tables ...mat.Matrix) (*Result, error) {
	d, err := r.refitData(tables)
	if err != nil {
		return nil, err
	}
	return r.fit(ctx, d)
}

// refitData returns some tables with what a tuned forecaster brings to them: its pool and its sign.
func (r *Result) refitData(tables []mat.Matrix) (*dataset, error) {
	if r.Intervals == nil || !r.Report.covers(r.Model.OutputWidth()) {
		return nil, errors.New("auto: only a tuned forecaster is refitted")
	}
	drivers, dated := r.Model.InputWidth()-r.Model.OutputWidth(), r.Report.ReadsCalendar()
	if dated {
		drivers -= CalendarWidth
	}
	d, err := newForecastData(tables, max(drivers, 0), dated)
	if err != nil {
		return nil, err
	}
	if d.width != r.Model.OutputWidth() {
		return nil, fmt.Errorf("auto: the tables have %d columns; want %d", d.tables[0].Cols, r.Model.InputWidth())
	}
	if r.Report.hasEffects(func(e Effects) bool { return e.Year > 0 }) && d.mostYears() < 1 {
		return nil, errors.New("auto: the model follows the time of year, and the rows span less than a year; give more, or tune it again")
	}
	count := 0
	for _, g := range r.Report.Groups {
		for _, member := range g.Members {
			count++
			if member.Pooled == nil {
				continue
			}
			if d.pool, err = poolOf(r.Model, memberPrefix(count)+pooledNode, *member.Pooled); err != nil {
				return nil, err
			}
		}
	}
	d.signed = r.Report.Signed
	return d, nil
}

// fit returns the result with its groups fitted to the data.
func (r Result) fit(ctx context.Context, all *dataset) (_ *Result, err error) {
	recent := all.recent(r.Report.Effort.Rows())
	r.Report.Rows, r.Fit = all.rows, trainers.Report{Sequences: len(recent.tables), Rows: recent.rows}
	var groups [][]*graph.Model
	count := 0
	for _, g := range r.Report.Groups {
		d := recent
		if len(r.Report.Groups) > 1 {
			d = recent.column(g.Columns[0])
		}
		members, reports, err := d.fitEach(ctx, g.Members, d.whole)
		if err != nil {
			return nil, err
		}
		groups = append(groups, members)
		for _, recipe := range g.Members {
			r.Report.Warmup = max(r.Report.Warmup, *d.fitOptions(recipe).Washout+1)
		}
		for _, report := range reports {
			count++
			r.Fit.Passes += report.Passes
			for _, head := range report.Heads {
				head.Name = memberPrefix(count) + head.Name
				r.Fit.Heads = append(r.Fit.Heads, head)
			}
		}
	}
	if r.Model, err = join(r.Report.Seed, groups...); err != nil {
		return nil, err
	}
	return &r, nil
}
