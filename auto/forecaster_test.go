package auto_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
)

var quick = auto.Options{Effort: auto.Quick}

// table has a column for each function of time.
func table(rows int, columns ...func(t float64) float64) *mat.Dense {
	m := mat.NewDense(rows, len(columns), nil)
	m.Apply(func(r, c int, _ float64) float64 { return columns[c](float64(r)) }, m)
	return m
}

func rowsOf(m *mat.Dense, from, to int) mat.Matrix { return m.Slice(from, to, 0, m.RawMatrix().Cols) }

func gaussian(seed uint64) func() float64 { return rand.New(rand.NewPCG(seed, 0)).NormFloat64 }

// daily is a season of 12 rows under noise of deviation 1.
func daily(seed uint64) func(float64) float64 {
	noise := gaussian(seed)
	return func(t float64) float64 { return 20 + 6*math.Sin(t*math.Pi/6) + 3*math.Cos(t*math.Pi/2) + noise() }
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs hundreds of trials")
	}
}

func tune(t *testing.T, options auto.Options, tables ...mat.Matrix) *auto.Result {
	t.Helper()
	tuned, err := auto.Forecaster(t.Context(), options, tables...)
	require.NoError(t, err)
	return tuned
}

func forecast(t *testing.T, tuned *auto.Result, history mat.Matrix, horizon int, options ...graph.Option) *mat.Dense {
	t.Helper()
	future, err := tuned.Model.Forecast(t.Context(), history, horizon, options...)
	require.NoError(t, err)
	return future
}

func mae(t *testing.T, truth, estimate mat.Matrix) float64 {
	t.Helper()
	score, err := metrics.MAE{}.Score(truth, estimate)
	require.NoError(t, err)
	return score
}

func TestExactSeriesAreContinuedExactly(t *testing.T) {
	for name, f := range map[string]func(float64) float64{
		"constant": func(float64) float64 { return 5 },
		"zero":     func(float64) float64 { return 0 },
		"trend":    func(t float64) float64 { return t + 1 },
		"falling":  func(t float64) float64 { return -1e9 - 3*t },
		"growth":   func(t float64) float64 { return math.Pow(1.03, t) },
		"sawtooth": func(t float64) float64 { return math.Mod(t, 5) },
	} {
		for _, rows := range []int{30, 100} {
			t.Run(fmt.Sprint(name, rows), func(t *testing.T) {
				if rows > 30 {
					skipIfShort(t)
				}
				all := table(rows+30, f)
				history := rowsOf(all, 0, rows)
				future := forecast(t, tune(t, auto.Options{}, history), history, 30)
				require.InDelta(t, 0, mae(t, rowsOf(all, rows, rows+30), future), 1e-6)
			})
		}
	}
}

func TestATrendGoesOnFarPastItsRange(t *testing.T) {
	history := table(200, func(t float64) float64 { return t + 1 })
	require.InDelta(t, 10_200, forecast(t, tune(t, auto.Options{}, history), history, 10_000).At(9999, 0), 1e-6)
}

func TestAnyShortSeriesGetsAForecast(t *testing.T) {
	skipIfShort(t)
	for rows := 1; rows < 20; rows++ {
		history := table(rows, daily(1))
		tuned := tune(t, auto.Options{Horizon: 50, Likely: 12}, history)
		future := forecast(t, tuned, history, 50)
		require.GreaterOrEqual(t, mat.Min(future), 0.0, rows)
		if _, _, err := tuned.Intervals.Around(history, future, 0.9); rows > 3 {
			require.NoError(t, err, rows)
		}
	}
}

func TestSeasonsAreFoundThroughGaps(t *testing.T) {
	skipIfShort(t)
	all := table(460, daily(2))
	for r := range 400 {
		if r < 5 || r%17 == 0 || r/10 == 20 {
			all.Set(r, 0, math.NaN())
		}
	}
	tuned := tune(t, auto.Options{Horizon: 24}, rowsOf(all, 0, 400))
	group := tuned.Report.Groups[0]
	require.Equal(t, []float64{12}, group.Seasons)
	require.Less(t, group.Error, group.Baselines[1].Error)
	require.Contains(t, group.String(), "less than repeating the last season of 12 rows")
	// The noise alone gives 0.8. A history may start anywhere in the season.
	for _, start := range []int{0, 215} {
		require.Less(t, mae(t, rowsOf(all, 400, 460), forecast(t, tuned, rowsOf(all, start, 400), 60)), 1.0)
	}
}

func TestStepsFallBackToTheLastValue(t *testing.T) {
	skipIfShort(t)
	noise, level := gaussian(3), 0.0
	history := table(600, func(float64) float64 {
		if noise() > 2 {
			level = 10 * noise()
		}
		return level
	})
	tuned := tune(t, auto.Options{Horizon: 3}, history)
	require.True(t, tuned.Report.Groups[0].FellBack(), tuned.Report.Groups[0])
	require.Equal(t, level, forecast(t, tuned, history, 3).At(2, 0))
}

func TestCountsStayCountsHoweverFarAhead(t *testing.T) {
	noise := gaussian(4)
	for _, history := range []*mat.Dense{
		table(300, func(t float64) float64 { return max(math.Round(3*math.Sin(t/2)+2*noise()), 0) }),
		table(100, func(t float64) float64 { return 103 - t + noise() }),
	} {
		tuned := tune(t, quick, history)
		future := forecast(t, tuned, history, 5000)
		low, _, err := tuned.Intervals.Around(history, future, 0.99)
		require.NoError(t, err)
		require.GreaterOrEqual(t, mat.Min(low), 0.0)
		require.Less(t, mat.Max(future), 2*mat.Max(history))
	}
}

