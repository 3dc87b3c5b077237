package metrics_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
)

func draws(rows int, draw func(*rand.Rand) float64) []float64 {
	input, rng := make([]float64, rows), rand.New(rand.NewPCG(5, 6))
	for r := range input {
		input[r] = draw(rng)
	}
	return input
}

func bit(rng *rand.Rand) float64 { return float64(rng.IntN(2)) }

// apparatus records states that are functions of the last inputs, from lag 0.
func apparatus(input []float64, states func(u func(lag int) float64) []float64) metrics.Recording {
	var values []float64
	for r := range input {
		values = append(values, states(func(lag int) float64 { return input[max(r-lag, 0)] })...)
	}
	return metrics.Recording{Input: input, States: mat.NewDense(len(input), len(values)/len(input), values)}
}

func TestADelayLineHasOnlyLinearCapacity(t *testing.T) {
	for _, taps := range []int{1, 7, 30} {
		lags := make([]int, taps)
		for k := range lags {
			lags[k] = k
		}
		model := reservoir(t, nodes.Delay{Lags: lags})
		c, err := metrics.ProcessingCapacity{Rows: 3000, Degree: 4}.Measure(t.Context(), model)
		require.NoError(t, err)
		require.InDelta(t, taps, c.ByDegree[0], 1e-6)
		require.Equal(t, []float64{0, 0, 0}, c.ByDegree[1:])
		require.InDelta(t, taps-1, c.Memory, 1e-6)
		require.Empty(t, c.Cut)

		ranks, err := metrics.Rank{}.Measure(t.Context(), model)
		require.NoError(t, err)
		require.Equal(t, []int{taps, max(taps-3, 0)}, []int{ranks.Kernel.Rank, ranks.Generalisation.Rank})
	}
}

func TestCapacitiesOfKnownFunctions(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand) float64{
		"uniform": func(rng *rand.Rand) float64 { return 2*rng.Float64() - 1 },
		"normal":  (*rand.Rand).NormFloat64,
	} {
		// The fourth state is a copy and the fifth is dead, so neither adds anything.
		recording := apparatus(draws(4000, draw), func(u func(int) float64) []float64 {
			return []float64{1e6 + u(1), 1e-9 * u(2) * u(2), u(0) * u(3) * u(5), u(1), 7}
		})
		recording.States.(*mat.Dense).Set(900, 1, math.NaN())
		recording.Input[2000] = math.NaN()
		c, err := metrics.ProcessingCapacity{Degree: 4}.MeasureRecorded(t.Context(), recording)
		require.NoError(t, err)
		require.InDeltaSlice(t, []float64{1, 1, 1, 0}, c.ByDegree, 0.03, name)
		require.InDelta(t, 1, c.ByLag[2][5], 0.03, name)
		require.InDelta(t, 3, c.Total, 0.03, name)
		require.Equal(t, []int{4}, c.Constant)
	}

	parity := apparatus(draws(2000, bit), func(u func(int) float64) []float64 { return []float64{math.Abs(u(1) - u(2))} })
	c, err := metrics.ProcessingCapacity{}.MeasureRecorded(t.Context(), parity)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0, 1, 0, 0, 0}, c.ByDegree, 0.01)
}

func TestNoCapacityPassesTheStates(t *testing.T) {
	for _, scale := range []float64{0.01, 1} {
		c, err := metrics.ProcessingCapacity{Rows: 5000, Terms: 1000}.Measure(t.Context(), reservoir(t, nodes.ESNLayer{Units: 12, InputScale: &scale, SpectralRadius: new(0.5)}))
		require.NoError(t, err)
		sum := 0.0
		for _, capacity := range c.ByDegree {
			sum += capacity
		}
		require.True(t, sum > 11 && sum < 12+1e-9, "the capacities are %v", c.ByDegree)
	}
}

// A state with as much noise as signal has a capacity and a consistency of a half.
func TestNoisyRepeats(t *testing.T) {
	input, noise := draws(3000, (*rand.Rand).NormFloat64), rand.New(rand.NewPCG(7, 8))
	noisy := func(u func(int) float64) []float64 {
		return []float64{u(1) + noise.NormFloat64(), u(2) + noise.NormFloat64()}
	}
	for _, recordings := range [][]metrics.Recording{
		{apparatus(input, noisy), apparatus(input, noisy), apparatus(input, noisy)},
		{apparatus(slices.Repeat(input, 3), noisy)},
	} {
		consistency, err := metrics.Consistency{}.MeasureRecorded(t.Context(), recordings...)
		require.NoError(t, err)
		require.InDelta(t, 0.5, consistency, 0.03)
		c, err := metrics.ProcessingCapacity{Degree: 2}.MeasureRecorded(t.Context(), recordings...)
		require.NoError(t, err)
		require.InDelta(t, 1, c.Total, 0.06)
		require.LessOrEqual(t, c.Rows, len(input))
	}

	once := apparatus(input, noisy)
	_, err := metrics.Consistency{}.MeasureRecorded(t.Context(), once)
	require.ErrorIs(t, err, metrics.ErrNoRepeats)
	ranks, err := metrics.Rank{}.MeasureRecorded(t.Context(), once)
	require.NoError(t, err)
	require.Nil(t, ranks.Generalisation)
}

func TestAChaoticReservoirIsInconsistent(t *testing.T) {
	for radius, want := range map[float64]float64{0.5: 1, 5: 0} {
		consistency, err := metrics.Consistency{Rows: 500}.Measure(t.Context(), reservoir(t, nodes.ESNLayer{Units: 100, SpectralRadius: &radius, InputScale: new(0.01), Bias: new(false)}))
		require.NoError(t, err)
		require.InDelta(t, want, consistency, 0.1)
	}
}

func TestRecordingsThatShowNoCapacityAreRefused(t *testing.T) {
	step, x := 0.0, 0.3
	echo := func(u func(int) float64) []float64 { return []float64{u(1)} }
	for want, recording := range map[string]metrics.Recording{
		"depends on its value at lag 1": apparatus(draws(1000, func(*rand.Rand) float64 { step++; return math.Sin(step / 9) }), echo),
		"drawn afresh":                  apparatus(draws(1000, func(*rand.Rand) float64 { x = 4 * x * (1 - x); return x }), echo),
		"never changes":                 apparatus(make([]float64, 1000), echo),
		"too few":                       apparatus([]float64{1}, echo),
		"a row for each input":          {Input: []float64{1, 2}, States: mat.NewDense(1, 1, nil)},
		"infinite":                      apparatus([]float64{1, math.Inf(1)}, echo),
		"no recorded row":               {},
	} {
		_, err := metrics.ProcessingCapacity{}.MeasureRecorded(t.Context(), recording)
		require.ErrorContains(t, err, want)
	}
}
