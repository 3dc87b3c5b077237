package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// tableFit makes a model of a table: one for all of its series or, if it is separate,
// one for each. A forecaster's series that a shared model could not serve always gets its
// own: one with another time step, or one that lacks a column.
type tableFit struct {
	table    *series.Table
	separate bool
	progress func(Progress)
	// fit makes the model with an id from some spans. The id of a shared model is empty.
	fit func(id string, schema *series.Schema, spans []span, progress func(Progress)) (*Model, error)
}

func (f tableFit) run(ctx context.Context) (*Model, error) {
	t := f.table
	whole := &Model{Schema: new(t.Schema), Separate: f.separate} // a copy, so as not to keep the table alive
	spans, apart := wholeSeries(t), make([]bool, len(t.Series))
	groups, err := f.sharedGroups(spans)
	if err != nil {
		return nil, err
	}
	var shared []span
	var empty []string
	for i, s := range spans {
		switch {
		case s.rows == 0:
			empty = append(empty, s.ID)
		case f.separate || isForecast(&t.Schema) && s.Step != t.Schema.Step || slices.ContainsFunc(groups, s.lacksPartOf):
			apart[i] = true
		default:
			shared = append(shared, s)
		}
	}
	if empty != nil {
		whole.Notices = []string{fmt.Sprintf("left out %s with no values: %s", phrase.Count(len(empty), "series"), phrase.QuoteAll(empty))}
	}
	if shared != nil {
		m, err := f.fit("", &t.Schema, shared, f.progress)
		if err != nil || !slices.Contains(apart, true) {
			if err == nil {
				m.Notices = append(m.Notices, whole.Notices...)
			}
			return m, err
		}
		whole.add("", m)
	}
	return whole, f.fitApart(ctx, whole, spans, apart)
}

// sharedGroups returns the groups of columns that a forecaster of several series would model together.
func (f tableFit) sharedGroups(spans []span) ([][]int, error) {
	if f.separate || len(spans) == 1 || !isForecast(&f.table.Schema) {
		return nil, nil
	}
	return groupColumns(&f.table.Schema, spans)
}

// lacksPartOf reports whether one of some columns has under half the history of another.
func (s span) lacksPartOf(columns []int) bool {
	least, most := s.rows, 0
	for _, c := range columns {
		history := 0
		if life := s.Lifetimes[c]; life.To > 0 {
			history = s.rows - life.From
		}
		least, most = min(least, history), max(most, history)
	}
	return 2*least < most
}

// fitApart adds a model for each of the marked spans. It is an error only if the whole ends with none.
func (f tableFit) fitApart(ctx context.Context, whole *Model, spans []span, apart []bool) error {
	t := f.table
	models, failures := make([]*Model, len(spans)), make([]error, len(spans))
	err := eachSeries(ctx, t, runtime.GOMAXPROCS(0), "fitting", f.progress, func(i int) error {
		if s := spans[i]; apart[i] {
			models[i], failures[i] = f.fit(s.ID, ownSchema(&t.Schema, s.Series), []span{s}, soleProgress(t, f.progress))
		}
		if failures[i] != nil && endsRun(ctx, t, failures[i]) {
			return failures[i]
		}
		return nil
	})
	var failure error
	for i, s := range spans {
		if failures[i] != nil {
			failure = cmp.Or(failure, inSeries(t, i, failures[i]))
			whole.Notices = append(whole.Notices, fmt.Sprintf("series %s could not be fitted: %v", phrase.Quote(s.ID), failures[i]))
		} else if models[i] != nil {
			whole.add(s.ID, models[i])
		}
	}
	whole.sortParts()
	if whole.Parts == nil {
		return cmp.Or(err, failure, errNoValues)
	}
	return err
}

// add makes a model, or each of its parts, a part with an id.
func (m *Model) add(id string, part *Model) {
	for _, own := range part.Graphs() {
		m.Parts = append(m.Parts, Part{id, own})
	}
	for i := 0; part.Parts != nil && i < len(part.Notices); i++ {
		m.Notices = append(m.Notices, aboutSeries(id, part.Notices[i]))
	}
}

func (m *Model) sortParts() {
	slices.SortStableFunc(m.Parts, func(a, b Part) int { return cmp.Compare(a.ID, b.ID) })
}

func aboutSeries(id, notice string) string {
	if id == "" {
		return notice
	}
	return fmt.Sprintf("series %s: %s", phrase.Quote(id), notice)
}
