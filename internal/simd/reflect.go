package simd

import "slices"

// Reflect is one step of a Householder factorisation of a packed panel. It adds
// row[pivot]·step to each row and multiplies row[pivot] by unit, and then adds
// row[next]·row to dots. step is zero up to and including the pivot.
func Reflect(panel []float64, pivot, next int, unit float64, step, dots *[PanelWidth]float64) {
	if _, _ = step[pivot], step[next]; len(panel) >= PanelWidth {
		reflectRows(panel, pivot, next, unit, step, dots)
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
			row[pivot] = factor * unit
			for j := range row {
				row[j] += factor * step[j]
				sums[j] += entry * row[j]
			}
		}
		for j, sum := range sums {
			dots[j] += sum
		}
	}
}
