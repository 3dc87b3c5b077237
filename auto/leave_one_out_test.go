package auto

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/solvers"
)

func TestLeavingOneOutEqualsRefitting(t *testing.T) {
	const rows, alpha = 11, 0.3
	rng := rand.New(rand.NewPCG(1, 2))
	for _, features := range []int{3, 1000} {
		x, y := mat.NewDense(rows, features, nil), mat.NewDense(rows, 2, nil)
		for _, m := range []*mat.Dense{x, y} {
			m.Apply(func(int, int, float64) float64 { return 2 + rng.NormFloat64() }, m)
		}
		got := linalg.New(rows, 2)
		require.NoError(t, newLeaveOneOut(linalg.Clone(x.RawMatrix())).addEstimates(t.Context(), got, 1, y.RawMatrix(), alpha))
		for r := range rows {
			weights, want := slices.Repeat([]float64{1}, rows), make([]float64, 2)
			weights[r] = 0
			fit, err := solvers.Begin(solvers.Ridge{Alpha: new(alpha)}, solvers.Problem{Features: features, Targets: 2})
			require.NoError(t, err)
			require.NoError(t, fit.Add(x, y, weights))
			predictor, _, err := fit.Solve(t.Context())
			require.NoError(t, err)
			predictor.Kernel()(want, x.RawRowView(r))
			require.InDeltaSlice(t, want, linalg.Row(got, r), 1e-9)
		}
	}
}
