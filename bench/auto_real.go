package main

import (
	"context"
	"fmt"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
)

func init() {
	experiments = append(experiments,
		experiment{"auto-sunspots", realSeries{"sunspots_monthly.csv", "sunspots", 36, 132, 0.85}.run},
		experiment{"auto-melbourne", realSeries{"melbourne_min_temperature.csv", "min_temperature_c", 30, 365, 0.75}.run},
		experiment{"auto-laser", realSeries{"santafe_laser.csv", "intensity", 100, 7, 0.30}.run},
		experiment{"auto-etth1", realSeries{"ETTh1.csv", "OT", 24, 24, 0.93}.run},
	)
}

// read returns each series of a file, and the season that its time step suggests.
func (d dataFolder) read(ctx context.Context, name string, options series.Options) (list []*mat.Dense, likely int, _ error) {
	path, err := d.path(name)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	table, err := series.Read(ctx, file, options)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", path, err)
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	for _, s := range table.Series {
		rows, err := s.Values(0, s.Len)
		if err != nil {
			return nil, 0, err
		}
		list = append(list, rows)
	}
	return list, table.Schema.Step.Season(), nil
}

// realSeries is a column to backtest. The season is only the baseline's.
type realSeries struct {
	file, column    string
	horizon, season int
	atMost          float64
}

// run tunes and fits once, on the rows before the first origin.
func (s realSeries) run(ctx context.Context, data dataFolder) ([]figure, error) {
	list, likely, err := data.read(ctx, s.file, series.Options{Columns: []string{s.column}})
	if err != nil {
		return nil, err
	}
	// The last fifth holds all of the origins, however much their forecasts overlap.
	rows := list[0].RawMatrix().Rows
	first, last := rows-rows/5, rows-s.horizon
	tuned, err := auto.Forecaster(ctx, auto.Options{Horizon: s.horizon, Likely: likely, Seed: commandSeed}, between(list[0], 0, first))
	if err != nil {
		return nil, err
	}
	backtest := metrics.Backtest{Horizon: s.horizon, Season: s.season}
	for k := range 100 {
		backtest.At = append(backtest.At, first+k*(last-first)/99)
	}
	result, err := backtest.Run(ctx, list[0], func(ctx context.Context, origin int, _ mat.Matrix) (*mat.Dense, error) {
		return tuned.Model.Forecast(ctx, between(list[0], 0, origin), s.horizon)
	})
	if err != nil {
		return nil, err
	}
	share := result.Model[0].MAE / min(result.Naive[0].MAE, result.SeasonalNaive[0].MAE)
	return []figure{{Name: "MAE over the better baseline's", Value: share, AtMost: &s.atMost}}, nil
}
