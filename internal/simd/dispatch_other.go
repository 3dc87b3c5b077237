//go:build !amd64 || purego

package simd

// These kernels have assembly only on amd64.

const separateAdders = false

func winograd(c []float64, stride int, alpha float64, a []float64, aStride int, b []float64, depth, strips int) {
	winogradPlain(c, stride, alpha, a, aStride, b, depth, strips)
}

func packWinograd(dst, panel []float64, sizes, scales *[PanelWidth]float64, side Side) {
	packWinogradPlain(dst, panel, sizes, scales, side)
}

func copyRows(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	copyRowsPlain(dst, dstStride, src, srcStride, rows, cols)
}

func transpose([]float64, int, []float64, int, int, int) (doneRows, doneCols int) { return 0, 0 }

func mul(dst, a, b []float64) {
	mulPlain(dst, a, b)
}

func minimum(dst, a, b []float64) {
	minPlain(dst, a, b)
}

func maximum(dst, a, b []float64) {
	maxPlain(dst, a, b)
}

func mix(dst, z, previous, leak []float64) {
	mixPlain(dst, z, previous, leak)
}

func stepNeurons(state []float64, stride int, drive []float64, k *Neuron) uint64 {
	return stepNeuronsPlain(state, stride, drive, k)
}

func power(dst, x []float64, exponent float64) {
	powerPlain(dst, x, exponent)
}

func exp(dst, x []float64, least, most float64) {
	expPlain(dst, x, least, most)
}

func log(dst, x []float64) {
	logPlain(dst, x)
}

func interleave([]float64, *Group, int, int) int { return 0 }

func separate([]float64, *Group, int, int) int { return 0 }

func shear(sum, m []float64, stride int, take, give []float64) {
	shearPlain(sum, m, stride, take, give)
}

func adam(w, first, second, gradient []float64, rates *AdamRates) {
	adamPlain(w, first, second, gradient, rates)
}

func oscillate(m, state, constants []float64) {
	oscillatePlain(m, state, constants)
}

func countAbove(counts, thresholds, m []float64, width int) {
	countAbovePlain(counts, thresholds, m, width)
}
