package auto_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tarn-rc/tarn/auto"
)

// sales grows by 1% a row, has a season that peaks in its last row, and has noise of 3%.
func sales(seed uint64, period int) func(float64) float64 {
	noise := gaussian(seed)
	return func(t float64) float64 {
		place := math.Mod(t, float64(period)) / float64(period-1)
		return 100 * math.Pow(1.01, t) * (1 + 1.5*math.Pow(place, 6)) * math.Exp(0.03*noise())
	}
}

func TestASeasonIsKeptThoughItHasHardlyComeRound(t *testing.T) {
	for _, period := range []int{4, 7, 12} {
		for _, rows := range []int{2*period - 1, 2 * period, 2*period + 3, 3 * period} {
			for _, options := range []auto.Options{{Likely: period}, {Seasons: []float64{float64(period)}}} {
				all := table(rows+period, sales(uint64(rows), period))
				history, truth := rowsOf(all, 0, rows), rowsOf(all, rows, rows+period)
				options.Horizon, options.Effort = period, auto.Quick
				future := forecast(t, tune(t, options, history), history, period)
				require.Less(t, mae(t, truth, future), 0.1*mat.Sum(truth)/float64(period), "%d rows of period %d", rows, period)
			}
		}
	}
}

func TestTwoRowsContinueAsTheLast(t *testing.T) {
	history := mat.NewDense(2, 1, []float64{10, 13})
	require.Equal(t, []float64{13, 13}, forecast(t, tune(t, quick, history), history, 2).RawMatrix().Data)
}

func TestIntermittentCountsStayNearTheirMean(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 1))
		history := table(39, func(float64) float64 {
			if rng.Float64() < 0.7 {
				return 0
			}
			return 1 + distuv.Poisson{Lambda: 1.3, Src: rng}.Rand()
		})
		tuned := tune(t, auto.Options{Horizon: 12, Likely: 12, Effort: auto.Quick}, history)
		future := forecast(t, tuned, history, 12)
		require.InDelta(t, 1, mat.Sum(future)/12, 0.99, seed)
		require.Less(t, mat.Max(future), 0.6*mat.Max(history), seed)
		low, high, err := tuned.Intervals.Around(history, future, 0.95)
		require.NoError(t, err)
		require.Zero(t, mat.Max(low), seed)
		require.Less(t, mat.Max(high), 2.5*mat.Max(history), seed)
	}
}

func TestASeasonOfZerosIsKept(t *testing.T) {
	noise := gaussian(1)
	all := table(48, func(t float64) float64 { return max(math.Round(20*math.Sin(t*math.Pi/6)+2*noise()), 0) })
	history := rowsOf(all, 0, 36)
	future := forecast(t, tune(t, auto.Options{Horizon: 12, Likely: 12, Effort: auto.Quick}, history), history, 12)
	require.Less(t, mae(t, rowsOf(all, 36, 48), future), 2.0)
}

// Each week is the last with a little added, so hardly anything beats repeating it.
func TestAModelFarWorseThanABaselineIsNotKept(t *testing.T) {
	const week = 60
	for seed := range uint64(4) {
		noise, shape := gaussian(seed), make([]float64, week)
		history := table(8*week, func(t float64) float64 {
			size := 0.3
			if t < week {
				size = 10
			}
			shape[int(t)%week] += size * noise()
			return shape[int(t)%week]
		})
		share, ok := tune(t, auto.Options{Horizon: week, Effort: auto.Quick}, history).Report.Groups[0].Share()
		require.True(t, ok)
		require.Less(t, share, 1.15, seed)
	}
}

