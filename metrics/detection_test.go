package metrics_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/metrics"
)

func TestScoresOfDecisions(t *testing.T) {
	one := func(values ...float64) mat.Matrix { return mat.NewVecDense(len(values), values) }
	events, scores := one(1, 1, 0, 0, 0, math.NaN()), one(0.9, 0.4, 0.6, 0.4, 0.1, 1)
	classes := mat.NewDense(4, 3, []float64{1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0})
	guesses := mat.NewDense(4, 3, []float64{.8, .1, .1, .3, .6, .1, .1, .7, .2, .4, .5, .1})
	for _, c := range []struct {
		metric          metrics.Metric
		truth, estimate mat.Matrix
		want            float64
	}{
		{metrics.F1{}, events, scores, 0.5},
		{metrics.F1{Threshold: new(0.4)}, events, scores, 4.0 / 6},
		{metrics.F1{}, classes, guesses, (2.0/3 + 4.0/5) / 2},
		{metrics.AUC{}, events, scores, 4.5 / 6},
		{metrics.AUC{}, classes, guesses, 0.75},
		{metrics.SymbolErrorRate{}, one(-3, -1, 1, 3, math.NaN()), one(-9, 0.1, 1.9, 1.9, 0), 0.5},
		{metrics.SymbolErrorRate{Symbols: []float64{3, 1, -1}}, one(-1, 3), one(0.5, 3), 0.5},
	} {
		got, err := c.metric.Score(c.truth, c.estimate)
		require.NoError(t, err)
		require.InDelta(t, c.want, got, 1e-15, "%#v", c.metric)
	}
	_, err := metrics.AUC{}.Score(one(1, 1), one(0, 1))
	require.ErrorContains(t, err, "two classes")
	_, err = metrics.F1{}.Score(one(1, 2), one(0, 1))
	require.ErrorContains(t, err, "want 0 or 1")
}

func TestSpectralDistanceIgnoresPhaseAndScale(t *testing.T) {
	wave := func(f func(t float64) float64) mat.Matrix {
		m := mat.NewDense(2000, 1, nil)
		m.Apply(func(r, _ int, _ float64) float64 { return f(float64(r)) }, m)
		return m
	}
	for want, estimate := range map[float64]func(t float64) float64{
		0:                             func(t float64) float64 { return 5 + 3*math.Cos(t/2) },
		0.9999:                        func(t float64) float64 { return math.Sin(2 * t) },
		math.Sqrt(1 - math.Sqrt(0.5)): func(t float64) float64 { return math.Sin(t/2) + math.Sin(2*t) },
		1:                             func(float64) float64 { return 4 },
	} {
		got, err := metrics.SpectralDistance{}.Score(wave(func(t float64) float64 { return math.Sin(t / 2) }), wave(estimate))
		require.NoError(t, err)
		require.InDelta(t, want, got, 0.005)
	}
}
