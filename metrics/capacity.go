package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

// MemoryCapacity measures how much of a white input a reservoir remembers: the
// sum, over the lags, of the squared correlation between the input that long
// ago and its best linear estimate from the state. It is at most the number of
// units. The estimates are fitted on four fifths of the rows and scored on the rest,
// and a lag counts only if its correlation is beyond chance.
type MemoryCapacity struct {
	Lags      int     `setting:"lags" min:"1" max:"1000000" help:"the longest lag; by default twice the units"`
	Rows      int     `setting:"rows" default:"20000" min:"1" max:"1000000000" help:"length of the input"`
	Amplitude float64 `setting:"amplitude" default:"0.8" above:"0" help:"the input is uniform within this of zero"`
	Seed      uint64  `setting:"seed" help:"fixes the input"`
}

// Measure drives a model whose outputs are the states. It returns the capacity,
// and its terms from lag 1. The white input is the first column, and any others are
// zero. They enter after any scaler, so the data's units do not matter.
func (c MemoryCapacity) Measure(ctx context.Context, model *graph.Model) (total float64, byLag []float64, err error) {
	if c, err = settings.Resolve(c); err != nil {
		return 0, nil, fmt.Errorf("metrics: %w", err)
	}
	if model == nil {
		return 0, nil, errors.New("metrics: memory capacity needs a model")
	}
	if model, err = withoutScalers(model); err != nil {
		return 0, nil, err
	}
	units := model.OutputWidth()
	if c.Lags == 0 {
		c.Lags = 2 * units
	}
	first, split := max(c.Lags, 200), c.Rows/5*4 // the rows before first are the washout
	if split-first < 2*units {
		return 0, nil, fmt.Errorf("metrics: %d rows are too few for %d units and %d lags; want at least %d", c.Rows, units, c.Lags, (first+2*units)*5/4+5)
	}
	if err := memory.Check("metrics: memory capacity", float64(c.Rows)*float64(2+model.InputWidth())+4*float64(units+linalg.Depth)*float64(units+c.Lags)); err != nil {
		return 0, nil, err
	}
	t := trial{model: model, state: model.NewState(), lags: c.Lags, u: make([]float64, c.Rows)}
	rng := rand.New(rand.NewPCG(c.Seed, 3))
	for r := range t.u {
		t.u[r] = c.Amplitude * (2*rng.Float64() - 1)
	}
	t.backwards = slices.Clone(t.u)
	slices.Reverse(t.backwards)
	weights, err := t.recall(ctx, first, split)
	if err == nil {
		byLag, err = t.score(ctx, weights, split)
	}
	return f64.Sum(byLag), byLag, err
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
		if sources[i] = plan.Nodes[i].In; isScaler(i) {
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

// trial is one pass of a model over a white input.
type trial struct {
	model        *graph.Model
	state        *graph.State
	lags         int
	u, backwards []float64
}

// past returns the inputs before a row, from lag 1.
func (t *trial) past(row int) []float64 { return t.backwards[len(t.u)-row:][:t.lags] }

func (t *trial) drive(ctx context.Context, from, to int, visit func(top int, states graph.Block)) error {
	rows := linalg.Matrix{Rows: to - from, Cols: 1, Stride: 1, Data: t.u[from:to]}
	if width := t.model.InputWidth(); width > 1 {
		rows = linalg.New(to-from, width)
		for r, u := range t.u[from:to] {
			linalg.Row(rows, r)[0] = u
		}
	}
	return drive(ctx, t.model, []*graph.State{t.state}, rows, func(_, top int, states graph.Block) { visit(from+top, states) })
}

// recall returns, for each lag, the weights that estimate the input from the
// states of rows first to end. It factors [1 states inputs] by QR, since a
// reservoir keeps its oldest memories in its faintest directions.
func (t *trial) recall(ctx context.Context, first, end int) (*linalg.Operator, error) {
	n := 1 + t.model.OutputWidth()
	r, tile := linalg.New(n, n+t.lags), linalg.New(linalg.Depth, n+t.lags)
	squares := 0.0
	err := t.drive(ctx, 0, first, func(_ int, states graph.Block) { squares += simd.Dot(states.Data, states.Data) })
	if err != nil {
		return nil, err
	}
	// The penalty is at the level of rounding in the states, judged by the washout's.
	penalty := max(1e-14*math.Sqrt(squares*float64(len(t.u))/float64(first)), 1e-100)
	for i := range n {
		linalg.Row(r, i)[i] = penalty
	}
	var qr linalg.QR
	var packed linalg.Panels
	err = t.drive(ctx, first, end, func(top int, states graph.Block) {
		for k := range states.Rows {
			filled := (top+k-first)%tile.Rows + 1
			row := linalg.Row(tile, filled-1)
			row[0] = 1
			copy(row[1:], states.Row(k))
			copy(row[n:], t.past(top+k))
			if filled == tile.Rows || top+k+1 == end {
				clear(tile.Data[filled*tile.Stride:])
				packed.Pack(tile)
				qr.Add(r, &packed, nil)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	weights := linalg.Transpose(linalg.View(r, 0, n, n, t.lags))
	linalg.SolveUpper(r, weights)
	return linalg.NewOperator(linalg.Dense(linalg.View(weights, 0, 1, t.lags, n-1))), nil
}

// chance is the value of rows·r² that an unrelated estimate passes once in a thousand.
const chance = 10.83

// score returns each lag's squared correlation over the rows from split onwards.
// The states are taken from the first of those, so that no offset is squared.
func (t *trial) score(ctx context.Context, weights *linalg.Operator, split int) ([]float64, error) {
	zeros := func() total { return make(total, t.lags) }
	x, y, xx, yy, xy, none := zeros(), zeros(), zeros(), zeros(), zeros(), zeros()
	var origin, estimates []float64
	batch := weights.NewBatch()
	err := t.drive(ctx, split, len(t.u), func(top int, states graph.Block) {
		if origin == nil {
			origin = slices.Clone(states.Row(0))
		}
		for k := range states.Rows {
			f64.Sub(states.Row(k), states.Row(k), origin)
		}
		estimates = slices.Grow(estimates[:0], states.Rows*t.lags)[:states.Rows*t.lags]
		batch.Apply(estimates, none, states.Data)
		for k := range states.Rows {
			estimate, input := estimates[k*t.lags:][:t.lags], t.past(top+k)
			x.add(estimate)
			y.add(input)
			xx.addSquares(estimate)
			yy.addSquares(input)
			f64.MulAdd(xy, estimate, input)
		}
	})
	if err != nil {
		return nil, err
	}
	byLag, n := make([]float64, t.lags), float64(len(t.u)-split)
	for k := range byLag {
		r := (xy[k] - x[k]*y[k]/n) / math.Sqrt(xx[k]-x[k]*x[k]/n) / math.Sqrt(yy[k]-y[k]*y[k]/n)
		if r-r == 0 && n*r*r > chance { // a constant estimate remembers nothing
			byLag[k] = r * r
		}
	}
	return byLag, nil
}
