package main

import (
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
)

type backtestReport struct {
	Horizon int    `json:"horizon"`
	Levels  levels `json:"levels"`
	// Scores are means over the series.
	Scores []methodScore  `json:"scores"`
	Series []seriesScores `json:"series"`
}

type seriesScores struct {
	ID      string        `json:"id,omitempty"`
	Season  int           `json:"season"`
	Origins []string      `json:"origins"`
	Scores  []methodScore `json:"scores"`
}

// modelMethod is the method that is no baseline.
const modelMethod = "model"

type methodScore struct {
	Column string `json:"column"`
	Method string `json:"method"`
	metrics.Score
	// Coverage is the share of true values inside the model's interval at each level.
	Coverage []float64 `json:"coverage,omitempty"`
}

// shares returns nil for a model that had no intervals.
func shares(tallies []coverage) (list []float64) {
	for _, t := range tallies {
		if t.all > 0 {
			list = append(list, t.inside/t.all)
		}
	}
	return list
}

func newBacktestReport(table *series.Table, results []seriesBacktest, horizon int, wanted levels) backtestReport {
	report := backtestReport{Horizon: horizon, Levels: wanted}
	for i, result := range results {
		one := seriesScores{ID: table.Series[i].ID, Season: result.Season}
		for _, origin := range result.Origins {
			one.Origins = append(one.Origins, table.Series[i].Time(origin))
		}
		for c, column := range table.Schema.Columns {
			one.Scores = append(one.Scores, methodScore{column, modelMethod, result.Model[c], shares(result.covered[c])},
				methodScore{column, "naive", result.Naive[c], nil}, methodScore{column, "seasonal_naive", result.SeasonalNaive[c], nil})
		}
		report.Series = append(report.Series, one)
	}
	for k, mean := range report.Series[0].Scores {
		var all []metrics.Score
		covered := make([]coverage, len(wanted))
		for _, one := range report.Series {
			all = append(all, one.Scores[k].Score)
			for level, share := range one.Scores[k].Coverage {
				covered[level] = coverage{covered[level].inside + share, covered[level].all + 1}
			}
		}
		mean.Score, mean.Coverage = metrics.MeanScore(all), shares(covered)
		report.Scores = append(report.Scores, mean)
	}
	return report
}

// lost returns the columns in which a baseline's error is below the model's.
func (r backtestReport) lost() (columns []string) {
	models := map[string]float64{} // a column's model comes before its baselines
	for _, s := range r.Scores {
		if s.Method == modelMethod {
			models[s.Column] = s.MAE
		} else if s.MAE < models[s.Column] {
			columns = append(columns, s.Column)
		}
	}
	return slices.Compact(columns)
}

func (r backtestReport) write(w *series.Writer) error {
	names := []string{"column", "method", "mae", "rmse", "mase"}
	for _, level := range r.Levels {
		names = append(names, "coverage"+levelName(level))
	}
	err := w.Write(names, nil)
	for _, s := range r.Scores {
		values := append([]float64{s.MAE, s.RMSE}, gaps(1+len(r.Levels))...)
		copy(values[3:], s.Coverage)
		if s.MASE != nil {
			values[2] = *s.MASE
		}
		err = errors.Join(err, w.Write([]string{s.Column, s.Method}, values))
	}
	return err
}
