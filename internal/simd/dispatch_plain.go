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
