//go:build (!amd64 && !arm64) || purego

package simd

var setNames, combineLanes = []string{"go"}, []int{1}

func detect() instructionSet { return plain }

func tile(c []float64, stride int, alpha float64, a, b []float64, depth int) {
	tilePlain(c, stride, alpha, a, b, depth)
}

func tanhLeak(dst, z, previous, leak []float64) {
	tanhLeakPlain(dst, z, previous, leak)
}

func center(dst, mean, src []float64, stride int, share, scale []float64) {
	centerPlain(dst, mean, src, stride, share, scale)
}

func reflectRows(panel []float64, pivot, next int, unit float64, step, dots *[PanelWidth]float64) {
	reflectPlain(panel, pivot, next, unit, step, dots)
}

func combine(dst, start, m []float64, stride int, x []float64) {
	combinePlain(dst, start, m, stride, x)
}

func dots(dst, m []float64, stride int, x []float64) {
	dotsPlain(dst, m, stride, x)
}

func sparse(dst, start, x, values []float64, columns, widths []uint32) int {
	return sparsePlain(dst, start, x, values, columns, widths)
}

func sparseGroup(dst, start, x, values []float64, columns []uint32, runs []Run) {
	sparseGroupPlain(dst, start, x, values, columns, runs)
}

func panelGroup(dst, start, x, panel []float64) {
	panelGroupPlain(dst, start, x, panel)
}

func squares(sums *[PanelWidth]float64, panel []float64) {
	squaresPlain(sums, panel)
}
