package auto

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
)

// Forecaster tunes and fits one model that continues the tables. Rows are time,
// and NaN marks a gap.
func Forecaster(ctx context.Context, options Options, tables ...mat.Matrix) (*Result, error) {
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	all, err := newForecastData(tables, t.Drivers, t.Dated)
	if err != nil {
		return nil, err
	}
	all.signed = t.Signed
	// The smallest readout has as many features as targets, and keeps two Gram matrices of both.
	if err := memory.Check(fmt.Sprintf("auto: tuning %d columns together", all.width), 8*float64(all.width)*float64(all.width)); err != nil {
		return nil, err
	}
	if all.pool = t.Pool; all.pool == nil && all.width >= MinPoolSeries {
		if all.pool, err = NewPool(ctx, t.Options, tables...); err != nil {
			return nil, err
		}
	}
	groups, err := t.chooseGroups(ctx, t.searched(all))
	if err != nil {
		return nil, err
	}
	result := &Result{Report: Report{Effort: t.Effort, Seed: t.Seed, Signed: t.Signed, Trials: t.trials, Horizon: groups[0].fold.horizon}, Intervals: &Intervals{}}
	for _, g := range groups {
		if err := t.decide(ctx, g); err != nil {
			return nil, err
		}
		result.Report.Groups = append(result.Report.Groups, g.Group)
		result.Intervals.Columns = append(result.Intervals.Columns, g.intervals...)
	}
	if !result.Report.ReadsCalendar() {
		all = all.undated()
	}
	return result.fit(ctx, all)
}

var errNoModel = errors.New("auto: no model could be run on these rows")

// searched returns the rows on which a forecaster is chosen and its intervals are measured.
func (t *tuner) searched(all *dataset) *dataset {
	return all.withYears(max(t.searchRows, int(4*slices.Max(append([]float64{0}, t.Seasons...)))))
}

func newTuner(options Options) (*tuner, error) {
	options, budget, err := options.resolve()
	return &tuner{Options: options, budget: budget}, err
}

// group is the tuning of some columns that are forecast together.
type group struct {
	Group
	fold           *fold
	calendar       calendar
	nonlinearRatio float64  // the best nonlinear recipe's loss over the best linear one's
	prior, chosen  ensemble // see [tuner.newPrior]; and what the search found
	lastValue      trial    // the naive forecast
	runnerUp       ensemble // the worse of those with and without [Effects], if it came close
	intervals      []Spread
}

const (
	// tuningCut is the share of the rows that come before those that tuning scores.
	tuningCut = 0.75
	// maxLead bounds the steps of a forecast that tuning scores.
	maxLead = 300
	// maxMembers keeps the model of a wide table within what a file can hold.
	maxMembers = 300
)

// chooseGroups tunes the columns together and, unless that shows them to be one
// nonlinear system, each by itself.
func (t *tuner) chooseGroups(ctx context.Context, d *dataset) ([]*group, error) {
	joint, err := t.choose(ctx, d, t.members)
	if err != nil || d.width == 1 || d.width > maxMembers || joint.chosen.model == nil || joint.isOneSystem() {
		return []*group{joint}, err
	}
	var groups []*group
	separate := make(residuals, len(joint.fold.windows))
	for k, w := range joint.fold.windows {
		separate[k] = graph.NewBlock(w.Len(), d.width)
	}
	for c := range d.width {
		g, err := t.choose(ctx, d.column(c), min(t.members, maxMembers/d.width))
		if err != nil || g.chosen.model == nil {
			return []*group{joint}, err
		}
		g.Columns, groups = []int{c}, append(groups, g)
		onJointWindows := *joint.fold
		onJointWindows.dataset = g.fold.dataset
		own, err := (&scorer{fold: &onJointWindows}).residuals(ctx, g.chosen.model)
		if err != nil {
			return []*group{joint}, ctx.Err()
		}
		for k, block := range own {
			for r, residual := range block.Data {
				separate[k].Row(r)[c] = residual
			}
		}
	}
	if d.priorMargin()*joint.chosen.loss < joint.fold.loss(separate) {
		return []*group{joint}, nil
	}
	return groups, nil
}

// isOneSystem reports whether a nonlinear recipe beats the linear ones by so much that
// the columns must drive each other. Losses on deterministic data lie further apart.
func (g *group) isOneSystem() bool {
	return g.nonlinearRatio < 0.05 || !g.fold.deterministic && g.nonlinearRatio < 0.5
}

// choose searches for an ensemble. It finds none if the rows are too few.
func (t *tuner) choose(ctx context.Context, d *dataset, members int) (g *group, err error) {
	horizon := min(cmp.Or(t.Horizon, min(max(d.longest()/15, 1), 100)), maxLead)
	d.deterministic = d.deterministic || d.isSmooth()
	g = &group{fold: newTuningFold(d, horizon, t.steps), calendar: newCalendar(d, t.Options)}
	g.Seasons = g.calendar.periods()
	s := &search{tuner: t, try: g.fold.try, rows: d.rows}
	for c := range d.width {
		g.Columns = append(g.Columns, c)
	}
	if g.prior, err = t.newPrior(ctx, g.fold, g.calendar); err != nil {
		return nil, err
	}
	general, seasonal := forecastCandidates(d, g.calendar, t.budget)
	if err := s.run(ctx, general); err != nil {
		return nil, err
	}
	if !d.deterministic && s.showsLaw() { // the trials were scored as if the rows were noisy
		d.deterministic = true
		return t.choose(ctx, d, members)
	}
	if d.deterministic {
		if err := s.tryEmbeddings(ctx, d); err != nil {
			return nil, err
		}
	}
	if ratio := s.overLinear(trial.nonlinear); ratio < 0.01 || d.deterministic && ratio < 0.2 { // no season explains as much as these dynamics
		seasonal = nil
	}
	if err := s.run(ctx, seasonal); err != nil {
		return nil, err
	}
	g.lastValue = s.best(func(t trial) bool { return t.Baseline == 1 })
	best := min(s.best(func(trial) bool { return true }).loss, g.prior.loss)
	if g.runnerUp, err = t.chooseEffects(ctx, g, best, members); err != nil {
		return nil, err
	}
	if !d.deterministic && clearRatio*g.runnerUp.loss < best {
		g.chosen, g.runnerUp, g.nonlinearRatio = g.runnerUp, ensemble{}, s.overLinear(trial.nonlinear)
		return g, nil
	}
	// A reservoir is refined if it helps by more than chance, and may yet beat the prior.
	margin := d.priorMargin()
	if s.overLinear(hasReservoir) < 0.95 && s.reservoirMayWin() && margin*margin*s.best(hasReservoir).loss < g.prior.loss {
		err = s.refine(ctx)
	}
	if err != nil {
		return nil, err
	}
	s.done = slices.DeleteFunc(s.done, func(t trial) bool { return g.fold.jumps(t, g.lastValue) })
	g.nonlinearRatio = s.overLinear(trial.nonlinear)
	g.chosen, err = g.fold.assemble(ctx, s.shortlist(members, g.fold.margin()))
	if g.runnerUp.loss < g.chosen.loss {
		g.chosen, g.runnerUp = g.runnerUp, g.chosen
	}
	return g, err
}
