package solvers_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/vectors"
	"github.com/tarn-rc/tarn/solvers"
)

var ridgeSolvers = []solvers.Solver{solvers.Auto, solvers.Cholesky, solvers.QR, solvers.SVD, solvers.ConjugateGradient}

// The shapes straddle the tile of 255 rows, the panel of 24 columns, and the
// point where rows stop being far fewer than features.
func TestRidgeMatchesSVD(t *testing.T) {
	shapes := [][3]int{{1, 1, 1}, {2, 40, 1}, {255, 23, 1}, {256, 24, 3}, {511, 25, 26}, {1300, 77, 2}, {50, 50, 2}, {40, 96, 1}, {40, 97, 1}, {30, 530, 3}}
	if !testing.Short() {
		shapes = append(shapes, [3]int{300, 270, 2}, [3]int{290, 700, 2})
	}
	for _, shape := range shapes {
		weighted := noisyPlane(shape[0], shape[1], shape[2])
		for intercept, s := range map[bool]sample{true: weighted, false: weighted.unweighted()} {
			want := s.ridge(t, 0.01, intercept)
			for _, solver := range ridgeSolvers {
				t.Run(fmt.Sprint(shape, intercept, solver), func(t *testing.T) {
					got, _ := s.fit(t, solvers.Ridge{Alpha: new(0.01), Intercept: &intercept, Solver: solver})
					sameWeights(t, want, got, 1e-8)
				})
			}
		}
	}
}

// A solver that cannot be accurate must say so.
func TestRidgeWithFewRowsAndTinyPenalties(t *testing.T) {
	s := noisyPlane(35, 400, 2)
	for _, intercept := range []bool{true, false} {
		for _, alpha := range []float64{1e-8, 1e-14, 1e-22, 1e-40, 0} {
			want := s.ridge(t, alpha, intercept)
			for _, solver := range ridgeSolvers {
				t.Run(fmt.Sprint(intercept, " ", alpha, " ", solver), func(t *testing.T) {
					ridge := solvers.Ridge{Alpha: &alpha, Intercept: &intercept, Solver: solver}
					got, report, err := solvers.Fit(t.Context(), ridge, s.x, s.y, s.weights)
					reach := map[solvers.Solver]float64{solvers.Cholesky: 1e-8, solvers.ConjugateGradient: 1e-8, solvers.QR: 1e-22}
					if err != nil && alpha < reach[solver] {
						require.ErrorContains(t, err, "use the solver auto")
						return
					}
					require.NoError(t, err)
					sameWeights(t, want, got, 1e-8)
					if rank := map[bool]int{true: 31, false: 32}[intercept]; report.Solver == solvers.SVD {
						require.Equal(t, 400-rank, report.Dropped)
					}
				})
			}
		}
	}
}

// Rows that repeat with other targets are the worst case for the dual form.
func TestFewRowsLoseNothingToTheDualForm(t *testing.T) {
	all := echoes(200, 300, 2)
	s := all.rows(0, 100)
	for r := 20; r < 100; r++ {
		s.x.SetRow(r, s.x.RawRowView(r%20))
	}
	for _, alpha := range []float64{1e-2, 1e-6, 1e-8, 1e-10} {
		want, _ := s.fit(t, solvers.Ridge{Alpha: &alpha, Solver: solvers.QR})
		got, report := s.fit(t, solvers.Ridge{Alpha: &alpha})
		require.Equal(t, solvers.Cholesky, report.Solver)
		vectors.Tolerance{Abs: 1e-11 / alpha}.Compare(t, fmt.Sprint(alpha), predicted(t, want, all.x), predicted(t, got, all.x))
	}
}

func TestTinyPenaltiesKeepTheirDigitsOnASquareProblem(t *testing.T) {
	s := noisyPlane(60, 60, 1).unweighted()
	for _, alpha := range []float64{1e-13, 1e-18} {
		want, _ := s.fit(t, solvers.Ridge{Alpha: &alpha, Solver: solvers.SVD})
		got, _ := s.fit(t, solvers.Ridge{Alpha: &alpha, Solver: solvers.QR})
		elsewhere := noisyPlane(20, 60, 1).x
		vectors.Tolerance{Abs: 1e-9}.Compare(t, fmt.Sprint(alpha), predicted(t, want, elsewhere), predicted(t, got, elsewhere))
	}
}

