package cli

import (
	"encoding/json"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/pipeline"
)

// forecastJSON is what forecast --json prints.
type forecastJSON struct {
	Columns []string     `json:"columns"`
	Series  []seriesJSON `json:"series"`
}

type seriesJSON struct {
	ID     string     `json:"id,omitempty"`
	Times  []string   `json:"times"`
	Values rowsJSON   `json:"values"`
	Bands  []bandJSON `json:"bands,omitempty"`
	// Rows is the length of the history, and Fits says which of those rows each model learned from.
	Rows      int                 `json:"history_rows"`
	Fits      []fitJSON           `json:"fits,omitempty"`
	Fallbacks []pipeline.Fallback `json:"fallbacks,omitempty"`
	Notices   []string            `json:"notices,omitempty"`
}

type bandJSON struct {
	Level float64  `json:"level"`
	Low   rowsJSON `json:"low"`
	High  rowsJSON `json:"high"`
}

type fitJSON struct {
	Columns []string `json:"columns"`
	Rows    int      `json:"rows"`
	// LeftOut counts the rows that were too early or at gaps.
	LeftOut int `json:"rows_left_out"`
}

// rowsJSON is a list of rows, with null for a gap.
type rowsJSON struct{ *mat.Dense }

func (m rowsJSON) MarshalJSON() ([]byte, error) {
	rows := make([][]*float64, m.RawMatrix().Rows)
	for r := range rows {
		for _, v := range m.RawRowView(r) {
			cell := &v
			if math.IsNaN(v) {
				cell = nil
			}
			rows[r] = append(rows[r], cell)
		}
	}
	return json.Marshal(rows)
}

func describeForecast(f *pipeline.Forecast) forecastJSON {
	all := forecastJSON{Columns: f.Columns}
	for _, s := range f.Series {
		one := seriesJSON{ID: s.ID, Values: rowsJSON{s.Values}, Rows: s.Origin, Notices: asFlags(s.Notices)}
		for r := range s.Values.RawMatrix().Rows {
			one.Times = append(one.Times, s.Time(r))
		}
		for _, band := range s.Bands {
			one.Bands = append(one.Bands, bandJSON{band.Level, rowsJSON{band.Low}, rowsJSON{band.High}})
		}
		for _, fit := range s.Fits {
			if fit.Fit != nil {
				one.Fits = append(one.Fits, fitJSON{fit.Columns, fit.Fit.Rows, fit.LeftOut})
			}
		}
		for _, fallback := range s.Fallbacks {
			fallback.Cause = option.AsFlags(fallback.Cause)
			one.Fallbacks = append(one.Fallbacks, fallback)
		}
		all.Series = append(all.Series, one)
	}
	return all
}
