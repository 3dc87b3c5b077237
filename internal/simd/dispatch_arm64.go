//go:build !purego

package simd

import "math"

// Every arm64 processor has NEON.
const neon instructionSet = 1

var setNames, combineLanes = []string{"go", "neon"}, []int{1, 1}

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

const ln2High = 0x1.62e42fefa39efp-1

var tanhConstants = [...]float64{
	20, 1.5*(1<<52) + 1023, math.Log2E, ln2High, math.Ln2 - ln2High,
	1.0 / 6227020800, 1.0 / 479001600, 1.0 / 39916800, 1.0 / 3628800, 1.0 / 362880, 1.0 / 40320, // 1/13! onwards
	1.0 / 5040, 1.0 / 720, 1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1,
	2, math.Copysign(0, -1),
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
