package auto

import (
	"context"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// possibleEffects returns all the effects that the data could show, and whether they are
// worth a trial. On a short series, lags find the hours and the weekdays by themselves.
func (d *dataset) possibleEffects() (e Effects, worthwhile bool) {
	const (
		maxHarmonics, maxDrivers          = 12, 100
		minWeeks                          = 4
		minRows, minDriverRows, ampleRows = 100, 200, 2000
	)
	e = Effects{Drivers: d.drivers > 0, Alpha: 3}
	years := d.mostYears()
	if 52*years >= minWeeks {
		e.Hours = min(d.calendarValues(hourColumn, 2*maxHarmonics)/2, maxHarmonics)
		e.Weekdays, e.Holidays = d.calendarValues(weekdayColumn, 2) > 1, d.hasHolidays()
	}
	if years >= minYears {
		e.Year = min(int(float64(d.longest())/years/4), maxHarmonics)
	}
	worthwhile = e.Holidays || e.Year > 0 && d.rows >= minRows || e.Drivers && d.rows >= minDriverRows || e.Weekdays && d.rows >= ampleRows
	return e, worthwhile && d.drivers <= maxDrivers
}

// clearRatio is a ratio of losses on noisy data that further trials seldom make up.
const clearRatio = 1.25

// chooseEffects returns the best ensemble that forecasts what some effects leave. It has
// no recipes unless it beats a rival's loss.
func (t *tuner) chooseEffects(ctx context.Context, g *group, rival float64, members int) (ensemble, error) {
	d := g.fold.dataset
	none := ensemble{loss: math.Inf(1)}
	e, worthwhile := d.possibleEffects()
	if !worthwhile {
		return none, nil
	}
	e.Seed = uint64(graph.Seed(t.Seed).Derive("effects"))
	probe, err := t.searchEffects(ctx, g, e)
	if err != nil || !(probe.loss < clearRatio*rival) {
		return none, err
	}
	f, err := g.fold.withEffects(ctx, probe.Recipe)
	if err != nil {
		return none, err
	}
	var candidates []candidate
	for _, r := range remainderRecipes(g.calendar) {
		r.Effects, r.Transform, r.DriverLags = probe.Effects, probe.Transform, d.driverLags(r)
		if d.allows(r) {
			candidates = append(candidates, candidate{r, noisyPowers})
		}
	}
	s := &search{tuner: t, try: f.try, rows: d.rows}
	if err := s.run(ctx, candidates); err != nil {
		return none, err
	}
	chosen, err := f.assemble(ctx, s.shortlist(members, f.margin()))
	if err != nil || !(chosen.loss < rival) {
		return none, err
	}
	return chosen, nil
}

// searchEffects compares effects under one plain recipe. It finds a transform and
// whether a reservoir helps, and then changes one more thing at a time.
func (t *tuner) searchEffects(ctx context.Context, g *group, e Effects) (trial, error) {
	d := g.fold.dataset
	s := &search{tuner: t, rows: d.rows, try: func(ctx context.Context, c candidate) trial {
		f, err := g.fold.withEffects(ctx, c.Recipe)
		if err != nil {
			return trial{loss: math.Inf(1)}
		}
		return f.try(ctx, c)
	}}
	probe := Recipe{Lags: upTo(3), Profiles: []Profile{{1, 0.2}, {1, 0.05}, {1, 0.01}}}
	probe.DriverLags = d.driverLags(probe)
	var list []candidate
	add := func(e Effects) {
		probe.Effects = &e
		list = append(list, candidate{probe, noisyPowers[1:2]})
	}
	for _, probe.Transform = range d.transforms(0) {
		for _, e.Units = range []int{0, t.finalUnits(d.rows)} {
			add(e)
		}
	}
	if err := s.run(ctx, list); err != nil || len(s.done) == 0 {
		return trial{loss: math.Inf(1)}, err
	}
	e, probe.Transform, list = *s.done[0].Effects, s.done[0].Transform, nil
	for _, change := range []func(*Effects){
		func(e *Effects) { e.Alpha *= 20 },
		func(e *Effects) { e.Alpha /= 20 },
		func(e *Effects) { e.Year /= 3 },
		func(e *Effects) { e.Year = 0 },
		func(e *Effects) { e.Hours, e.Year, e.Weekdays, e.Holidays = 0, 0, false, false },
	} {
		changed := e
		change(&changed)
		if changed != e && (changed.Drivers || changed.readCalendar()) && changed.Holidays == e.Holidays {
			add(changed)
		}
	}
	err := s.run(ctx, list)
	return s.done[0], err
}

// withEffects returns the fold with a recipe's effects, fitted without its blocks.
func (f fold) withEffects(ctx context.Context, r Recipe) (_ *fold, err error) {
	f.dataset, err = f.dataset.withEffects(ctx, r, f.training(false))
	return &f, err
}

// remainderRecipes forecast what the effects leave: the linear recipes, and levels that
// are slow to change.
func remainderRecipes(c calendar) []Recipe {
	list := plainRecipes(1)
	for _, rate := range []float64{0.03, 0.01, 0.003} {
		list = append(list, Recipe{Base: &Profile{1, rate}, Lags: upTo(2, c.short)})
	}
	if c.short > 0 {
		list = append(list, seasonalRecipes(1, c.short, c.long)...)
	}
	return slices.DeleteFunc(list, func(r Recipe) bool { return r.Reservoir.Units > 0 })
}
