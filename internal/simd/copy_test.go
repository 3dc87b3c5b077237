package simd

import "testing"

func TestCopyRowsMatchesPlainGo(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		for cols := range 40 {
			rows, to, from := cols%5, cols+cols%3, cols+cols%2
			src := random(rows * from)
			agree(t, rows*to,
				func(d []float64) { CopyRows(d, to, src, from, rows, cols) },
				func(d []float64) { copyRowsPlain(d, to, src, from, rows, cols) })
		}
	})
}
