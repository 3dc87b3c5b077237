package simd

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestDecay(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		for n := range 70 {
			agree(t, n, Decay, func(d []float64) { expPlain(d, d, -300, 0) })
		}
		x := []float64{math.NaN(), math.Inf(-1), -250, -30, -1e-9, 1e-9}
		Decay(x)
		require.True(t, math.IsNaN(x[0]))
		require.InEpsilonSlice(t, []float64{math.Exp(-300), math.Exp(-250), math.Exp(-30), math.Exp(-1e-9), 1}, x[1:], 1e-15)
	})
}

func TestExpAndLogAreRightForEveryNumber(t *testing.T) {
	const eps, inf = 0x1p-52, math.MaxFloat64
	x := append(magnitudes(), math.NaN(), math.Copysign(0, -1), -5e-324, 1e-310, 0x1p-1022, 1, 1+eps, 1-eps/2)
	for e := 700.0; e < 750; e += 0.07 {
		x = append(x, e, -e, math.Exp(-e))
	}
	onEverySet(t, func(t *testing.T) {
		for n := range 70 {
			a := random(n)
			agree(t, n, func(d []float64) { Exp(d, a) }, func(d []float64) { expPlain(d, a, -inf, inf) })
			Mul(a, a, a)
			agree(t, n, func(d []float64) { Log(d, a) }, func(d []float64) { logPlain(d, a) })
		}
		check := func(name string, kernel, twin func(dst, x []float64), tolerance float64) {
			got, want := slices.Clone(x), slices.Clone(x)
			kernel(got, got)
			twin(want, want)
			for i, w := range want {
				if cmp.Compare(w, got[i]) != 0 && !(math.Abs(w-got[i]) <= min(tolerance*math.Abs(w), 1e300)+5e-324) {
					t.Fatalf("%s(%g) = %g; want %g", name, x[i], got[i], w)
				}
			}
		}
		check("exp", Exp, func(dst, x []float64) { expPlain(dst, x, -inf, inf) }, 2*eps)
		check("log", Log, logPlain, 3*eps)

		edges := []float64{709.75, -745, 5e-324}
		Exp(edges[:2], edges)
		Log(edges[2:], edges[2:])
		require.InEpsilonSlice(t, []float64{1.7398368732641605e308, 5e-324, -1074 * math.Ln2}, edges, 2*eps)
	})
}
