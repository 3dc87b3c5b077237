package auto

import (
	"cmp"
	"math"
	"slices"
)

// The first penalties to try, as powers of ten.
var (
	noisyPowers   = []float64{-1.5, -3, -4.5}
	precisePowers = []float64{-2, -4.5, -7}
)

// maxFeatures bounds what a readout sees beside its reservoir.
const maxFeatures = 600

// upTo returns the lags from 1 to n, and those around each season.
func upTo(n int, seasons ...int) []int {
	var lags []int
	for lag := range n {
		lags = append(lags, lag+1)
	}
	for _, season := range seasons {
		lags = append(lags, max(season-1, 1), season, season+1, season+2)
	}
	slices.Sort(lags)
	return slices.Compact(lags)
}

func reservoir(units int, radius, leak, input, bias float64) Reservoir {
	return Reservoir{Units: units, SpectralRadius: radius, LeakRate: leak, InputScale: input, DriverScale: input, BiasScale: bias}
}

// dynamicRecipes leave the work to a reservoir: from one that is nearly a
// polynomial of the last rows, which suits clean dynamics, to slow and strongly
// nonlinear ones.
func dynamicRecipes(units int) []Recipe {
	noisy := reservoir(units, 0.8, 1, 1, 0.5)
	noisy.Noise = 0.02
	return []Recipe{
		{Lags: upTo(1), Reservoir: reservoir(units, 0.1, 1, 0.3, 1)},
		{Lags: upTo(1), Reservoir: reservoir(units, 0.5, 1, 0.4, 1)},
		{Lags: upTo(1), Reservoir: reservoir(units, 0.9, 1, 0.4, 0.5)},
		{Lags: upTo(1), Reservoir: reservoir(units, 0.9, 0.7, 0.8, 0.5)},
		{Lags: upTo(2), Reservoir: reservoir(units, 0.95, 0.2, 0.4, 0.5)},
		{Lags: upTo(1), Reservoir: reservoir(units, 1, 0.08, 1, 0.5)},
		{Reservoir: noisy},
	}
}

// plainRecipes are autoregressions of levels, of changes, and of departures
// from a running level.
func plainRecipes(units int) []Recipe {
	slow := []Profile{{1, 0.2}, {1, 0.05}, {1, 0.01}}
	return []Recipe{
		{Differences: []int{1}, Lags: upTo(2)}, // first to win a tie, since it follows a trend without end
		{Lags: upTo(1)},
		{Lags: upTo(3), Profiles: slow},
		{Lags: upTo(32)},
		{Lags: upTo(128)},
		{Differences: []int{1}, Lags: upTo(12), Reservoir: reservoir(units, 0.9, 0.5, 0.3, 0.5)},
		{Base: &Profile{1, 0.1}, Lags: upTo(2)},
	}
}

