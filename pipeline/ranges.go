package pipeline

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series"
)

// ErrOutside means that a table lies outside what a model was fitted to, further
// than the model can follow.
var ErrOutside = errors.New("fit the model again to rows like these")

// Range is what one input was in the rows that a model was fitted to, after any
// scaling of each series. Model files hold it as JSON, so its keys never change.
type Range struct {
	Least     float64 `json:"least"`
	Most      float64 `json:"most"`
	Mean      float64 `json:"mean"`
	Deviation float64 `json:"deviation"`
	// Effect is empty for a column that is forecast.
	Effect Effect `json:"effect,omitempty"`
	// Doubt is the standard error of a linear effect, as a share of it.
	Doubt float64 `json:"doubt,omitempty"`
}

// How far outside a range a value lies is measured in widths of that range.
const (
	// Up to nearMargin, any model is trusted with a value.
	nearMargin = 0.1
	// Past farMargin, no model is trusted without evidence.
	farMargin = 0.25
)

func (r Range) width() float64 { return r.Most - r.Least }

// beyond reports whether a value lies outside the range by more than a margin. A gap does not.
func (r Range) beyond(v, margin float64) bool {
	return v < r.Least-margin*r.width() || v > r.Most+margin*r.width()
}

func (r Range) clamp(v float64) float64 { return min(max(v, r.Least), r.Most) }

// inputNames returns a name for each value that a model reads from a row.
func inputNames(schema *series.Schema) []string {
	names := slices.Clone(schema.Columns)
	for _, driver := range schema.Drivers {
		if driver.Categories == nil {
			names = append(names, driver.Name)
		}
		for _, category := range driver.Categories {
			names = append(names, driver.Name+"="+category)
		}
	}
	return names
}

// InputNames names the model's Ranges, if it has a schema.
func (m *Model) InputNames() []string { return inputNames(m.Schema) }

// fedColumns returns how many of a row's first values are forecast. The other inputs are drivers.
func fedColumns(schema *series.Schema, forecasts bool) int {
	if forecasts {
		return len(schema.Columns)
	}
	return 0
}

// tally sums up the values of a column.
type tally struct {
	count, sum, squares float64 // of their differences from the first
	least, most         float64
	distinct            []float64 // the first few
}

// fewValues is the most that one number becomes by being rounded in different ways.
const fewValues = 3

func (t *tally) add(v float64) {
	if math.IsNaN(v) {
		return
	}
	if t.count == 0 {
		t.least, t.most = v, v
	}
	if len(t.distinct) <= fewValues && !slices.Contains(t.distinct, v) {
		t.distinct = append(t.distinct, v)
	}
	d := v - t.distinct[0]
	t.count, t.sum, t.squares, t.least, t.most = t.count+1, t.sum+d, t.squares+d*d, min(t.least, v), max(t.most, v)
}

func (t *tally) toRange() Range {
	if t.count == 0 {
		return Range{}
	}
	shift := t.sum / t.count
	r := Range{Least: t.least, Most: t.most, Mean: t.distinct[0] + shift, Deviation: math.Sqrt(t.squares/t.count - shift*shift)}
	if !(r.Deviation > 0 && r.Deviation <= r.width()) { // the squares overflowed or vanished
		r.Deviation = r.width() / 2
	}
	return r
}

// steady reports whether the values differ only by rounding, to 64 bits or to 32.
func (t *tally) steady() bool {
	const rounding64, rounding32 = 1e-14, 2.4e-7
	size := max(t.most, -t.least)
	return t.most-t.least <= rounding64*size || len(t.distinct) <= fewValues && t.most-t.least <= rounding32*size
}

// measureRanges returns the range of each input of some spans. A driver is Held if
// it never varied, or has so few values that it would leave too few rows to fit.
func measureRanges(schema *series.Schema, spans []span, fed int) ([]Range, error) {
	const enoughRows = 50
	names, rows := slices.Concat(inputNames(schema), schema.Targets), 0.0
	tallies := make([]tally, len(names))
	for _, s := range spans {
		for block, err := range s.blocks() {
			if err != nil {
				return nil, err
			}
			series.EachRow(block, func(row []float64) {
				rows++
				for c, v := range row {
					tallies[c].add(v)
				}
			})
		}
	}
	ranges := make([]Range, schema.InputWidth())
	for c, t := range tallies {
		isDriver := c >= fed && c < len(ranges)
		if t.count == 0 && !isDriver {
			return nil, fmt.Errorf("the column %q has no value in the rows to fit", names[c])
		}
		if c >= len(ranges) {
			continue
		}
		ranges[c] = t.toRange()
		if isDriver && (t.steady() || t.count < min(rows/2, enoughRows)) {
			ranges[c].Effect = Held
		}
	}
	return ranges, nil
}

// measure gives a model the ranges of at most that many of each span's latest rows. The
// spans then hold the drivers that have no effect.
func (m *Model) measure(spans []span, most int, forecasts bool) (err error) {
	fed, latest := fedColumns(m.Schema, forecasts), slices.Clone(spans)
	for i, s := range spans {
		latest[i].first, latest[i].ranges = max(s.rows-most, 0), nil
	}
	if m.Ranges, err = measureRanges(m.Schema, latest, fed); err != nil {
		return err
	}
	for i := range spans {
		spans[i].ranges = m.Ranges
	}
	for c, name := range inputNames(m.Schema) {
		if m.Ranges[c].Effect == Held {
			m.Notices = append(m.Notices, fmt.Sprintf("%s has no effect, since the rows to fit do not show it varying", name))
		}
	}
	return findEffects(m.Schema, m.Ranges, spans, fed)
}

// guessRanges stands in for the ranges of a forecaster that was saved without them.
// Its scalers know a mean and a deviation, and a history like those shows the rest.
// A column of which nothing is known gets a range that holds no value.
func (m *Model) guessRanges(schema *series.Schema, past span) ([]Range, error) {
	ranges, fed := slices.Repeat([]Range{{Least: 1, Most: -1}}, schema.InputWidth()), len(schema.Columns)
	plan := m.Graph.Plan()
	for _, v := range plan.Nodes {
		scaler, ok := v.Op.(*nodes.ScaleOp)
		if !ok || !plan.Nodes[v.In[0]].IsInput() {
			continue
		}
		means, deviations := scaler.Statistics()
		for k, mean := range means {
			c, deviation := plan.Nodes[v.In[0]].Columns.Start+k, deviations[k]
			ranges[c] = Range{Least: mean - 3*deviation, Most: mean + 3*deviation, Mean: mean, Deviation: deviation}
			if c >= fed && deviation < 1.2e-7*math.Abs(mean) {
				ranges[c].Effect = Held
			}
		}
	}
	if fed == len(ranges) {
		return ranges, nil
	}
	shown, err := measureRanges(schema, []span{past}, fed)
	if err == nil {
		err = findEffects(schema, shown, []span{past}, fed)
	}
	for c := fed; err == nil && c < len(ranges); c++ {
		r, s := ranges[c], shown[c]
		constant := r.Deviation == 1 && s.Effect == Held && s.Mean == r.Mean // a scaler only shifts a constant
		alike := r.Effect != Held && math.Abs(s.Mean-r.Mean) < r.Deviation/2 && math.Abs(s.Deviation-r.Deviation) < r.Deviation/4
		if constant || alike {
			ranges[c] = s
		}
	}
	return ranges, err
}
