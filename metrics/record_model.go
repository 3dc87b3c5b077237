package metrics

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
)

// whiteInput returns independent values that are uniform within an amplitude of zero.
func whiteInput(rows int, amplitude float64, seed uint64) []float64 {
	input, rng := make([]float64, rows), rand.New(rand.NewPCG(seed, 3))
	for r := range input {
		input[r] = amplitude * (2*rng.Float64() - 1)
	}
	return input
}

// prepareToRecord returns the part of a model that a white input drives. It refuses to
// record more rows than fit in memory.
func prepareToRecord(model *graph.Model, rows int) (*graph.Model, error) {
	if model == nil {
		return nil, errors.New("metrics: there is no model to measure")
	}
	if err := memory.Check("metrics: the recorded states", 3*float64(rows)*float64(model.OutputWidth()+model.InputWidth())); err != nil {
		return nil, err
	}
	return withoutScalers(model)
}

// record drives a model from each of some states, and takes its outputs as the reservoir's.
func record(ctx context.Context, model *graph.Model, input []float64, states ...*graph.State) ([]Recording, error) {
	recordings, width := make([]Recording, len(states)), model.OutputWidth()
	for k := range recordings {
		recordings[k] = Recording{input, mat.NewDense(len(input), width, nil)}
	}
	table := mat.NewDense(len(input), model.InputWidth(), nil)
	table.SetCol(0, input)
	return recordings, drive(ctx, model, states, table.RawMatrix(), func(state, top int, outputs graph.Block) {
		copy(linalg.Raw(recordings[state].States).Data[top*width:], outputs.Data)
	})
}

// withoutScalers returns what a model needs for its outputs, less the scalers of a
// single column or of a whole input. A scaler with no memory before it gives way to
// the input itself, and so takes with it a transform such as a logarithm.
func withoutScalers(model *graph.Model) (*graph.Model, error) {
	plan := model.Plan()
	isScaler := func(i int) bool {
		v := &plan.Nodes[i]
		return v.Learns(graph.FromInputs) && (plan.Width(v.In...) == 1 || scalesInput(plan, i))
	}
	needed := plan.Upstream(plan.Outputs...)
	if !slices.ContainsFunc(needed, isScaler) {
		return model, nil
	}
	g, refs := graph.New(plan.Seed), make([]graph.Ref, len(plan.Nodes))
	for i, v := range plan.Nodes {
		refs[i] = graph.Ref(v.Name)
	}
	refsOf := func(nodes []int) (list []graph.Ref) {
		for _, i := range nodes {
			list = append(list, refs[i])
		}
		return list
	}
	// The transforms that gave way are left out, since they may refuse white input.
	sources := map[int][]int{}
	for _, i := range needed {
		sources[i] = plan.Nodes[i].Sources()
		if isScaler(i) {
			before := plan.Upstream(i)
			if !slices.ContainsFunc(before, func(j int) bool { return plan.Nodes[j].State.Len() > 0 }) {
				sources[i] = before[:1]
			}
			refs[i] = refs[sources[i][0]]
		}
	}
	kept := slices.Clone(plan.Outputs)
	for k := 0; k < len(kept); k++ {
		for _, i := range sources[kept[k]] {
			if !slices.Contains(kept, i) {
				kept = append(kept, i)
			}
		}
	}
	for _, i := range needed {
		if slices.Contains(kept, i) && !isScaler(i) {
			g.Add(plan.Nodes[i].Name, plan.Nodes[i].Built, refsOf(sources[i])...)
		}
	}
	g.Output(refsOf(plan.Outputs)...)
	bare, err := g.Compile()
	if err != nil {
		return nil, err
	}
	return bare.On(model.Backend()), nil
}

// scalesInput reports whether a node follows one input, by way of nothing that has
// memory or changes the width.
func scalesInput(plan *graph.Plan, i int) bool {
	return !slices.ContainsFunc(plan.Upstream(i), func(j int) bool {
		v := &plan.Nodes[j]
		return v.State.Len() > 0 || len(v.In) > 1 || v.Port.Width != plan.Nodes[i].Port.Width
	})
}