// seasonalRecipes differ in how they take a season out, since an ensemble gains
// most from members that err differently. Without a long season, three short
// ones stand in for it.
func seasonalRecipes(units, short, long int) []Recipe {
	recent := min(short+2, 32)
	weekly := []Profile{{short, 0.15}, {long, 0.3}}
	if long == 0 {
		long, weekly = 3*short, []Profile{{short, 0.3}, {short, 0.05}}
	}
	every := upTo(recent)
	for lag := short; lag <= min(long, 8*short); lag += short {
		every = append(every, lag, lag+1)
	}
	every = slices.Compact(slices.Sorted(slices.Values(every)))
	list := []Recipe{
		{Differences: []int{short}, Lags: upTo(recent, short, long), Profiles: []Profile{{short, 0.3}}},
		{Base: &Profile{short, 0.1}, Lags: upTo(recent, short), Profiles: weekly, Reservoir: reservoir(units, 0.5, 1, 0.8, 0.5)},
		{Lags: upTo(6), Profiles: weekly},
		{Differences: []int{1}, Base: &Profile{short, 0.1}, Lags: upTo(2, short), Profiles: weekly},
		{Differences: []int{short}, Lags: upTo(6, short, 2*short), Profiles: weekly},
		{Differences: []int{1}, Lags: upTo(recent, short, long), Reservoir: reservoir(units, 0.95, 0.3, 0.8, 0.5)},
		{Differences: []int{short}, Lags: every, Profiles: []Profile{{short, 0.1}}},
		{Lags: upTo(6, short, long), Profiles: []Profile{{short, 0.3}}},
		{Base: &Profile{short, 0.1}, Lags: upTo(2, short, long)},
		{Lags: upTo(2, short, long), Reservoir: reservoir(units, 0.95, 1, 0.2, 0.5)},
		{Base: &Profile{short, 0.4}, Lags: upTo(recent, short), Profiles: weekly},
		{Differences: []int{1, short}, Lags: upTo(recent, short, long), Profiles: []Profile{{short, 0.1}}},
		// These need few rows.
		{Differences: []int{short}, Lags: upTo(1)},
		{Differences: []int{1}, Base: &Profile{short, 0.2}, Lags: upTo(1)},
		{Differences: []int{1}, Lags: upTo(recent), Profiles: []Profile{{short, 0.05}}},
	}
	if weekly[1].Period == long {
		list = append(list,
			Recipe{Base: &Profile{long, 0.3}, Lags: upTo(recent, short)},
			Recipe{Differences: []int{1}, Base: &Profile{long, 0.3}, Lags: upTo(recent, short, 2*short), Profiles: []Profile{{short, 0.3}},
				Reservoir: reservoir(units, 0.95, 1, 0.2, 0.5)})
	}
	return list
}

// cyclicRecipes describe smooth seasons by a few harmonics, beside the short one.
func cyclicRecipes(units, short int, periods []float64) []Recipe {
	cycles := func(harmonics int) (list []Cycle) {
		for _, period := range periods {
			list = append(list, Cycle{period, min(harmonics, int(period/2))})
		}
		return list
	}
	var seasons []int
	var profiles []Profile
	if short > 0 && float64(short) < periods[0]/2 {
		seasons, profiles = []int{short}, []Profile{{short, 0.05}}
	}
	return []Recipe{
		{Lags: upTo(min(int(1.1*periods[0]), 200), seasons...)}, // for a cycle that drifts
		{Lags: upTo(1, seasons...), Reservoir: reservoir(2*units, 1, min(16/periods[0], 1), 0.7, 0.5)},
		{Lags: upTo(2, seasons...), Profiles: profiles, Cycles: cycles(2)},
		{Lags: upTo(7, seasons...), Profiles: append([]Profile{{1, 0.05}}, profiles...), Cycles: cycles(3)},
		{Lags: upTo(2, seasons...), Cycles: cycles(1), Reservoir: reservoir(units, 0.9, 0.3, 0.3, 0.5)},
		{Differences: []int{1}, Lags: upTo(7, seasons...), Profiles: profiles, Cycles: cycles(3)},
	}
}

// allows reports whether the data has enough rows for a recipe's lags, and
// whether its features are few enough.
func (d *dataset) allows(r Recipe) bool {
	features := len(r.Lags) + 3*len(r.Profiles)
	for _, c := range r.Cycles {
		features += 2 * c.Harmonics
	}
	return r.lookback() <= max(d.longest()/2, 1) && (features <= 2 || features*d.width <= min(maxFeatures, d.rows/2))
}

