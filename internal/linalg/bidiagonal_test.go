package linalg

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

// awkward gives entry (i, j) of some matrices, from a normal number.
var awkward = map[string]func(i, j int, v float64) float64{
	"full":     func(_, _ int, v float64) float64 { return v },
	"huge":     func(_, _ int, v float64) float64 { return 1e100 * v },
	"zero":     func(_, _ int, _ float64) float64 { return 0 },
	"graded":   func(i, _ int, v float64) float64 { return v * math.Pow(0.5, float64(i)) },
	"rising":   func(_, j int, v float64) float64 { return v * math.Pow(2, float64(j)) },
	"rank one": func(i, j int, _ float64) float64 { return float64((i + 1) * (j%5 - 2)) },
	"gaps":     func(i, j int, v float64) float64 { return v * float64(min(i%3, j%4)) },
	"identity": func(i, j int, _ float64) float64 { return float64(1 - min(1, (i-j)*(i-j))) },
	"shift":    func(i, j int, _ float64) float64 { return float64(1 - min(1, (i+1-j)*(i+1-j))) },
}

func system(n int, entry func(i, j int, v float64) float64) *mat.Dense {
	m, rng := mat.NewDense(n, n+2, nil), rand.New(rand.NewPCG(1, uint64(n)))
	m.Apply(func(i, j int, _ float64) float64 {
		if j >= n {
			return rng.NormFloat64()
		}
		return entry(i, j, rng.NormFloat64())
	}, m)
	return m
}

func TestBidiagonalAgreesWithGonum(t *testing.T) {
	for name, entry := range awkward {
		for _, n := range []int{1, 2, 3, 24, 25, 48, 101} {
			label, m := fmt.Sprint(name, n), system(n, entry)
			var svd mat.SVD
			require.True(t, svd.Factorize(m.Slice(0, n, 0, n), mat.SVDThin))
			values := svd.Values(nil)
			size := max(values[0], 1e-100)
			alpha := 1e-4 * size * size
			var u, v, want mat.Dense
			svd.UTo(&u)
			svd.VTo(&v)
			wantFreedom := 0.0
			gains := mat.NewDiagDense(n, nil)
			for k, sigma := range values {
				gains.SetDiag(k, sigma/(sigma*sigma+alpha))
				wantFreedom += sigma * gains.At(k, k)
			}
			want.Product(m.Slice(0, n, n, n+2).T(), &u, gains, v.T())

			b, err := NewBidiagonal(t.Context(), m.RawMatrix())
			require.NoError(t, err)
			ridge := b.band.Ridge(alpha)
			squares, freedom := b.Leftover(alpha)
			var miss mat.Dense
			miss.Mul(m.Slice(0, n, 0, n), want.T())
			miss.Sub(&miss, m.Slice(0, n, n, n+2))
			require.InDelta(t, mat.Dot(miss.ColView(1), miss.ColView(1)), squares[1], 1e-9, label)
			require.InDelta(t, wantFreedom, freedom, 1e-10, label)
			var seen []float64
			filtered, err := b.Filter(t.Context(), func(sigma float64) float64 {
				seen = append(seen, sigma)
				return sigma / (sigma*sigma + alpha)
			})
			require.NoError(t, err, label)
			slices.Sort(seen)
			slices.Reverse(seen)
			require.InDeltaSlice(t, values, seen, 1e-14*size, label)
			for r := range 2 {
				require.InDeltaSlice(t, want.RawRowView(r), Row(ridge, r), 1e-10/size, label)
				require.InDeltaSlice(t, want.RawRowView(r), Row(filtered, r), 1e-10/size, label)
			}
		}
	}
}

func TestBidiagonalIgnoresWorkersAndStops(t *testing.T) {
	m := system(200, awkward["full"]).RawMatrix()
	solve := func(workers int) Matrix {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(workers))
		b, err := NewBand(t.Context(), m)
		require.NoError(t, err)
		return b.Ridge(1e-9)
	}
	require.Equal(t, solve(1), solve(3))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := NewBidiagonal(ctx, m)
	require.ErrorIs(t, err, context.Canceled)
}
