package simd

import "testing"

func TestLearningKernelsMatchPlainGo(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		for n := 1; n < 80; n++ {
			rows, stride := 1+n%4, n+3
			take, give, gradient, rates := random(rows), random(rows), random(n), &AdamRates{0.1, 0.2, 0.9, 0.3, 0.01}
			agree(t, (rows+1)*stride,
				func(d []float64) { Shear(d[:n], d[stride:], stride, take, give) },
				func(d []float64) { shearPlain(d[:n], d[stride:], stride, take, give) })

			step := func(kernel func(w, first, second, gradient []float64, rates *AdamRates)) func([]float64) {
				return func(d []float64) {
					mulPlain(d[2*stride:], d[2*stride:], d[2*stride:])
					kernel(d[:n], d[stride:], d[2*stride:], gradient, rates)
				}
			}
			agree(t, 3*stride, step(Adam), step(adamPlain))
		}
	})
}
