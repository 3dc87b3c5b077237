package simd

import "testing"

func TestOscillatorKernelsMatchPlainGo(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		for n := 1; n < 80; n++ {
			rows, levels, constants := 1+n%4, 1+n%19, random(4*n)
			agree(t, (rows+2)*n,
				func(d []float64) { Oscillate(d[2*n:], d[:2*n], constants) },
				func(d []float64) { oscillatePlain(d[2*n:], d[:2*n], constants) })

			m, thresholds := random(rows*n), random(levels*n)
			thresholds[0] = m[0] // a tie does not count
			agree(t, levels*n,
				func(d []float64) { CountAbove(d, thresholds, m, n) },
				func(d []float64) { countAbovePlain(d, thresholds, m, n) })
		}
	})
}
