//go:build amd64 && !purego

package simd

import (
	"math"

	"golang.org/x/sys/cpu"
)

const (
	avx2 instructionSet = iota + 1
	avx512
)

var setNames, combineLanes = []string{"go", "avx2", "avx512"}, []int{1, 4, 8}

func detect() instructionSet {
	switch x86 := cpu.X86; {
	case !x86.HasAVX2 || !x86.HasFMA:
		return plain
	case x86.HasAVX512F && x86.HasAVX512DQ && x86.HasAVX512VL:
		return avx512
	default:
		return avx2
	}
}

// separateAdders is true of AMD's cores from Zen 3 on, which can start two
// additions and two multiply-adds in every cycle. Intel's share their ports.
var separateAdders = func() bool {
	const authenticAMD, zen3 = 0x68747541, 0x19 // the vendor's name begins "Auth"
	_, vendor := cpuid(0)
	version, _ := cpuid(1)
	family := version>>8&0xf + version>>20&0xff
	return vendor == authenticAMD && family >= zen3
}()

func winograd(c []float64, stride int, alpha float64, a []float64, aStride int, b []float64, depth, strips int) {
	switch active {
	case avx512:
		winogradAVX512(&c[0], stride, alpha, &a[0], aStride, &b[0], depth, strips)
	case avx2:
		winogradAVX2(&c[0], stride, alpha, &a[0], aStride, &b[0], depth, strips)
	default:
		winogradPlain(c, stride, alpha, a, aStride, b, depth, strips)
	}
}

func packWinograd(dst, panel []float64, sizes, scales *[PanelWidth]float64, side Side) {
	switch rows := len(panel) / PanelWidth; {
	case active == avx512 && side == Left:
		packLeftAVX512(&dst[0], &panel[0], &sizes[0], &scales[0], rows)
	case active == avx512:
		packRightAVX512(&dst[0], &panel[0], &sizes[0], &scales[0], rows)
	case active == avx2 && side == Left:
		packLeftAVX2(&dst[0], &panel[0], &sizes[0], &scales[0], rows)
	case active == avx2:
		packRightAVX2(&dst[0], &panel[0], &sizes[0], &scales[0], rows)
	default:
		packWinogradPlain(dst, panel, sizes, scales, side)
	}
}

func squares(sums *[PanelWidth]float64, panel []float64) {
	switch active {
	case avx512:
		squaresAVX512(&sums[0], &panel[0], len(panel)/PanelWidth)
	case avx2:
		squaresAVX2(&sums[0], &panel[0], len(panel)/PanelWidth)
	default:
		squaresPlain(sums, panel)
	}
}

func tile(c []float64, stride int, alpha float64, a, b []float64, depth int) {
	switch active {
	case avx512:
		tileAVX512(&c[0], stride, alpha, &a[0], &b[0], depth)
	case avx2:
		tileAVX2(&c[0], stride, alpha, &a[0], &b[0], depth)
	default:
		tilePlain(c, stride, alpha, a, b, depth)
	}
}

func center(dst, mean, src []float64, stride int, share, scale []float64) {
	switch active {
	case avx512:
		centerAVX512(&dst[0], &mean[0], &src[0], stride, &share[0], &scale[0], len(share))
	case avx2:
		centerAVX2(&dst[0], &mean[0], &src[0], stride, &share[0], &scale[0], len(share))
	default:
		centerPlain(dst, mean, src, stride, share, scale)
	}
}

// allButOne is set throughout, but for its middle word.
var allButOne = func() (mask [2*PanelWidth + 1]uint64) {
	for i := range mask {
		mask[i] = math.MaxUint64
	}
	mask[PanelWidth] = 0
	return mask
}()

func reflectRows(panel []float64, pivot, next int, unit float64, step, dots *[PanelWidth]float64) {
	if active == plain {
		reflectPlain(panel, pivot, next, unit, step, dots)
		return
	}
	rows, start, stride := len(panel)/PanelWidth, 0, PanelWidth
	if pivot%2 == 0 { // go back up, beginning with the rows that are still in the cache
		start, stride = (rows-1)*PanelWidth, -PanelWidth
	}
	nextStep, keep := step[next], &allButOne[PanelWidth-pivot]
	step[pivot] = unit
	if active == avx512 {
		reflectAVX512(&panel[start], stride, rows, pivot, next, keep, nextStep, &step[0], &dots[0])
	} else {
		reflectAVX2(&panel[start], stride, rows, pivot, next, keep, nextStep, &step[0], &dots[0])
	}
	step[pivot] = 0
}

