package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
)

// One series of a batch may lack the history of a column that its model reads. The model
// is then given that column's mean. Its forecast of the other columns is kept if, on the
// history's own last rows, it does better in that way than the naive forecast.

// checkHistory refuses a history that is too short, and notes a column that ends early.
// Among other series, it records the columns that are too short, unless that is all of them.
func (r *run) checkHistory() error {
	past, needed := r.past, r.model.History.Rows
	if r.model.ReadsCalendar() && !past.Dated() {
		return errUndated
	}
	if past.rows < needed {
		return fmt.Errorf("the history has %s, too short to synchronise the model, which needs %d", phrase.Count(past.rows, "row"), needed)
	}
	r.lacking = make([]error, len(r.schema.Columns))
	for c, life := range past.lifetimes() {
		switch name := r.schema.Columns[c]; {
		case life.To == 0 || life.From >= past.rows:
			r.lacking[c] = fmt.Errorf("the column %q has no value in the history", name)
		case past.rows-life.From < needed:
			r.lacking[c] = fmt.Errorf("the column %q has a history of %s, too short to synchronise the model, which needs %d", name, phrase.Count(past.rows-life.From, "row"), needed)
		case life.To < past.rows:
			r.notef("%s has no value after %s, so its forecast starts %s after its last", name, past.rowName(life.To-1), phrase.Count(past.rows-life.To+1, "row"))
		}
	}
	if r.amongOthers && !r.guessed && slices.Contains(r.lacking, nil) {
		return nil
	}
	return cmp.Or(r.lacking...)
}

// holdLacking makes the history read the mean in each column that it lacks.
func (r *run) holdLacking() {
	r.past.ranges = slices.Clone(r.past.ranges)
	for c, cause := range r.lacking {
		if cause != nil {
			r.past.ranges[c].Effect = Held
		}
	}
}

// checkWithoutLacking refuses a forecast that needs a column that the history lacks.
func (r *run) checkWithoutLacking(ctx context.Context) error {
	cause := cmp.Or(r.lacking...)
	if cause == nil {
		return nil
	}
	origins, horizon := r.trialOrigins(r.past.rows - r.past.first)
	if t := r.try(ctx, r.past.shift, origins, horizon); origins == nil || t.worst >= 1 {
		return cause
	}
	r.notef("the model lacks some of its columns here, so it has no intervals; it still beats the last value in the others")
	return nil
}

// dropLacking replaces the forecast of each column that the history lacks by a fall-back.
// It empties all of the bands, since their errors were measured with every column.
func (r *run) dropLacking(f *SeriesForecast, past span) error {
	for c, cause := range r.lacking {
		if cause != nil {
			f.Values.SetCol(c, gaps(r.horizon))
			f.Bands = blankBands(r.levels, r.horizon, len(r.lacking))
			f.Fallbacks = slices.DeleteFunc(f.Fallbacks, func(own Fallback) bool { return own.Column == r.schema.Columns[c] })
		}
	}
	return f.fallBack(r.schema, past, r.lacking)
}
