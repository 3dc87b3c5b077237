package auto

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// The nodes at the two ends of every model.
const (
	inputNode    = "input"
	driversNode  = "drivers"
	calendarNode = "calendar"
	outputNode   = "output"
)

// wiring builds the graph of one recipe.
type wiring struct {
	*graph.Graph
	recipe Recipe
	data   *dataset
	effect graph.Ref // the output of the effects, if the recipe has any
}

// build returns the recipe's model for some data, unfitted.
func (r Recipe) build(d *dataset) (*graph.Model, error) {
	w := wiring{Graph: graph.New(r.Seed), recipe: r, data: d}
	var x graph.Ref
	if !r.Open {
		x = w.Add(inputNode, nodes.Input{Width: d.width})
	}
	drivers, calendar := d.knownInputs(w.Graph)
	if r.Effects != nil {
		w.effect = w.addEffects(drivers, calendar)
	}
	var y graph.Ref
	switch {
	case r.Baseline > 0:
		y = w.lagged("last", x, r.Baseline)
	case r.Pooled != nil:
		y = w.pooledMember(x)
	default:
		y = w.estimate(x, drivers)
	}
	y = w.Add(outputNode, w.limits(), y)
	if !r.Open {
		w.Feed(y, x)
	}
	w.Output(y)
	return w.Compile()
}

// limits keeps a forecast of a column that has never been negative from going
// below zero.
func (w wiring) limits() nodes.Clamp {
	floors := w.data.perColumn(func(s summary) float64 {
		if s.least < 0 {
			return -math.MaxFloat64
		}
		return 0
	})
	if w.data.regression || w.data.signed || slices.Max(floors) < 0 {
		return nodes.Clamp{}
	}
	return nodes.Clamp{Min: floors}
}

// estimate adds the nodes from the inputs to the estimate of the next row, in the
// order that [Recipe] describes.
func (w wiring) estimate(x, drivers graph.Ref) graph.Ref {
	r := w.recipe
	switch r.Transform {
	case Log: // a later history may hold a zero
		floors := w.data.perColumn(func(s summary) float64 { return max(s.leastPositive/100, math.SmallestNonzeroFloat64) })
		x = w.Add("log", nodes.Log{}, w.Add("positive", nodes.Clamp{Min: floors}, x))
	case Sqrt:
		x = w.Add("sqrt", nodes.Sqrt{}, x)
	}
	var y graph.Ref
	if r.Smoothing != nil {
		y = w.Add("smoothing", r.Smoothing.node(), x)
	} else {
		y = w.corrected(x, drivers)
	}
	switch r.Transform {
	case Log: // steady growth stops at a million times the data
		ceilings := w.data.perColumn(func(s summary) float64 { return math.Log(1e6 * max(s.most, s.leastPositive)) })
		y = w.Add("exp", nodes.Exp{}, w.Add("finite", nodes.Clamp{Max: ceilings}, y))
	case Sqrt:
		y = w.Add("square", nodes.Square{}, y)
	}
	return y
}

// corrected adds the anchors, and the readout that corrects them.
func (w wiring) corrected(x, drivers graph.Ref) graph.Ref {
	r := w.recipe
	var anchors []graph.Ref
	subtract := func(name string, anchor graph.Ref) {
		anchors = append(anchors, anchor)
		x = w.Add(name, nodes.Add{Weights: []float64{1, -1}}, x, w.lagged(name+"_from", anchor, 2))
	}
	if r.Effects != nil {
		subtract("remainder", w.effect)
	}
	if len(r.Differences) > 0 {
		subtract("change", w.undifference(x))
	}
	if p := r.Base; p != nil {
		subtract("anomaly", w.lagged("base_next", w.Add("base", nodes.Smooth{Period: p.Period, Rate: &p.Rate}, x), p.Period))
	}
	y := w.readout(w.features(x, drivers), x)
	if anchors != nil {
		y = w.Add("level", nodes.Add{}, append(anchors, y)...)
	}
	return y
}

// lagged returns x at some lags from the row that is estimated. x is itself a
// row behind.
func (w wiring) lagged(name string, x graph.Ref, lags ...int) graph.Ref {
	if slices.Equal(lags, []int{1}) {
		return x
	}
	delay := nodes.Delay{Hold: true}
	for _, lag := range lags {
		delay.Lags = append(delay.Lags, lag-1)
	}
	return w.Add(name, delay, x)
}

// undifference returns the next row at which the differences would be zero. With
// B a step back, that is (1 - Π(1 - Bᵈ))·x.
func (w wiring) undifference(x graph.Ref) graph.Ref {
	terms := map[int]float64{0: 1}
	for _, d := range w.recipe.Differences {
		for lag, factor := range maps.Clone(terms) {
			terms[lag+d] -= factor
		}
	}
	var sum nodes.Add
	var taps []graph.Ref
	for _, lag := range slices.Sorted(maps.Keys(terms))[1:] {
		sum.Weights, taps = append(sum.Weights, -terms[lag]), append(taps, w.lagged(fmt.Sprint("back_", lag), x, lag))
	}
	if len(taps) == 1 {
		return taps[0]
	}
	return w.Add("anchor", sum, taps...)
}