func TestRowsThatNeverComeTakeNoMemory(t *testing.T) {
	s := noisyPlane(30, 4, 1)
	problem := s.problem()
	problem.Rows = 1 << 40 // as when few rows of a long series have a target
	fit, err := solvers.Begin(solvers.SVR{}, problem)
	require.NoError(t, err)
	require.NoError(t, fit.Add(s.x, s.y, nil))
}

func TestAutoTakesTheFastestAccurateSolver(t *testing.T) {
	s := echoes(900, 120, 2)
	s.x.Scale(1e4, s.x)
	s.x.SetCol(7, mat.Col(nil, 8, s.x))
	for alpha, solver := range map[float64]solvers.Solver{1e3: solvers.Cholesky, 1e-6: solvers.QR, 1e-14: solvers.QR, 1e-30: solvers.SVD} {
		got, report := s.fit(t, solvers.Ridge{Alpha: &alpha})
		require.Equal(t, solver, report.Solver, alpha)
		require.Equal(t, 900, report.Rows)
		vectors.Tolerance{Abs: 1e-5}.Compare(t, "fitted", predicted(t, s.ridge(t, alpha, true), s.x), predicted(t, got, s.x))
	}
	_, report := solved(t, s.begin(t, solvers.Ridge{Alpha: new(1e3)}))
	require.Equal(t, solvers.QR, report.Solver, "rows that come only once")
}

func TestSingularFits(t *testing.T) {
	twins := noisyPlane(60, 7, 3)
	twins.x.SetCol(4, mat.Col(nil, 1, twins.x))
	twins.x.SetCol(5, make([]float64, 60))
	twins.y.SetCol(1, make([]float64, 60))
	got, report := twins.fit(t, solvers.Ridge{Alpha: new(0.0)})
	sameWeights(t, twins.ridge(t, 0, true), got, 1e-10)
	require.Equal(t, solvers.SVD, report.Solver)
	require.Equal(t, 2, report.Dropped)
	require.Equal(t, []int{1}, report.Degenerate)
	for _, solver := range []solvers.Solver{solvers.Cholesky, solvers.QR, solvers.ConjugateGradient} {
		_, _, err := solvers.Fit(t.Context(), solvers.Ridge{Alpha: new(0.0), Solver: solver}, twins.x, twins.y, nil)
		require.ErrorContains(t, err, "is not accurate", solver)
	}
	_, report = twins.fit(t, solvers.Ridge{})
	require.Greater(t, report.Condition, 1e4)

	square := noisyPlane(48, 48, 1).unweighted()
	got, report = square.fit(t, solvers.Ridge{Alpha: new(0.0)})
	sameWeights(t, square.ridge(t, 0, true), got, 1e-9)
	require.Equal(t, 1, report.Dropped)
}

// Centring leaves errors of eps times the offset, which are not directions to fit.
func TestSingularFitsWithOffsets(t *testing.T) {
	for _, s := range []sample{noisyPlane(700, 5, 1), noisyPlane(20, 200, 1)} {
		rows, features := s.x.Dims()
		s.x.Apply(func(_, _ int, v float64) float64 { return math.Round(v*1024) / 1024 }, s.x)
		for r := range rows {
			s.x.Set(r, 2, s.x.At(r, 0)+s.x.At(r, 1))
		}
		want := s.ridge(t, 0, true).Weights()["weights"]
		s.x.Apply(func(_, j int, v float64) float64 { return v + 1e6*float64(1+j%3) }, s.x)
		ridge := solvers.Ridge{Alpha: new(0.0)}
		merged := s.rows(0, 7).begin(t, ridge)
		require.NoError(t, merged.(solvers.Merger).Merge(summarise(t, s.rows(7, rows).begin(t, ridge))))
		for _, fit := range []solvers.Accumulator{s.begin(t, ridge), merged} {
			got, report := solved(t, fit)
			require.Positive(t, report.Dropped, features)
			vectors.Tolerance{Abs: 1e-9}.Compare(t, "weights", want, got.Weights()["weights"])
		}
	}
}

