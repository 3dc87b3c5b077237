package auto

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/halton"
	"github.com/tarn-rc/tarn/internal/parallel"
)

// tuner holds the options and the count of trials of one call, such as [Forecaster].
type tuner struct {
	Options
	budget
	trials int
}

// search is the trials on one fold.
type search struct {
	*tuner
	try  func(context.Context, candidate) trial
	rows int
	done []trial // best first, without failures
}

// run tries some candidates in parallel.
func (s *search) run(ctx context.Context, candidates []candidate) error {
	trials := make([]trial, len(candidates))
	parallel.For(len(candidates), func(k int) {
		c := candidates[k]
		if c.Reservoir.Units > 0 {
			c.Seed = uint64(graph.Seed(s.Seed).Derive("trial")) + uint64(s.trials+k)
		}
		trials[k].loss = math.Inf(1)
		if ctx.Err() == nil {
			trials[k] = s.try(ctx, c)
		}
	})
	s.done = append(s.done, slices.DeleteFunc(trials, func(t trial) bool { return math.IsInf(t.loss, 1) })...)
	slices.SortStableFunc(s.done, byLoss)
	s.trials += len(candidates)
	if s.Progress != nil {
		s.Progress(s.trials)
	}
	return ctx.Err()
}

// best returns the best trial that passes a test, or one of infinite loss.
func (s *search) best(test func(trial) bool) trial {
	if at := slices.IndexFunc(s.done, test); at >= 0 {
		return s.done[at]
	}
	return trial{loss: math.Inf(1)}
}

func hasReservoir(t trial) bool { return t.Reservoir.Units > 0 }

// overLinear is the best loss of some trials over the best of a linear recipe.
func (s *search) overLinear(test func(trial) bool) float64 {
	return s.best(test).loss / s.best(func(t trial) bool { return !t.nonlinear() }).loss
}

// isExact reports whether the best trial leaves only rounding errors.
func (s *search) isExact() bool { return len(s.done) > 0 && s.done[0].loss <= minLoss }

// mayWin reports whether a trial would be the best if its loss fell by a factor.
func (s *search) mayWin(t trial, factor float64) bool {
	return len(s.done) > 0 && !s.isExact() && t.loss <= factor*s.done[0].loss
}

// reservoirMayWin reports whether refining might make a reservoir the best forecaster.
// One that is already precise can gain a thousandfold, and one that is lost gains little.
// It has yet to grow, so it is not held against kernels that have.
func (s *search) reservoirMayWin() bool {
	loss, rival := s.best(hasReservoir).loss, s.best(func(t trial) bool { return t.Kernel.Rows < s.bigKernel })
	return loss <= min(max(0.1/loss, 1.5), 1000)*rival.loss
}

// refine tries neighbours of the best reservoir, ever nearer, and then larger
// reservoirs like the best ones.
func (s *search) refine(ctx context.Context) error {
	if !slices.ContainsFunc(s.done, hasReservoir) || s.isExact() {
		return nil
	}
	for round := range s.rounds {
		if err := s.explore(ctx, s.neighbours, math.Pow(0.5, float64(round)/float64(s.rounds))); err != nil {
			return err
		}
	}
	units, small := s.finalUnits(s.rows), s.best(hasReservoir)
	var larger []candidate
	for _, t := range s.done {
		if hasReservoir(t) && len(larger) < 2*s.rounds && 2*units >= 3*t.Reservoir.Units {
			t.Reservoir.Units = units
			larger = append(larger, t.asCandidate())
		}
	}
	if err := s.run(ctx, larger); err != nil || s.best(hasReservoir).loss > 0.8*small.loss {
		return err
	}
	return s.explore(ctx, s.neighbours*3/4, 0.5)
}

// asCandidate returns a candidate that starts from the penalty that a trial found.
func (t trial) asCandidate() candidate {
	power := math.Log10(t.Penalty)
	step := max(1, -power/10)
	return candidate{t.Recipe, []float64{power + step, power, power - step}}
}

