package auto

import (
	"cmp"
	"context"
	"fmt"
	"math"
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
	all, err := newDataset(tables, t.Drivers, false)
	if err != nil {
		return nil, err
	}
	// The least readout has as many features as targets, and keeps two Gram matrices of both.
	if err := memory.Check(fmt.Sprintf("auto: tuning %d columns together", all.width), 8*float64(all.width)*float64(all.width)); err != nil {
		return nil, err
	}
	d := all.recent(max(t.searchRows, int(4*slices.Max(append([]float64{0}, t.Seasons...)))))
	groups, err := t.chooseGroups(ctx, d)
	if err != nil {
		return nil, err
	}
	result := &Result{Report: Report{Effort: t.Effort, Seed: t.Seed, Trials: t.trials, Horizon: groups[0].fold.horizon}, Intervals: &Intervals{}}
	for _, g := range groups {
		if err := t.check(ctx, g); err != nil {
			return nil, err
		}
		result.Report.Groups = append(result.Report.Groups, g.Group)
		result.Intervals.Columns = append(result.Intervals.Columns, g.intervals...)
	}
	return result.fit(ctx, all)
}

func newTuner(options Options) (*tuner, error) {
	options, budget, err := options.resolve()
	return &tuner{Options: options, budget: budget}, err
}

// group is the tuning of some columns that are forecast together.
type group struct {
	Group
	fold      *fold
	calendar  calendar
	gain      float64 // see [search.gain]
	chosen    ensemble
	intervals []Spread
}

const (
	// tuningCut is the share of the rows that come before those that tuning scores.
	tuningCut = 0.75
	// mostLead bounds the steps of a forecast that tuning scores.
	mostLead = 300
	// mostMembers keeps the model of a wide table within what a file can hold.
	mostMembers = 300
)

// chooseGroups tunes the columns together and, unless that shows them to be one
// nonlinear system, each by itself.
func (t *tuner) chooseGroups(ctx context.Context, d *dataset) ([]*group, error) {
	joint, err := t.choose(ctx, d, t.members)
	if err != nil || d.width == 1 || d.width > mostMembers || joint.chosen.model == nil || joint.gain < 0.5 {
		return []*group{joint}, err
	}
	var groups []*group
	apart := make(residuals, len(joint.fold.windows))
	for k, w := range joint.fold.windows {
		apart[k] = graph.NewBlock(w.Len(), d.width)
	}
	for c := range d.width {
		g, err := t.choose(ctx, d.column(c), min(t.members, mostMembers/d.width))
		if err != nil || g.chosen.model == nil {
			return []*group{joint}, err
		}
		g.Columns, groups = []int{c}, append(groups, g)
		for k, block := range g.chosen.residuals {
			for r, residual := range block.Data {
				apart[k].Row(r)[c] = residual
			}
		}
	}
	if joint.chosen.loss < joint.fold.loss(apart) {
		return []*group{joint}, nil
	}
	return groups, nil
}

// choose searches for an ensemble. It finds none if the rows are too few.
func (t *tuner) choose(ctx context.Context, d *dataset, members int) (g *group, err error) {
	horizon := min(cmp.Or(t.Horizon, min(max(d.longest()/15, 1), 100)), mostLead)
	g = &group{fold: newFold(d, tuningCut, 1).withForecasts(horizon, t.steps), calendar: newCalendar(d, t.Options)}
	g.Seasons = g.calendar.periods()
	s := &search{tuner: t, try: g.fold.try, rows: d.rows}
	for c := range d.width {
		g.Columns = append(g.Columns, c)
	}
	general, seasonal := forecastCandidates(d, g.calendar, t.budget)
	if err := s.run(ctx, general); err != nil {
		return nil, err
	}
	if s.gain() < 0.01 { // no season explains as much as these dynamics
		seasonal = nil
	}
	if err = s.run(ctx, seasonal); err == nil && s.gain() < 0.95 { // more than luck
		err = s.refine(ctx)
	}
	if err != nil {
		return nil, err
	}
	g.gain = s.gain()
	g.chosen, err = g.fold.assemble(ctx, s.shortlist(members, g.fold.margin()))
	return g, err
}

// check backtests the ensemble and the baselines on rows that tuning has not
// scored. It keeps a baseline that is no worse over those rows and tuning's.
func (t *tuner) check(ctx context.Context, g *group) error {
	d := g.fold.dataset
	var contenders []ensemble
	for _, r := range g.calendar.baselines(d) {
		contenders = append(contenders, ensemble{recipes: []Recipe{r}, loss: g.fold.try(ctx, candidate{Recipe: r}).loss})
	}
	baselines, reach := len(contenders), 0
	if g.chosen.model != nil {
		contenders = append(contenders, g.chosen)
	}
	for _, e := range contenders {
		for _, r := range e.recipes {
			reach = max(reach, *d.fitOptions(r).Washout+1)
		}
	}
	test, least := newBacktest(d, reach, t.Horizon, t.steps), math.Inf(1)
	for k, e := range contenders {
		errs, err := test.run(ctx, func(f *fold) (*graph.Model, error) {
			members, _, err := d.fitEach(ctx, e.recipes, f.training)
			if err != nil {
				return nil, err
			}
			return join(t.Seed, members)
		})
		if err != nil && (k == 0 || ctx.Err() != nil) {
			return err
		} else if err != nil { // it cannot spare the rows, so it cannot be trusted
			continue
		}
		if k < baselines {
			g.Baselines = append(g.Baselines, Baseline{e.recipes[0].Baseline, test.meanError(errs)})
		}
		loss := e.loss * test.loss(errs, g.fold.horizon)
		if k == 0 && d.wanders() { // nothing beats the last value of a random walk but by luck
			loss /= g.fold.luck()
		}
		if loss < least || k == 0 {
			least, g.Members, g.Error, g.intervals = loss, e.recipes, test.meanError(errs), test.spreads(errs, g.calendar.short)
		}
	}
	return nil
}