// features returns what the readout sees. The signal or the drivers may be absent.
func (w wiring) features(signal, drivers graph.Ref) graph.Ref {
	r := w.recipe
	var features []graph.Ref
	if signal != "" {
		signal = w.Add("scaled", nodes.Standardize{}, signal)
	}
	if len(r.Lags) > 0 {
		features = append(features, w.lagged("lags", signal, r.Lags...))
	}
	for k, p := range r.Profiles {
		mean := w.Add(fmt.Sprint("mean_", k+1), nodes.Smooth{Period: p.Period, Rate: &p.Rate}, signal)
		if p.Period > 1 { // what is usual for the next row, and was for the two before
			mean = w.lagged(fmt.Sprint("usual_", k+1), mean, p.Period, p.Period+1, p.Period+2)
		}
		features = append(features, mean)
	}
	for k, c := range r.Cycles {
		features = append(features, w.Add(fmt.Sprint("phase_", k+1), nodes.SeasonalPhase{Period: c.Period, Harmonics: c.Harmonics}, signal))
	}
	if drivers != "" {
		drivers = w.Add("drivers_scaled", nodes.Standardize{}, w.holdSteady(drivers))
		features = append(features, w.Add("driver_lags", nodes.Delay{Lags: r.DriverLags, Hold: true}, drivers))
	}
	if r.Reservoir.Units > 0 {
		features = append(features, w.reservoir(signal, drivers))
	}
	all := features[0]
	if len(features) > 1 {
		all = w.Add("features", nodes.Concatenate{}, features...)
	}
	if r.Degree > 1 { // the penalty would otherwise fall on the low degrees, which are the smallest
		all = w.Add("monomials", nodes.Polynomial{Order: r.Degree, LowerOrders: r.Degree > 2}, all)
		all = w.Add("monomials_scaled", nodes.Standardize{}, all)
	}
	return all
}

// holdSteady fixes each driver that varied by no more than rounding, so that it has no effect.
func (w wiring) holdSteady(drivers graph.Ref) graph.Ref {
	d := w.data
	clamp := nodes.Clamp{Min: slices.Repeat([]float64{-math.MaxFloat64}, d.drivers), Max: slices.Repeat([]float64{math.MaxFloat64}, d.drivers)}
	steady := false
	for k, s := range d.driverColumns {
		if float32(s.least) == float32(s.most) && s.most-s.least <= 1e-6*math.Abs(s.mean) {
			clamp.Min[k], clamp.Max[k], steady = s.mean, s.mean, true
		}
	}
	if !steady {
		return drivers
	}
	return w.Add("drivers_held", clamp, drivers)
}

func (w wiring) reservoir(signal, drivers graph.Ref) graph.Ref {
	s := w.recipe.Reservoir
	switch {
	case signal == "":
		return w.Add("reservoir", s.layer(w.data.drivers), drivers)
	case drivers == "":
		return w.Add("reservoir", s.layer(w.data.width), signal)
	}
	layer := s.layer(w.data.width)
	layer.DriverScale = new(rounded(s.DriverScale / math.Sqrt(float64(w.data.drivers))))
	return w.Add("reservoir", layer, signal, drivers)
}

// layer returns the node for an input of that many columns.
func (s Reservoir) layer(columns int) nodes.ESNLayer {
	return nodes.ESNLayer{Units: s.Units, SpectralRadius: new(rounded(s.SpectralRadius)), LeakRate: new(rounded(s.LeakRate)),
		InputScale: new(rounded(s.InputScale / math.Sqrt(float64(columns)))), BiasScale: new(rounded(s.BiasScale)), InputNoise: rounded(s.Noise)}
}

// linearMargin is how far a linear readout may leave its targets, in their ranges.
const linearMargin = 3

// readout adds the readout and, in a closed loop, what keeps it from running
// away. A linear readout extrapolates soundly, so it gets more room, and most
// if drivers may take it somewhere new.
func (w wiring) readout(features, last graph.Ref) graph.Ref {
	r := w.recipe
	readout := nodes.Readout{Width: w.data.width, Objective: solvers.Ridge{Alpha: new(w.data.alpha(r.Penalty))}}
	if k := r.Kernel; k.Rows > 0 {
		readout.Objective = solvers.KernelRidge{Alpha: new(w.data.alpha(r.Penalty)), Length: k.Length, MaxRows: k.Rows}
	}
	if r.Open {
		return w.Add("readout", readout, features)
	}
	margin := 0.25
	if !r.nonlinear() {
		margin = linearMargin
		if w.data.drivers > 0 {
			margin = 10
		}
	}
	readout.DivergenceLimit = new(1e100)
	y := w.Add("readout", readout, features)
	if r.Step {
		y = w.Add("level", nodes.Add{}, last, y)
	}
	return w.Add("confined", nodes.Confine{Margin: new(cmp.Or(r.Margin, margin))}, y)
}
