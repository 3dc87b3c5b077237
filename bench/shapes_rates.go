package main

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes/weights"
)

type nanoseconds = float64

// What one core of this machine takes at its best, with nothing else to do. The
// limits are counted in these.
var (
	perFlop  nanoseconds // of a matrix product in the first-level cache
	perTanh  nanoseconds
	perEntry nanoseconds // of a sparse matrix, times one vector
	perDense nanoseconds // entry of a dense matrix in the cache, times one vector
	perValue nanoseconds // read from memory, or written to it
	perStep  nanoseconds // of one unit, which waits for its product and then for tanh
)

type rates struct {
	Flop  nanoseconds `json:"ns_per_flop"`
	Tanh  nanoseconds `json:"ns_per_tanh"`
	Entry nanoseconds `json:"ns_per_sparse_entry"`
	Dense nanoseconds `json:"ns_per_dense_entry"`
	Value nanoseconds `json:"ns_per_value_moved"`
	Step  nanoseconds `json:"ns_per_dependent_step"`
}

func measureRates() (rates, error) {
	const units, links, side, depth, stream = 1024, 10, 256, 96, 1 << 23
	drawn, err := weights.Connect(weights.RandomSparse{Connections: links}, units, rand.New(rand.NewPCG(1, 2)))
	if err != nil {
		return rates{}, err
	}
	sparse, dense := linalg.NewOperator(drawn), linalg.NewOperator(uniform(side, side))
	x, y := linalg.Aligned(depth*simd.PanelWidth), linalg.Aligned(units)
	copy(x, uniform(1, len(x)).RawMatrix().Data)
	from, to := uniform(1, stream).RawMatrix().Data, make([]float64, stream)

	perFlop = fastest(func() { simd.Tile(y, simd.PanelWidth, 1, x, x, depth) }, 100) / (2 * depth * simd.TileRows * simd.PanelWidth)
	perTanh = fastest(func() { simd.TanhLeak(y, x, x, x) }, 100) / units
	perEntry = fastest(func() { sparse.Apply(y, y, x) }, 20) / (units * links)
	perDense = fastest(func() { dense.Apply(y, y, x) }, 10) / (side * side)
	perValue = fastest(func() { copy(to, from) }, 1) / (2 * stream)
	state, drive := linalg.Aligned(8), linalg.Aligned(8)
	perStep = fastest(func() { simd.Combine(drive, x, x, 0, state[:1]); simd.TanhLeak(state, drive, state, x) }, 1000)
	return rates{perFlop, perTanh, perEntry, perDense, perValue, perStep}, nil
}

// fastest returns the time of one call in the best of many bursts.
func fastest(call func(), burst int) nanoseconds {
	best := math.Inf(1)
	for begun, bursts := time.Now(), 0; bursts < 5 || time.Since(begun) < 60*time.Millisecond; bursts++ {
		start := time.Now()
		for range burst {
			call()
		}
		best = min(best, float64(time.Since(start))/float64(burst))
	}
	return best
}