func TestBandsFollowTheLevelAndLeanUpwards(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for name, f := range map[string]func(float64) float64{
		"factors": sales(1, 12),
		"counts": func(t float64) float64 {
			return distuv.Poisson{Lambda: 8 + 90*math.Pow(math.Mod(t, 12)/11, 2), Src: rng}.Rand()
		},
	} {
		history := table(120, f)
		tuned := tune(t, auto.Options{Horizon: 13, Likely: 12, Effort: auto.Quick}, history)
		future := forecast(t, tuned, history, 13)
		low, high, err := tuned.Intervals.Around(history, future, 0.95)
		require.NoError(t, err)
		const peak, trough = 11, 12
		require.Greater(t, high.At(peak, 0)-low.At(peak, 0), 1.4*(high.At(trough, 0)-low.At(trough, 0)), name)
		require.Greater(t, high.At(trough, 0)-future.At(trough, 0), 1.02*(future.At(trough, 0)-low.At(trough, 0)), name)
	}
}

// zigzags are series of any size, each of whose changes undoes most of the one before.
func zigzags(count, rows int) (tables []mat.Matrix) {
	for k := range count {
		noise, level, change := gaussian(uint64(k)), 0.0, 0.0
		tables = append(tables, table(rows, func(float64) float64 {
			change = -0.8*change + noise()
			level += change
			return math.Pow(10, float64(k%7)) * level
		}))
	}
	return tables
}

func TestAPoolTeachesWhatShortSeriesCannot(t *testing.T) {
	const rows = 12
	histories := zigzags(60, rows)
	// Neither a constant nor an empty series spoils it.
	others := []mat.Matrix{table(rows, func(float64) float64 { return 1e9 }), table(rows, func(float64) float64 { return math.NaN() })}
	pool, err := auto.NewPool(t.Context(), quick, slices.Concat(histories, others)...)
	require.NoError(t, err)

	later := zigzags(2, 500)[1].(*mat.Dense)
	history := rowsOf(later, 0, rows)
	tuned := tune(t, auto.Options{Horizon: 1, Effort: auto.Quick, Pool: pool}, history)
	pooled, err := tuned.Model.Tap("m4/in_units")
	require.NoError(t, err)
	estimates, err := pooled.Observe(t.Context(), later)
	require.NoError(t, err)
	// The noise alone gives 8, the last value 13, and the best smoothing about 10.
	require.Less(t, mae(t, rowsOf(later, 1, 500), estimates), 9.0)
	require.Contains(t, tuned.Report.Groups[0].String(), "a readout pooled over 60 series")

	// The pool is part of the model, so it is saved, and kept by a refit.
	path := filepath.Join(t.TempDir(), "pooled.tarn")
	require.NoError(t, tuned.Save(path))
	loaded, err := auto.Load(path)
	require.NoError(t, err)
	loaded, err = loaded.Refit(t.Context(), history)
	require.NoError(t, err)
	require.InEpsilonSlice(t, forecast(t, tuned, history, 3).RawMatrix().Data, forecast(t, loaded, history, 3).RawMatrix().Data, 1e-12)

	pool, err = auto.NewPool(t.Context(), quick, histories[:auto.MinPoolSeries-1]...)
	require.NoError(t, err)
	require.Nil(t, pool)
}

func TestTheColumnsOfAWideTableArePooled(t *testing.T) {
	wide := mat.NewDense(20, 12, nil)
	for c, column := range zigzags(12, 20) {
		wide.SetCol(c, mat.Col(nil, 0, column))
	}
	groups := tune(t, quick, wide).Report.Groups
	require.Len(t, groups, 12)
	require.True(t, slices.ContainsFunc(groups, func(g auto.Group) bool { return len(g.Members) > 3 && g.Members[3].Pooled != nil }))
}

// The absolute error is least for a forecast of zeros, which a long series gives the search time to find.
func TestLongIntermittentCountsStayNearTheirMean(t *testing.T) {
	for seed := range uint64(3) {
		counts := distuv.Poisson{Lambda: 0.42, Src: rand.NewPCG(seed, 1)}
		history := table(700, func(float64) float64 { return counts.Rand() })
		tuned := tune(t, auto.Options{Horizon: 7, Likely: 7, Effort: auto.Quick}, history)
		require.InDelta(t, 0.42, mat.Sum(forecast(t, tuned, history, 7))/7, 0.15, seed)
	}
}
