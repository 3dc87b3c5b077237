//go:build !purego

package simd

import (
	"math"
	"slices"
)

// Every arm64 processor has NEON.
const neon instructionSet = 1

var setNames, combineLanes = []string{"go", "neon"}, []int{1, 2}

func detect() instructionSet { return neon }

//go:noescape
func tileNEON(c *float64, stride int, alpha float64, a, b *float64, depth int)

//go:noescape
func tanhLeakNEON(dst, z, previous, leak *float64, n int, constants *float64)

func tile(c []float64, stride int, alpha float64, a, b []float64, depth int) {
	if active == plain {
		tilePlain(c, stride, alpha, a, b, depth)
		return
	}
	tileNEON(&c[0], stride, alpha, &a[0], &b[0], depth)
}

//go:noescape
func centerNEON(dst, mean, src *float64, stride int, share, scale *float64, rows int)

func center(dst, mean, src []float64, stride int, share, scale []float64) {
	if active == plain {
		centerPlain(dst, mean, src, stride, share, scale)
		return
	}
	for j := 0; j < PanelWidth; j += 8 {
		centerNEON(&dst[j], &mean[j], &src[j], stride, &share[0], &scale[0], len(share))
	}
}

//go:noescape
func squaresNEON(sums, panel *float64, rows int)

func squares(sums *[PanelWidth]float64, panel []float64) {
	if active == plain {
		squaresPlain(sums, panel)
		return
	}
	squaresNEON(&sums[0], &panel[0], len(panel)/PanelWidth)
}

//go:noescape
func reflectNEON(panel *float64, rows, pivot, next int, unit float64, step, dots *float64)

func reflectRows(panel []float64, pivot, next int, unit float64, step, dots *[PanelWidth]float64) {
	if active == plain {
		reflectPlain(panel, pivot, next, unit, step, dots)
		return
	}
	before := dots[pivot]
	dots[pivot] = 0
	for group := range slices.Chunk(panel, reflectGroup*PanelWidth) {
		reflectNEON(&group[0], len(group)/PanelWidth, pivot, next, unit, &step[0], &dots[0])
	}
	dots[pivot] = before + unit*dots[pivot] // the kernel sums the pivot before it scales it
}

//go:noescape
func combineNEON(dst, start *float64, n int, m *float64, stride int, x *float64, rows int)

func combine(dst, start, m []float64, stride int, x []float64) {
	if active == plain {
		combinePlain(dst, start, m, stride, x)
		return
	}
	combineNEON(&dst[0], &start[0], len(dst), &m[0], stride, &x[0], len(x))
}

//go:noescape
func dotsNEON(dst *float64, rows int, m *float64, stride int, x *float64, n int)

func dots(dst, m []float64, stride int, x []float64) {
	if active == plain {
		dotsPlain(dst, m, stride, x)
		return
	}
	dotsNEON(&dst[0], len(dst), &m[0], stride, &x[0], len(x))
}

//go:noescape
func sparseNEON(dst, start, x, values *float64, columns, widths *uint32, slices int)

func sparse(dst, start, x, values []float64, columns, widths []uint32) int {
	if active == plain || len(dst) < SliceRows {
		return sparsePlain(dst, start, x, values, columns, widths)
	}
	sparseNEON(&dst[0], &start[0], &x[0], &values[0], &columns[0], &widths[0], len(dst)/SliceRows)
	return len(dst) - len(dst)%SliceRows
}

//go:noescape
func sparseGroupNEON(dst, start, x, values *float64, columns *uint32, runs *Run, slices int)

func sparseGroup(dst, start, x, values []float64, columns []uint32, runs []Run) {
	if active == plain {
		sparseGroupPlain(dst, start, x, values, columns, runs)
		return
	}
	sparseGroupNEON(&dst[0], &start[0], &x[0], &values[0], &columns[0], &runs[0], len(runs))
}

//go:noescape
func panelGroupNEON(dst, start, x, panel *float64, depth int)

func panelGroup(dst, start, x, panel []float64) {
	if active == plain {
		panelGroupPlain(dst, start, x, panel)
		return
	}
	panelGroupNEON(&dst[0], &start[0], &x[0], &panel[0], len(panel)/PanelWidth)
}

// tanhConstants are those of tanhLeak in _asm/elementwise.go, in their order of use.
var tanhConstants = [...]float64{
	20, 1.5*(1<<52) + 1022, 2 * math.Log2E, math.Ln2 / 2, 0.5,
	105.06661403593775, 945.6995315401576, 420.29979121598484, 15.006659535080374,
	math.Copysign(0, -1),
}

func tanhLeak(dst, z, previous, leak []float64) {
	if active == plain {
		tanhLeakPlain(dst, z, previous, leak)
		return
	}
	whole := len(dst) &^ 7
	if whole > 0 {
		tanhLeakNEON(&dst[0], &z[0], &previous[0], &leak[0], whole, &tanhConstants[0])
	}
	if whole < len(dst) {
		var last [3][8]float64
		copy(last[0][:], z[whole:])
		copy(last[1][:], previous[whole:])
		copy(last[2][:], leak[whole:])
		tanhLeakNEON(&last[0][0], &last[0][0], &last[1][0], &last[2][0], 8, &tanhConstants[0])
		copy(dst[whole:], last[0][:])
	}
}
