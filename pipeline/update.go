package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// Update returns the model with its scalers, readouts, ranges and intervals fitted
// to a table, which takes the place of the earlier rows. Its choices stay: the
// reservoirs, the tuned recipes and the penalties. Progress may be nil.
//
// A Separate model gains a part for each new series. A series that the table lacks,
// or that cannot be fitted, keeps its part; see [Model.AllNotices].
func (m *Model) Update(ctx context.Context, t *series.Table, progress func(Progress)) (*Model, error) {
	if err := cmp.Or(m.checkReading(&t.Schema), m.checkUpdate(&t.Schema)); err != nil {
		return nil, err
	}
	shared := map[string]bool{} // the series that no longer need parts of their own
	updated, err := tableFit{t, m.Separate, progress, func(id string, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
		for i := 0; id == "" && !m.Separate && i < len(spans); i++ {
			shared[spans[i].ID] = true
		}
		if own := m.ownParts(id); own != nil {
			return updateParts(ctx, own, schema, spans, progress)
		}
		return m.newPart(ctx, schema, spans, progress)
	}}.run(ctx)
	if err != nil {
		return nil, err
	}
	if m.Parts != nil {
		updated = m.carryOver(updated, shared)
	}
	updated.file = m.file
	return updated, nil
}

// checkUpdate refuses a table that lacks what the model learns from.
func (m *Model) checkUpdate(table *series.Schema) error {
	switch task := m.Task(); {
	case task == Regression && (table.Targets == nil || m.Schema != nil && len(table.Targets) != len(m.Schema.Targets)):
		return errors.New("the model is a regression, and the table lacks its targets")
	case task == Classifier && table.Label == "":
		return errors.New("the model is a classifier, and the table has no labels")
	case task == Forecaster && !isForecast(table):
		return misusef("the model is a forecaster, which takes no %v or %v", targetsOption, labelOption)
	case m.Separate && table.ID == "":
		return fmt.Errorf("the model has a part for each series, and the table lacks the column %s that tells them apart", phrase.Quote(m.Schema.ID))
	}
	return nil
}

// updateParts refits the models that share the columns of some spans.
func updateParts(ctx context.Context, parts []*Model, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
	if len(parts) == 1 && len(parts[0].columnsOf(schema)) == len(schema.Columns) {
		return parts[0].update(ctx, schema, spans, progress)
	}
	whole, fitted := &Model{Schema: new(*schema)}, false
	var failure error
	for _, part := range parts {
		columns := part.columnsOf(schema)
		updated, err := part, errNoValues
		if own := partSpans(schema, spans, columns); own != nil {
			updated, err = part.update(ctx, withColumns(schema, columns), own, progress)
		}
		if err != nil {
			updated = part
			whole.Notices = append(whole.Notices, fmt.Sprintf("%s keeps its earlier fit: %v", phrase.List(part.Columns), err))
		}
		whole.Parts, failure, fitted = append(whole.Parts, Part{Model: updated}), cmp.Or(failure, err), fitted || err == nil
	}
	if !fitted || ctx.Err() != nil {
		return nil, cmp.Or(ctx.Err(), failure)
	}
	return whole, nil
}

// newPart fits a series that a model has not met, as its others were fitted.
func (m *Model) newPart(ctx context.Context, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
	like := slices.MaxFunc(m.Graphs(), func(a, b *Model) int { return len(a.Columns) - len(b.Columns) })
	f := like.refitter()
	if like.Tuning != nil {
		return f.fitWhole(ctx, schema, spans, progress)
	}
	if like.Fit != nil && like.Fit.Validation != nil { // that penalty was chosen for another series
		f.ChoosePenalty = new(true)
	}
	return f.refit(ctx, like, schema, spans, progress)
}

