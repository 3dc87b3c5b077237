package sweep

import (
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/halton"
)

func init() {
	RegisterSampler("random", Random{})
	RegisterSampler("halton", Halton{})
}

// Random draws every coordinate uniformly and independently.
type Random struct{}

// Adaptive implements [Sampler].
func (Random) Adaptive() bool { return false }

// Start implements [Sampler].
func (Random) Start(space Space, _ int, seed graph.Seed) (Search, error) {
	rng := seed.Rand("random")
	return nonAdaptiveSearch(func() Point { return randomPoint(len(space), rng) }), nil
}

func randomPoint(dimensions int, rng *rand.Rand) Point {
	point := make(Point, dimensions)
	for i := range point {
		point[i] = rng.Float64()
	}
	return point
}

// Halton follows a scrambled Halton sequence, which leaves smaller holes than
// random points do.
type Halton struct{}

// Adaptive implements [Sampler].
func (Halton) Adaptive() bool { return false }

// Start implements [Sampler].
func (Halton) Start(space Space, _ int, seed graph.Seed) (Search, error) {
	return haltonSearch(len(space), seed), nil
}

func haltonSearch(dimensions int, seed graph.Seed) nonAdaptiveSearch {
	var points *mat.Dense
	next := 0
	return func() Point {
		// gonum draws only from the start. With the same scrambling, a longer
		// draw begins with the shorter one.
		if points == nil || next == points.RawMatrix().Rows {
			points = halton.Points(max(32, 2*next), dimensions, seed.Rand("halton"))
		}
		next++
		return slices.Clone(points.RawRowView(next - 1))
	}
}
