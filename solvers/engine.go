package solvers

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// Engine does the heavy arithmetic of [Ridge] somewhere other than on the CPU.
// The choice of solver and the report stay here.
type Engine interface {
	NewScatter(layout Layout) (Scatter, error)
}

// Layout describes a [Scatter].
type Layout struct {
	Features, Targets int
	// Centred takes the rows about their weighted mean.
	Centred bool
	// Orthogonal keeps the triangle of a QR factorisation, not the Gram matrix.
	Orthogonal bool
}

// Scatter sums up rows [X Y] in memory that does not grow with their number.
type Scatter interface {
	// Add takes rows with a weight for each, which is finite and not negative.
	Add(x, y mat.Matrix, weights []float64) error
	// Moments returns the mean of [X Y], zero unless centred, and trace(XᵀX).
	Moments() (mean []float64, trace float64, err error)
	// Solve returns the solutions of (XᵀX + alpha·I)·w = b as rows: one for each
	// column b of XᵀY, and a last one for b = probe. It leaves the sums intact.
	Solve(ctx context.Context, alpha float64, probe []float64) (*mat.Dense, error)
	// Triangle returns the upper triangle R of [X Y] = QR, if orthogonal. Below the
	// rows of X, only the length of each column counts.
	Triangle() (*mat.Dense, error)
	Close() error
}

// ErrNotPositive is the error of a [Scatter] whose Cholesky factorisation breaks down.
var ErrNotPositive = linalg.ErrNotPositive