func TestRidgeInAnyUnits(t *testing.T) {
	s := noisyPlane(300, 9, 2)
	want := predicted(t, s.ridge(t, 0, true), s.x)
	for _, unit := range []float64{1e-100, 1e-8, 1e8, 1e100} {
		for _, solver := range ridgeSolvers {
			var x mat.Dense
			x.Scale(unit, s.x)
			got, _ := sample{&x, s.y, s.weights}.fit(t, solvers.Ridge{Alpha: new(0.0), Solver: solver})
			vectors.Tolerance{Abs: 1e-10}.Compare(t, fmt.Sprint(unit, solver), want, predicted(t, got, &x))
		}
	}
}

func TestUncentredSums(t *testing.T) {
	s := sample{x: oneColumn(1e8, 1e8+1, 1e8+2, 1e8+3), y: oneColumn(0, 1, 2, 3)}
	objectives := []solvers.Objective{solvers.Lasso{Alpha: new(0.0)}, solvers.Ridge{Choose: solvers.GCV}}
	for _, solver := range ridgeSolvers {
		objectives = append(objectives, solvers.Ridge{Alpha: new(0.0), Solver: solver})
	}
	for _, objective := range objectives {
		line, _ := s.fit(t, objective)
		require.InDelta(t, 1, line.Weights()["weights"].At(0, 0), 1e-12, "%+v", objective)
	}
}

func TestChunksGiveTheSameBits(t *testing.T) {
	s := noisyPlane(800, 30, 2)
	want, _ := solved(t, s.begin(t, solvers.Ridge{}))
	fit := s.rows(0, 1).begin(t, solvers.Ridge{})
	for top := 1; top < 800; top += 47 {
		chunk := s.rows(top, top+47)
		require.NoError(t, fit.Add(chunk.x, chunk.y, chunk.weights))
		require.NoError(t, fit.Add(nil, nil, nil))
	}
	got, _ := solved(t, fit)
	sameWeights(t, want, got, 0)
}

// Solving must disturb nothing, also while the rows outgrow the features.
func TestSolveBetweenChunks(t *testing.T) {
	s := noisyPlane(150, 110, 2)
	for _, solver := range ridgeSolvers {
		fit := s.rows(0, 10).begin(t, solvers.Ridge{Alpha: new(0.1), Solver: solver})
		for top := 10; top < 150; top += 20 {
			got, _, err := fit.(solvers.Penalised).SolveWith(t.Context(), 2)
			require.NoError(t, err)
			sameWeights(t, s.rows(0, top).ridge(t, 2, true), got, 1e-9)
			chunk := s.rows(top, top+20)
			require.NoError(t, fit.Add(chunk.x, chunk.y, chunk.weights))
		}
		got, _ := solved(t, fit)
		sameWeights(t, s.ridge(t, 0.1, true), got, 1e-9)
	}
}

func TestStreamsDoNotAllocate(t *testing.T) {
	s := noisyPlane(600, 20, 1)
	for _, objective := range []solvers.Objective{solvers.Ridge{}, solvers.Ridge{Solver: solvers.Cholesky}, solvers.Lasso{}} {
		fit := s.begin(t, objective)
		require.Zero(t, testing.AllocsPerRun(20, func() { require.NoError(t, fit.Add(s.x, s.y, nil)) }), "%+v", objective)
	}
}

func TestConjugateGradientsOnCollinearFeatures(t *testing.T) {
	s := echoes(900, 120, 2)
	got, report := s.fit(t, solvers.Ridge{Solver: solvers.ConjugateGradient})
	require.LessOrEqual(t, report.Iterations, 120)
	vectors.Tolerance{Abs: 1e-6}.Compare(t, "fitted", predicted(t, s.ridge(t, 1e-6, true), s.x), predicted(t, got, s.x))
}
