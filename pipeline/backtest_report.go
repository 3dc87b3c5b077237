package pipeline

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
)

// BacktestReport is the scores of a [Backtest].
type BacktestReport struct {
	Horizon int       `json:"horizon"`
	Levels  []float64 `json:"levels"`
	// Scores are means over the series that have them.
	Scores []Score `json:"scores"`
	// Series are in the table's order.
	Series  []SeriesBacktest `json:"series"`
	Notices []string         `json:"notices,omitempty"`

	schema   *series.Schema
	timeName string
}

// SeriesBacktest is the backtest of one series. If its columns have different
// lifetimes, Season, Origins and Last are those of the fullest.
type SeriesBacktest struct {
	ID     string `json:"id,omitempty"`
	Season int    `json:"season"`
	// Origins are the time stamps of each forecast's first row.
	Origins []string `json:"origins"`
	// Scores is nil if the series could not be scored.
	Scores []Score `json:"scores"`
	// Notices say what was left out, and hold those of the forecasts.
	Notices []string `json:"notices,omitempty"`
	// Rows has every value that was forecast, if they were asked for.
	Rows []BacktestRow `json:"-"`
	// Last is the forecast from the last origin.
	Last SeriesForecast `json:"-"`
	// Fits has the reports of each origin's model, or of the first if it was tuned.
	Fits []Reports `json:"-"`
}

// note adds the notices that are new.
func (s *SeriesBacktest) note(notices ...string) {
	for _, notice := range notices {
		if !slices.Contains(s.Notices, notice) {
			s.Notices = append(s.Notices, notice)
		}
	}
}

// BacktestRow is one forecast value beside its truth, which is NaN in a gap.
type BacktestRow struct {
	// Origin and Time are time stamps. The first row of a forecast has a Lead of 1.
	Origin, Time    string
	Lead            int
	Column          string
	Truth, Forecast float64
	// Limits has the low and the high end of each interval, if the model has any.
	Limits []float64
}

// cover counts the row into each level's share of true values inside the interval.
func (r BacktestRow) cover(covered []mean) []mean {
	if covered == nil {
		covered = make([]mean, len(r.Limits)/2)
	}
	for k := 0; k < len(covered) && !math.IsNaN(r.Truth); k++ {
		covered[k].count++
		if r.Truth >= r.Limits[2*k] && r.Truth <= r.Limits[2*k+1] {
			covered[k].sum++
		}
	}
	return covered
}

// Score is the errors of one method in one column.
type Score struct {
	Column string `json:"column"`
	// Method is "model", "naive" or, if there is a season, "seasonal_naive", in that order.
	Method string `json:"method"`
	metrics.Score
	// Coverage is the share of true values inside the model's interval at each level.
	Coverage []float64 `json:"coverage,omitempty"`
	// Series is how many a mean is over.
	Series int `json:"series,omitempty"`
}

const (
	modelMethod    = "model"
	naiveMethod    = "naive"
	seasonalMethod = "seasonal_naive"
)

// Lost returns the columns in which a baseline's mean absolute error is below the
// model's, over the same series.
func (r *BacktestReport) Lost() (columns []string) {
	var model Score
	for _, s := range r.Scores {
		if s.Method == modelMethod {
			model = s
		} else if s.MAE < model.MAE && s.Series == model.Series {
			columns = append(columns, s.Column)
		}
	}
	return slices.Compact(columns)
}

// average fills in the means over the series.
func (r *BacktestReport) average() {
	found := map[[2]string][]Score{}
	for _, one := range r.Series {
		for _, s := range one.Scores {
			key := [2]string{s.Column, s.Method}
			found[key] = append(found[key], s)
		}
	}
	for _, column := range r.schema.Columns {
		for _, method := range []string{modelMethod, naiveMethod, seasonalMethod} {
			if list := found[[2]string{column, method}]; list != nil {
				r.Scores = append(r.Scores, meanScore(list, len(r.Levels)))
			}
		}
	}
}

func meanScore(list []Score, levels int) Score {
	var all []metrics.Score
	covered := make([]mean, levels)
	for _, s := range list {
		all = append(all, s.Score)
		for k, share := range s.Coverage {
			covered[k] = mean{covered[k].sum + share, covered[k].count + 1}
		}
	}
	return Score{Column: list[0].Column, Method: list[0].Method, Score: metrics.MeanScore(all), Coverage: means(covered), Series: len(list)}
}

type mean struct{ sum, count float64 }

// means returns nil if nothing was counted, as for a model without intervals.
func means(list []mean) (values []float64) {
	for _, m := range list {
		if m.count > 0 {
			values = append(values, m.sum/m.count)
		}
	}
	return values
}
