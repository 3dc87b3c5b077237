package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

func init() {
	experiments = append(experiments, experiment{"auto-m4-hourly", autoM4}, experiment{"auto-panels", autoPanels})
}

func autoM4(ctx context.Context, data dataFolder) ([]figure, error) {
	start := time.Now()
	scores, err := panel{name: "m4_hourly", season: 24}.score(ctx, data)
	if err != nil {
		return nil, err
	}
	mean := meanScores(scores)
	return []figure{
		{Name: "MASE", Value: mean.mase, AtMost: new(0.80)},
		{Name: "sMAPE", Value: mean.smape},
		{Name: "MASE of seasonal naive", Value: mean.seasonalMASE},
		{Name: "coverage at 80%", Value: mean.inside80, AtLeast: new(0.75), AtMost: new(0.85)},
		{Name: "coverage at 95%", Value: mean.inside95, AtLeast: new(0.90)},
		{Name: "seconds", Value: time.Since(start).Seconds(), AtMost: new(180.0)},
	}, nil
}

// autoPanels compares each set of short series with the better of ETS and Theta.
func autoPanels(ctx context.Context, data dataFolder) (figures []figure, _ error) {
	columns := []string{"season", "mase_ets", "mase_theta", "msis_ets", "msis_theta"}
	path, err := data.path("panels/index.csv")
	if err != nil {
		return nil, err
	}
	index, err := series.ReadFile(ctx, path, series.Options{ID: "name", Columns: columns})
	if err != nil {
		return nil, err
	}
	defer index.Close() //nolint:errcheck // Its files are temporary.
	var mase, msis, inside80, inside95 []float64
	for _, set := range index.Series {
		rows, err := set.Values(0, 1)
		if err != nil {
			return nil, err
		}
		row := rows.RawRowView(0)
		scores, err := panel{name: "panels/" + set.ID, season: int(row[0])}.score(ctx, data)
		if err != nil {
			return nil, err
		}
		mean := meanScores(scores)
		ownMASE, ownMSIS := mean.mase/min(row[1], row[2]), mean.msis/min(row[3], row[4])
		figures = append(figures, figure{Name: "MASE ratio of " + set.ID, Value: ownMASE, AtMost: new(1.05)}, figure{Name: "MSIS ratio of " + set.ID, Value: ownMSIS})
		mase, msis = append(mase, ownMASE), append(msis, ownMSIS)
		inside80, inside95 = append(inside80, mean.inside80), append(inside95, mean.inside95)
	}
	return append(figures,
		figure{Name: "MASE ratio", Value: stat.GeometricMean(mase, nil), AtMost: new(0.98)},
		figure{Name: "MSIS ratio", Value: stat.GeometricMean(msis, nil), AtMost: new(1.0)},
		figure{Name: "coverage at 80%", Value: stat.Mean(inside80, nil), AtLeast: new(0.76), AtMost: new(0.84)},
		figure{Name: "coverage at 95%", Value: stat.Mean(inside95, nil), AtLeast: new(0.91), AtMost: new(0.99)},
	), nil
}

// panel is many series in NAME_train.csv, which go on in NAME_test.csv. The season is
// only for scoring.
type panel struct {
	name   string
	season int
}

// panelScores is the scores of one series by the rules of the M4 competition.
type panelScores struct{ mase, smape, msis, seasonalMASE, inside80, inside95 float64 }

// score forecasts the series as the command does, and scores each.
func (p panel) score(ctx context.Context, data dataFolder) (scores []panelScores, _ error) {
	path, badPath := data.path(p.name + "_train.csv")
	tests, _, badTests := data.read(ctx, p.name+"_test.csv", series.Options{ID: "id"})
	if err := cmp.Or(badPath, badTests); err != nil {
		return nil, err
	}
	table, err := series.ReadFile(ctx, path, series.Options{ID: "id"})
	if err != nil {
		return nil, err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	if len(tests) != len(table.Series) {
		return nil, fmt.Errorf("the two files of %s have different series", p.name)
	}
	options := pipeline.ForecastOptions{Horizon: tests[0].RawMatrix().Rows, Levels: []float64{80, 95}}
	forecast, err := pipeline.FitForecast(ctx, table, pipeline.Options{}, options)
	if err != nil {
		return nil, err
	}
	for i, s := range table.Series {
		history, err := s.Values(0, s.Len)
		if err != nil {
			return nil, err
		}
		scores = append(scores, p.scoreSeries(history.RawMatrix().Data, tests[i].RawMatrix().Data, forecast.Series[i]))
	}
	return scores, nil
}

func (p panel) scoreSeries(past, truth []float64, forecast pipeline.SeriesForecast) (s panelScores) {
	var changes metrics.Tally
	for t := p.season; t < len(past); t++ {
		changes.Add(past[t], past[t-p.season])
	}
	share, unit := 1/float64(len(truth)), changes.MAE()
	for r, y := range truth {
		f := forecast.Values.At(r, 0)
		s.mase += share * math.Abs(y-f) / unit
		s.smape += share * 200 * math.Abs(y-f) / (math.Abs(y) + math.Abs(f))
		s.seasonalMASE += share * math.Abs(y-past[len(past)-p.season+r%p.season]) / unit
		for k, inside := range []*float64{&s.inside80, &s.inside95} {
			if band := forecast.Bands[k]; band.Low.At(r, 0) <= y && y <= band.High.At(r, 0) {
				*inside += share
			}
		}
		low, high := forecast.Bands[1].Low.At(r, 0), forecast.Bands[1].High.At(r, 0)
		s.msis += share * (high - low + 40*max(low-y, y-high, 0)) / unit
	}
	return s
}

// meanScores leaves out a series that never changed, since its errors have no unit.
func meanScores(list []panelScores) (mean panelScores) {
	list = slices.DeleteFunc(list, func(s panelScores) bool { return math.IsNaN(s.mase) || math.IsInf(s.mase, 1) })
	n := float64(len(list))
	for _, s := range list {
		mean = panelScores{mean.mase + s.mase/n, mean.smape + s.smape/n, mean.msis + s.msis/n,
			mean.seasonalMASE + s.seasonalMASE/n, mean.inside80 + s.inside80/n, mean.inside95 + s.inside95/n}
	}
	return mean
}
