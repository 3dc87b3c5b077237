package auto

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// Effects is a regression on what is known ahead: the calendar, the drivers and their
// running means. It never reads the columns that are forecast, so its errors do not grow
// with the lead. A [Recipe] that has one forecasts what it leaves.
type Effects struct {
	// Hours and Year are the numbers of harmonics of the time of day and of year.
	Hours    int  `json:"hours,omitempty"`
	Year     int  `json:"year,omitempty"`
	Weekdays bool `json:"weekdays,omitempty"`
	Holidays bool `json:"holidays,omitempty"`
	Drivers  bool `json:"drivers,omitempty"`
	// Units is the size of a reservoir without recurrence, through which one input can
	// bend and change the effect of another. With none, the effects are linear and add up.
	Units int `json:"units,omitempty"`
	// Alpha is the ridge penalty. It does not grow with the rows, so more of them show finer effects.
	Alpha float64 `json:"alpha"`
	Seed  uint64  `json:"seed,string,omitempty"`
}

// effectsPart is the name of the effects within a model.
const effectsPart = "effects"

func (e Effects) readCalendar() bool {
	return e.Hours > 0 || e.Year > 0 || e.Weekdays || e.Holidays
}

// String describes the effects in a phrase.
func (e Effects) String() string {
	var names []string
	for k, present := range []bool{e.Hours > 0, e.Weekdays, e.Year > 0, e.Holidays, e.Drivers} {
		if present {
			names = append(names, []string{"hour", "weekday", "time of year", "holidays", "drivers"}[k])
		}
	}
	if e.Units > 0 {
		return fmt.Sprintf("the effects of %s, through %d units", phrase.List(names), e.Units)
	}
	return "the effects of " + phrase.List(names)
}

// knownInputs adds the inputs that are known ahead, as far as the data has them.
func (d *dataset) knownInputs(g *graph.Graph) (drivers, calendar graph.Ref) {
	if d.drivers > 0 {
		drivers = g.Add(driversNode, nodes.Input{Width: d.drivers})
	}
	if width := d.calendarWidth(); width > 0 {
		calendar = g.Add(calendarNode, nodes.Input{Width: width})
	}
	return drivers, calendar
}

// build returns the regression for some data, unfitted. The readout sees every harmonic,
// and the reservoir only the first few, so that what it adds is smooth.
func (e Effects) build(d *dataset) (*graph.Model, error) {
	g := graph.New(e.Seed)
	drivers, calendar := d.knownInputs(g)
	var fine, coarse []graph.Ref
	power := 0.0 // the mean of the coarse inputs' sum of squares
	cycle := func(name string, column int, period float64, count, coarseCount int) {
		place := g.Add(name, nodes.Select{Columns: []int{column}}, calendar)
		waves := g.Add(name+"_waves", nodes.Harmonics{Period: period, Count: count}, place)
		fine = append(fine, waves)
		if e.Units > 0 && coarseCount < count {
			waves = g.Add(name+"_slow_waves", nodes.Harmonics{Period: period, Count: coarseCount}, place)
		}
		coarse, power = append(coarse, waves), power+float64(min(count, coarseCount))
	}
	if e.Hours > 0 {
		cycle("hour", hourColumn, 24, e.Hours, 3)
	}
	if e.Weekdays {
		cycle("weekday", weekdayColumn, 7, 3, 3)
	}
	if e.Year > 0 {
		cycle("year", yearColumn, 1, e.Year, 2)
	}
	var plain []graph.Ref
	if e.Holidays { // it should stand out from the weekdays as much as they do from each other
		holiday := g.Add("holiday", nodes.Select{Columns: []int{holidayColumn}}, calendar)
		plain, power = append(plain, g.Add("holiday_scaled", nodes.Add{Weights: []float64{3}}, holiday)), power+1
	}
	if e.Drivers { // a building is slow to warm up, so the recent past of a driver matters too
		scaled := g.Add("drivers_scaled", nodes.Standardize{}, wiring{Graph: g, data: d}.holdSteady(drivers))
		plain = append(plain, scaled, g.Add("drivers_lately", nodes.Smooth{Rate: new(0.2)}, scaled), g.Add("drivers_of_old", nodes.Smooth{Rate: new(0.03)}, scaled))
		power += 3 * float64(d.drivers)
	}
	features := slices.Concat(fine, plain)
	if e.Units > 0 {
		layer := nodes.ESNLayer{Units: e.Units, SpectralRadius: new(0.0), InputScale: new(rounded(1 / math.Sqrt(power))), BiasScale: new(1.0)}
		features = append(features, g.Add("reservoir", layer, g.Add("known", nodes.Concatenate{}, slices.Concat(coarse, plain)...)))
	}
	g.Output(g.Add("readout", nodes.Readout{Width: d.width, Objective: solvers.Ridge{Alpha: &e.Alpha}, DivergenceLimit: new(1e100)}, features...))
	return g.Compile()
}

