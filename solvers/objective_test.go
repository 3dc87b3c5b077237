package solvers_test

import (
	"context"
	"errors"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/vectors"
	"github.com/tarn-rc/tarn/solvers"
)

// byName makes an objective from its name and settings, such as "ridge solver=qr".
func byName(text string) (solvers.Objective, error) {
	words := strings.Fields(text)
	objective, err := settings.New[solvers.Objective](words[0])
	for i := 1; err == nil && i < len(words); i++ {
		key, value, _ := strings.Cut(words[i], "=")
		objective, err = settings.Set(objective, key, value)
	}
	return objective, err
}

func named(t *testing.T, text string) solvers.Objective {
	t.Helper()
	objective, err := byName(text)
	require.NoError(t, err)
	return objective
}

func forEveryObjective(t *testing.T, test func(t *testing.T, objective solvers.Objective)) {
	for _, text := range []string{
		"ridge", "ridge solver=qr", "ridge solver=cg", "ridge choose=cv folds=2", "ridge choose=gcv",
		"lasso alpha=0.01", "elastic_net alpha=0.01 solver=proximal_gradient", "logistic",
		"svr", "svr kernel=linear c=0.01", "svr kernel=poly", "kernel_ridge", "kernel_ridge max_rows=25", "adamw tolerance=0 epochs=3",
	} {
		t.Run(text, func(t *testing.T) { test(t, named(t, text)) })
	}
}

func TestSameBitsOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	samples := []sample{noisyPlane(40, 300, 3).classes(), noisyPlane(600, 110, 3).classes()}
	if testing.Short() {
		samples = samples[1:]
	}
	forEveryObjective(t, func(t *testing.T, objective solvers.Objective) {
		for _, s := range samples {
			runtime.GOMAXPROCS(1)
			want, wantReport := s.fit(t, objective)
			runtime.GOMAXPROCS(5)
			got, report := s.fit(t, objective)
			sameWeights(t, want, got, 0)
			require.Equal(t, wantReport, report)
		}
	})
}

func TestPredictorsRestoreAndStep(t *testing.T) {
	s := noisyPlane(130, 20, 2).classes()
	forEveryObjective(t, func(t *testing.T, objective solvers.Objective) {
		predictor, _ := s.fit(t, objective)
		want := predicted(t, predictor, s.x)
		restored, err := solvers.Restore(objective, 20, 2, predictor.Weights())
		require.NoError(t, err)
		require.True(t, mat.Equal(want, predicted(t, restored, s.x)))

		step, got := restored.Kernel(), mat.NewDense(130, 2, nil)
		for r := range 130 {
			step(got.RawRowView(r), s.x.RawRowView(r))
		}
		vectors.Tolerance{Abs: 1e-11}.Compare(t, "row by row", want, got)
		require.Zero(t, testing.AllocsPerRun(5, func() { step(got.RawRowView(0), s.x.RawRowView(0)) }))

		for name := range predictor.Weights() {
			for _, damaged := range []mat.Matrix{nil, mat.NewDense(7, 7, nil), oneColumn(math.NaN())} {
				weights := maps.Clone(predictor.Weights())
				weights[name] = damaged
				_, err := solvers.Restore(objective, 20, 2, weights)
				require.Error(t, err, name)
			}
		}
	})
}

func TestRowsOfNoWeightAreNeverRead(t *testing.T) {
	forEveryObjective(t, func(t *testing.T, objective solvers.Objective) {
		s := noisyPlane(40, 3, 2).classes()
		want, _ := s.fit(t, objective)
		s.x.Set(5, 1, math.NaN())
		s.y.Set(16, 0, math.NaN())
		got, report := s.fit(t, objective)
		sameWeights(t, want, got, 0)
		require.Equal(t, 36, report.Rows)

		_, _, err := solvers.Fit(t.Context(), objective, s.x, s.y, make([]float64, 40))
		require.ErrorContains(t, err, "rows")
		s.weights[5] = 1
		_, _, err = solvers.Fit(t.Context(), objective, s.x, s.y, s.weights)
		require.ErrorContains(t, err, "row 5 holds NaN")
	})
}

func TestConstantFeaturesAreReported(t *testing.T) {
	s := sample{x: mat.NewDense(6, 2, slices.Repeat([]float64{0.1}, 12)), y: oneColumn(0, 1, 1, 0, 0, 1)}
	forEveryObjective(t, func(t *testing.T, objective solvers.Objective) {
		predictor, report := s.fit(t, objective)
		require.InDelta(t, 0.5, predicted(t, predictor, s.x).At(0, 0), 1e-9)
		if _, ok := predictor.(*solvers.Expansion); !ok {
			require.Equal(t, []int{0}, report.Degenerate)
		}
	})
}

func TestSolvesCanBeCancelled(t *testing.T) {
	s := noisyPlane(100, 40, 2).classes()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	forEveryObjective(t, func(t *testing.T, objective solvers.Objective) {
		fit, err := solvers.Begin(objective, solvers.Problem{Features: 40, Targets: 2, Repeatable: true})
		require.NoError(t, err)
		for err = solvers.ErrAnotherPass; errors.Is(err, solvers.ErrAnotherPass); _, _, err = fit.Solve(ctx) {
			require.NoError(t, fit.Add(s.x, s.y, nil))
		}
		require.ErrorIs(t, err, context.Canceled)
	})
}

