package solvers

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Linear is the predictor y = W·x + b.
type Linear struct {
	w        *linalg.Operator
	b        []float64
	features int
}

// NewLinear copies w, which is targets × features, and the vector b.
func NewLinear(w, b mat.Matrix) (*Linear, error) {
	targets, features := linalg.Rows(w), 0
	if targets > 0 {
		_, features = w.Dims()
	}
	if err := linalg.Check("the weight matrix", w, targets, features); err != nil {
		return nil, err
	}
	intercept, err := linalg.Vector("the intercept", b, targets)
	if err != nil {
		return nil, err
	}
	return &Linear{linalg.NewOperator(w), intercept, features}, nil
}

// Restore makes an objective's predictor from its saved weights.
func Restore(objective Objective, features, targets int, weights map[string]mat.Matrix) (Predictor, error) {
	if restorer, ok := objective.(Restorer); ok {
		return restorer.Restore(features, targets, weights)
	}
	linear, err := restoreLinear(features, targets, weights)
	if err != nil {
		return nil, err
	}
	return linear, nil
}

func restoreLinear(features, targets int, weights map[string]mat.Matrix) (*Linear, error) {
	if err := linalg.Check("the weight matrix", weights["weights"], targets, features); err != nil {
		return nil, err
	}
	return NewLinear(weights["weights"], weights["intercept"])
}

// Dims implements [Predictor].
func (l *Linear) Dims() (features, targets int) { return l.features, len(l.b) }

// Coefficients returns W, which must not be changed.
func (l *Linear) Coefficients() mat.Matrix { return l.w.Matrix() }

// Intercept returns b, which must not be changed.
func (l *Linear) Intercept() []float64 { return l.b }

// Weights implements [Predictor].
func (l *Linear) Weights() map[string]mat.Matrix {
	return map[string]mat.Matrix{"weights": l.w.Matrix(), "intercept": linalg.Column(l.b)}
}

// Kernel implements [Predictor].
func (l *Linear) Kernel() func(y, x []float64) {
	batch := l.w.NewBatch()
	return func(y, x []float64) { batch.Apply(y, l.b, x) }
}

// withIntercept gives weights fitted to centred rows the intercept that carries
// the mean of X to that of Y.
func withIntercept(w linalg.Matrix, mean []float64) (*Linear, error) {
	intercept := linalg.Aligned(w.Rows)
	for t := range intercept {
		intercept[t] = mean[w.Cols+t] - simd.Dot(linalg.Row(w, t), mean[:w.Cols])
	}
	if simd.NonFinite(intercept) >= 0 { // as it is if any weight is
		return nil, errNotFinite
	}
	return &Linear{linalg.NewOperator(linalg.Dense(w)), intercept, w.Cols}, nil
}

// finishLinear is the last step of a Solve whose predictor is linear.
func finishLinear(w linalg.Matrix, mean []float64, report Report) (Predictor, Report, error) {
	linear, err := withIntercept(w, mean)
	if err != nil {
		return nil, report, err
	}
	report.Degenerate = zeroRows(w)
	return linear, report, nil
}

// zeroRows lists the rows of w that hold only zeros.
func zeroRows(w linalg.Matrix) (rows []int) {
	for t := range w.Rows {
		if !slices.ContainsFunc(linalg.Row(w, t), func(v float64) bool { return v != 0 }) {
			rows = append(rows, t)
		}
	}
	return rows
}
