package trainers

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/decades"
	"github.com/tarn-rc/tarn/solvers"
)

// maxForecast bounds the horizon of a forecast that only tests for stability.
const maxForecast = 10000

// penaltySearch finds the penalties of a path's heads on held-out rows.
type penaltySearch struct {
	*Path
	holdout *holdout
	groups  []*penaltyGroup
}

// choosePenalties accumulates the rows before the held-out ones and scores
// penalties on the rest. It then adds those rows to the same sums, and returns
// the model that is solved with the best penalties.
func (p *Path) choosePenalties(ctx context.Context) (*graph.Model, error) {
	if err := p.checkTunable(); err != nil {
		return nil, err
	}
	held, err := p.fit.holdOut(ctx)
	if err != nil {
		return nil, err
	}
	states := map[int]*graph.State{}
	for sequence := range held.cuts {
		states[sequence] = newState(p.fit.model, sequence)
	}
	if err := p.accumulate(ctx, dataPass{rows: held.before, states: states}); err != nil {
		return nil, err
	}
	c := &penaltySearch{p, held, groupHeads(p.fit.model.Plan(), p.heads, held.Pass.Taps)}
	if err := c.prepare(ctx); err != nil {
		return nil, err
	}
	for k := range c.groups {
		if err := c.search(ctx, c.groups[k], c.groups[k+1:]); err != nil {
			return nil, err
		}
	}
	if err := p.accumulate(ctx, dataPass{rows: held.after, states: states}); err != nil {
		return nil, err
	}
	for _, g := range c.groups {
		if err := c.preferStable(ctx, g); err != nil {
			return nil, err
		}
	}
	p.fit.report.Validation = &c.groups[0].Validation
	return c.model(ctx)
}

// prepare readies the solvers for many penalties. Every group starts at its
// largest, where its output is nearly constant and so disturbs no other.
func (c *penaltySearch) prepare(ctx context.Context) (err error) {
	for _, g := range c.groups {
		if g.low, g.high, err = penaltyRange(g.heads); err != nil {
			return err
		}
		g.Validation = Validation{Penalty: g.high, ClosedLoop: c.holdout.closed, Windows: len(c.holdout.windows), Horizon: c.holdout.horizon}
		for _, head := range g.heads {
			if len(c.groups) > 1 {
				head.validation = &g.Validation
			}
			if solver, ok := head.penalised().(solvers.Surveyor); ok {
				if err := solver.Survey(ctx); err != nil {
					return head.nodeError(err)
				}
			}
		}
	}
	return nil
}

// model returns the model in which each head has its group's current penalty.
func (c *penaltySearch) model(ctx context.Context) (*graph.Model, error) {
	penalties := make([]float64, len(c.heads))
	for _, g := range c.groups {
		for _, head := range g.heads {
			penalties[slices.Index(c.heads, head)] = g.Penalty
		}
	}
	return c.modelAt(ctx, penalties)
}

// search scores the powers of ten that a group's solvers can tell apart. later
// holds the groups that have yet to search.
func (c *penaltySearch) search(ctx context.Context, g *penaltyGroup, later []*penaltyGroup) error {
	try := func(exponent float64) (decades.Trial, error) {
		penalty := decades.Power(exponent)
		if _, known := g.scores[penalty]; !known {
			if err := c.score(ctx, penalty, g, later); err != nil {
				return decades.Trial{}, err
			}
		}
		s := g.scores[penalty]
		g.Candidates = append(slices.DeleteFunc(g.Candidates, func(c Candidate) bool { return c.Penalty == penalty }), s.Candidate)
		slices.SortFunc(g.Candidates, func(a, b Candidate) int { return cmp.Compare(a.Penalty, b.Penalty) })
		g.Penalty = c.best(g, g.Candidates)
		return decades.Trial{Error: s.Error, Condition: s.condition}, nil
	}
	walk := decades.Search{Least: decades.Exponent(g.low), Most: decades.Exponent(g.high), Try: try, Best: func() float64 { return g.Penalty }}
	if c.noisy(g) {
		return walk.Run(1)
	}
	if err := walk.Run(1, 0.5); err != nil {
		return err
	}
	exponent := likelyExponent(g.Candidates, c.holdout.scoredRows())
	_, err := try(exponent)
	g.Penalty = decades.Power(exponent)
	return err
}

