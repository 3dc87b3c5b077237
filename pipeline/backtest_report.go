package pipeline

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/metrics"
)

// BacktestReport is the scores of a [Backtest].
type BacktestReport struct {
	Horizon int       `json:"horizon"`
	Levels  []float64 `json:"levels"`
	// Scores are means over the series.
	Scores []Score          `json:"scores"`
	Series []SeriesBacktest `json:"series"`
}

// SeriesBacktest is the backtest of one series.
type SeriesBacktest struct {
	ID     string `json:"id,omitempty"`
	Season int    `json:"season"`
	// Origins are the time stamps of each forecast's first row.
	Origins []string `json:"origins"`
	Scores  []Score  `json:"scores"`
	// Last is the forecast from the last origin.
	Last SeriesForecast `json:"-"`
	// Fits has the reports of each origin's model, or of the first if it was tuned.
	Fits []Reports `json:"-"`
}

// Score is the errors of one method in one column.
type Score struct {
	Column string `json:"column"`
	// Method is "model", "naive" or "seasonal_naive", in that order.
	Method string `json:"method"`
	metrics.Score
	// Coverage is the share of true values inside the model's interval at each level.
	Coverage []float64 `json:"coverage,omitempty"`
}

const modelMethod = "model"

// Lost returns the columns in which a baseline's mean absolute error is below the model's.
func (r *BacktestReport) Lost() (columns []string) {
	var model float64
	for _, s := range r.Scores {
		if s.Method == modelMethod {
			model = s.MAE
		} else if s.MAE < model {
			columns = append(columns, s.Column)
		}
	}
	return slices.Compact(columns)
}

// average fills in the means over the series.
func (r *BacktestReport) average() {
	for k, score := range r.Series[0].Scores {
		var all []metrics.Score
		covered := make([]mean, len(r.Levels))
		for _, one := range r.Series {
			if k >= len(one.Scores) {
				continue
			}
			all = append(all, one.Scores[k].Score)
			for level, share := range one.Scores[k].Coverage {
				covered[level] = mean{covered[level].sum + share, covered[level].count + 1}
			}
		}
		score.Score, score.Coverage = metrics.MeanScore(all), means(covered)
		r.Scores = append(r.Scores, score)
	}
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

// cover counts the true values inside each band, by column and level.
func (s SeriesForecast) cover(covered [][]mean, truth mat.Matrix) {
	for k, band := range s.Bands {
		for r := range s.Values.RawMatrix().Rows {
			for c := range covered {
				v := truth.At(r, c)
				if v >= band.Low.At(r, c) && v <= band.High.At(r, c) {
					covered[c][k].sum++
				}
				if !math.IsNaN(v) {
					covered[c][k].count++
				}
			}
		}
	}
}
