package simd

// Reflect is one step of a Householder factorisation of a packed panel. It adds
// row[pivot]·step to each row, and then row[next]·row to dots.
func Reflect(panel []float64, pivot, next int, step, dots *[PanelWidth]float64) {
	if _, _ = step[pivot], step[next]; len(panel) >= PanelWidth {
		reflectRows(panel, pivot, next, step, dots)
	}
}

func reflectPlain(panel []float64, pivot, next int, step, dots *[PanelWidth]float64) {
	for ; len(panel) >= PanelWidth; panel = panel[PanelWidth:] {
		row := (*[PanelWidth]float64)(panel)
		factor := row[pivot]
		entry := row[next] + factor*step[next]
		for j := range row {
			row[j] += factor * step[j]
			dots[j] += entry * row[j]
		}
	}
}
