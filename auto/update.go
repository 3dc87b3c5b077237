package auto

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Update is [Result.Refit] that also measures the intervals afresh. Give it the Horizon,
// Seasons and Likely of the first fit; the other options do not apply.
func (r *Result) Update(ctx context.Context, options Options, tables ...mat.Matrix) (*Result, error) {
	all, err := r.refitData(tables)
	if err != nil {
		return nil, err
	}
	options.Effort, options.Seed, options.Drivers = r.Report.Effort, r.Report.Seed, all.drivers
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	updated := *r
	updated.Intervals = &Intervals{}
	for _, g := range r.Report.Groups {
		d := t.searched(all)
		if len(r.Report.Groups) > 1 {
			d = d.column(g.Columns[0])
		}
		if d.isSigned() && slices.ContainsFunc(g.Members, Recipe.needsSign) {
			return nil, errors.New("auto: the rows have negative values, and the model was tuned for a series that never does; tune it again")
		}
		spreads, err := t.remeasure(ctx, d, g.Members)
		if err != nil {
			return nil, err
		}
		updated.Intervals.Columns = append(updated.Intervals.Columns, spreads...)
	}
	return updated.fit(ctx, all)
}

// needsSign reports whether a recipe has no meaning for negative values.
func (r Recipe) needsSign() bool {
	return r.Transform != "" || r.Smoothing != nil && r.Smoothing.Multiplicative || r.Pooled != nil && r.Pooled.Multiplicative
}

// remeasure backtests an ensemble that is already chosen, for its intervals.
func (t *tuner) remeasure(ctx context.Context, d *dataset, members []Recipe) (_ []Spread, err error) {
	washout, e := 0, ensemble{recipes: members}
	for _, r := range members {
		washout = max(washout, *d.fitOptions(r).Washout+1)
	}
	test := newBacktest(d, washout, t.Horizon, t.steps)
	if !slices.ContainsFunc(members, Recipe.learns) {
		if e.model, err = test.folds[0].fitTogether(ctx, members); err != nil {
			return nil, err
		}
	}
	tested := test.enter(ctx, e, 1)
	if tested.byFold == nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("auto: %d rows are too few for the model's recipes, or have too many gaps", d.rows))
	}
	return t.intervals(ctx, test, tested, newCalendar(d, t.Options).short), ctx.Err()
}

// UpdateRegression returns a regression with the same recipes, fitted to other rows.
func (r *Result) UpdateRegression(ctx context.Context, inputs, targets []mat.Matrix) (*Result, error) {
	if r.Intervals != nil || r.Classes != nil || !r.Report.covers(1) {
		return nil, errors.New("auto: UpdateRegression is for a tuned regression")
	}
	d, err := regressionData(inputs, targets)
	if err != nil {
		return nil, err
	}
	if reads := r.Model.InputWidth() - len(r.Start); d.width != r.Model.OutputWidth() || d.drivers != reads {
		return nil, fmt.Errorf("auto: there are %d inputs and %d targets; want %d and %d", d.drivers, d.width, reads, r.Model.OutputWidth())
	}
	updated := *r
	if r.Start != nil {
		updated.Start = d.means()
	}
	return updated.fit(ctx, d)
}

// UpdateClassifier returns a classifier with the same recipe, fitted to other tables.
// Its classes are those of the new labels.
func (r *Result) UpdateClassifier(ctx context.Context, tables []mat.Matrix, labels []string) (*Result, error) {
	if r.Classes == nil || !r.Report.covers(1) {
		return nil, errors.New("auto: UpdateClassifier is for a tuned classifier")
	}
	all, err := newLabelled(tables, labels)
	if err != nil {
		return nil, err
	}
	return r.fitClassifier(ctx, all)
}
