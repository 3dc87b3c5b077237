package weights

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// ErrNoCycle means that a matrix has spectral radius 0, so no factor gives it another.
var ErrNoCycle = errors.New("the recurrent weights have spectral radius 0, as when the connections form no cycle, so they cannot be rescaled")

// Rescale returns m times the factor that gives it a spectral radius.
func Rescale(m mat.Matrix, radius float64) (mat.Matrix, error) {
	if radius == 0 {
		rows, cols := m.Dims()
		return NewSparse(rows, cols, nil)
	}
	current, err := SpectralRadius(m)
	if err != nil {
		return nil, err
	}
	// A nilpotent matrix with cycles has eigenvalues that are only rounding.
	largest := 0.0
	linalg.DoNonZero(m, func(_, _ int, v float64) { largest = max(largest, math.Abs(v)) })
	if current <= 1e-7*largest {
		return nil, ErrNoCycle
	}
	return Scaled(m, radius/current)
}

const (
	// Blocks up to smallBlock go straight to the dense eigenvalue routine, and
	// those up to largeBlock do if Arnoldi's method does not settle.
	smallBlock = 48
	largeBlock = 2048
	// Where moduli are too crowded to tell apart, Arnoldi's estimate stands if
	// its last round changed it by no more than these shares. The looser one is for blocks
	// that are too large for the dense routine.
	maxChange           = 1e-6
	maxLargeBlockChange = 1e-4
)

// SpectralRadius returns the largest modulus among the eigenvalues of m.
//
// They are the eigenvalues of its strongly connected components together, so
// chains and triangles, which defeat numerical methods, are exact.
func SpectralRadius(m mat.Matrix) (float64, error) {
	n := linalg.Rows(m)
	if err := linalg.Check("weights: the matrix", m, n, n); err != nil {
		return 0, err
	}
	if stretch, is := isometry(m, n); is {
		return stretch, nil
	}
	radius := 0.0
	for _, block := range components(m) {
		r, err := blockRadius(block)
		if err != nil {
			return 0, err
		}
		radius = max(radius, r)
	}
	return radius, nil
}

// blockRadius is the spectral radius of a strongly connected matrix.
func blockRadius(block *Sparse) (float64, error) {
	n := block.rows
	if len(block.entries) == n { // a ring: every eigenvalue's modulus is the geometric mean weight
		logs := 0.0
		for _, e := range block.entries {
			logs += math.Log(math.Abs(e.Value))
		}
		return math.Exp(logs / float64(n)), nil
	}
	block = balanced(block)
	if n > smallBlock {
		if radius, change := arnoldiRadius(block); change <= maxChange || n > largeBlock && change <= maxLargeBlockChange {
			return radius, nil
		}
	}
	if n > largeBlock {
		return 0, fmt.Errorf("weights: the spectral radius of %d connected units did not converge; scale the matrix yourself and pass it as the recurrent weights", n)
	}
	values, err := denseEigenvalues(block)
	if err != nil {
		return 0, err
	}
	return cmplx.Abs(values[dominant(values)]), nil
}

// isometry reports whether m is a multiple of an orthogonal matrix, and which.
// No other matrix stretches two random vectors equally.
func isometry(m mat.Matrix, n int) (stretch float64, is bool) {
	rng := rand.New(rand.NewPCG(5, 6))
	var stretches [2]float64
	for k := range stretches {
		x, y := make([]float64, n), make([]float64, n)
		for i := range x {
			x[i] = rng.NormFloat64()
		}
		linalg.DoNonZero(m, func(i, j int, v float64) { y[i] += v * x[j] })
		stretches[k] = floats.Norm(y, 2) / floats.Norm(x, 2)
	}
	return stretches[0], math.Abs(stretches[0]-stretches[1]) < 1e-14*stretches[0]
}

// balanced gives the two directions of each link the same size if a strongly
// connected block is a two-way line or tree, whose eigenvalues depend only on
// their product. Left unequal, they make the eigenvalues exponentially
// sensitive to rounding.
func balanced(block *Sparse) *Sparse {
	if len(block.entries) > 3*block.rows {
		return block
	}
	links, entries := 0, slices.Clone(block.entries)
	for k, e := range entries {
		back := block.At(e.Col, e.Row)
		if back == 0 {
			return block
		}
		if e.Row < e.Col {
			links++
		}
		entries[k].Value = math.Copysign(math.Sqrt(math.Abs(e.Value))*math.Sqrt(math.Abs(back)), e.Value)
	}
	if links != block.rows-1 {
		return block
	}
	return &Sparse{block.rows, block.cols, entries}
}

// Eigenvalues returns all the eigenvalues of m. The time grows as the cube of
// its largest strongly connected component, which may have 2,048 units.
func Eigenvalues(m mat.Matrix) ([]complex128, error) {
	n := linalg.Rows(m)
	if err := linalg.Check("weights: the matrix", m, n, n); err != nil {
		return nil, err
	}
	all := make([]complex128, n) // a unit on no cycle leaves a zero
	rest := all
	for _, block := range components(m) {
		if block.rows > largeBlock {
			return nil, fmt.Errorf("weights: the matrix has %d connected units; want at most %d for all of its eigenvalues", block.rows, largeBlock)
		}
		values, err := denseEigenvalues(balanced(block))
		if err != nil {
			return nil, err
		}
		rest = rest[copy(rest, values):]
	}
	return all, nil
}

func denseEigenvalues(block *Sparse) ([]complex128, error) {
	dense := mat.NewDense(block.rows, block.cols, nil)
	block.DoNonZero(dense.Set)
	var eigen mat.Eigen
	if !eigen.Factorize(dense, mat.EigenNone) {
		return nil, fmt.Errorf("weights: the eigenvalues of %d connected units did not converge", block.rows)
	}
	return eigen.Values(nil), nil
}

// dominant returns the index of the value of largest modulus.
func dominant(values []complex128) int {
	best := 0
	for i, v := range values {
		if cmplx.Abs(v) > cmplx.Abs(values[best]) {
			best = i
		}
	}
	return best
}