// score runs the held-out windows with a penalty. Groups outside any loop do not
// affect each other, so one run scores the later ones too.
func (c *penaltySearch) score(ctx context.Context, penalty float64, first *penaltyGroup, later []*penaltyGroup) error {
	scored := []*penaltyGroup{first}
	for _, g := range later {
		if !first.loop && g.low <= penalty && penalty <= 10*g.high {
			scored = append(scored, g)
		}
	}
	for _, g := range scored {
		g.Penalty = penalty
	}
	model, err := c.model(ctx)
	if err != nil {
		return err
	}
	estimates, err := c.holdout.scorer.Estimates(ctx, model)
	if err != nil {
		return err
	}
	for _, g := range scored {
		s := score{Candidate: c.holdout.loss(estimates, g.taps), condition: 1}
		s.Penalty = penalty
		for _, head := range g.heads {
			s.condition *= head.readout.Report.Condition
		}
		g.scores[penalty] = s
	}
	return nil
}

// noisy reports whether a group's scores vary too much by chance to trust a small
// difference. They do if they come from a loop's own forecasts, or from one row of each
// sequence.
func (c *penaltySearch) noisy(g *penaltyGroup) bool {
	return g.loop && c.holdout.closed || c.holdout.AtEnd()
}

// best returns the penalty with the least error. If the scores are noisy it is the
// largest within 2% of that, since a larger penalty is safer on other rows.
func (c *penaltySearch) best(g *penaltyGroup, candidates []Candidate) float64 {
	nearly := 1.0
	if c.noisy(g) {
		nearly = 1.02
	}
	least := slices.MinFunc(candidates, func(a, b Candidate) int { return cmp.Compare(a.Error, b.Error) })
	for _, candidate := range slices.Backward(candidates) {
		if candidate.Error <= nearly*least.Error {
			return candidate.Penalty
		}
	}
	return least.Penalty
}

// likelyExponent returns the mean exponent of the penalty, to half a decade, given
// the candidates' errors on the given number of rows. With noisy targets many penalties
// score alike, and chance decides which has the least error; their middle does better.
//
// An exponent x has the weight (least error / error)^(rows/6) · 10^(x/10). The first
// factor is the Gaussian likelihood of a sixth of the rows, since neighbours
// are not independent. The second leans to larger penalties, as the error rises
// only slowly towards small ones. The logarithm of the error is interpolated.
func likelyExponent(candidates []Candidate, rows int) float64 {
	var exponents, logErrors []float64
	for _, c := range candidates {
		exponents = append(exponents, math.Round(2*math.Log10(c.Penalty))/2)
		logErrors = append(logErrors, math.Log(max(c.Error, minWindowError)))
	}
	var logError interp.PiecewiseLinear
	if len(candidates) == 1 || logError.Fit(exponents, logErrors) != nil {
		return exponents[0]
	}
	var grid, weights []float64
	for x, least := exponents[0], slices.Min(logErrors); x <= exponents[len(exponents)-1]; x += 0.5 {
		grid = append(grid, x)
		weights = append(weights, math.Exp((least-logError.Predict(x))*float64(rows)/6)*math.Pow(10, x/10))
	}
	return math.Round(2*stat.Mean(grid, weights)) / 2
}

// preferStable gives a loop the best penalty whose forecast from the end of the data
// stays plausible. If none does, it keeps the best of all.
func (c *penaltySearch) preferStable(ctx context.Context, g *penaltyGroup) error {
	if !g.loop || !c.holdout.closed {
		return nil
	}
	forecast := c.holdout.continuation(c.fit.model.Plan(), min(c.fit.options.Horizon, maxForecast))
	for rest := slices.Clone(g.Candidates); len(rest) > 0; {
		g.Penalty = c.best(g, rest)
		model, err := c.model(ctx)
		if err != nil {
			return err
		}
		if stable, err := forecast.stable(ctx, model, g.taps); stable || err != nil {
			return err
		}
		rest = slices.DeleteFunc(rest, func(c Candidate) bool { return c.Penalty == g.Penalty })
	}
	g.Penalty = c.best(g, g.Candidates)
	return nil
}
