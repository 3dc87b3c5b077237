package nodes

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
)

func init() { Register("pool_samples", PoolSamples{}) }

// PoolSamples sums up a sequence by evenly spaced rows, side by side: of T
// rows, counted from 1, those numbered ⌈k·T/Samples⌉ for k = 1 to Samples.
// See [PoolLast].
//
// T is not known in advance, so the state holds up to Capacity rows, and drops
// every other one whenever it is full. Up to Capacity rows, the samples are
// exact. In a longer sequence the last still is, and the others are within
// T/Capacity rows of their places.
type PoolSamples struct {
	Samples  int `setting:"samples" default:"3" min:"1" max:"65536" show:"true" help:"number of evenly spaced rows"`
	Capacity int `setting:"capacity" min:"2" max:"16777216" help:"rows that the state holds; longer sequences are sampled within length/capacity rows; if unset, 32 for each sample"`
}

// Build implements [graph.Node].
func (n PoolSamples) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	if n.Capacity = cmp.Or(n.Capacity, 32*n.Samples); n.Capacity < n.Samples {
		return nil, fmt.Errorf("has capacity %d for %d samples; want at least as much", n.Capacity, n.Samples)
	}
	return pool{n.Samples * width, n.Capacity * width, n.run}, memory.Check("its state", float64(n.Capacity)*float64(width))
}

func (n PoolSamples) run(s *graph.NodeState, in []graph.Block, out graph.Block) error {
	width, samples := in[0].Cols, int64(n.Samples)
	kept := graph.Block{Rows: n.Capacity, Cols: width, Data: s.Values} // row i is the sequence's row i·stride
	whole, rest, thinned, y := s.Step/samples, s.Step%samples, n.thinnings(max(s.Step-1, 0)), out.Data
	for r := range out.Rows {
		step, x := s.Step+int64(r), in[0].Row(r)
		if step>>thinned >= int64(n.Capacity) {
			thinned++
			for i := 1; 2*i < n.Capacity; i++ {
				copy(kept.Row(i), kept.Row(2*i))
			}
		}
		stride := int64(1) << thinned
		if step&(stride-1) == 0 {
			copy(kept.Row(int(step>>thinned)), x)
		}
		if rest++; rest == samples { // T = whole·samples + rest
			whole, rest = whole+1, 0
		}
		row, carry := int64(-1), samples-1 // ⌈k·T/samples⌉ - 1, and that division's remainder
		for range samples {
			if row, carry = row+whole, carry+rest; carry >= samples {
				row, carry = row+1, carry-samples
			}
			sample := x
			if nearest := (row + stride>>1) >> thinned; row < step && nearest*stride < step {
				sample = kept.Row(int(nearest))
			}
			y = y[copy(y, sample):]
		}
	}
	return nil
}

// thinnings is how often the kept rows have been halved once row step has been
// read. The stride between them is that power of 2.
func (n PoolSamples) thinnings(step int64) uint {
	return uint(bits.Len64(uint64(step / int64(n.Capacity))))
}
