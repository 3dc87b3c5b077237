package simd

import "slices"

// Reflect is one step of a Householder factorisation of a packed panel. It adds
// row[pivot]·step to each row and multiplies row[pivot] by unit, and then adds
// row[next]·row to dots. step[pivot] and dots[pivot] are zero beforehand.
func Reflect(panel []float64, pivot, next int, unit float64, step, dots *[PanelWidth]float64) {
	if _, _ = step[pivot], step[next]; len(panel) >= PanelWidth {
		reflectRows(panel, pivot, next, unit, step, dots)
		dots[pivot] *= unit // the kernels sum it before they scale it
	}
}

// reflectGroup rows are summed apart, which rounds less than one long sum.
const reflectGroup = 16

func reflectPlain(panel []float64, pivot, next int, unit float64, step, dots *[PanelWidth]float64) {
	for group := range slices.Chunk(panel, reflectGroup*PanelWidth) {
		var sums [PanelWidth]float64
		for ; len(group) >= PanelWidth; group = group[PanelWidth:] {
			row := (*[PanelWidth]float64)(group)
			factor := row[pivot]
			entry := row[next] + factor*step[next]
			for j := range row {
				row[j] += factor * step[j]
				sums[j] += entry * row[j]
			}
			row[pivot] = factor * unit
		}
		for j, sum := range sums {
			dots[j] += sum
		}
	}
}
