package optics

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/internal/linalg"
)

func TestEveryMethodOfFilteringAgrees(t *testing.T) {
	for _, c := range []struct{ rows, columns, padding int }{{1, 9, 2}, {7, 1, 1}, {4, 4, 1}, {5, 26, 1}, {27, 6, 3}} {
		g, x, y := Grid{Rows: c.rows, Columns: c.columns}, axis{count: c.columns * c.padding, step: 1}, axis{count: c.rows * c.padding, step: 2}
		f, err := newFilter(g, x.count, y.count, func(m, n int) complex128 {
			return phasor(x.wavenumber(m)*x.wavenumber(m)) + phasor(y.wavenumber(n)*y.wavenumber(n))
		})
		require.NoError(t, err)
		field := g.each(func(row, column int) complex128 { return phasor(float64(row*row + 3*column*column)) })
		want := slices.Clone(field)
		f.byFFT()(want)
		for _, method := range []Operator{f.byHartley(), tabulate(f.byFFT(), g.Pixels())} {
			kernel := method()
			kernel(slices.Clone(want)) // which must leave nothing behind
			got := slices.Clone(field)
			kernel(got)
			require.InDeltaSlice(t, linalg.Parts(want), linalg.Parts(got), 1e-13, "%v", c)
		}
	}
}