// carryOver adds to an update the parts that it did not replace, but for those of series that
// now share a model, and says what became of each series.
func (m *Model) carryOver(updated *Model, shared map[string]bool) *Model {
	if updated.Parts == nil {
		updated = &Model{Schema: updated.Schema, Parts: []Part{{Model: updated}}}
	}
	var added, kept []string
	var old []Part
	for _, part := range updated.Parts {
		if m.ownParts(part.ID) == nil {
			added = append(added, part.ID)
		}
	}
	for _, part := range m.Parts {
		if updated.ownParts(part.ID) == nil && !shared[part.ID] {
			own := *part.Model
			own.Notices = nil
			kept, old = append(kept, part.ID), append(old, Part{part.ID, &own})
		}
	}
	updated.Parts = append(updated.Parts, old...)
	updated.sortParts()
	if added = slices.Compact(added); added != nil {
		updated.Notices = append(updated.Notices, fmt.Sprintf("added a model for %s: %s", phrase.Count(len(added), "new series"), phrase.QuoteAll(added)))
	}
	if kept = slices.Compact(kept); kept != nil {
		updated.Notices = append(updated.Notices, fmt.Sprintf("kept the earlier model of %s: %s", phrase.Count(len(kept), "series"), phrase.QuoteAll(kept)))
	}
	return updated
}

// refitter returns a fitter with the options that a model was made with.
func (m *Model) refitter() *fitter {
	f := &fitter{Options: Options{Horizon: m.training.Horizon, Washout: m.training.Washout, Seasons: m.training.Seasons, Holidays: m.Holidays,
		Floor: m.History.Floor, Scale: cmp.Or(m.History.Scale, ScaleShared), ChoosePenalty: new(false), Backend: m.Graph.Backend()}}
	if m.Tuning != nil {
		f.Effort, f.Seed = m.Tuning.Effort, &m.Tuning.Seed
		f.KeepOutliers = !m.History.ReplacesOutliers
	} else {
		f.SpecName = "the model"
	}
	return f
}

// update refits a model that has a graph.
func (m *Model) update(ctx context.Context, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error) {
	updated, err := m.refitter().refit(ctx, m, schema, spans, progress)
	if err == nil && m.Fit != nil && updated.Fit.Rows < m.Fit.Rows {
		updated.Notices = append(updated.Notices, fmt.Sprintf("the model had learned from %s, and now has only the table's %d", phrase.Count(m.Fit.Rows, "row"), updated.Fit.Rows))
	}
	return updated, err
}

// refit returns a model with the choices of an old one, fitted to some spans.
func (f *fitter) refit(ctx context.Context, old *Model, schema *series.Schema, spans []span, progress func(Progress)) (_ *Model, err error) {
	if _, err := old.graphFor(schema); err != nil {
		return nil, err
	}
	m := &Model{Graph: old.Graph, Schema: new(*schema), History: History{Floor: f.Floor}, Classes: old.Classes, training: old.training, file: old.file}
	m.Columns = schema.Columns
	if err := f.prepare(m, spans, old.forecasts()); err != nil {
		return nil, err
	}
	if old.Tuning != nil {
		err = m.tuneOn(spans, f.mostRows(schema), old.ReadsCalendar(), func(tables []mat.Matrix) (*auto.Result, error) {
			switch old.Task() {
			case Classifier:
				return old.result().UpdateClassifier(ctx, tables, labels(spans))
			case Regression:
				inputs, targets := splitTargets(schema, tables)
				return old.result().UpdateRegression(ctx, inputs, targets)
			}
			return old.result().Update(ctx, f.autoOptions(schema), tables...)
		})
	} else {
		err = f.fitGraph(ctx, m, spans, trainers.Options{Rescale: true}, progress)
	}
	if err != nil {
		return nil, err
	}
	if m.Tuning == nil && m.Fit.Validation == nil && old.Fit != nil {
		m.Fit.Validation = old.Fit.Validation // that is still how the penalty was chosen
	}
	m.noteLeftOut(spans)
	return f.finish(ctx, m, spans)
}
