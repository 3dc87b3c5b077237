package auto

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// priorMargin is the factor by which a model must beat the prior ensemble. On a short
// series the search mostly fits luck.
// The prior ignores drivers and holidays, so it has no such head start if there are any.
func (d *dataset) priorMargin() float64 {
	const evenRows = 50 // at which a model must halve the loss
	if d.drivers > 0 || d.hasHolidays() {
		return 1
	}
	return 1 + evenRows/float64(d.rows)
}

// newPrior returns the ensemble that needs no search: exponential smoothing, and the
// pooled readout if there is one.
func (t *tuner) newPrior(ctx context.Context, f *fold, c calendar) (prior ensemble, err error) {
	d := f.dataset
	if d.longest() < 4 { // smoothing would only blur the last value
		return ensemble{loss: math.Inf(1)}, nil
	}
	prior.recipes = smoothingRecipes(d, smoothingPeriods(d, c, t.Options))
	if d.pool != nil && d.pool.settings.suits(d) {
		prior.recipes = append(prior.recipes, Recipe{Pooled: new(d.pool.settings)})
	}
	if prior.model, err = f.fitTogether(ctx, prior.recipes); err != nil {
		return prior, err
	}
	prior.loss = math.Inf(1)
	if residuals, err := (&scorer{fold: f}).residuals(ctx, prior.model); err == nil {
		prior.loss = f.loss(residuals)
	}
	return prior, ctx.Err()
}

// fitTogether returns the ensemble of some recipes, fitted without the fold's blocks.
func (f *fold) fitTogether(ctx context.Context, recipes []Recipe) (*graph.Model, error) {
	members, _, err := f.fitEach(ctx, recipes, f.training)
	if err != nil {
		return nil, err
	}
	return join(0, members)
}

// contender is an ensemble with its errors in the backtest.
type contender struct {
	ensemble
	byFold       []residuals
	backtestLoss float64 // infinite if it could not be fitted or run
	meanError    float64
	// unfitted is its model, or its main part, if that was not fitted to the rows. It can
	// then be tested on all of them, the latest too.
	unfitted *graph.Model
}

// bothLosses is the product of the losses in tuning and in the backtest.
func (c contender) bothLosses() float64 { return c.loss * c.backtestLoss }

// longRows is the length from which a series is not short.
const longRows = 400

// evidence is the loss by which the searched ensemble and the prior are compared. On a
// short series the search's own rows flatter it too much to count. On a long one they
// count by half, since the backtest's rows are older and come after fewer others.
func (d *dataset) evidence(c contender) float64 {
	if d.rows < longRows {
		return c.backtestLoss
	}
	return math.Sqrt(c.bothLosses())
}

// enter backtests an ensemble up to a horizon.
func (b backtest) enter(ctx context.Context, e ensemble, horizon int) contender {
	c := contender{ensemble: e, backtestLoss: math.Inf(1), meanError: math.Inf(1)}
	if e.recipes == nil {
		return c
	}
	if !slices.ContainsFunc(e.recipes, Recipe.learns) {
		c.unfitted = e.model
	}
	byFold, err := b.run(ctx, func(f *fold) (*graph.Model, error) {
		if c.unfitted != nil {
			return c.unfitted, nil
		}
		return f.fitTogether(ctx, e.recipes)
	})
	if err == nil {
		c.byFold, c.backtestLoss, c.meanError = byFold, b.loss(byFold, horizon), b.meanError(byFold)
	}
	if b.isIntermittent() && !b.seeksMean() { // a stage of nothing but zeros would decide the loss
		c.backtestLoss = max(c.meanError, minLoss)
	}
	return c
}

