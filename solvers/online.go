package solvers

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Rule is the settings of a way to learn a linear map row by row.
type Rule interface {
	// Start returns a learner whose weights are zero. The receiver already has its
	// defaults filled in and its ranges checked; to start one yourself, call [Start].
	Start(features, targets int) (Learner, error)
}

// RegisterRule makes a rule available by name, which a checkpoint needs.
func RegisterRule(name string, rule Rule) { settings.Register(name, rule) }

// Learner is a [Rule] at work. One goroutine at a time may use it.
type Learner interface {
	// Predict fills y from one row x, with the weights as they are now.
	Predict(y, x []float64)
	// Update learns from one row, without allocating. A row that is refused, or
	// has weight zero, changes nothing.
	Update(x, y []float64, weight float64) error
	// Linear returns a copy of the map.
	Linear() (*Linear, error)
	// Memory returns the learner's whole state, not a copy: writing another's
	// into it makes this learner continue as that one would.
	Memory() map[string]*mat.Dense
}

// ErrDiverged means that a learner's weights have run away.
var ErrDiverged = errors.New("solvers: the online learner has diverged")

// Start fills in a rule's defaults, checks its settings and starts a learner.
func Start(rule Rule, features, targets int) (Learner, error) {
	if rule == nil || features < 1 || targets < 1 {
		return nil, fmt.Errorf("solvers: want a rule, features and targets; got %T, %d and %d", rule, features, targets)
	}
	rule, err := settings.Resolve(rule)
	if err != nil {
		return nil, fmt.Errorf("solvers: %w", err)
	}
	if err := memory.Check("solvers: the weights", float64(features)*float64(targets)); err != nil {
		return nil, err
	}
	return rule.Start(features, targets)
}

// affine is the map y = offset + W·(x - centre), which the rules move.
type affine struct {
	w                 linalg.Matrix
	centre, offset    []float64
	shifted, residual []float64 // scratch: x - centre, and y less its prediction
}

func newAffine(features, targets int) affine {
	return affine{linalg.New(targets, features), linalg.Aligned(features), make([]float64, targets), linalg.Aligned(features), make([]float64, targets)}
}

func (a *affine) Predict(y, x []float64) {
	simd.Combine(a.shifted, x, a.centre, 0, []float64{-1})
	copy(y, a.offset)
	simd.AddDots(y[:a.w.Rows], a.w.Data, a.w.Stride, a.shifted)
}

// maxOnlineSquares bounds a row's weighted squares. It leaves room to multiply
// them by a covariance.
const maxOnlineSquares = 1e150

// setResidual checks a row, and sets shifted and residual from it.
func (a *affine) setResidual(x, y []float64, weight float64) error {
	switch {
	case len(x) != a.w.Cols || len(y) != a.w.Rows:
		return fmt.Errorf("solvers: a row of %d features and %d targets; want %d and %d", len(x), len(y), a.w.Cols, a.w.Rows)
	case weight == 0:
		return nil
	case !(weight > 0):
		return fmt.Errorf("solvers: the row has weight %v; want a number at least 0", weight)
	case !(max(weight, 1)*(1+simd.Dot(x, x)+simd.Dot(y, y)) <= maxOnlineSquares):
		return errors.New("solvers: the row holds NaN, an infinity or a number too large to learn from")
	}
	a.Predict(a.residual, x)
	for t, predicted := range a.residual {
		a.residual[t] = y[t] - predicted
	}
	if simd.NonFinite(a.residual) >= 0 {
		return ErrDiverged
	}
	return nil
}

// correct adds step·residual·directionᵀ to W.
func (a *affine) correct(step float64, direction []float64) {
	for t, residual := range a.residual {
		simd.Axpy(linalg.Row(a.w, t), step*residual, direction)
	}
}

func (a *affine) Linear() (*Linear, error) {
	intercept := make([]float64, a.w.Rows)
	a.Predict(intercept, make([]float64, a.w.Cols))
	return NewLinear(linalg.Dense(a.w), linalg.Column(intercept))
}

func rowOf(x []float64) *mat.Dense { return mat.NewDense(1, len(x), x) }
