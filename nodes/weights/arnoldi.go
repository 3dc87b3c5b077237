package weights

import (
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

const (
	krylovSize = 20
	firstPower = 8
	lastPower  = 4096
)

// arnoldiRadius runs Arnoldi's method on a power of m. The eigenvalues of a
// random matrix crowd the edge of a disc, and the power spreads their moduli
// apart for the price of sparse products alone. Each restart doubles the power,
// and starts from the last start multiplied as often as the basis allows, which
// can only enrich the dominant eigenvectors.
//
// It has converged, and change is 0, when the largest Ritz value has a small
// residual and agrees with the round before. Otherwise change is the relative
// change in the last round.
func arnoldiRadius(m *Sparse) (radius, change float64) {
	a := newArnoldi(m)
	for a.power = firstPower; a.power <= lastPower; a.power *= 2 {
		estimate, residual := a.iterate()
		if !(estimate > 0) {
			return 0, math.Inf(1)
		}
		radius, change = estimate, math.Abs(estimate-radius)/estimate
		if residual < 1e-8*float64(a.power) && change < 1e-3 {
			return radius, 0
		}
	}
	return radius, change
}

type arnoldi struct {
	power    int
	stride   int     // the power of M that one product multiplies by
	logScale float64 // and the logarithm of the factor that it leaves out
	basis    linalg.Matrix
	from, to []float64
	product  *parallel.Job
	parts    int
}

func newArnoldi(m *Sparse) *arnoldi {
	const partCost = 1 << 13
	n := m.rows
	a := &arnoldi{stride: 1, basis: linalg.New(krylovSize+1, n), from: linalg.Aligned(n), to: linalg.Aligned(n)}
	operator := linalg.NewOperator(m)
	if dense, ok := operator.Matrix().(*mat.Dense); ok {
		operator = linalg.NewOperator(a.squareDense(dense.RawMatrix()))
	}
	rows := simd.SliceRows * (1 + n*partCost/operator.Cost()/simd.SliceRows)
	if operator.Cost() < 4*partCost {
		rows = n
	}
	a.parts = (n + rows - 1) / rows
	a.product = parallel.NewJob(func(k int) {
		lo, hi := k*rows, min((k+1)*rows, n)
		clear(a.to[lo:hi])
		operator.ApplyRange(a.to, a.to, a.from, lo, hi)
	})
	a.product.Alternate = true
	rng := rand.New(rand.NewPCG(3, 4))
	for i := range n {
		a.basis.Data[i] = rng.NormFloat64()
	}
	linalg.Normalise(linalg.Row(a.basis, 0))
	return a
}

// squareDense squares a dense matrix a few times. A square takes as long as some 200
// products with a vector, of which it saves half.
func (a *arnoldi) squareDense(m linalg.Matrix) mat.Matrix {
	var left, right linalg.Panels
	for ; a.stride < firstPower; a.stride *= 2 {
		size := math.Sqrt(simd.Dot(m.Data, m.Data))
		left.PackTransposed(m, m.Cols)
		right.Pack(m)
		square := linalg.Product{C: linalg.New(m.Rows, m.Cols), Alpha: 1 / size / size, A: &left, B: &right}
		square.Run()
		// The squares of a normal matrix keep this at 1 or more. Far below, the
		// sums have cancelled, and rounding would move the eigenvalues.
		if kept := simd.Dot(square.C.Data, square.C.Data) * float64(m.Rows); !(kept > 0.1 && kept < math.MaxFloat64) {
			break
		}
		m, a.logScale = square.C, 2*(a.logScale+math.Log(size))
	}
	return linalg.Dense(m)
}

// multiply sets dst to the unit vector along Mᵖ·x, and returns the logarithm of
// that product's length, which itself could overflow.
func (a *arnoldi) multiply(dst, x []float64) (logLength float64) {
	copy(a.from, x)
	for k := a.stride; k <= a.power; k += a.stride {
		a.product.Run(a.parts)
		logLength += a.logScale
		a.from, a.to = a.to, a.from
		if k%4 == 0 {
			logLength += math.Log(linalg.Normalise(a.from))
		}
	}
	copy(dst, a.from)
	return logLength
}

// iterate returns an estimate of the radius and its relative residual, and
// leaves the next start in the basis.
func (a *arnoldi) iterate() (radius, residual float64) {
	h, size := mat.NewDense(krylovSize+1, krylovSize, nil), 0
	var logUnit, rest float64 // h is for Mᵖ/exp(logUnit)
	for size < krylovSize {
		next := linalg.Row(a.basis, size+1)
		logLength := a.multiply(next, linalg.Row(a.basis, size))
		if size == 0 {
			logUnit = logLength
		}
		length := math.Exp(logLength - logUnit)
		if length-length != 0 {
			return 0, 0
		}
		for i, along := range linalg.Orthogonalise(next, a.basis.Data, a.basis.Stride, size+1) {
			h.Set(i, size, along*length)
		}
		rest = linalg.Normalise(next) * length
		h.Set(size+1, size, rest)
		size++
		if rest < 1e-12 { // the basis spans an invariant subspace
			break
		}
	}
	square := h.Slice(0, size, 0, size)
	var eigen mat.Eigen
	if !eigen.Factorize(square, mat.EigenRight) {
		return 0, 0
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	top := dominant(values)
	modulus := cmplx.Abs(values[top])
	a.restart(square, size)
	return math.Exp((math.Log(modulus) + logUnit) / float64(a.power)), rest * cmplx.Abs(vectors.At(size-1, top)) / modulus
}

func (a *arnoldi) restart(h mat.Matrix, size int) {
	mix := mat.NewVecDense(size, nil)
	mix.SetVec(0, 1)
	for range size - 1 {
		mix.MulVec(h, mix)
		linalg.Normalise(mix.RawVector().Data)
	}
	clear(a.to)
	simd.Combine(a.to, a.to, a.basis.Data, a.basis.Stride, mix.RawVector().Data)
	copy(a.basis.Data, a.to)
}
