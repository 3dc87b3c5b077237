package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// Oscillators is a classifier's member that is a [factories.OscillatorClassifier].
type Oscillators struct {
	Units     int     `json:"units"`
	MaxPeriod float64 `json:"max_period"`
	// Share is its weight in the ensemble. The other members share the rest equally.
	Share float64 `json:"share"`
}

// Classifier tunes and fits a model that gives each table its label. The model is a
// weighted mean of oscillators, which find shapes wherever they lie, and of searched
// echo state networks, which can follow the order of events. Each choice is scored by
// leaving out one table at a time. An empty label is a missing one. Of the options,
// Horizon, Seasons and Drivers do not apply.
func Classifier(ctx context.Context, options Options, tables []mat.Matrix, labels []string) (*Result, error) {
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	all, err := newLabelled(tables, labels)
	if err != nil {
		return nil, err
	}
	group, err := all.sample(sampleRows(t)).chooseMembers(ctx, t)
	if err != nil {
		return nil, err
	}
	result := Result{Report: Report{Effort: t.Effort, Seed: t.Seed, Trials: t.trials, Groups: []Group{group}}}
	return result.fitClassifier(ctx, all)
}

// sampleRows is about the number of rows on which a classifier's members are chosen.
func sampleRows(t *tuner) int { return 5 * t.searchRows }

// fitClassifier returns the result with its members fitted to the sequences. The
// oscillators come first, if there are any, and the other members are alike.
func (r Result) fitClassifier(ctx context.Context, all labelled) (*Result, error) {
	members, seed := r.Report.Groups[0].Members, r.Report.Seed
	model, err := all.build(members[0], len(members), seed)
	if first := members[0].Oscillators; err == nil && first != nil && len(members) > 1 {
		var networks *graph.Model
		if networks, err = all.build(members[1], len(members)-1, seed); err != nil {
			return nil, err
		}
		g := graph.New(seed)
		input := g.Add(inputNode, nodes.Input{Width: all.width})
		g.Add(outputNode, nodes.Add{Weights: []float64{first.Share, 1 - first.Share}}, g.AddPart("shapes", model, input), g.AddPart("networks", networks, input))
		model, err = g.Compile()
	}
	if err != nil {
		return nil, err
	}
	var report *trainers.Report
	if r.Model, report, err = trainers.Fit(ctx, model, all.sequences, trainers.Options{}); err != nil {
		return nil, err
	}
	r.Classes, r.Report.Rows, r.Fit = all.classes, all.rows(), *report
	return &r, nil
}

// build returns the oscillators of a recipe, or some copies of its network.
func (l labelled) build(r Recipe, copies int, seed uint64) (*graph.Model, error) {
	alpha := new(rounded(r.Penalty * float64(len(l.sequences))))
	if o := r.Oscillators; o != nil {
		return factories.OscillatorClassifier{InputSize: l.width, Classes: len(l.classes), ReadoutAlpha: alpha,
			Reservoir: nodes.Oscillators{Units: o.Units, MaxPeriod: o.MaxPeriod}}.Build(seed)
	}
	return factories.Classifier{InputSize: l.width, Classes: len(l.classes), ReadoutAlpha: alpha,
		Pooling: r.Pooling, Members: copies, Reservoir: r.Reservoir.layer(l.width)}.Build(seed)
}

// member is a recipe with its held-out scores.
type member struct {
	Recipe
	scores linalg.Matrix
	loss   float64
}

// chooseMembers tries the oscillators, searches for a network, and weighs the two.
func (l labelled) chooseMembers(ctx context.Context, t *tuner) (Group, error) {
	shapes, fitted, held, err := l.tryOscillators(ctx, t)
	if err != nil {
		return Group{}, err
	}
	scaler, err := fitted.Node(scalerNode)
	if err != nil {
		return Group{}, err
	}
	s := &search{tuner: t, rows: l.rows(), try: func(ctx context.Context, c candidate) trial {
		network := l.tryNetwork(ctx, c, scaler)
		return trial{Recipe: network.Recipe, loss: network.loss}
	}}
	if err := s.run(ctx, l.candidates(t.budget)); err != nil {
		return Group{}, err
	}
	// A few long sequences may be far more rows than the effort allows for.
	if l.rows() <= 2*sampleRows(t) && s.best(hasReservoir).loss < refineRatio*shapes.loss {
		if err := s.refine(ctx); err != nil {
			return Group{}, err
		}
	}
	// The best of many trials owes something to its seed, so it is scored again with another.
	network := member{loss: math.Inf(1)}
	if len(s.done) > 0 {
		best := s.done[0].Recipe
		best.Seed = t.Seed
		network = l.tryNetwork(ctx, candidate{best, []float64{math.Log10(best.Penalty)}}, scaler)
	}
	share, wrong := weigh(held, shapes, network)
	shapes.Oscillators.Share = share
	group := Group{Members: []Recipe{shapes.Recipe}, Error: wrong}
	if share < 1 {
		group.Members = append(group.Members, slices.Repeat([]Recipe{network.Recipe}, networkCopies)...)
	}
	return group, ctx.Err()
}

