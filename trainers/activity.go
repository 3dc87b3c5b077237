package trainers

import (
	"context"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// Activity describes a reservoir that runs on some data with fixed gains.
type Activity struct {
	// Mean and Deviation pool the states of all units after the washouts.
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Radius is the spectral radius of the recurrent weights with their gains.
	Radius float64 `json:"radius"`
}

func measureActivity(ctx context.Context, op nodes.Adaptable, inputs []layerInput) (a Activity, err error) {
	const most = 16 // tasks that share the sequences
	groups := slices.Collect(slices.Chunk(inputs, (len(inputs)+most-1)/most))
	sums := make([]stateSums, len(groups))
	parallel.For(len(groups)+1, func(k int) {
		if k < len(groups) {
			sums[k].add(ctx, op, groups[k])
		} else {
			a.Radius, err = weights.SpectralRadius(op.Layer().Recurrent())
		}
	})
	var all stateSums
	for _, s := range sums {
		all = stateSums{all.count + s.count, all.values + s.values, all.squares + s.squares}
	}
	a.Mean = all.values / all.count
	a.Deviation = math.Sqrt(max(all.squares/all.count-a.Mean*a.Mean, 0))
	if err == nil {
		err = ctx.Err()
	}
	return a, err
}

// stateSums need no centring, since the states are of the order of 1.
type stateSums struct{ count, values, squares float64 }

func (sums *stateSums) add(ctx context.Context, op nodes.Adaptable, inputs []layerInput) {
	const tile = 8
	kernel, out, in := op.Kernel(), graph.NewBlock(tile, op.Port().Width), make([]graph.Block, 1)
	ones := slices.Repeat([]float64{1}, len(out.Data))
	for _, s := range inputs {
		state := &graph.NodeState{Values: op.Init()}
		for top := 0; top < s.Rows && ctx.Err() == nil; top += tile {
			rows := min(tile, s.Rows-top)
			in[0] = s.Slice(top, top+rows)
			_ = kernel(state, in, out.Resized(rows)) // an ESN's kernel cannot fail
			x := out.Data[min(max(s.washout-top, 0), rows)*out.Cols : rows*out.Cols]
			sums.count += float64(len(x))
			sums.values += simd.Dot(ones, x)
			sums.squares += simd.Dot(x, x)
		}
	}
}
