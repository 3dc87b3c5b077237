package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/series"
)

func init() {
	experiments = append(experiments,
		experiment{"auto-dysts-one", dysts{folder: "uni", cme: 0.40, smape: new(25.0)}.run},
		experiment{"auto-dysts-all", dysts{folder: "multi", cme: 0.18}.run},
	)
}

// dysts is a folder of Gilpin's chaotic systems, and the limits of its scores.
type dysts struct {
	folder string
	cme    float64
	smape  *float64
}

const dystsTraining, dystsHorizon = 1000, 200

func (d dysts) run(ctx context.Context, data dataFolder) ([]figure, error) {
	folder, err := data.path(filepath.Join("dysts", d.folder))
	if err != nil {
		return nil, err
	}
	files, err := filepath.Glob(filepath.Join(folder, "*.csv"))
	if len(files) < 3 {
		return nil, cmp.Or(err, fmt.Errorf("%s has %d CSV files; want at least 3", folder, len(files)))
	}
	cme, smape := make([]float64, len(files)), make([]float64, len(files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range files {
		group.Go(func() error {
			truth, forecast, err := forecastSystem(ctx, dataFolder(folder), filepath.Base(file))
			if err == nil {
				cme[i], smape[i] = cumulativeMaximumError(truth, forecast), symmetricPercentError(truth, forecast)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return []figure{
		{Name: "mean CME", Value: stat.Mean(cme, nil), AtMost: &d.cme},
		{Name: "median sMAPE", Value: median(smape), AtMost: d.smape},
		{Name: "mean CME of every third system", Value: stat.Mean(everyThird(cme), nil)},
		{Name: "median sMAPE of every third system", Value: median(everyThird(smape))},
	}, nil
}

// forecastSystem tunes a model on the first rows of a file, and forecasts the rest.
func forecastSystem(ctx context.Context, folder dataFolder, file string) (truth, forecast *mat.Dense, _ error) {
	list, _, err := folder.read(ctx, file, series.Options{})
	if err != nil {
		return nil, nil, err
	}
	if rows := list[0].RawMatrix().Rows; rows < dystsTraining+dystsHorizon {
		return nil, nil, fmt.Errorf("%s has %d rows; want %d", file, rows, dystsTraining+dystsHorizon)
	}
	history := between(list[0], 0, dystsTraining)
	tuned, err := auto.Forecaster(ctx, auto.Options{Horizon: dystsHorizon, Seed: commandSeed}, history)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file, err)
	}
	forecast, err = tuned.Model.Forecast(ctx, history, dystsHorizon)
	return mat.DenseCopyOf(between(list[0], dystsTraining, dystsTraining+dystsHorizon)), forecast, err
}

// cumulativeMaximumError is the mean over the rows of the largest error so far, up
// to 1 (Schötz et al.). An error is a distance over the root of the summed variances.
func cumulativeMaximumError(truth, forecast *mat.Dense) float64 {
	rows, columns := truth.Dims()
	var variance, largest, sum float64
	for c := range columns {
		variance += stat.PopVariance(mat.Col(nil, c, truth), nil)
	}
	for r := range rows {
		largest = max(largest, floats.Distance(truth.RawRowView(r), forecast.RawRowView(r), 2)/math.Sqrt(variance))
		sum += min(largest, 1)
	}
	return sum / float64(rows)
}

// symmetricPercentError is sMAPE, the mean of 200·|y - f| / (|y| + |f|).
func symmetricPercentError(truth, forecast *mat.Dense) float64 {
	var errs mat.Dense
	errs.Apply(func(r, c int, y float64) float64 {
		f := forecast.At(r, c)
		return 200 * math.Abs(y-f) / cmp.Or(math.Abs(y)+math.Abs(f), 1)
	}, truth)
	return stat.Mean(errs.RawMatrix().Data, nil)
}

// everyThird returns the scores of the systems that had no part in the design of the method.
func everyThird(scores []float64) (list []float64) {
	for i := 2; i < len(scores); i += 3 {
		list = append(list, scores[i])
	}
	return list
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
