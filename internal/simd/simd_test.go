package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func onEverySet(t *testing.T, test func(t *testing.T)) {
	defer func(best instructionSet) { active = best }(active)
	for active = detect(); active >= plain; active-- {
		t.Run(Name(), test)
	}
}

func random(n int) []float64 {
	rng := rand.New(rand.NewPCG(uint64(n), draws))
	draws++
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

var draws uint64

// agree runs a kernel and its plain form on copies of one buffer, whose ends
// neither may touch.
func agree(t *testing.T, n int, kernel, twin func(dst []float64)) {
	t.Helper()
	const guard = 9
	got := random(n + 2*guard)
	want := slices.Clone(got)
	kernel(got[guard : guard+n])
	twin(want[guard : guard+n])
	require.InDeltaSlice(t, want, got, 1e-12, "length %d", n)
}

func TestKernelsMatchPlainGo(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		for n := 1; n < 140; n++ {
			rows, stride := 1+n%11, n+3
			m, a, b, c, x := random(rows*stride), random(n), random(n), random(n), random(rows)
			agree(t, n, func(d []float64) { Combine(d, a, m, stride, x) }, func(d []float64) { combinePlain(d, a, m, stride, x) })
			agree(t, rows, func(d []float64) { AddDots(d, m, stride, a) }, func(d []float64) { dotsPlain(d, m, stride, a) })
			agree(t, n, func(d []float64) { Mul(d, a, b) }, func(d []float64) { mulPlain(d, a, b) })
			agree(t, n, func(d []float64) { Min(d, a, b) }, func(d []float64) { minPlain(d, a, b) })
			agree(t, n, func(d []float64) { Max(d, a, b) }, func(d []float64) { maxPlain(d, a, b) })
			agree(t, n, func(d []float64) { Mix(d, a, b, c) }, func(d []float64) { mixPlain(d, a, b, c) })
			if k, fired := (&Neuron{0.9, 0.8, 2}), [2]uint64{}; n <= MaxNeurons {
				agree(t, 4*stride, func(d []float64) { fired[0] = StepNeurons(d, stride, a, k) }, func(d []float64) { fired[1] = stepNeuronsPlain(d, stride, a, k) })
				require.Equal(t, fired[1], fired[0])
			}
			agree(t, n, func(d []float64) { TanhLeak(d, a, b, c) }, func(d []float64) { tanhLeakPlain(d, a, b, c) })

			left, right := random(n*PanelWidth), random(n*PanelWidth)
			agree(t, TileRows*31,
				func(d []float64) { Tile(d, 31, -0.5, left[16:], right, n) },
				func(d []float64) { tilePlain(d, 31, -0.5, left[16:], right, n) })

			agree(t, PanelWidth,
				func(d []float64) { AddSquares((*[PanelWidth]float64)(d), left) },
				func(d []float64) { squaresPlain((*[PanelWidth]float64)(d), left) })
			agree(t, n*(rows+2),
				func(d []float64) { Transpose(d, rows+2, m, stride, rows, n) },
				func(d []float64) { transposePlain(d, rows+2, m, stride, rows, n) })
			agree(t, rows*stride,
				func(d []float64) { Transpose(d, stride, left, PanelWidth, n, rows) },
				func(d []float64) { transposePlain(d, stride, left, PanelWidth, n, rows) })

			require.InEpsilon(t, Dot(left[1:], left[1:]), SumOfSquares(left[1:]), 1e-14)

			src, share := random(n*29), slices.Repeat([]float64{1 / float64(n)}, n)
			agree(t, (n+1)*PanelWidth,
				func(d []float64) { Center(d[PanelWidth:], d, src, 29, share, a) },
				func(d []float64) { centerPlain(d[PanelWidth:], d, src, 29, share, a) })

			widths := []uint32{uint32(n % 7), 0, 5}
			values := random(SliceRows * (n%7 + 5))
			columns := make([]uint32, len(values))
			for i := range columns {
				columns[i] = uint32(i * 37 % n)
			}
			first, whole := random(3*SliceRows), make([]float64, 3*SliceRows)
			sparsePlain(whole, first, a, values, columns, widths)
			agree(t, len(whole)-n%SliceRows, func(d []float64) { Sparse(d, first, a, values, columns, widths) }, func(d []float64) { copy(d, whole) })

			many, start := random(n*GroupSize), random(PanelWidth*GroupSize)
			runs := []Run{{5 * SliceRows, n % 7 * SliceRows}, {0, 0}, {SliceRows, 3 * SliceRows}}
			agree(t, len(start),
				func(d []float64) { SparseGroup(d, start, many, values, columns, runs) },
				func(d []float64) { sparseGroupPlain(d, start, many, values, columns, runs) })
			agree(t, len(start),
				func(d []float64) { PanelGroup(d, start, many, left) },
				func(d []float64) { panelGroupPlain(d, start, many, left) })
			group := func(d []float64) *Group { return (*Group)(slices.Collect(slices.Chunk(d, n))) }
			agree(t, len(many), func(d []float64) { Interleave(d, group(many), n/3, n) }, func(d []float64) { interleavePlain(d, group(many), n/3, n) })
			agree(t, len(many), func(d []float64) { Separate(group(d), many, n/3, n) }, func(d []float64) { separatePlain(many, group(d), n/3, n) })
		}
	})
}

// magnitudes spans float64, most densely around 1, with both signs.
func magnitudes() []float64 {
	x := []float64{0, 5e-324, math.MaxFloat64, math.Inf(1), math.Inf(-1)}
	for e := -700.0; e < 700; e += 0.001 + math.Abs(e)/500 {
		x = append(x, math.Exp(e), -math.Exp(e))
	}
	return x
}

func TestTanhIsRightToRounding(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		z := append(magnitudes(), math.NaN())
		got := make([]float64, len(z))
		TanhLeak(got, z, got, slices.Repeat([]float64{1}, len(z)))
		require.True(t, math.IsNaN(got[len(z)-1]))
		for i, v := range z[:len(z)-1] {
			require.InDelta(t, math.Tanh(v), got[i], 7e-16*math.Abs(math.Tanh(v)), "tanh(%g)", v)
		}
	})
}

func TestSignedPower(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		x := magnitudes()
		got := make([]float64, len(x))
		for _, exponent := range []float64{0, 0.5, 1.5, 7.3} {
			SignedPower(got, x, exponent)
			for i, v := range x {
				if want := signedPower(v, exponent); got[i] != want {
					require.InEpsilon(t, want, got[i], 1e-15*(2+math.Abs(exponent*math.Log(math.Abs(v)))), "%g^%g", v, exponent)
				}
			}
		}
	})
}

func TestMinAndMaxKeepNaN(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		x := []float64{math.NaN()}
		Min(x, x, []float64{0})
		Max(x, x, []float64{0})
		require.True(t, math.IsNaN(x[0]))
	})
}

func TestNonFinite(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		x := slices.Repeat([]float64{1e300}, 50)
		require.Equal(t, -1, NonFinite(x))
		x[47] = math.NaN()
		require.Equal(t, 47, NonFinite(x))
		x[2] = math.Inf(-1)
		require.Equal(t, 2, NonFinite(x))
	})
}
