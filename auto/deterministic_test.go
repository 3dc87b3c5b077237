package auto_test

import (
	"math"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series/systems"
)

func generate(t *testing.T, system systems.System, rows int) *mat.Dense {
	t.Helper()
	all, err := systems.Generate(system, rows)
	require.NoError(t, err)
	return all
}

// validRows tunes on the first rows, and returns for how many of the rest the forecast holds.
func validRows(t *testing.T, options auto.Options, all *mat.Dense, training int) (*auto.Result, float64) {
	t.Helper()
	history, rows := rowsOf(all, 0, training), all.RawMatrix().Rows
	tuned := tune(t, options, history)
	valid, err := metrics.ValidTime{}.Score(rowsOf(all, training, rows), forecast(t, tuned, history, rows-training))
	require.NoError(t, err)
	return tuned, valid
}

func TestCleanRosslerIsLearnedWithAnySeed(t *testing.T) {
	all := generate(t, systems.Rossler{Dt: 0.145}, 3600)
	for seed := range uint64(2) {
		tuned, valid := validRows(t, auto.Options{Effort: auto.Quick, Seed: seed}, all, 2000)
		require.Equal(t, 1600.0, valid)
		require.Contains(t, tuned.Report.Groups[0].Members[0].String(), "a polynomial of degree")
	}
}

func TestAMapIsFoundThoughItIsNotSmooth(t *testing.T) {
	tuned, valid := validRows(t, quick, generate(t, systems.Henon{}, 700), 600)
	require.Greater(t, valid, 55.0)
	require.Greater(t, tuned.Report.Groups[0].Members[0].Degree, 1)
}

// Ten turns of one coordinate cannot be forecast for three more, and once drew a seasonal baseline.
func TestALongHorizonDoesNotSpoilTheFirstRows(t *testing.T) {
	all := generate(t, systems.Lorenz{Dt: 0.01}, 3000)
	for _, start := range []int{0, 900, 1800} {
		x := mat.DenseCopyOf(all.Slice(start, start+830, 0, 1))
		history := rowsOf(x, 0, 800)
		future := forecast(t, tune(t, auto.Options{Effort: auto.Quick, Horizon: 300}, history), history, 30)
		require.InDelta(t, x.At(800, 0), future.At(0, 0), 0.01, start)
		require.Less(t, mae(t, rowsOf(x, 800, 830), future), 0.5, start)
	}
}

// A spiral that turns faster as it widens keeps its law while its radius doubles.
func TestARightForecastMayLeaveTheRangeOfItsTraining(t *testing.T) {
	radius := func(t float64) float64 { return math.Exp((t - 600) / 200) }
	angle := func(t float64) float64 { return t/7 + radius(t)*radius(t) }
	all := table(750, func(t float64) float64 { return radius(t) * math.Sin(angle(t)) }, func(t float64) float64 { return radius(t) * math.Cos(angle(t)) })
	history := rowsOf(all, 0, 600)
	future := forecast(t, tune(t, auto.Options{Effort: auto.Quick, Horizon: 150}, history), history, 150)
	require.Less(t, mae(t, rowsOf(all, 600, 750), future), 0.01)
}

// A clipped wave has corners that no polynomial follows, and flats on which
// the last value is exact.
func TestAKernelCopiesCornersAndIsSaved(t *testing.T) {
	all := table(800, func(t float64) float64 { return max(math.Sin(t/9)+0.4*math.Sin(t/5.3), -0.5) })
	history := rowsOf(all, 0, 750)
	tuned := tune(t, auto.Options{Effort: auto.Quick, Horizon: 50}, history)
	future := forecast(t, tuned, history, 50)
	require.Less(t, mae(t, rowsOf(all, 750, 800), future), 0.05)
	require.Positive(t, tuned.Report.Groups[0].Members[0].Kernel.Rows)

	path := filepath.Join(t.TempDir(), "kernel.tarn")
	require.NoError(t, tuned.Save(path))
	loaded, err := auto.Load(path)
	require.NoError(t, err)
	require.Equal(t, future, forecast(t, loaded, history, 50))
	refitted, err := loaded.Refit(t.Context(), history)
	require.NoError(t, err)
	require.Equal(t, future, forecast(t, refitted, history, 50))
}

func TestASmoothColumnBesideANoisyOneKeepsItsPrecision(t *testing.T) {
	noise := gaussian(1)
	all := table(400, func(t float64) float64 { return math.Sin(t/9 + math.Sin(t/9)) }, func(float64) float64 { return noise() })
	history := rowsOf(all, 0, 320)
	future := forecast(t, tune(t, auto.Options{Effort: auto.Quick, Horizon: 80}, history), history, 80)
	require.Less(t, mae(t, all.Slice(320, 400, 0, 1), future.Slice(0, 80, 0, 1)), 0.01)
}

// Lorenz's equations are the same for -x, and a short record sees little of each wing.
func TestASymmetricSystemLearnsFromItsMirrorImage(t *testing.T) {
	x := mat.DenseCopyOf(generate(t, systems.Lorenz{Dt: 0.01}, 800).ColView(0))
	tuned := tune(t, auto.Options{Effort: auto.Quick, Horizon: 100}, x)
	require.True(t, tuned.Report.Groups[0].Members[0].Mirrored)
	x.Scale(-1, x)
	require.Less(t, mae(t, rowsOf(x, 400, 500), forecast(t, tuned, rowsOf(x, 0, 400), 100)), 0.1)
}