// forecastCandidates is the recipes that every forecaster's search begins with,
// and those that make use of seasons.
func forecastCandidates(d *dataset, c calendar, b budget) (general, seasonal []candidate) {
	units := b.searchUnits(d.rows)
	auxiliaryUnits := min(units, 48) // beside seasonal terms, a reservoir only corrects
	if 2*(c.long+c.short+2) > d.longest() {
		c.long = 0
	}
	var recipes []Recipe
	if c.short > 0 && 2*c.short <= d.longest() {
		recipes = seasonalRecipes(auxiliaryUnits, c.short, c.long)
	}
	c.cycles = slices.DeleteFunc(slices.Clone(c.cycles), func(p float64) bool { return 2*p > float64(d.longest()) })
	if len(c.cycles) > 0 {
		recipes = append(recipes, cyclicRecipes(auxiliaryUnits, c.short, c.cycles)...)
	}
	for _, r := range c.baselines(d) {
		general = append(general, candidate{Recipe: r})
	}
	dynamic := d.candidates(dynamicRecipes(units), precisePowers, b)
	for k := range dynamic {
		dynamic[k].Margin = d.trialMargin()
	}
	general = slices.Concat(general, d.candidates(plainRecipes(auxiliaryUnits), noisyPowers, b), dynamic)
	const shortRows = 200 // below which the prior ensemble nearly always wins
	b.oneTransform = b.oneTransform || d.rows < shortRows && d.drivers == 0
	return general, d.candidates(recipes, noisyPowers, b)
}

// candidates returns the recipes that the data allows, with their transforms.
func (d *dataset) candidates(recipes []Recipe, powers []float64, b budget) (list []candidate) {
	for k, r := range recipes {
		transforms := d.transforms(k)
		if b.oneTransform {
			transforms = transforms[k%len(transforms):][:1]
		}
		for _, r.Transform = range transforms {
			r.DriverLags = d.driverLags(r)
			if d.allows(r) {
				list = append(list, candidate{r, powers})
			}
		}
	}
	return list
}

// transforms returns those worth trying with the kth recipe. Over a wide range
// the logarithm and the root differ, so they take turns.
func (d *dataset) transforms(k int) []Transform {
	ratio := 0.0
	for _, s := range d.columns {
		if s.least < 0 || d.signed {
			return []Transform{""}
		}
		ratio = max(ratio, cmp.Or(s.most, 1)/math.Abs(s.least))
	}
	switch {
	case ratio < 1.1:
		return []Transform{""}
	case math.IsInf(ratio, 1), ratio > 30 && k%3 == 1:
		return []Transform{"", Sqrt}
	}
	return []Transform{"", Log}
}

// driverLags lets a readout undo what past drivers did to the rows that the
// anchor reads.
func (d *dataset) driverLags(r Recipe) []int {
	if d.drivers == 0 {
		return nil
	}
	lags := []int{0, 1}
	for _, difference := range r.Differences {
		lags = append(lags, difference, difference+1)
	}
	return slices.Compact(slices.Sorted(slices.Values(lags)))
}

// regressionCandidates is the recipes that every regression's search begins with.
func regressionCandidates(d *dataset, b budget) []candidate {
	units := b.searchUnits(d.rows)
	var list []candidate
	for _, open := range []bool{true, false} {
		add := func(taps int, s Reservoir) {
			r := Recipe{Open: open, DriverLags: append([]int{0}, upTo(taps-1)...), Reservoir: s}
			if !open { // its own estimates are less to be trusted than its inputs
				r.Lags, r.Reservoir.InputScale = upTo(min(taps, 2)), s.InputScale/2
			}
			if taps == 1 || d.allows(r) && taps*d.drivers <= min(maxFeatures, d.rows/2) {
				list = append(list, candidate{r, precisePowers})
			}
		}
		for _, taps := range []int{1, 4, 24} {
			add(taps, Reservoir{})
		}
		for _, s := range []Reservoir{
			reservoir(units, 0.01, 1, 1, 1), reservoir(units, 0.5, 1, 0.4, 1), reservoir(units, 0.9, 1, 0.01, 0.3),
			reservoir(units, 0.9, 0.5, 0.5, 0.5), reservoir(units, 0.95, 0.1, 0.3, 0.5),
		} {
			add(1, s)
		}
	}
	return list
}