func TestSolversThatStopShortSaySo(t *testing.T) {
	s := echoes(200, 30, 2).classes()
	for _, text := range []string{
		"ridge solver=cg max_iterations=2", "lasso max_iterations=2", "elastic_net solver=proximal_gradient max_iterations=2",
		"logistic max_iterations=2", "svr max_iterations=2", "adamw epochs=2",
	} {
		predictor, report, err := solvers.Fit(t.Context(), named(t, text), s.x, s.y, nil)
		require.ErrorIs(t, err, solvers.ErrNotConverged, text)
		require.ErrorContains(t, err, "has not converged after 2 ")
		require.Equal(t, 2, report.Iterations, text)
		require.Nil(t, predictor)
	}
}

func TestSettingsThatDoNotGoTogether(t *testing.T) {
	_, err := solvers.Begin(solvers.Lasso{Solver: solvers.QR}, solvers.Problem{Features: 1, Targets: 1})
	require.ErrorContains(t, err, "solver is qr; want one of auto, coordinate_descent, proximal_gradient")
	for text, want := range map[string]string{
		"ridge solver=smo":                 "auto, cholesky, qr, svd, cg",
		"logistic solver=cholesky":         "auto, newton",
		"svr solver=cg":                    "auto, smo",
		"ridge choose=gcv solver=cholesky": "auto, qr or svd",
		"ridge choose=gcv alpha=1":         "not both",
		"ridge choose=gcv folds=3":         "needs choose=cv",
		"ridge choose=cv":                  "only once",
		"ridge alphas=1,2":                 "needs choose",
		"ridge max_iterations=5":           "solver cg",
		"svr degree=2":                     "kernel=poly",
		"svr kernel=linear gamma=2":        "kernel=rbf",
	} {
		objective, err := byName(text)
		if err == nil {
			_, err = solvers.Begin(objective, solvers.Problem{Features: 1, Targets: 1})
		}
		require.ErrorContains(t, err, want, text)
	}
}

type absentEngine struct{}

var errAbsent = errors.New("the engine was asked")

func (absentEngine) NewScatter(solvers.Layout) (solvers.Scatter, error) { return nil, errAbsent }

func TestNoObjectiveIgnoresAnEngine(t *testing.T) {
	forEveryObjective(t, func(t *testing.T, objective solvers.Objective) {
		fit, err := solvers.Begin(objective, solvers.Problem{Features: 1, Targets: 1, Repeatable: true, Engine: absentEngine{}})
		if err == nil {
			require.NoError(t, fit.Add(oneColumn(1, 2), oneColumn(1, 2), nil))
			_, _, err = fit.Solve(t.Context())
		}
		if ridge, ok := objective.(solvers.Ridge); ok && ridge.Solver != solvers.ConjugateGradient {
			require.ErrorIs(t, err, errAbsent)
		} else {
			require.ErrorContains(t, err, "only on the CPU")
		}
	})
}

func TestEverySettingChangesTheFit(t *testing.T) {
	s := noisyPlane(60, 5, 2).classes()
	for base, changes := range map[string]string{
		"ridge solver=cg":             "alpha=1 intercept=false tolerance=0.1",
		"lasso":                       "alpha=0.01 intercept=false tolerance=2",
		"elastic_net":                 "alpha=0.01 l1_ratio=0.1",
		"logistic":                    "c=2 intercept=false tolerance=0.1",
		"svr kernel=poly":             "kernel=rbf c=2 epsilon=0.2 gamma=0.01 degree=2 coef0=0 tolerance=0.5",
		"adamw tolerance=0 epochs=20": "learning_rate=0.01 weight_decay=1 batch_size=5 epochs=9 intercept=false seed=1",
	} {
		before, _ := s.fit(t, named(t, base))
		for change := range strings.FieldsSeq(changes) {
			after, _ := s.fit(t, named(t, base+" "+change))
			require.False(t, mat.EqualApprox(predicted(t, before, s.x), predicted(t, after, s.x), 1e-7), "%s %s", base, change)
		}
	}
}

func TestAnotherPenaltyEqualsAnotherObjective(t *testing.T) {
	s := noisyPlane(80, 6, 3).classes()
	for _, name := range []string{"ridge", "lasso", "elastic_net", "logistic"} {
		fit := s.begin(t, named(t, name)).(solvers.Penalised)
		low, high, err := fit.Penalties()
		require.NoError(t, err)
		require.True(t, 0 < low && low < high/1e6, name)
		got, report, err := fit.SolveWith(t.Context(), high/100)
		require.NoError(t, err)
		require.Equal(t, high/100, report.Alpha)
		want, _ := s.fit(t, named(t, name).(solvers.Tunable).WithPenalty(high/100))
		sameWeights(t, want, got, 1e-9)
		_, _, err = fit.SolveWith(t.Context(), -1)
		require.ErrorContains(t, err, "want a finite number")
	}
}
