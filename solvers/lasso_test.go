package solvers_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/solvers"
)

// At the minimum, the mean of error·x - l2·w is l1·sign(w), or within ±l1 where
// w is zero. This works that out from the rows themselves.
func TestElasticNetIsOptimal(t *testing.T) {
	twins := noisyPlane(90, 12, 1)
	twins.x.SetCol(3, mat.Col(nil, 7, twins.x))
	twins.x.SetCol(5, make([]float64, 90))
	for name, s := range map[string]sample{
		"tall": noisyPlane(700, 45, 2), "square": noisyPlane(40, 60, 1), "wide": noisyPlane(25, 300, 2), "twins": twins, "collinear": echoes(800, 90, 2),
	} {
		for _, net := range []solvers.ElasticNet{
			{Lasso: solvers.Lasso{Alpha: new(1e-2)}, L1Ratio: new(1.0)},
			{Lasso: solvers.Lasso{Alpha: new(1e-7)}, L1Ratio: new(1.0)},
			{Lasso: solvers.Lasso{Alpha: new(1e-7)}, L1Ratio: new(0.5)},
			{Lasso: solvers.Lasso{Alpha: new(1e-4), Intercept: new(false)}, L1Ratio: new(0.3)},
			{Lasso: solvers.Lasso{Alpha: new(1e-2), Solver: solvers.ProximalGradient}, L1Ratio: new(1.0)},
			{Lasso: solvers.Lasso{Alpha: new(1e-2), Solver: solvers.ProximalGradient}, L1Ratio: new(0.0)},
		} {
			t.Run(fmt.Sprint(name, " ", *net.Alpha, " ", *net.L1Ratio, net.Solver), func(t *testing.T) {
				predictor, report := s.fit(t, net)
				require.Positive(t, report.Iterations)
				total := 0.0
				for r := range s.x.RawMatrix().Rows {
					total += s.weight(r)
				}
				var miss, slope mat.Dense
				miss.Apply(func(i, j int, v float64) float64 { return s.weight(i) / total * (s.y.At(i, j) - v) }, predicted(t, predictor, s.x))
				slope.Mul(miss.T(), s.x)
				l1, l2 := *net.Alpha**net.L1Ratio, *net.Alpha*(1-*net.L1Ratio)
				for k := range s.problem().Targets {
					for j, g := range slope.RawRowView(k) {
						if w := predictor.Weights()["weights"].At(k, j); w != 0 {
							require.InDelta(t, math.Copysign(l1, w), g-l2*w, 1e-4**net.Alpha)
						} else {
							require.LessOrEqual(t, math.Abs(g), l1+1e-4**net.Alpha)
						}
					}
				}
			})
		}
	}
}

// Descent alone takes about ten iterations to let every weight in.
func TestAWideElasticNetWithoutL1IsRidge(t *testing.T) {
	s := noisyPlane(20, 900, 2).unweighted()
	got, report := s.fit(t, solvers.ElasticNet{Lasso: solvers.Lasso{Alpha: new(1e-3)}, L1Ratio: new(0.0)})
	want, _ := s.fit(t, solvers.Ridge{Alpha: new(20 * 1e-3)})
	sameWeights(t, want, got, 1e-10)
	require.Less(t, report.Iterations, 6)
}

func TestLassoPenaltiesEndWhereAllWeightsAreZero(t *testing.T) {
	fit := noisyPlane(200, 10, 2).begin(t, solvers.Lasso{}).(solvers.Penalised)
	_, high, err := fit.Penalties()
	require.NoError(t, err)
	for share, zeros := range map[float64]int{1.001: 2, 0.999: 1, 0.01: 0} {
		_, report, err := fit.SolveWith(t.Context(), share*high)
		require.NoError(t, err)
		require.Len(t, report.Degenerate, zeros)
	}
}

func TestLassoMergesAndGoesOn(t *testing.T) {
	s, lasso := noisyPlane(600, 30, 2), solvers.Lasso{Alpha: new(0.01)}
	want, _ := s.fit(t, lasso)
	fit, rest := s.rows(0, 200).begin(t, lasso), s.rows(400, 600)
	solved(t, fit)
	require.NoError(t, fit.(solvers.Merger).Merge(summarise(t, s.rows(200, 400).begin(t, lasso))))
	require.NoError(t, fit.Add(rest.x, rest.y, rest.weights))
	got, _ := solved(t, fit)
	sameWeights(t, want, got, 1e-10)
}