func combine(dst, start, m []float64, stride int, x []float64) {
	switch active {
	case avx512:
		combineAVX512(&dst[0], &start[0], len(dst), &m[0], stride, &x[0], len(x))
	case avx2:
		combineAVX2(&dst[0], &start[0], len(dst), &m[0], stride, &x[0], len(x))
	default:
		combinePlain(dst, start, m, stride, x)
	}
}

func copyRows(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	switch active {
	case avx512:
		copyRowsAVX512(&dst[0], dstStride, &src[0], srcStride, rows, cols)
	case avx2:
		copyRowsAVX2(&dst[0], dstStride, &src[0], srcStride, rows, cols)
	default:
		copyRowsPlain(dst, dstStride, src, srcStride, rows, cols)
	}
}

// transpose returns the size of the top left part that it has done.
func transpose(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) (doneRows, doneCols int) {
	if active == plain {
		return 0, 0
	}
	transposeAVX2(&dst[0], dstStride, &src[0], srcStride, rows&^3, cols&^3)
	return rows &^ 3, cols &^ 3
}

func dots(dst, m []float64, stride int, x []float64) {
	switch active {
	case avx512:
		dotsAVX512(&dst[0], len(dst), &m[0], stride, &x[0], len(x))
	case avx2:
		dotsAVX2(&dst[0], len(dst), &m[0], stride, &x[0], len(x))
	default:
		dotsPlain(dst, m, stride, x)
	}
}

// sparse returns the number of rows that it has done.
func sparse(dst, start, x, values []float64, columns, widths []uint32) int {
	switch active {
	case avx512:
		sparseAVX512(&dst[0], &start[0], &x[0], &values[0], &columns[0], &widths[0], len(dst))
	case avx2:
		sparseAVX2(&dst[0], &start[0], &x[0], &values[0], &columns[0], &widths[0], len(dst))
	default:
		return sparsePlain(dst, start, x, values, columns, widths)
	}
	return len(dst)
}

func mul(dst, a, b []float64) {
	switch active {
	case avx512:
		mulAVX512(&dst[0], &a[0], &b[0], len(dst))
	case avx2:
		mulAVX2(&dst[0], &a[0], &b[0], len(dst))
	default:
		mulPlain(dst, a, b)
	}
}

func minimum(dst, a, b []float64) {
	switch active {
	case avx512:
		minAVX512(&dst[0], &a[0], &b[0], len(dst))
	case avx2:
		minAVX2(&dst[0], &a[0], &b[0], len(dst))
	default:
		minPlain(dst, a, b)
	}
}

func maximum(dst, a, b []float64) {
	switch active {
	case avx512:
		maxAVX512(&dst[0], &a[0], &b[0], len(dst))
	case avx2:
		maxAVX2(&dst[0], &a[0], &b[0], len(dst))
	default:
		maxPlain(dst, a, b)
	}
}

func mix(dst, z, previous, leak []float64) {
	switch active {
	case avx512:
		mixAVX512(&dst[0], &z[0], &previous[0], &leak[0], len(dst))
	case avx2:
		mixAVX2(&dst[0], &z[0], &previous[0], &leak[0], len(dst))
	default:
		mixPlain(dst, z, previous, leak)
	}
}

func stepNeurons(state []float64, stride int, drive []float64, k *Neuron) uint64 {
	switch active {
	case avx512:
		return stepNeuronsAVX512(&state[0], stride, &drive[0], len(drive), k.Keep, k.Fade, k.Rest)
	case avx2:
		return stepNeuronsAVX2(&state[0], stride, &drive[0], len(drive), k.Keep, k.Fade, k.Rest)
	default:
		return stepNeuronsPlain(state, stride, drive, k)
	}
}

