package solvers

import (
	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// KernelName names a kernel of [SVR].
type KernelName string

const (
	// RBFKernel is exp(-Gamma·|a - b|²).
	RBFKernel KernelName = "rbf"
	// LinearKernel is a·b.
	LinearKernel KernelName = "linear"
	// PolynomialKernel is (Gamma·a·b + Coef0)^Degree.
	PolynomialKernel KernelName = "poly"
)

// kernelShape is the function of two rows that a kernel is.
type kernelShape int

const (
	polynomial kernelShape = iota
	gaussian
	matern // see [KernelRidge]
)

// kernel writes K(a, b) as finish(query(a)·key(b)), so that many values cost
// one matrix product. A key is b with two more entries, 1 and -gamma·|b|².
type kernel struct {
	shape        kernelShape
	gamma, coef0 float64
	degree       int
}

// radial reports whether the kernel depends only on the distance of two rows.
func (k kernel) radial() bool { return k.shape != polynomial }

func (k kernel) keys(x linalg.Matrix) linalg.Matrix {
	keys := linalg.New(x.Rows, x.Cols+2)
	for r := range x.Rows {
		key, b := linalg.Row(keys, r), linalg.Row(x, r)
		copy(key, b)
		key[x.Cols], key[x.Cols+1] = 1, -k.gamma*simd.Dot(b, b)
	}
	return keys
}

// query turns a, which fills all but the last two entries of v, into its query.
func (k kernel) query(v []float64) {
	a, factor := v[:len(v)-2], k.gamma
	v[len(a)], v[len(a)+1] = k.coef0, 0
	if k.radial() {
		v[len(a)], v[len(a)+1], factor = -k.gamma*simd.Dot(a, a), 1, 2*k.gamma
	}
	for j := range a {
		a[j] *= factor
	}
}

// finish turns products into the values of one of the kernels of [SVR].
func (k kernel) finish(products []float64) {
	if k.shape == gaussian {
		simd.Decay(products)
		return
	}
	var base [256]float64
	for at := 0; at < len(products); at += len(base) { // slices.Chunk would move the caller's array to the heap
		part := products[at:min(at+len(base), len(products))]
		copy(base[:], part)
		for range k.degree - 1 {
			simd.Mul(part, part, base[:])
		}
	}
}

// finishMatern replaces each -r² with (1 + r + r²/3)·exp(-r). r is scratch of the same length.
func finishMatern(values, r []float64) {
	f64.Abs(r, values) // rounding may give a distance of zero either sign
	f64.Sqrt(r, r)
	f64.Affine(values, values, -1.0/3, 1)
	f64.Add(values, values, r)
	f64.Neg(r, r)
	simd.Decay(r)
	simd.Mul(values, values, r)
}