func TestUnlikeColumnsAreTunedApart(t *testing.T) {
	all := table(224, daily(5), func(float64) float64 { return -7 }, func(t float64) float64 { return 1000 * t })
	history := rowsOf(all, 0, 200)
	tuned := tune(t, quick, history)
	require.Len(t, tuned.Report.Groups, 3)
	future := forecast(t, tuned, history, 24)
	require.Less(t, mae(t, all.Slice(200, 224, 0, 1), future.ColView(0)), 1.1)
	require.Less(t, mae(t, all.Slice(200, 224, 1, 3), future.Slice(0, 24, 1, 3)), 1e-6)

	// It is an ordinary graph, which a trainer can fit again.
	again, _, err := trainers.Fit(t.Context(), tuned.Model, trainers.Series(history), trainers.Options{Rescale: true})
	require.NoError(t, err)
	require.Less(t, mae(t, future, forecast(t, &auto.Result{Model: again}, history, 24)), 0.2)
}

func TestADriverShowsInItsOwnRow(t *testing.T) {
	noise, y, d := gaussian(6), 0.0, 0.0
	history := table(150, func(float64) float64 { d = noise(); y = 0.5*y + d; return y }, func(float64) float64 { return d })
	tuned := tune(t, auto.Options{Drivers: 1}, history)
	future := forecast(t, tuned, history, 3, graph.Drivers(mat.NewDense(3, 1, []float64{0, 20, 0})))
	require.InDeltaSlice(t, []float64{y / 2, y/4 + 20, y/8 + 10}, future.RawMatrix().Data, 1e-6)
}

func TestManySeriesShareAModel(t *testing.T) {
	skipIfShort(t)
	var tables []mat.Matrix
	for k := range 60 {
		tables = append(tables, rowsOf(table(160, daily(uint64(k))), k, 100+k/2))
	}
	tables[0] = table(100, func(float64) float64 { return 20 })
	all := table(120, daily(99))
	require.Less(t, mae(t, rowsOf(all, 96, 120), forecast(t, tune(t, quick, tables...), rowsOf(all, 0, 96), 24)), 1.1)
}

func TestAMillionRowsCostWhatTheEffortAllows(t *testing.T) {
	skipIfShort(t)
	history := table(1_000_000, daily(7))
	tuned := tune(t, quick, history)
	require.Equal(t, []int{1_000_000, auto.Quick.Rows()}, []int{tuned.Report.Rows, tuned.Fit.Rows})
	require.InDelta(t, 20+6*math.Sin(4*math.Pi/6)+3, forecast(t, tuned, rowsOf(history, 999_000, 1_000_000), 1).At(0, 0), 1)
}

func TestLorenzIsForecastFar(t *testing.T) {
	skipIfShort(t)
	data, err := systems.Generate(systems.Lorenz{}, 3000)
	require.NoError(t, err)
	tuned := tune(t, quick, rowsOf(data, 0, 1500))
	require.Len(t, tuned.Report.Groups, 1)
	valid, err := metrics.ValidTime{Step: 0.02, Exponent: systems.LorenzExponent}.Score(rowsOf(data, 1500, 3000), forecast(t, tuned, rowsOf(data, 0, 1500), 1500))
	require.NoError(t, err)
	require.Greater(t, valid, 10.0)
}

func TestResultsRepeatInAnyUnitsOnAnyCoresAndFromFiles(t *testing.T) {
	history := table(200, daily(8))
	tuned := tune(t, quick, history)
	want := forecast(t, tuned, history, 12)

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	require.Equal(t, want, forecast(t, tune(t, quick, history), history, 12))

	var scaled, back mat.Dense
	scaled.Scale(1e6, history)
	back.Scale(1e-6, forecast(t, tune(t, quick, &scaled), &scaled, 12))
	require.Less(t, mae(t, want, &back), 1e-6)

	path := filepath.Join(t.TempDir(), "model.tarn")
	require.NoError(t, tuned.Save(path))
	loaded, err := auto.Load(path)
	require.NoError(t, err)
	require.Equal(t, tuned.Intervals, loaded.Intervals)
	require.Equal(t, want, forecast(t, loaded, history, 12))
	loaded, err = loaded.Refit(t.Context(), history)
	require.NoError(t, err)
	require.Equal(t, want, forecast(t, loaded, history, 12))

	// A member that takes logarithms has never seen a zero.
	history.Set(190, 0, 0)
	loaded, err = loaded.Refit(t.Context(), history)
	require.NoError(t, err)
	require.Less(t, mae(t, want, forecast(t, loaded, history, 12)), 5.0)
}

func TestBadInputIsRefused(t *testing.T) {
	good := table(50, daily(9))
	for want, call := range map[string]struct {
		options auto.Options
		table   mat.Matrix
	}{
		"one of quick, normal, thorough": {auto.Options{Effort: "hard"}, good},
		"horizon":                        {auto.Options{Horizon: -1}, good},
		"seasons":                        {auto.Options{Seasons: []float64{0}}, good},
		"more than the 1 drivers":        {auto.Options{Drivers: 1}, good},
		"every column has a value":       {quick, table(5, func(float64) float64 { return math.NaN() })},
		"no table":                       {quick, nil},
		"row 0, column 0 is +Inf":        {quick, table(5, func(t float64) float64 { return 1 / t })},
	} {
		_, err := auto.Forecaster(t.Context(), call.options, call.table)
		require.ErrorContains(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, err := auto.Forecaster(ctx, auto.Options{Progress: func(int) { cancel() }}, good)
	require.ErrorIs(t, err, context.Canceled)
}

func TestMembersThatDifferOnlyInTheirMeansRateAreToldApart(t *testing.T) {
	member := auto.Recipe{Base: &auto.Profile{Period: 7, Rate: 0.03}}
	require.Contains(t, member.String(), "less its mean at period 7 and rate 0.03")
}
