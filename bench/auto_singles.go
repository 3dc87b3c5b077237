package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

func init() {
	experiments = append(experiments,
		// The last 365 rows of these page views span 366 days.
		experiment{"auto-peyton", single{file: "peyton.csv", rows: 2540, horizon: 366, origins: 1, atMost: 0.50}.run},
		experiment{"auto-taylor", single{file: "taylor.csv", rows: 3696, horizon: 336, origins: 1, atMost: 370}.run},
		experiment{"auto-victoria", single{file: "vic_hourly.csv", drivers: []string{"temp", "holiday"},
			rows: 17544, horizon: 48, origins: 60, apart: 144, atMost: 145}.run},
	)
}

// single is one series. A model is fitted to the file's first rows, as the command fits it,
// and forecasts from there and from later origins that lie some rows apart.
type single struct {
	file                          string
	drivers                       []string
	rows, horizon, origins, apart int
	atMost                        float64
}

func (s single) run(ctx context.Context, data dataFolder) ([]figure, error) {
	path, err := data.path("singles/" + s.file)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lines := slices.Collect(strings.Lines(string(text)))
	if len(lines) <= s.rows+(s.origins-1)*s.apart+1 {
		return nil, fmt.Errorf("%s has too few rows", path)
	}
	var tables []*series.Table
	defer func() {
		for _, table := range tables {
			_ = table.Close() // its files are temporary
		}
	}()
	read := func(from, to int, options series.Options) (*series.Table, error) {
		table, err := series.Read(ctx, strings.NewReader(lines[0]+strings.Join(lines[1+from:min(1+to, len(lines))], "")), options)
		if err == nil {
			tables = append(tables, table)
		}
		return table, err
	}
	training, err := read(0, s.rows, series.Options{Drivers: s.drivers})
	if err != nil {
		return nil, err
	}
	model, err := pipeline.Fit(ctx, training, pipeline.Options{Horizon: s.horizon})
	if err != nil {
		return nil, err
	}
	whole, err := read(0, len(lines), series.Options{Schema: model.Schema})
	if err != nil {
		return nil, err
	}
	var all metrics.Tally
	for k := range s.origins {
		origin, options := s.rows+k*s.apart, pipeline.ForecastOptions{Horizon: s.horizon}
		history, err := read(0, origin, series.Options{Schema: model.Schema})
		if err == nil && s.drivers != nil {
			options.Future, err = read(origin, origin+s.horizon, series.Options{Schema: model.Schema.OfDrivers()})
		}
		if err != nil {
			return nil, err
		}
		forecast, err := model.Forecast(ctx, history, options)
		if err != nil {
			return nil, err
		}
		first := forecast.Series[0].Origin
		truth, err := whole.Series[0].Values(first, first+s.horizon)
		if err != nil {
			return nil, err
		}
		for r := range s.horizon {
			all.Add(truth.At(r, 0), forecast.Series[0].Values.At(r, 0))
		}
	}
	return []figure{{Name: "MAE", Value: all.MAE(), AtMost: &s.atMost}}, nil
}
