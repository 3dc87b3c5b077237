package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/series"
)

// KeepingOutliers returns the same model, but one that takes every value of a history as it is.
func (m *Model) KeepingOutliers() *Model {
	return m.each(func(m *Model) { m.History.ReplacesOutliers = false })
}

// findOutliers makes the span read the usual value in place of each of its [auto.Outliers].
func (s *span) findOutliers(schema *series.Schema, seasons []float64) error {
	first := max(s.rows-auto.OutlierRows, 0)
	s.outliers = nil
	rows, err := s.Values(first, s.rows)
	if err != nil {
		return err
	}
	s.outliers = auto.Outliers(rows, auto.Options{Seasons: seasons, Likely: s.Step.Season(), Drivers: schema.DriverWidth()})
	for k := range s.outliers {
		s.outliers[k].Row += first
	}
	return nil
}

// replaceOutliers changes some rows, of which the first has that index.
func (s span) replaceOutliers(rows *mat.Dense, first int) {
	for _, o := range s.outliers {
		if first <= o.Row && o.Row < first+rows.RawMatrix().Rows {
			rows.Set(o.Row-first, o.Column, o.Usual)
		}
	}
}

// outlierNotices returns a notice for each value that was replaced.
func (s span) outlierNotices(schema *series.Schema) (notices []string) {
	for _, o := range s.outliers {
		notices = append(notices, fmt.Sprintf("%s is %v at %s, far from the rows around it, so it was taken to be %.7g; %v keeps it",
			schema.Columns[o.Column], o.Value, s.rowName(o.Row), o.Usual, keepOutliersOption))
	}
	return notices
}

// findOutliers finds those of each span, if the model replaces them.
func (m *Model) findOutliers(spans []span) (err error) {
	for i := 0; m.History.ReplacesOutliers && err == nil && i < len(spans); i++ {
		err = cmp.Or(spans[i].findOutliers(m.Schema, m.training.Seasons), spans[i].keepHolidays(m.Holidays))
	}
	return err
}

// findOutliers finds and names those of the history, if the model replaces them.
func (r *run) findOutliers() error {
	m := r.model
	if !m.History.ReplacesOutliers {
		return nil
	}
	if err := cmp.Or(r.past.findOutliers(r.schema, m.training.Seasons), r.past.keepHolidays(m.Holidays)); err != nil {
		return err
	}
	// A spike may be alone in a short history, and yet be one that the model knows.
	if m.Ranges != nil && m.Fit != nil && m.History.Scale != ScaleEach && r.past.rows*m.Fit.Sequences < m.Fit.Rows {
		r.past.outliers = slices.DeleteFunc(r.past.outliers, func(o auto.Outlier) bool { return !m.Ranges[o.Column].beyond(o.Value, nearMargin) })
	}
	r.notices = append(r.notices, r.past.outlierNotices(r.schema)...)
	return nil
}

// noteOutliers names the values that a fit replaced.
func (m *Model) noteOutliers(spans []span) {
	for _, s := range spans {
		for _, notice := range s.outlierNotices(m.Schema) {
			if len(spans) > 1 {
				notice = fmt.Sprintf("series %q: %s", s.ID, notice)
			}
			m.Notices = append(m.Notices, notice)
		}
	}
}
