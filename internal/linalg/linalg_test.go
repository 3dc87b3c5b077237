package linalg_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

func random(rows, cols int, density float64) *mat.Dense {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	m := mat.NewDense(rows, cols, nil)
	m.Apply(func(_, _ int, _ float64) float64 {
		if rng.Float64() > density {
			return 0
		}
		return rng.NormFloat64()
	}, m)
	return m
}

func gram(m mat.Matrix) *mat.Dense {
	var g mat.Dense
	g.Mul(m.T(), m)
	return &g
}

func upper(m linalg.Matrix) *mat.Dense {
	u := mat.DenseCopyOf(linalg.Dense(m))
	for i := range m.Rows {
		clear(u.RawRowView(i)[:i])
	}
	return u
}

func TestFactorsReproduceTheGramMatrix(t *testing.T) {
	for _, n := range []int{1, 7, 24, 25, 131, 301} {
		x := random(2*linalg.Depth, n, 1)
		want := gram(x)

		factor := linalg.Clone(want.RawMatrix())
		require.NoError(t, linalg.Cholesky(t.Context(), factor))
		require.True(t, mat.EqualApprox(want, gram(upper(factor)), 1e-11), "Cholesky of %d", n)

		var qr linalg.QR
		var tile linalg.Panels
		r := linalg.New(n, n)
		for top := 0; top < 2*linalg.Depth; top += linalg.Depth {
			tile.Pack(linalg.View(x.RawMatrix(), top, 0, linalg.Depth, n))
			qr.Add(r, &tile, nil)
		}
		require.True(t, mat.EqualApprox(want, gram(upper(r)), 1e-11), "QR of %d", n)

		solution := random(1, n, 1)
		var b mat.Dense
		b.Mul(solution, want)
		linalg.SolveUpperTransposed(r, b.RawRowView(0))
		linalg.SolveUpper(r, b.RawMatrix())
		require.True(t, mat.EqualApprox(solution, &b, 1e-11), "solving with %d", n)
	}
	require.ErrorIs(t, linalg.Cholesky(t.Context(), mat.NewDense(2, 2, []float64{1, 2, 2, 1}).RawMatrix()), linalg.ErrNotPositive)
}

func TestEveryLayoutMultipliesAlike(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {1, 40}, {37, 3}, {3, 37}, {37, 37}, {53, 301}} {
		for _, density := range []float64{0, 0.1, 1} {
			m := random(shape[0], shape[1], density)
			operator := linalg.NewOperator(m)
			require.True(t, mat.Equal(m, operator.Matrix()))
			for _, vectors := range []int{1, 29} {
				x, start, got := random(vectors, shape[1], 1), random(1, shape[0], 1), mat.NewDense(vectors, shape[0], nil)
				operator.NewBatch().Apply(got.RawMatrix().Data, start.RawRowView(0), x.RawMatrix().Data)
				var want mat.Dense
				want.Mul(x, m.T())
				want.Apply(func(_, j int, v float64) float64 { return v + start.At(0, j) }, &want)
				require.True(t, mat.EqualApprox(&want, got, 1e-12), "%v at density %v", shape, density)
			}
		}
	}
}

func TestLQInPartsGivesBackItsRows(t *testing.T) {
	for _, size := range [][3]int{{1, 0, 2}, {8, 3, 29}, {40, 61, 250}, {24, 200, 487}} {
		rows, cols := size[0]+size[1], size[2]
		x, lq := random(rows, cols+2, 1), linalg.LQ{Cols: cols}
		for _, part := range [][2]int{{0, size[0]}, {size[0], size[1]}} {
			if part[1] > 0 {
				var tile linalg.Panels
				tile.Pack(linalg.View(x.RawMatrix(), part[0], 0, part[1], cols+2))
				require.NoError(t, lq.Add(t.Context(), &tile))
			}
		}
		l := linalg.New(rows, rows)
		lq.LTo(l)
		for _, some := range []int{min(rows, 3), rows} {
			got := lq.Expand(linalg.View(l, rows-some, 0, some, rows))
			require.True(t, mat.EqualApprox(x.Slice(rows-some, rows, 0, cols), linalg.Dense(got), 1e-12), size)
		}
	}
}
