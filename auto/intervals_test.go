package auto_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// coverage is the share of the rows after training that lie within their intervals.
func coverage(t *testing.T, tuned *auto.Result, all *mat.Dense, training, horizon int, level float64) float64 {
	t.Helper()
	inside, count := 0.0, 0.0
	for origin := training; origin+horizon <= all.RawMatrix().Rows; origin += horizon {
		history := rowsOf(all, max(origin-200, 0), origin)
		low, high, err := tuned.Intervals.Around(history, forecast(t, tuned, history, horizon), level)
		require.NoError(t, err)
		for r := range horizon {
			if count++; low.At(r, 0) <= all.At(origin+r, 0) && all.At(origin+r, 0) <= high.At(r, 0) {
				inside++
			}
		}
	}
	return inside / count
}

func walk(seed uint64) func(float64) float64 {
	noise, level := gaussian(seed), -500.0
	return func(float64) float64 { level += noise(); return level }
}

func TestIntervalsCoverTheirLevels(t *testing.T) {
	skipIfShort(t)
	for name, f := range map[string]func(float64) float64{"season": daily(1), "walk": walk(2)} {
		all := table(3000, f)
		tuned := tune(t, auto.Options{Effort: auto.Quick, Horizon: 10}, rowsOf(all, 0, 1000))
		for _, level := range []float64{0.8, 0.95} {
			require.InDelta(t, level, coverage(t, tuned, all, 1000, 10, level), 0.06, name)
		}
	}
}

func TestIntervalsWidenWithTheLeadAndTheVolatility(t *testing.T) {
	history := table(1000, walk(3))
	tuned := tune(t, auto.Options{Effort: auto.Quick, Horizon: 16}, history)
	widths := func(history mat.Matrix) []float64 {
		low, high, err := tuned.Intervals.Around(history, mat.NewDense(64, 1, nil), 0.95)
		require.NoError(t, err)
		high.Sub(high, low)
		return high.RawMatrix().Data
	}
	calm := widths(history)
	require.IsNonDecreasing(t, calm)
	for _, lead := range []int{1, 16, 64} {
		require.InEpsilon(t, 2*1.96*math.Sqrt(float64(lead)), calm[lead-1], 0.35, lead)
	}
	history.Scale(10, history)
	require.Greater(t, widths(history)[0], 5*calm[0])

	_, _, err := tuned.Intervals.Around(history, history, 95)
	require.ErrorContains(t, err, "between 0 and 1")
}

// The reservoir is large enough to fit much of the noise that it is trained on.
func TestAnyForecasterIsCalibratedOutOfSample(t *testing.T) {
	all := table(2400, daily(4))
	training := rowsOf(all, 0, 600)
	model, err := factories.ClassicESN{Base: factories.Base{FeedbackSize: 1, OutputSize: 1, ReadoutAlpha: new(1e-3)}, Reservoir: nodes.ESNLayer{Units: 100}}.Build(1)
	require.NoError(t, err)
	tuned := &auto.Result{}
	tuned.Model, _, err = trainers.Fit(t.Context(), model, trainers.Series(training), trainers.Options{})
	require.NoError(t, err)
	tuned.Intervals, err = auto.Calibrate(t.Context(), tuned.Model, auto.Options{Horizon: 12}, trainers.Options{}, training)
	require.NoError(t, err)
	require.InDelta(t, 0.83, coverage(t, tuned, all, 600, 12, 0.8), 0.06)
}

func TestIntervalsCoverShortRandomWalks(t *testing.T) {
	skipIfShort(t)
	const walks, rows, horizon = 150, 30, 10
	inside := map[float64]float64{0.8: 0, 0.95: 0}
	for seed := range uint64(walks) {
		all := table(rows+horizon, walk(seed))
		tuned := tune(t, auto.Options{Effort: auto.Quick, Horizon: horizon}, rowsOf(all, 0, rows))
		for level := range inside {
			inside[level] += coverage(t, tuned, all, rows, horizon, level) / walks
		}
	}
	t.Log(inside)
	require.InDelta(t, 0.8, inside[0.8], 0.04)
	require.InDelta(t, 0.95, inside[0.95], 0.04)
}