// withEffects returns the data with a recipe's effects, fitted to some of its rows.
func (d dataset) withEffects(ctx context.Context, r Recipe, rows trainers.Sequences) (*dataset, error) {
	model, err := r.Effects.build(&d)
	if err != nil {
		return nil, err
	}
	var sequences trainers.Sequences
	for _, s := range rows {
		if table := linalg.Raw(s.Inputs); table.Rows > 0 {
			s.Inputs = linalg.Dense(linalg.View(table, 0, d.width, table.Rows, table.Cols-d.width))
			s.Targets = map[string]mat.Matrix{"readout": d.departures(table, r.Transform)}
			sequences = append(sequences, s)
		}
	}
	d.effects, _, err = trainers.Fit(ctx, model, sequences, trainers.Options{Washout: new(0)})
	return &d, err
}

// departures returns the transformed columns of a table, less their level from year to
// year. A regression on the columns themselves would take a year's growth for a season.
func (d *dataset) departures(table linalg.Matrix, transform Transform) *mat.Dense {
	window := table.Rows
	if years := d.years(table); years > 1.25 {
		window = int(math.Round(float64(table.Rows-1) / years))
	}
	all := mat.NewDense(table.Rows, d.width, nil)
	for c := range d.width {
		column := mat.Col(nil, c, linalg.Dense(table))
		for r, v := range column {
			column[r] = transform.apply(v)
		}
		subtractTrend(column, window)
		all.SetCol(c, column)
	}
	return all
}

// subtractTrend takes from each value the mean of a window centred on it. Near the ends,
// that mean goes on at the slope which it had over its nearest window. Gaps stay gaps.
func subtractTrend(values []float64, window int) {
	sums, counts := make([]float64, len(values)+1), make([]float64, len(values)+1)
	for r, v := range values {
		sums[r+1], counts[r+1] = sums[r], counts[r]
		if known(v) {
			sums[r+1], counts[r+1] = sums[r]+v, counts[r]+1
		}
	}
	meanFrom := func(first int) float64 {
		return (sums[first+window] - sums[first]) / (counts[first+window] - counts[first])
	}
	last := len(values) - window
	reach := min(window, last)
	slopeFrom := func(first int) float64 { return (meanFrom(first+reach) - meanFrom(first)) / float64(max(reach, 1)) }
	for r := range values {
		switch first := r - window/2; {
		case first < 0:
			values[r] -= meanFrom(0) + float64(first)*slopeFrom(0)
		case first > last:
			values[r] -= meanFrom(last) + float64(first-last)*slopeFrom(last-reach)
		default:
			values[r] -= meanFrom(first)
		}
	}
}

// effectsOf returns the first recipe that has effects. Those of one ensemble are all the same.
func effectsOf(recipes []Recipe) (Recipe, bool) {
	at := slices.IndexFunc(recipes, func(r Recipe) bool { return r.Effects != nil })
	if at < 0 {
		return Recipe{}, false
	}
	return recipes[at], true
}

// addEffects adds the data's fitted effects.
func (w wiring) addEffects(drivers, calendar graph.Ref) graph.Ref {
	return w.AddPart(effectsPart, w.data.effects, slices.DeleteFunc([]graph.Ref{drivers, calendar}, func(ref graph.Ref) bool { return ref == "" })...)
}
