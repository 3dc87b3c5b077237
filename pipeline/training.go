package pipeline

import (
	"math"
	"slices"
	"sort"
)

// training is what an update and a backtest need to know of a model's fit. Model
// files hold it as JSON, so its keys never change.
type training struct {
	// These are the [Options] of the same names, as far as they were given.
	Horizon int       `json:"horizon,omitempty"`
	Washout *int      `json:"washout,omitempty"`
	Seasons []float64 `json:"seasons,omitempty"`
	// Ends has a forecaster's last row of each series, by id, unless they are too many.
	Ends map[string]end `json:"ends,omitempty"`
}

// end is the last row of a series that a model was fitted to.
type end struct {
	// At is its [series.Series.Position].
	At float64 `json:"at"`
	// Sum is that of its values. Without a time axis, it tells a longer copy of the
	// same table from a table of later rows.
	Sum float64 `json:"sum"`
}

// mostEnds keeps the record within what a model file holds.
const mostEnds = 50_000

func (t *training) recordEnds(spans []span) error {
	t.Ends = nil
	if len(spans) > mostEnds {
		return nil
	}
	t.Ends = map[string]end{}
	for _, s := range spans {
		last, err := s.endAt(s.rows - 1)
		if err != nil {
			return err
		}
		t.Ends[s.ID] = last
	}
	return nil
}

func (s span) endAt(row int) (e end, _ error) {
	s.outliers = nil // later rows may change what counts as one
	values, err := s.Values(row, row+1)
	if err != nil {
		return e, err
	}
	e.At, _ = s.Position(row)
	for _, v := range slices.DeleteFunc(values.RawRowView(0)[:len(s.lifetimes())], math.IsNaN) {
		e.Sum += v
	}
	return e, nil
}

// fittedRows returns how many of a span's first rows are no later than the model's last.
func (t *training) fittedRows(s span) (int, error) {
	last, known := t.Ends[s.ID]
	if !known {
		return 0, nil
	}
	rows := sort.Search(s.rows, func(row int) bool {
		at, _ := s.Position(row)
		return at > last.At
	})
	if s.Step != nil || rows == 0 {
		return rows, nil
	}
	if own, err := s.endAt(rows - 1); err != nil || own != last {
		return 0, err
	}
	return rows, nil
}
