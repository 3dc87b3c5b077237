package main

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series/systems"
)

// The published results that docs/catalogue.md reproduces, and describes.
func init() {
	experiments = append(experiments,
		experiment{"lorenz-spectrum", lorenzSpectrum},
		experiment{"mackey-glass-84", mackeyGlass84},
		experiment{"es2n-memory", es2nMemory},
		experiment{"ngrc-lorenz", ngrcLorenz},
		experiment{"kuramoto", kuramoto},
		experiment{"kuramoto-parallel", kuramotoParallel},
		experiment{"kuramoto-tied", kuramotoTied},
		experiment{"kuramoto-scaling", kuramotoScaling})
}

func lorenzSpectrum(ctx context.Context, _ dataFolder) ([]figure, error) {
	const rows, dt = 10000, 0.02
	data, err := systems.Generate(systems.Lorenz{Dt: dt}, rows)
	if err != nil {
		return nil, err
	}
	reservoir := nodes.ESNLayer{Units: 300, SpectralRadius: new(0.1), InputScale: new(0.3), BiasScale: new(1.0)}
	t, err := newTrial(ctx, factories.ClassicESN{Base: forecaster(3, 1e-14), Reservoir: reservoir}, 1, data, rows, 200)
	if err != nil {
		return nil, err
	}
	exponents, err := metrics.Lyapunov{Dt: dt, Steps: 200000}.Spectrum(ctx, t.model, data)
	if err != nil {
		return nil, err
	}
	dimension, err := metrics.KaplanYorke(exponents)
	return []figure{
		{Name: "first exponent", Value: exponents[0], AtLeast: new(0.97 * 0.906), AtMost: new(1.03 * 0.906)},
		{Name: "second exponent", Value: exponents[1], AtLeast: new(-0.02), AtMost: new(0.02)},
		{Name: "third exponent", Value: exponents[2]},
		{Name: "Kaplan-Yorke dimension", Value: dimension},
	}, err
}

func mackeyGlass84(ctx context.Context, _ dataFolder) ([]figure, error) {
	const rows, washout, trials, warmup, step = 3000, 1000, 100, 1000, 84
	data, err := systems.Generate(systems.MackeyGlass{Tau: 17, Dt: 1}, rows+trials*(warmup+step))
	if err != nil {
		return nil, err
	}
	reservoir := nodes.ESNLayer{Units: 1000, SpectralRadius: new(0.9), InputScale: new(0.2), BiasScale: new(0.2)}
	factory := factories.ClassicESN{Base: forecaster(1, 1e-17), Reservoir: reservoir}
	score, err := medianOf(5, func(k int) (float64, error) {
		t, err := newTrial(ctx, factory, uint64(k+1), data, rows, washout)
		if err != nil {
			return 0, err
		}
		truths, forecasts, err := t.forecasts(ctx, trials, warmup, step)
		if err != nil {
			return 0, err
		}
		squares := 0.0
		for k, forecast := range forecasts {
			if forecast.RawMatrix().Rows < step {
				return 0, errors.New("a forecast diverged")
			}
			squares += math.Pow(forecast.At(step-1, 0)-truths[k].At(step-1, 0), 2)
		}
		return math.Log10(squares/trials/stat.Variance(data.RawMatrix().Data, nil)) / 2, nil
	})
	return []figure{{Name: "log10 NRMSE at step 84", Value: score, AtMost: new(-4.8)}}, err
}

func es2nMemory(ctx context.Context, _ dataFolder) ([]figure, error) {
	layer := nodes.ESNLayer{Units: 100, SpectralRadius: new(0.9), InputScale: new(0.1), Bias: new(false)}
	capacity := func(node graph.Node) (float64, error) {
		return medianOf(5, func(k int) (float64, error) {
			g := graph.New(uint64(k + 1))
			g.Add("reservoir", node, g.Add("input", nodes.Input{Width: 1}))
			model, err := g.Compile()
			if err != nil {
				return 0, err
			}
			total, _, err := metrics.MemoryCapacity{Lags: 199, Rows: 20000, Amplitude: 0.8, Seed: uint64(k + 1)}.Measure(ctx, model)
			return total, err
		})
	}
	es2n, err := capacity(nodes.ES2N{Layer: layer, Proximity: 0.05})
	if err != nil {
		return nil, err
	}
	plain, err := capacity(layer)
	return []figure{{Name: "memory capacity of ES2N", Value: es2n, AtLeast: new(98.0)}, {Name: "memory capacity of a plain layer", Value: plain}}, err
}

func ngrcLorenz(ctx context.Context, _ dataFolder) ([]figure, error) {
	const rows, total, dt = 400, 30000, 0.025
	data, err := systems.Generate(systems.Lorenz{Dt: dt}, total)
	if err != nil {
		return nil, err
	}
	features := 0
	valid, err := medianOf(5, func(k int) (float64, error) {
		later := mat.DenseCopyOf(data.Slice(k*rows, total, 0, 3))
		t, err := newTrial(ctx, factories.NGRC{Base: forecaster(3, 2.5e-6)}, 1, later, rows, 1)
		if err != nil {
			return 0, err
		}
		features = t.report.Heads[0].Fit.Features + 1 // and the constant
		return t.validTime(ctx, metrics.ValidTime{Step: dt, Exponent: systems.LorenzExponent}, 21, 2, 800)
	})
	return []figure{
		{Name: "features", Value: float64(features), AtLeast: new(28.0), AtMost: new(28.0)},
		{Name: "valid Lyapunov times", Value: valid, AtLeast: new(3.0)},
	}, err
}
