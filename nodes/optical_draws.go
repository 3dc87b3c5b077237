package nodes

import (
	"math/rand/v2"
)

// drawRecorder records the random numbers that elements draw, or plays them back. A
// saved model thus keeps the masks of any element, ours or a user's.
type drawRecorder struct {
	rng    *rand.Rand // nil when playing back
	values []float64
	used   int
}

func (t *drawRecorder) Float64() float64 {
	if t.rng != nil {
		t.values = append(t.values, t.rng.Float64())
	}
	if t.used++; t.used > len(t.values) {
		return 0.5 // the caller finds from the count that too few were saved
	}
	return t.values[t.used-1]
}
