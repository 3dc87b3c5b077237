package nodes_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/nodes"
)

// lastEstimate runs a node over that many values of a function.
func lastEstimate(t *testing.T, node nodes.ExponentialSmoothing, rows int, value func(t int) float64) float64 {
	t.Helper()
	model, err := alone(node, 1)
	require.NoError(t, err)
	table := mat.NewDense(rows, 1, nil)
	table.Apply(func(r, _ int, _ float64) float64 { return value(r) }, table)
	got, err := model.Run(t.Context(), table)
	require.NoError(t, err)
	return got.At(rows-1, 0)
}

func TestExponentialSmoothingConforms(t *testing.T) {
	graphtest.Check(t, nodes.ExponentialSmoothing{TrendRate: 0.2, Drift: 0.5, Period: 4, SeasonRate: 0.2, SeasonPrior: 1}, 3)
	graphtest.Check(t, nodes.ExponentialSmoothing{Period: 3, Multiplicative: true}, 2)
}

func TestExponentialSmoothingFollowsALine(t *testing.T) {
	line := func(t int) float64 { return 3 + 2*float64(t) }
	for want, node := range map[float64]nodes.ExponentialSmoothing{
		402:   {LevelRate: new(0.0)},               // the mean
		801:   {LevelRate: new(1.0)},               // the last value
		802:   {LevelRate: new(1.0), Drift: 0.5},   // half of the slope
		803:   {TrendRate: 0.3, Damping: new(1.0)}, // Holt's method
		802.6: {LevelRate: new(1.0), TrendRate: 1, Damping: new(0.8)},
	} {
		require.InDelta(t, want, lastEstimate(t, node, 400, line), 1e-4)
	}
}

func TestExponentialSmoothingLearnsASeasonFromAnyStart(t *testing.T) {
	for _, shape := range [][]float64{{-0.5, 0.1, 0.4}, {-0.2, -0.3, 0, 0.5}} {
		period := len(shape)
		for start := range period {
			node := nodes.ExponentialSmoothing{Period: period}
			flat := func(t int) float64 { return 10 + shape[(start+t)%period] }
			require.InDelta(t, flat(period), lastEstimate(t, node, period, flat), 1e-12)

			node.Drift, node.SeasonRate, node.Multiplicative = 1, 0.3, true
			growing := func(t int) float64 { return float64(100+t) * (1 + shape[(start+t)%period]) }
			require.InEpsilon(t, growing(60), lastEstimate(t, node, 60, growing), 0.005)
		}
	}
}