// decide chooses a group's model by a backtest on rows that the search has not
// scored, and finds its intervals.
func (t *tuner) decide(ctx context.Context, g *group) error {
	d, horizon := g.fold.dataset, g.fold.horizon
	washout, naive := 0, g.calendar.baselines(d)
	for _, r := range slices.Concat(naive, g.prior.recipes, g.chosen.recipes, g.runnerUp.recipes) {
		washout = max(washout, *d.fitOptions(r).Washout+1)
	}
	test := newBacktest(d, washout, t.Horizon, t.steps)
	var baselines []contender
	for _, r := range naive {
		tried := g.fold.try(ctx, candidate{Recipe: r})
		c := test.enter(ctx, ensemble{recipes: []Recipe{r}, model: tried.model, loss: tried.loss}, horizon)
		if c.byFold != nil {
			g.Baselines = append(g.Baselines, Baseline{r.Baseline, c.meanError})
		}
		if c.byFold != nil && !g.fold.jumps(tried, g.lastValue) {
			baselines = append(baselines, c)
		}
	}
	prior, searched := test.enter(ctx, g.prior, horizon), test.enter(ctx, g.chosen, horizon)
	if c := test.enter(ctx, g.runnerUp, horizon); c.byFold != nil && c.bothLosses() < searched.bothLosses() {
		searched = c
	}

	var winner contender
	switch margin := d.priorMargin(); {
	case margin*d.evidence(searched) < d.evidence(prior):
		winner = test.orBaseline(searched, baselines, g.fold.chanceRatio())
	case searched.backtestLoss < prior.backtestLoss: // better, but perhaps by luck
		both := ensemble{recipes: append(slices.Clip(prior.recipes), searched.recipes[0]), loss: prior.loss}
		winner = test.enter(ctx, both, horizon)
		winner.unfitted = prior.unfitted
		winner = winner.unlessBeaten(baselines, margin)
	default:
		winner = prior.unlessBeaten(baselines, margin)
	}
	if d.rows >= longRows && !d.deterministic {
		winner = winner.unlessFarBehind(baselines)
	}
	if err := ctx.Err(); err != nil || winner.byFold == nil {
		return cmp.Or(err, errNoModel)
	}
	g.Members, g.Error = winner.recipes, winner.meanError
	g.intervals = t.intervals(ctx, test, winner, g.calendar.short)
	return ctx.Err()
}

// intervals sums up a contender's errors in a backtest.
func (t *tuner) intervals(ctx context.Context, test backtest, winner contender, season int) []Spread {
	if winner.unfitted != nil {
		rolling := newRolling(test.dataset, winner.recipes[0].lookback(), t.Horizon, t.steps)
		if byFold, err := rolling.run(ctx, func(*fold) (*graph.Model, error) { return winner.unfitted, nil }); err == nil {
			test, winner.byFold = rolling, byFold
		}
	}
	test.transformed = slices.ContainsFunc(winner.recipes, func(r Recipe) bool { return r.Transform != "" })
	return test.spreads(winner.byFold, season)
}

// orBaseline returns a baseline in place of the searched ensemble, if it is no worse over
// both sets of rows, or better in the backtest alone by more than chance. The naive
// forecast of a random walk gets a head start of tuningChance, since only luck beats it.
func (b backtest) orBaseline(searched contender, baselines []contender, tuningChance float64) contender {
	chance := 1 + 3/max(b.independentWindows(), 1)
	best, least := searched, searched.bothLosses()
	if !b.deterministic && slices.ContainsFunc(baselines, func(c contender) bool { return chance*c.meanError < searched.meanError }) {
		least = math.Inf(1)
	}
	for _, c := range slices.Backward(baselines) { // the simplest wins a tie
		loss := c.bothLosses()
		if c.recipes[0].Baseline == 1 && b.isRandomWalk() {
			loss /= tuningChance
		}
		if loss <= least {
			best, least = c, loss
		}
	}
	return best
}

// unlessBeaten returns a baseline in place of the prior ensemble, if it is exact, or
// better by a margin on both sets of rows.
func (c contender) unlessBeaten(baselines []contender, margin float64) contender {
	best := c
	for _, b := range baselines {
		if b.loss <= minLoss && b.backtestLoss <= minLoss {
			return b
		}
		beats := margin*b.loss < c.loss && margin*b.meanError < c.meanError
		if beats && b.meanError < best.meanError || best.byFold == nil {
			best = b
		}
	}
	return best
}

// unlessFarBehind returns a baseline in place of a model that errs a fifth more than it
// in the backtest, however few the forecasts there, and however well tuning scored it.
func (c contender) unlessFarBehind(baselines []contender) contender {
	const far = 1.2
	best := c
	for _, b := range baselines {
		if far*b.backtestLoss < c.backtestLoss && far*b.meanError < c.meanError && b.meanError < best.meanError {
			best = b
		}
	}
	return best
}
