package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/internal/simd"
)

// gradedColumns returns columns whose scales run from 1e-8 to 1e8 in no order.
// They are noise, slow waves, offsets or single spikes, and one is zero.
func gradedColumns(rows, cols int) Matrix {
	rng, m := rand.New(rand.NewPCG(1, 2)), New(rows, cols)
	for j, rank := range rng.Perm(cols) {
		scale, phase := math.Pow(10, 16*float64(rank)/float64(cols-1)-8), rng.Float64()
		for i := range rows {
			kinds := []float64{rng.NormFloat64(), math.Sin(6*phase + float64(i)/40), 5 + rng.Float64(), 0}
			if i == j%rows {
				kinds[3] = 1 + phase
			}
			if j != 7 {
				Row(m, i)[j] = scale * kinds[j%len(kinds)]
			}
		}
	}
	return m
}

// exactDot returns a·b as the sum of two numbers (Ogita, Rump and Oishi, 2005).
func exactDot(a, b []float64) (high, low float64) {
	for k, x := range a {
		product := float64(x * b[k])
		sum := high + product
		part := sum - high
		low += (high - (sum - part)) + (product - part) + math.FMA(x, b[k], -product)
		high = sum
	}
	return high, low
}

// gramError returns the largest error in the upper triangle of XᵀX, as a share of
// the lengths of the entry's two columns.
func gramError(t *testing.T, x Matrix, entry func(i, j int) (high, low float64)) (worst float64) {
	t.Helper()
	columns := Transpose(x)
	for i := range x.Cols {
		for j := i; j < x.Cols; j++ {
			a, b := Row(columns, i), Row(columns, j)
			high, low := entry(i, j)
			wantHigh, wantLow := exactDot(a, b)
			if size := math.Sqrt(simd.Dot(a, a) * simd.Dot(b, b)); size > 0 {
				worst = max(worst, math.Abs((high-wantHigh)+(low-wantLow))/size)
			} else {
				require.Zero(t, high, "a column of zeros has exact products")
			}
		}
	}
	return worst
}

func TestFastKernelsAreAsAccurateAsPlainOnes(t *testing.T) {
	const cols = 301
	x := gradedColumns(Depth, cols)
	for name, measure := range map[string]func(*Panels) float64{
		"Gram": func(p *Panels) float64 {
			product := Product{C: New(cols, cols), Alpha: 1, A: p, B: p, Upper: true}
			product.Run()
			return gramError(t, x, func(i, j int) (float64, float64) { return Row(product.C, i)[j], 0 })
		},
		"QR": func(p *Panels) float64 {
			r := New(cols, cols)
			new(QR).Add(r, p, nil)
			l := Transpose(r)
			return gramError(t, x, func(i, j int) (float64, float64) { return exactDot(Row(l, i)[:i+1], Row(l, j)) })
		},
	} {
		var p Panels
		p.Pack(x)
		fast := measure(&p)
		p.Pack(x)
		restore := simd.UsePlain()
		plain := measure(&p)
		restore()
		t.Logf("%s: %.2g on %s, %.2g on plain Go", name, fast, simd.Name(), plain)
		require.LessOrEqual(t, fast, 4*plain, name)
		require.Less(t, plain, 1e-13, name)
	}
}