// atItsPenalty returns a candidate that keeps the penalty that a trial found.
func (t trial) atItsPenalty() candidate { return candidate{t.Recipe, []float64{math.Log10(t.Penalty)}} }

// explore tries reservoirs around the best. At a spread of 1, each setting may be
// a few times larger or smaller.
func (s *search) explore(ctx context.Context, count int, spread float64) error {
	parent := s.best(hasReservoir)
	best := parent.Reservoir
	// around maps a coordinate from 0 to 1 onto a range about a centre, evenly in its logarithm.
	around := func(u, centre, factor, lower, upper float64) float64 {
		centre, factor = min(max(centre, lower), upper), math.Pow(factor, spread)
		low, high := math.Log(centre/factor), math.Log(centre*factor)
		// Twelve digits hide how a machine rounds an exponential.
		x, _ := strconv.ParseFloat(strconv.FormatFloat(math.Exp(low+u*(high-low)), 'g', 12, 64), 64)
		return min(max(x, centre/factor), centre*factor)
	}
	// A radius r matters most near 1, so the search varies r / (maxRadius - r).
	const maxRadius = 1.4
	points := halton.Points(count, 6, graph.Seed(s.Seed+uint64(s.trials)).Derive("sampler").Rand("halton"))
	candidates := make([]candidate, count)
	for k := range candidates {
		u := points.RawRowView(k)
		odds := around(u[0], best.SpectralRadius/(maxRadius-best.SpectralRadius), 3, 0.01, 10)
		r := Reservoir{
			Units:          best.Units,
			SpectralRadius: maxRadius / (1 + 1/odds),
			InputScale:     around(u[1], best.InputScale, 4, 1e-4, 5),
			LeakRate:       min(around(u[2], best.LeakRate, 2, 0.01, 1), 1),
			BiasScale:      around(u[3], best.BiasScale, 2, 0.02, 2),
		}
		if len(parent.DriverLags) > 0 && !parent.Open {
			r.DriverScale = around(u[4], best.DriverScale, 4, 1e-4, 5)
		}
		if best.Noise > 0 {
			r.Noise = around(u[5], best.Noise, 10, 1e-9, 0.1)
		}
		candidates[k] = parent.asCandidate()
		candidates[k].Reservoir = r
	}
	return s.run(ctx, candidates)
}

// minMembers lets the median of an ensemble ignore one outlier.
const minMembers = 3

// shortlist returns the best trials, as far as they are nearly as good as the first.
func (s *search) shortlist(limit int, margin float64) []trial {
	size := min(limit, len(s.done))
	for size > minMembers && s.done[size-1].loss > margin*s.done[0].loss {
		size--
	}
	if s.isExact() {
		size = 1
	}
	return s.done[:size]
}

// ensemble is some recipes, and how they did together.
type ensemble struct {
	recipes   []Recipe
	model     *graph.Model
	residuals residuals
	loss      float64
}

// assemble returns the ensemble of the best trials. One fold ranks them
// noisily, so a larger one is kept unless a smaller does clearly better.
func (f *fold) assemble(ctx context.Context, trials []trial) (best ensemble, err error) {
	threshold := 1 / f.margin()
	best.loss = math.Inf(1)
	for size := len(trials); size > 0; size /= 3 {
		var e ensemble
		var members []*graph.Model
		for _, t := range trials[:size] {
			e.recipes, members = append(e.recipes, t.Recipe), append(members, t.model)
		}
		if e.model, err = join(0, members); err != nil {
			return best, err
		}
		if e.residuals, err = (&scorer{fold: f}).residuals(ctx, e.model); err != nil {
			return best, err
		}
		e.loss = f.loss(e.residuals)
		if e.loss < threshold*best.loss {
			best = e
		}
	}
	if f.isLost(best.residuals) { // it has not earned a wide margin, in which it might run away
		for k := range best.recipes {
			best.recipes[k].Margin = 0
		}
	}
	return best, nil
}
