package main

import (
	"bytes"
	"context"
	"math"
	"runtime"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
)

// field is the Kuramoto-Sivashinsky equation, on another orbit than the one on
// which the settings here were chosen.
func field(ctx context.Context, length, points, rows int) (*mat.Dense, error) {
	return systems.Generator{Seed: 1}.Generate(ctx, systems.KuramotoSivashinsky{Length: float64(length), Points: points, Dt: 0.25}, rows)
}

func kuramoto(ctx context.Context, _ dataFolder) ([]figure, error) {
	const points, rows, noise = 64, 70000, 1e-5
	data, err := field(ctx, 22, points, rows+30000)
	if err != nil {
		return nil, err
	}
	model, err := factories.OttESN{Base: forecaster(points, 1e-9), Reservoir: nodes.ESNLayer{
		Units: 3008, Topology: weights.RandomSparse{Connections: 3}, SpectralRadius: new(0.25),
		InputInitializer: weights.OnePerUnit{}, InputScale: new(0.2),
	}}.Build(1)
	if err != nil {
		return nil, err
	}
	// The noise goes into the table, so that the readout's own view of the input has it too.
	t, noisy, rng := trial{data: data, rows: rows}, &mat.Dense{}, graph.Seed(1).Rand("noise")
	noisy.Apply(func(_, _ int, v float64) float64 { return v + noise*rng.NormFloat64() }, t.slice(0, rows-1))
	training := trainers.Sequences{{Inputs: noisy, Targets: map[string]mat.Matrix{"output": t.slice(1, rows)}}}
	if t.model, _, err = trainers.Fit(ctx, model, training, trainers.Options{}); err != nil {
		return nil, err
	}
	valid, err := t.validTime(ctx, metrics.ValidTime{Step: 0.25, Exponent: 0.045}, 41, 200, 1200)
	return []figure{{Name: "valid Lyapunov times", Value: valid, AtLeast: new(6.0)}}, err
}

func localModels(points, units int) factories.ParallelESN {
	return factories.ParallelESN{Base: forecaster(points, 1e-7), Reservoir: nodes.ESNLayer{
		Units: units, Topology: weights.RandomSparse{Connections: 3}, SpectralRadius: new(0.1), InputScale: new(0.2), InputNoise: 1e-3,
	}}
}

// fitField fits a reservoir to each 8 points of a ring with 1.28 points in a unit
// of length, and returns the seconds and the bytes that it took.
func fitField(ctx context.Context, length, units, rows, spare int) (t trial, seconds, bytes float64, err error) {
	points := length * 128 / 100
	data, err := field(ctx, length, points, rows+spare)
	if err != nil {
		return t, 0, 0, err
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	t, err = newTrial(ctx, localModels(points, units), 1, data, rows, 200)
	seconds = time.Since(start).Seconds()
	runtime.ReadMemStats(&after)
	return t, seconds, float64(after.TotalAlloc - before.TotalAlloc), err
}

func kuramotoParallel(ctx context.Context, _ dataFolder) ([]figure, error) {
	t, _, _, err := fitField(ctx, 100, 1000, 20000, 10000)
	if err != nil {
		return nil, err
	}
	valid, err := t.validTime(ctx, metrics.ValidTime{Step: 0.25, Exponent: 0.09}, 11, 200, 500)
	return []figure{{Name: "valid Lyapunov times", Value: valid, AtLeast: new(3.0)}}, err
}

// kuramotoTied compares the model of kuramotoParallel with one whose parts are tied,
// and which learns from the last quarter of its rows. Both forecast from the same starts.
func kuramotoTied(ctx context.Context, _ dataFolder) ([]figure, error) {
	const points, rows, spare = 128, 20000, 10000
	data, err := field(ctx, 100, points, rows+spare)
	if err != nil {
		return nil, err
	}
	measure := func(tied bool, used int) (valid, seconds, size float64, err error) {
		factory := localModels(points, 1000)
		factory.Tied = tied
		start := time.Now()
		t, err := newTrial(ctx, factory, 1, mat.DenseCopyOf(data.Slice(rows-used, rows+spare, 0, points)), used, 200)
		if err != nil {
			return 0, 0, 0, err
		}
		seconds = time.Since(start).Seconds()
		var file bytes.Buffer
		if err := (&modelfile.File{Model: t.model}).Write(&file); err != nil {
			return 0, 0, 0, err
		}
		valid, err = t.validTime(ctx, metrics.ValidTime{Step: 0.25, Exponent: 0.09}, 11, 200, 500)
		return valid, seconds, float64(file.Len()), err
	}
	valid, seconds, size, err := measure(false, rows)
	if err != nil {
		return nil, err
	}
	tiedValid, tiedSeconds, tiedSize, err := measure(true, rows/4)
	return []figure{
		{Name: "valid Lyapunov times, against the untied model's", Value: tiedValid, AtLeast: &valid},
		{Name: "fitting time, tied over untied", Value: tiedSeconds / seconds, AtMost: new(0.5)},
		{Name: "file size, tied over untied", Value: tiedSize / size, AtMost: new(0.125)},
	}, err
}

// kuramotoScaling compares the costs of fields of two lengths, for each unit of length.
func kuramotoScaling(ctx context.Context, _ dataFolder) ([]figure, error) {
	costs := func(length int) (fit, forecast, bytes float64, err error) {
		fit, forecast = math.Inf(1), math.Inf(1)
		for range 2 {
			t, seconds, allocated, err := fitField(ctx, length, 1000, 2000, 0)
			if err != nil {
				return 0, 0, 0, err
			}
			for range 5 {
				start := time.Now()
				if _, err := t.model.Forecast(ctx, t.slice(0, 200), 200); err != nil {
					return 0, 0, 0, err
				}
				forecast = min(forecast, time.Since(start).Seconds())
			}
			fit, bytes = min(fit, seconds), allocated
		}
		return fit / float64(length), forecast / float64(length), bytes / float64(length), nil
	}
	fit, forecast, bytes, err := costs(100)
	if err != nil {
		return nil, err
	}
	longFit, longForecast, longBytes, err := costs(400)
	return []figure{
		{Name: "fitting time per length, at 400 over at 100", Value: longFit / fit, AtMost: new(1.5)},
		{Name: "forecasting time per length, at 400 over at 100", Value: longForecast / forecast, AtMost: new(1.5)},
		{Name: "memory per length, at 400 over at 100", Value: longBytes / bytes, AtMost: new(1.1)},
	}, err
}