func tanhLeak(dst, z, previous, leak []float64) {
	switch active {
	case avx512:
		tanhLeakAVX512(&dst[0], &z[0], &previous[0], &leak[0], len(dst))
	case avx2:
		tanhLeakAVX2(&dst[0], &z[0], &previous[0], &leak[0], len(dst))
	default:
		tanhLeakPlain(dst, z, previous, leak)
	}
}

func power(dst, x []float64, exponent float64) {
	switch active {
	case avx512:
		powerAVX512(&dst[0], &x[0], len(dst), exponent)
	case avx2:
		powerAVX2(&dst[0], &x[0], len(dst), exponent)
	default:
		powerPlain(dst, x, exponent)
	}
}

func exp(dst, x []float64, least, most float64) {
	switch active {
	case avx512:
		expAVX512(&dst[0], &x[0], len(dst), least, most)
	case avx2:
		expAVX2(&dst[0], &x[0], len(dst), least, most)
	default:
		expPlain(dst, x, least, most)
	}
}

func log(dst, x []float64) {
	switch active {
	case avx512:
		logAVX512(&dst[0], &x[0], len(dst))
	case avx2:
		logAVX2(&dst[0], &x[0], len(dst))
	default:
		logPlain(dst, x)
	}
}

// interleave and separate return how many of the n rows they have done.

func interleave(m []float64, vectors *Group, from, n int) int {
	if active == plain {
		return 0
	}
	interleaveAVX2(&m[0], vectors, from, n)
	return n &^ 3
}

func separate(m []float64, vectors *Group, from, n int) int {
	if active == plain {
		return 0
	}
	separateAVX2(&m[0], vectors, from, n)
	return n &^ 3
}

func sparseGroup(dst, start, x, values []float64, columns []uint32, runs []Run) {
	switch active {
	case avx512:
		sparseGroupAVX512(&dst[0], &start[0], &x[0], &values[0], &columns[0], &runs[0], len(runs))
	case avx2:
		sparseGroupAVX2(&dst[0], &start[0], &x[0], &values[0], &columns[0], &runs[0], len(runs))
	default:
		sparseGroupPlain(dst, start, x, values, columns, runs)
	}
}

func panelGroup(dst, start, x, panel []float64) {
	switch active {
	case avx512:
		panelGroupAVX512(&dst[0], &start[0], &x[0], &panel[0], len(panel)/PanelWidth)
	case avx2:
		panelGroupAVX2(&dst[0], &start[0], &x[0], &panel[0], len(panel)/PanelWidth)
	default:
		panelGroupPlain(dst, start, x, panel)
	}
}

func shear(sum, m []float64, stride int, take, give []float64) {
	switch active {
	case avx512:
		shearAVX512(&sum[0], len(sum), &m[0], stride, &take[0], &give[0], len(take))
	case avx2:
		shearAVX2(&sum[0], len(sum), &m[0], stride, &take[0], &give[0], len(take))
	default:
		shearPlain(sum, m, stride, take, give)
	}
}

func adam(w, first, second, gradient []float64, rates *AdamRates) {
	switch active {
	case avx512:
		adamAVX512(&w[0], &first[0], &second[0], &gradient[0], len(w), &rates.First)
	case avx2:
		adamAVX2(&w[0], &first[0], &second[0], &gradient[0], len(w), &rates.First)
	default:
		adamPlain(w, first, second, gradient, rates)
	}
}

func oscillate(m, state, constants []float64) {
	switch units := len(state) / 2; active {
	case avx512:
		oscillateAVX512(&m[0], units, len(m)/units, &state[0], &constants[0])
	case avx2:
		oscillateAVX2(&m[0], units, len(m)/units, &state[0], &constants[0])
	default:
		oscillatePlain(m, state, constants)
	}
}

func countAbove(counts, thresholds, m []float64, width int) {
	switch active {
	case avx512:
		countAboveAVX512(&counts[0], &thresholds[0], len(counts)/width, &m[0], width, len(m)/width)
	case avx2:
		countAboveAVX2(&counts[0], &thresholds[0], len(counts)/width, &m[0], width, len(m)/width)
	default:
		countAbovePlain(counts, thresholds, m, width)
	}
}
