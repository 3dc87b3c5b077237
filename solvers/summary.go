package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Merger is an Accumulator whose partial fits add up.
type Merger interface {
	Accumulator
	// Summary returns what the fit knows of its rows. More may be added afterwards.
	Summary() (*Summary, error)
	// Merge has the effect, to rounding, of adding the summary's rows.
	Merge(*Summary) error
}

// Summary is all that least squares needs to know of any number of rows [X Y].
// It holds no penalty, and shares no memory with the fit that it came from.
type Summary struct {
	Layout
	// Rows counts those of positive weight. If it is 0, the fields below are empty.
	Rows int
	// Weight is the total of the rows' weights.
	Weight float64
	// Mean is the weighted mean of [X Y], or zeros unless centred.
	Mean []float64
	// Remainder is nil, or what rounding took from Mean. It keeps merging
	// accurate when columns have offsets far above their spread.
	Remainder []float64
	// Sums stands for S = Σ weight·(row - Mean)ᵀ(row - Mean). If orthogonal, it is
	// a triangle, or a few rows, Z with ZᵀZ = S but for the products of one target
	// with another. Otherwise it is the upper triangle of the rows of S that belong to X.
	Sums *mat.Dense
}

// Factor returns the features × (features + targets) matrix [R Z] of ridge with
// the penalty alpha. R is upper triangular with no negative number on its
// diagonal, RᵀR = XᵀX + alpha·I and RᵀZ = XᵀY, all about the mean. So the
// weights solve R·Wᵀ = Z.
func (s *Summary) Factor(ctx context.Context, alpha float64) (*mat.Dense, error) {
	if err := cmp.Or(s.check(), checkPenalty(alpha)); err != nil {
		return nil, err
	}
	sums := newScatter(s.Layout)
	if err := cmp.Or(sums.merge(s), sums.allocate()); err != nil {
		return nil, err
	}
	if _, _, err := sums.Moments(); err != nil {
		return nil, err
	}
	u, err := sums.factor(ctx, alpha, make([]float64, s.Features))
	if err != nil {
		return nil, fmt.Errorf("solvers: %w", err)
	}
	factor := mat.NewDense(s.Features, sums.width(), nil)
	for j := range s.Features {
		row := linalg.Row(u, j)[j:]
		simd.Axpy(factor.RawRowView(j)[j:], math.Copysign(1, row[0]), row)
	}
	return factor, nil
}

func (s *Summary) check() error {
	if s == nil || s.Features < 1 || s.Targets < 1 || s.Rows < 0 {
		return errors.New("solvers: the summary is missing or damaged")
	}
	if s.Rows == 0 {
		return nil
	}
	if !(s.Weight > 0 && s.Weight <= math.MaxFloat64) {
		return fmt.Errorf("solvers: the summary's weight is %v; want a finite number above 0", s.Weight)
	}
	rows, width := s.Features, s.Features+s.Targets
	if s.Orthogonal {
		rows = linalg.Rows(s.Sums)
	}
	if len(s.Remainder) > 0 {
		if err := linalg.Check("solvers: the summary's remainder", linalg.Column(s.Remainder), width, 1); err != nil {
			return err
		}
	}
	return cmp.Or(linalg.Check("solvers: the summary's mean", linalg.Column(s.Mean), width, 1),
		linalg.Check("solvers: the summary's sums", s.Sums, rows, width))
}

func (s *rowSums) Summary() (*Summary, error) {
	summary := &Summary{Layout: s.layout, Rows: s.rows, Weight: s.weight}
	if s.rows == 0 {
		return summary, nil
	}
	var err error
	if summary.Mean, _, err = s.moments(); err != nil {
		return nil, err
	}
	cpu, ok := s.scatter.(*scatter)
	if ok {
		_, summary.Remainder = cpu.centring.total()
	}
	switch {
	case ok && cpu.keepsRows():
		summary.Sums, summary.Orthogonal = linalg.Dense(cpu.keptMatrix()), true
	case s.layout.Orthogonal:
		triangle, err := s.scatter.Triangle()
		if err != nil {
			return nil, err
		}
		summary.Sums = mat.DenseCopyOf(triangle)
	case ok:
		summary.Sums = mat.NewDense(s.layout.Features, cpu.width(), nil)
		for j := range s.layout.Features {
			copy(summary.Sums.RawRowView(j)[j:], linalg.Row(cpu.sums, j)[j:])
		}
	default:
		return nil, errors.New("solvers: a Gram matrix cannot be taken from this back end; use the solver qr")
	}
	return summary, nil
}

func (s *rowSums) Merge(other *Summary) error {
	if err := other.check(); err != nil {
		return err
	}
	cpu, ok := s.scatter.(*scatter)
	switch {
	case !ok:
		return errors.New("solvers: partial fits merge only into a fit on the CPU")
	case other.Features != s.layout.Features || other.Targets != s.layout.Targets:
		return fmt.Errorf("solvers: cannot merge a fit of %d features and %d targets into one of %d and %d",
			other.Features, other.Targets, s.layout.Features, s.layout.Targets)
	case other.Centred != s.layout.Centred:
		return errors.New("solvers: cannot merge a fit that has an intercept with one that has none")
	case other.Rows > 0 && s.layout.Orthogonal && !other.Orthogonal:
		return errors.New("solvers: cannot merge a Gram matrix into a QR fit, which is more accurate; give both the same solver")
	}
	err := cpu.merge(other)
	if err == nil && other.Rows > 0 {
		s.rows, s.weight = s.rows+other.Rows, s.weight+other.Weight
	}
	return err
}
