package solvers

import (
	"context"
	"errors"

	"github.com/tarn-rc/tarn/internal/settings"
)

func init() { Register("ridge", Ridge{}) }

// Ridge minimises Σ weight·|y - W·x - b|² + Alpha·|W|². The sum is not divided
// by the number of rows, and b is not penalised.
//
// The solver [Auto] tries Cholesky if the rows can be read again, Alpha is at least
// 1e-12 and no penalty is being chosen. Otherwise, or in a second pass if that was
// inaccurate, it uses QR, and then if need be the SVD of the same triangle. With
// fewer rows than features, it keeps the rows and solves within their span.
//
// Choose tries every other power of ten, narrows down to half a decade about the
// best, and takes the largest penalty within 0.1% of the least error.
type Ridge struct {
	Alpha     *float64 `setting:"alpha" needs:"!choose" default:"1e-6" record:"DefaultAlpha" unless:"choose" min:"0" show:"true" help:"penalty on the squared weights"`
	Intercept *bool    `setting:"intercept" default:"true" help:"fit a free constant term"`
	Solver    Solver   `setting:"solver" default:"auto" choices:"auto,cholesky,qr,svd,cg" help:"auto takes the fastest that is accurate"`

	Tolerance     float64 `setting:"tolerance" needs:"solver=cg" above:"0" help:"for the solver cg: the relative residual at which to stop; 1e-13 if unset"`
	MaxIterations int     `setting:"max_iterations" needs:"solver=cg" min:"1" help:"for the solver cg: iterations before the fit fails; twice the features if unset"`

	// Choose takes the place of Alpha. The result is in [Report.Alpha].
	Choose Criterion `setting:"choose" choices:"cv,gcv" help:"choose alpha by blocked or generalised cross-validation"`
	Folds  int       `setting:"folds" needs:"choose=cv" min:"2" max:"100" help:"for choose=cv: the number of blocks; 5 if unset"`
	Alphas []float64 `setting:"alphas" needs:"choose" above:"0" help:"for choose: the penalties to try; all that make a difference if unset"`

	// DefaultAlpha is set together with the default of Alpha. While the two are
	// equal, the penalty counts as not given; see [Tunable]. Files leave it out.
	DefaultAlpha float64 `setting:"-"`
}

// Penalty implements [Tunable]. A ridge that has Choose reports a given
// penalty of 0, since it leaves a trainer nothing to choose.
func (r Ridge) Penalty() (value float64, given bool) {
	if r.Choose != "" {
		return 0, true
	}
	r, _ = settings.Resolve(r)
	return *r.Alpha, isGiven(*r.Alpha, r.DefaultAlpha)
}

// WithPenalty implements [Tunable]. The penalty takes the place of Choose.
func (r Ridge) WithPenalty(penalty float64) Objective {
	r.Alpha, r.DefaultAlpha = &penalty, 0
	r.Choose, r.Folds, r.Alphas = "", 0, nil
	return r
}

// isGiven reports whether a setting differs from the default that was recorded
// for it. The record is 0 if no default was filled in.
func isGiven(value, recorded float64) bool { return recorded == 0 || value != recorded }

// check refuses settings that would be ignored.
func (r Ridge) check() error {
	switch {
	case r.Solver != ConjugateGradient && (r.Tolerance != 0 || r.MaxIterations != 0):
		return errors.New("solvers: tolerance and max_iterations are for the solver cg; ridge's other solvers do not iterate")
	case r.Choose != "" && r.Alpha != nil:
		return errors.New("solvers: ridge takes alpha or choose, not both; list the penalties to try in alphas")
	case r.Choose == "" && len(r.Alphas) > 0:
		return errors.New("solvers: alphas needs choose=cv or choose=gcv")
	case r.Choose != BlockedCV && r.Folds != 0:
		return errors.New("solvers: folds needs choose=cv")
	}
	return nil
}

// tinyPenalty is the penalty below which the Gram matrix is so rarely accurate
// that Auto does not spend a pass to find out.
const tinyPenalty = 1e-12

// Begin implements [Objective]. The accumulator is [Penalised] unless it
// chooses its own penalty, and a [Merger] unless it does so by [BlockedCV].
func (r Ridge) Begin(p Problem) (Accumulator, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	if r.Choose != "" {
		return r.beginChoosing(p)
	}
	if err := p.onCPU("ridge by conjugate gradients"); err != nil && r.Solver == ConjugateGradient {
		return nil, err
	}
	f := &ridgeFit{ridge: r, rowSums: r.newRowSums(p)}
	if p.OnePenalty && !p.AnyPenalty && r.Solver != SVD {
		f.leastPenalty = *r.Alpha
	}
	gram := r.Solver == Cholesky || r.Solver == ConjugateGradient ||
		(r.Solver == Auto && p.Repeatable && !p.AnyPenalty && *r.Alpha >= tinyPenalty)
	if err := f.restart(!gram); err != nil {
		return nil, err
	}
	return f, nil
}

func (r Ridge) newRowSums(p Problem) rowSums {
	return rowSums{problem: p, centred: *r.Intercept, reduces: r.Solver != ConjugateGradient}
}

// ridgeFit chooses among the solvers.
type ridgeFit struct {
	rowSums
	ridge Ridge
}

func (f *ridgeFit) Solve(ctx context.Context) (Predictor, Report, error) {
	return f.SolveWith(ctx, *f.ridge.Alpha)
}

func (f *ridgeFit) Penalties() (low, high float64, err error) {
	_, trace, err := f.moments()
	return 10 * resolution(f.layout) * trace, trace, err
}

func (f *ridgeFit) Survey(ctx context.Context) error {
	_, trace, err := f.moments()
	if cpu, ok := f.scatter.(*scatter); ok && err == nil && f.layout.Orthogonal {
		err = cpu.survey(ctx, trace)
	}
	return err
}

func (f *ridgeFit) SolveWith(ctx context.Context, alpha float64) (Predictor, Report, error) {
	report := Report{Rows: f.rows, Features: f.layout.Features, Alpha: alpha}
	if err := checkPenalty(alpha); err != nil {
		return nil, report, err
	}
	mean, trace, err := f.moments()
	if err != nil {
		return nil, report, err
	}
	w, err := f.ridge.solve(ctx, f.scatter, f.layout, trace, &report)
	// A tiny penalty goes to QR, as it would in a fit of its own.
	if f.ridge.Solver == Auto && (errors.Is(err, errInaccurate) || alpha < tinyPenalty && !f.layout.Orthogonal) {
		if err = f.restart(true); err == nil {
			err = ErrAnotherPass
		}
	}
	if err != nil {
		return nil, report, err
	}
	return finishLinear(w, mean, report)
}
