package pipeline

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/series"
)

// Fallback says that a column's forecast is not a model's.
type Fallback struct {
	Column string `json:"column"`
	// To is the baseline, such as "the last value". It is empty if the column has no forecast.
	To string `json:"to,omitempty"`
	// Cause is why there is no model's forecast. It is empty if tuning found none better than the baseline.
	Cause string `json:"cause,omitempty"`
}

func blankMatrix(rows, columns int) *mat.Dense {
	return mat.NewDense(rows, columns, gaps(rows*columns))
}

func blankBands(levels []float64, rows, columns int) (bands []Band) {
	for _, level := range levels {
		bands = append(bands, Band{level, blankMatrix(rows, columns), blankMatrix(rows, columns)})
	}
	return bands
}

func blankForecast(ask request, columns int) SeriesForecast {
	return SeriesForecast{Values: blankMatrix(ask.horizon, columns), Bands: blankBands(ask.levels, ask.horizon, columns)}
}

// fallBack continues each column that has a cause as its last value, if it has one.
// Nothing is known of that forecast's errors, so its bands stay empty.
func (s *SeriesForecast) fallBack(schema *series.Schema, past span, causes []error) error {
	for c, cause := range causes {
		if cause == nil {
			continue
		}
		fallback := Fallback{Column: schema.Columns[c], Cause: cause.Error()}
		if past.rows > 0 && past.lifetimes()[c].To > 0 {
			end := min(past.lifetimes()[c].To, past.rows)
			last, err := past.Values(end-1, end)
			if err != nil {
				return err
			}
			s.Values.SetCol(c, slices.Repeat([]float64{last.At(0, c)}, s.Values.RawMatrix().Rows))
			fallback.To = "the last value"
		}
		s.Fallbacks = append(s.Fallbacks, fallback)
	}
	return nil
}

// tunedFallbacks lists the columns for which tuning chose a baseline.
func (m *Model) tunedFallbacks(schema *series.Schema) (list []Fallback) {
	if m.Tuning == nil {
		return nil
	}
	for _, g := range m.Tuning.Groups {
		for c, name := range schema.Columns {
			if g.FellBack() && (len(m.Tuning.Groups) == 1 || slices.Contains(g.Columns, c)) {
				list = append(list, Fallback{Column: name, To: g.Members[0].String()})
			}
		}
	}
	return list
}

// endsRun reports whether a series' failure must end the whole run: if the series is
// the only one, or the failure is not its own.
func endsRun(ctx context.Context, t *series.Table, err error) bool {
	_, misused := errors.AsType[OptionError](err)
	return len(t.Series) == 1 || misused || ctx.Err() != nil
}
