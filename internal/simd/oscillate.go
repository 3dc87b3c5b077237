package simd

import "math"

// Oscillate takes complex units through the rows of m, which hold their drives u:
// z = pole·z + gain·u. It replaces each drive with the real part of z. The state is
// the real parts and then the imaginary ones, and the constants are those of the
// poles and then those of the gains.
func Oscillate(m, state, constants []float64) {
	if units := len(state) / 2; units > 0 && len(m) >= units {
		_ = constants[4*units-1]
		oscillate(m, state, constants)
	}
}

// CountAbove adds to each of counts the number of rows of m whose value in that
// column is above the column's threshold. Counts and thresholds have the same shape:
// any number of rows, as wide as those of m.
func CountAbove(counts, thresholds, m []float64, width int) {
	if width > 0 && len(counts) >= width && len(m) >= width {
		_ = thresholds[len(counts)-1]
		countAbove(counts, thresholds, m, width)
	}
}

func oscillatePlain(m, state, constants []float64) {
	n := len(state) / 2
	re, im := state[:n], state[n:][:n]
	poleRe, poleIm, gainRe, gainIm := constants[:n], constants[n:][:n], constants[2*n:][:n], constants[3*n:][:n]
	for ; len(m) >= n; m = m[n:] {
		for i, u := range m[:n] {
			re[i], im[i] = gainRe[i]*u-poleIm[i]*im[i]+poleRe[i]*re[i], gainIm[i]*u+poleIm[i]*re[i]+poleRe[i]*im[i]
			m[i] = re[i]
		}
	}
}

func countAbovePlain(counts, thresholds, m []float64, width int) {
	for ; len(m) >= width; m = m[width:] {
		for top := 0; top+width <= len(counts); top += width {
			count, threshold := counts[top:][:width], thresholds[top:][:width]
			for i, x := range m[:width] {
				// The sign bit spares a branch that could not be predicted. Adding 0 turns -0 into 0.
				count[i] += float64(int64(math.Float64bits(threshold[i]-x+0) >> 63))
			}
		}
	}
}
