package solvers_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/vectors"
	"github.com/tarn-rc/tarn/solvers"
)

// The reference solves [K + alpha/weight, 1; 1ᵀ, 0]·[β; b] = [y; 0] by LU.
func TestKernelRidgeSolvesItsEquations(t *testing.T) {
	const rows, alpha, length = 70, 0.01, 0.7
	s, queries := noisyPlane(rows, 3, 2), noisyPlane(9, 3, 2).x
	s.weights = make([]float64, rows)
	mean, spread := make([]float64, 3), 0.0
	for r := range rows {
		s.weights[r] = 1 + float64(r%2)
		floats.AddScaled(mean, s.weights[r]/(1.5*rows), s.x.RawRowView(r))
	}
	for r, w := range s.weights {
		spread += w / (1.5 * rows) * math.Pow(floats.Distance(s.x.RawRowView(r), mean, 2), 2)
	}
	similarity := func(a []float64, j int) float64 {
		if j == rows {
			return 1
		}
		r := floats.Distance(a, s.x.RawRowView(j), 2) / length / math.Sqrt(spread)
		return (1 + r + r*r/3) * math.Exp(-r)
	}
	system, targets, atQueries := mat.NewDense(rows+1, rows+1, nil), mat.NewDense(rows+1, 2, nil), mat.NewDense(9, rows+1, nil)
	for i := range rows {
		for j := range rows + 1 {
			system.Set(i, j, similarity(s.x.RawRowView(i), j))
		}
		system.Set(i, i, 1+alpha/s.weights[i])
		system.Set(rows, i, 1)
	}
	targets.Copy(s.y)
	atQueries.Apply(func(i, j int, _ float64) float64 { return similarity(queries.RawRowView(i), j) }, atQueries)
	var beta, want mat.Dense
	require.NoError(t, beta.Solve(system, targets))
	want.Mul(atQueries, &beta)

	predictor, _ := s.fit(t, solvers.KernelRidge{Alpha: new(alpha), Length: length})
	vectors.Tolerance{Abs: 1e-9}.Compare(t, "predictions", &want, predicted(t, predictor, queries))
}

func TestKernelRidgeSamplesEveryPartOfACycle(t *testing.T) {
	const rows, period = 2000, 10 // every tenth row would be the same row
	s := sample{x: mat.NewDense(rows, 1, nil), y: mat.NewDense(rows, 1, nil)}
	for r := range rows {
		s.x.Set(r, 0, float64(r%period))
		s.y.Set(r, 0, math.Sin(float64(r%period)))
	}
	predictor, report := s.fit(t, solvers.KernelRidge{Alpha: new(0.0), MaxRows: rows / period})
	require.Equal(t, []int{rows / period}, report.SupportVectors)
	require.Positive(t, report.Alpha, "repeated rows need a penalty")
	vectors.Tolerance{Abs: 1e-6}.Compare(t, "predictions", s.y, predicted(t, predictor, s.x))
}
