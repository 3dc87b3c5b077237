package metrics_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/metrics"
)

func Example() {
	truth := mat.NewVecDense(3, []float64{1, 2, 3})
	estimate := mat.NewVecDense(3, []float64{2, 3, 4})
	fmt.Println(metrics.RMSE{}.Score(truth, estimate))
	fmt.Println(metrics.R2{}.Score(truth, estimate))
	// Output:
	// 1 <nil>
	// -0.5 <nil>
}

func series(values ...float64) mat.Matrix { return mat.NewVecDense(len(values), values) }

func TestScoresByNameSkipGaps(t *testing.T) {
	nan := math.NaN()
	truth := mat.NewDense(3, 2, []float64{1, 10, 3, nan, nan, 30})
	estimate := mat.NewDense(3, 2, []float64{1, 10, 5, nan, 99, 20})
	want := map[string]float64{
		"mse": 26, "rmse": math.Sqrt(26), "mae": 3,
		"nmse": 1.25, "nrmse": math.Sqrt(1.25), "r2": -0.25, "valid_time": 1,
	}
	for name, score := range want {
		metric, err := metrics.New(name)
		require.NoError(t, err)
		got, err := metric.Score(truth, estimate)
		require.NoError(t, err)
		assert.InDelta(t, score, got, 1e-14, name)
		perfect, err := metric.Score(truth, truth)
		require.NoError(t, err)
		assert.Less(t, metrics.Loss(metric, perfect), metrics.Loss(metric, got), name)
	}
	_, err := metrics.New("nrsme")
	assert.ErrorContains(t, err, "did you mean")
}

func TestValidTime(t *testing.T) {
	truth := series(1, -1, 1, -1)
	metric := metrics.ValidTime{Step: 0.5, Exponent: 0.9}
	for want, estimate := range map[float64]mat.Matrix{
		0:    nil,
		0.45: series(1),
		0.9:  series(1.2, -1.2, 1.4, -1),
		1.35: series(1, -1, 1, math.NaN()),
		1.8:  truth,
	} {
		got, err := metric.Score(truth, estimate)
		require.NoError(t, err)
		assert.InDelta(t, want, got, 1e-15)
	}
	got, err := metrics.ValidTime{Scale: []float64{10}}.Score(truth, series(3, 1, 4, -1))
	require.NoError(t, err)
	assert.Equal(t, 2.0, got, "an error that reaches the threshold ends it")
}

func TestLargeOffsetKeepsTheVariance(t *testing.T) {
	got, err := metrics.R2{}.Score(series(1e9+1, 1e9+2, 1e9+3), series(1e9+2, 1e9+3, 1e9+4))
	require.NoError(t, err)
	assert.InDelta(t, -0.5, got, 1e-12)
}

func TestBadInput(t *testing.T) {
	for _, c := range []struct {
		metric          metrics.Metric
		truth, estimate mat.Matrix
		want            string
	}{
		{metrics.MSE{}, series(1, 2), series(1), "2×1 and the estimate is 1×1"},
		{metrics.MSE{}, nil, series(1), "0 rows"},
		{metrics.MAE{}, series(1), (*mat.Dense)(nil), "the estimate 0"},
		{metrics.MAE{}, series(1, 2), series(1, math.NaN()), "row 1, column 0"},
		{metrics.MAE{}, series(math.NaN()), series(1), "missing"},
		{metrics.RMSE{}, series(1), series(1e200), "too large"},
		{metrics.R2{}, series(0.1, 0.1, 0.1), series(1, 2, 3), "never varies"},
		{metrics.NRMSE{Scale: []float64{1, 2}}, series(1, 2), series(1, 2), "2 values for 1 columns"},
		{metrics.NRMSE{Scale: []float64{-1}}, series(1, 2), series(1, 2), "want at least 0"},
		{metrics.ValidTime{}, series(1, 2), series(1, 2, 3), "no more rows"},
		{metrics.ValidTime{Threshold: -1}, series(1, 2), series(1, 2), "threshold is -1"},
	} {
		_, err := c.metric.Score(c.truth, c.estimate)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestLongTablesScoreAsTheirDefinitionsSay(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, cols := range []int{1, 3, 600} {
		rows := 7 + 2000/cols
		truth := mat.NewDense(rows, cols+1, nil).Slice(0, rows, 1, cols+1).(*mat.Dense)
		estimate := mat.NewDense(rows, cols, nil)
		truth.Apply(func(r, _ int, _ float64) float64 { return 1e9*float64(min(r, 1)) + rng.NormFloat64() }, truth)
		estimate.Apply(func(_, _ int, v float64) float64 { return v + rng.NormFloat64() }, truth)
		truth.Set(rows-3, cols-1, math.NaN())
		var absolute, normalised float64
		for c := range cols {
			var known []float64
			squared := 0.0
			for r, want := range mat.Col(nil, c, truth) {
				if miss := estimate.At(r, c) - want; !math.IsNaN(want) {
					known, absolute, squared = append(known, want), absolute+math.Abs(miss), squared+miss*miss
				}
			}
			normalised += squared / float64(len(known)) / stat.PopVariance(known, nil)
		}
		estimate.Set(rows-3, cols-1, math.Inf(1))
		for want, metric := range map[float64]metrics.Metric{
			absolute / float64(rows*cols-1): metrics.MAE{}, normalised / float64(cols): metrics.NMSE{}, float64(rows): metrics.ValidTime{},
		} {
			got, err := metric.Score(truth, estimate)
			require.NoError(t, err)
			assert.InEpsilon(t, want, got, 1e-13, "%T of %d columns", metric, cols)
		}
		estimate.Set(rows-2, 0, 1e12)
		valid, err := metrics.ValidTime{}.Score(truth, estimate)
		require.NoError(t, err)
		assert.EqualValues(t, rows-2, valid)
	}
}