const (
	scalerNode    = inputNode + "_scaled"
	networkCopies = 3
	// Networks are refined only if the best starts within this factor of the oscillators' loss.
	refineRatio = 1.5
)

// tryOscillators also returns their fitted model, and its features.
func (l labelled) tryOscillators(ctx context.Context, t *tuner) (best member, model *graph.Model, held *heldOut, err error) {
	const leastPenalty = 1e-4
	length := math.Round(float64(l.rows()) / float64(len(l.sequences)))
	best = member{Recipe: Recipe{Oscillators: &Oscillators{Units: 5 * t.smallUnits, MaxPeriod: max(length, 4)}, Penalty: leastPenalty, Seed: t.Seed}}
	if model, err = l.build(best.Recipe, 1, t.Seed); err == nil {
		model, _, err = trainers.Fit(ctx, model, l.sequences, trainers.Options{})
	}
	if err == nil {
		held, err = l.holdOut(ctx, model)
	}
	t.trials++
	// With more features than sequences, a larger penalty has to earn its place.
	const margin = 0.9
	for penalty := leastPenalty; err == nil && penalty <= 1e5*leastPenalty; penalty *= 10 {
		var scores linalg.Matrix
		scores, err = held.scores(ctx, penalty)
		loss, _ := held.errors(scores)
		if penalty == leastPenalty || loss < margin*best.loss {
			best.Penalty, best.scores, best.loss = penalty, scores, loss
		}
	}
	return best, model, held, err
}

// candidates pair fast and slow reservoirs with ways to sum up a sequence.
func (l labelled) candidates(b budget) (list []candidate) {
	slow := min(2*float64(len(l.sequences))/float64(l.rows()), 0.3)
	units := min(max(l.rows()/15, 32), b.smallUnits)
	for _, pooling := range [][]factories.Pooling{{factories.PoolLast, factories.PoolMean}, {factories.PoolMean, factories.PoolMax}, {factories.PoolSamples}} {
		for _, s := range []Reservoir{reservoir(units, 0.9, 1, 1, 0.5), reservoir(units, 0.9, math.Sqrt(slow), 0.5, 0.5), reservoir(units, 0.5, slow, 0.7, 0.5)} {
			s.DriverScale = 0
			list = append(list, candidate{Recipe{Pooling: pooling, Reservoir: s, Penalty: 1e-3}, []float64{-2, -3, -4}})
		}
	}
	return list
}

// tryNetwork runs a candidate once, behind a fitted scaler, and searches its penalty.
// The loss is infinite if it fails.
func (l labelled) tryNetwork(ctx context.Context, c candidate, scaler graph.Built) member {
	best := member{Recipe: c.Recipe, loss: math.Inf(1)}
	model, err := l.build(c.Recipe, 1, c.Seed)
	if err == nil {
		model, err = model.Replace(map[string]graph.Built{scalerNode: scaler})
	}
	if err != nil {
		return best
	}
	held, err := l.holdOut(ctx, model)
	if err != nil {
		return best
	}
	c.searchPenalty(-10, func(power float64) float64 {
		scores, err := held.scores(ctx, math.Pow(10, power))
		if err != nil {
			return math.Inf(1)
		}
		loss, _ := held.errors(scores)
		if loss < best.loss {
			best.Penalty, best.scores, best.loss = math.Pow(10, power), scores, loss
		}
		return loss
	})
	return best
}

// weigh returns the oscillators' share of the best mean of the two members, and that
// mean's share of wrong labels. The network was chosen on these same sequences, which
// flatters it, so the oscillators always keep half.
func weigh(held *heldOut, shapes, network member) (share, wrong float64) {
	least, wrong := held.errors(shapes.scores)
	share = 1
	if math.IsInf(network.loss, 1) {
		return share, wrong
	}
	for _, w := range []float64{0.75, 0.5} {
		mean := linalg.New(shapes.scores.Rows, shapes.scores.Cols)
		simd.Axpy(mean.Data, w, shapes.scores.Data)
		simd.Axpy(mean.Data, 1-w, network.scores.Data)
		loss, errors := held.errors(mean)
		if loss < least {
			share, least, wrong = w, loss, errors
		}
	}
	return share, wrong
}
