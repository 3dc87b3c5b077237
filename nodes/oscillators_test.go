package nodes_test

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

func TestOscillatorsFollowTheirEquation(t *testing.T) {
	node, u := nodes.Oscillators{Units: 13, MinPeriod: 4, MaxPeriod: 9}, whiteNoise(40, 2)
	model, err := alone(node, 2)
	require.NoError(t, err)
	w, got := model.Plan().Nodes[1].Weights(), runAlone(t, node, u)
	for i := range 13 {
		pole, gain, z := complex(w["poles"].At(0, i), w["poles"].At(1, i)), complex(w["gains"].At(0, i), w["gains"].At(1, i)), 0i
		require.InDelta(t, 6.5, 2*math.Pi/cmplx.Phase(pole), 2.5, "the period")
		for r := range 40 {
			drive := 0.0
			for c := range 2 {
				drive += w["input"].At(i, c)*u.At(r, c) + w["input"].At(i, 2+c)*(u.At(r, c)-u.At(max(r-1, 0), c))
			}
			z = pole*z + gain*complex(drive, 0)
			require.InDelta(t, real(z), got.At(r, i), 1e-13)
		}
	}
}

// The thresholds come from every row, the first included, and the ends of sequences
// alone are the same as the last rows of whole runs.
func TestSharesOfRowsAboveThresholds(t *testing.T) {
	g := graph.New(1)
	g.Add("y", nodes.Readout{Width: 1}, g.Add("shares", nodes.PoolShares{Thresholds: 4}, g.Add("u", nodes.Input{Width: 1})))
	model, err := g.Compile()
	require.NoError(t, err)
	noise := whiteNoise(3000, 1)
	var data trainers.Sequences
	var sequences []graph.Sequence
	for k := range 70 {
		rows := noise.Slice(k, k+1+40*k, 0, 1)
		data = append(data, trainers.Sequence{Inputs: rows, Targets: map[string]mat.Matrix{"y": mat.NewDense(1, 1, []float64{float64(k)})}})
		sequences = append(sequences, graph.Sequence{Rows: rows})
	}
	model, _, err = trainers.Fit(t.Context(), model, data, trainers.Options{})
	require.NoError(t, err)
	thresholds := mat.Col(nil, 0, model.Plan().Nodes[1].Weights()["thresholds"])
	require.True(t, thresholds[0] < 0 && thresholds[3] > 0, "the thresholds are %v", thresholds)

	visits := 0
	require.NoError(t, model.Stream(t.Context(), graph.Pass{Taps: []int{1}, Ends: true}, sequences, func(tile *graph.Tile) error {
		values, want := mat.Col(nil, 0, sequences[tile.Sequence].Rows), make([]float64, 4)
		for level, threshold := range thresholds {
			for _, v := range values {
				if v > threshold {
					want[level] += 1 / float64(len(values))
				}
			}
		}
		visits++
		require.Equal(t, len(values)-1, tile.Row)
		require.InDeltaSlice(t, want, tile.Taps[0].Data, 1e-12)
		return tile.Err
	}))
	require.Equal(t, len(sequences), visits)
}
