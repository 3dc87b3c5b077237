package pipeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series"
)

// Floor says whether forecasts may go below zero.
type Floor string

// The floors.
const (
	// FloorAuto keeps a tuned forecast, and any interval, from going below zero in a column
	// that has never been negative, in training or in the history. It is the default.
	FloorAuto Floor = "auto"
	FloorNone Floor = "none"
)

// Check refuses a floor that is neither of these, nor empty.
func (f Floor) Check() error {
	if f != "" && f != FloorAuto && f != FloorNone {
		return misusef("%v is %q; want auto or none", floorOption, f)
	}
	return nil
}

// WithFloor returns the same model under another floor, unless that is empty.
func (m *Model) WithFloor(floor Floor) *Model {
	return m.each(func(m *Model) { m.History.Floor = cmp.Or(floor, m.History.Floor) })
}

// floors reports which columns have a floor at zero, after a history of that scale.
func (m *Model) floors(history *series.Scale, columns int) []bool {
	signs := slices.Repeat([]float64{-1}, columns)
	history.KeepSigns(signs)
	floored := make([]bool, columns)
	for c := range floored {
		floored[c] = signs[c] == 0 && m.mayFloor(c)
	}
	return floored
}

// mayFloor reports whether a column has a floor until a history disproves it.
func (m *Model) mayFloor(c int) bool {
	switch {
	case m.History.Floor == FloorNone:
		return false
	case m.History.Scale == ScaleEach: // scaling hid the signs from the fit
		return true
	case m.Ranges != nil:
		return m.Ranges[c].Least >= 0
	}
	return m.Intervals != nil && c < len(m.Intervals.Columns) && m.Intervals.Columns[c].NonNegative
}

// withoutFloors returns a tuned forecaster's graph with floors only in the columns
// to keep, which may be nil. The floors are the clamps at its outputs.
func withoutFloors(g *graph.Model, keep []bool) (*graph.Model, error) {
	plan, lifted, first := g.Plan(), map[string]graph.Built{}, 0
	for _, i := range plan.Outputs {
		v := &plan.Nodes[i]
		if clamp, ok := v.Settings.(nodes.Clamp); ok && len(clamp.Min) == v.Port.Width {
			floors := slices.Clone(clamp.Min)
			for c := range floors {
				if keep == nil || !keep[first+c] {
					floors[c] = -math.MaxFloat64
				}
			}
			if !slices.Equal(floors, clamp.Min) {
				lifted[v.Name] = graph.Built{Settings: nodes.Clamp{Min: floors, Max: clamp.Max}}
			}
		}
		first += v.Port.Width
	}
	if len(lifted) == 0 {
		return g, nil
	}
	return g.Replace(lifted)
}

// watch is a graph whose outputs are followed by what enters and leaves each of its
// clamps and confinements, so that none can act unseen.
type watch struct {
	*graph.Model
	width  int   // of the graph's own outputs
	limits []int // in the plan
}

// newWatch puts the outputs of any further nodes last.
func newWatch(g *graph.Model, further ...string) (w watch, err error) {
	plan := g.Plan()
	var taps []string
	for _, i := range plan.Outputs {
		taps = append(taps, plan.Nodes[i].Name)
	}
	for _, i := range plan.Upstream(plan.Outputs...) {
		v := &plan.Nodes[i]
		clamp, _ := v.Settings.(nodes.Clamp)
		if _, confines := v.Settings.(nodes.Confine); confines || len(clamp.Min)+len(clamp.Max) > 0 {
			w.limits, taps = append(w.limits, i), append(taps, plan.Nodes[v.In[0]].Name, v.Name)
		}
	}
	w.width = g.OutputWidth()
	w.Model, err = g.Tap(append(taps, further...)...)
	return w, err
}

// eachActing visits every limit and column that changed a value in a row of outputs.
func (w watch) eachActing(row []float64, visit func(limit, column int)) {
	row = row[w.width:]
	for _, i := range w.limits {
		width := w.Plan().Width(i)
		for c, before := range row[:width] {
			if before != row[width+c] {
				visit(i, c)
			}
		}
		row = row[2*width:]
	}
}

// outputColumn returns the column of the results at which a node's own begin, or -1.
func outputColumn(g *graph.Model, node int) int {
	plan := g.Plan()
	if at := slices.Index(plan.Outputs, node); at >= 0 {
		return plan.Width(plan.Outputs[:at]...)
	}
	return -1
}

// withoutLimits returns a graph in which the named limits pass every value.
func withoutLimits(g *graph.Model, names []string) (*graph.Model, error) {
	changes := map[string]graph.Built{}
	for _, v := range g.Plan().Nodes {
		if slices.Contains(names, v.Name) {
			changes[v.Name] = graph.Built{Settings: nodes.Clamp{}}
		} else if v.Traits.Learner != nil {
			changes[v.Name] = v.Built // or else it would lose its fit
		}
	}
	return g.Replace(changes)
}
