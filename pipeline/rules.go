package pipeline

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/series"
)

// RowRules is all that another program needs to run a model a row at a time, as a [Predictor] does.
type RowRules struct {
	// Graph has no floors of its own, and a forecaster's outputs are its fed columns.
	Graph *graph.Model
	// Start primes the first inputs of a regression that feeds its output back. No row has those.
	Start []float64
	// Inputs describe the values of a row. The first Fed of them are forecast.
	Inputs []InputRule
	Fed    int
	// Outputs name the results.
	Outputs []string
}

// InputRule says how a model takes one value of a row.
type InputRule struct {
	Name string
	// A driver beyond Low and High is refused if Refuses is set, and is otherwise clamped to
	// Least and Most. A forecast column there is refused once it is forecast badly.
	Low, High, Least, Most float64
	Refuses                bool
	// Floor says that its forecasts stay at or above zero until a value does not.
	Floor bool
}

// RowRules returns the rules of a model that is one graph.
func (m *Model) RowRules() (r RowRules, err error) {
	if m.Graph == nil {
		return r, errors.New("the model has a graph for each series or group of columns; fit the one that you want by itself")
	}
	schema := m.Schema
	if schema == nil {
		schema = m.placeSchema()
	}
	r.Start, r.Fed = m.start, fedColumns(schema, m.forecasts())
	if r.Graph, err = m.graphFor(schema); err == nil && m.Tuning != nil && r.Fed > 0 {
		r.Graph, err = withoutFloors(r.Graph, nil)
	}
	if err != nil {
		return r, err
	}
	names := inputNames(schema)
	for c := range r.Graph.InputWidth() - len(r.Start) {
		rule := InputRule{Low: math.Inf(-1), High: math.Inf(1)}
		if c < len(m.Ranges) && (c >= r.Fed || m.History.Scale != ScaleEach) {
			rule = m.Ranges[c].rule(c >= r.Fed)
		}
		if c < len(names) {
			rule.Name = names[c]
		} else {
			rule.Name = calendarNames[c-len(names)]
		}
		rule.Floor = c < r.Fed && m.Tuning != nil && m.mayFloor(c)
		r.Inputs = append(r.Inputs, rule)
	}
	r.Outputs = append(append(append(r.Outputs, names[:r.Fed]...), schema.Targets...), m.Classes...)
	for len(r.Outputs) < r.Graph.OutputWidth() {
		r.Outputs = append(r.Outputs, fmt.Sprint("y", len(r.Outputs)+1))
	}
	return r, nil
}

var calendarNames = []string{
	"hour of the local clock, 0 to 24, or 0 for a plain date",
	"weekday, from 0 for Sunday",
	"share of the year gone, (whole days since 1 January + hour/24) / days in the year",
	"holiday, 0 or 1",
}

// placeSchema names the columns of a graph that was saved alone by their places.
func (m *Model) placeSchema() *series.Schema {
	schema := &series.Schema{}
	fed, _ := m.Graph.Plan().Columns()
	for c := range m.Graph.InputWidth() - len(m.start) {
		if name := fmt.Sprint("x", c+1); m.forecasts() && c >= len(fed) {
			schema.Drivers = append(schema.Drivers, series.Driver{Name: name})
		} else {
			schema.Columns = append(schema.Columns, name)
		}
	}
	return schema
}

// rule is [Range.admit] as plain numbers, except that it refuses to continue a linear effect.
func (r Range) rule(isDriver bool) InputRule {
	margin := farMargin
	switch {
	case !isDriver, r.Effect == Linear:
		margin = nearMargin
	case r.Effect == Held:
		return InputRule{Low: r.Mean, High: r.Mean, Least: r.Mean, Most: r.Mean}
	case r.Effect != NotShown && r.Effect != Curved:
		return InputRule{Low: math.Inf(-1), High: math.Inf(1)}
	}
	return InputRule{Low: r.Least - margin*r.width(), High: r.Most + margin*r.width(), Least: r.Least, Most: r.Most, Refuses: r.Effect != NotShown}
}

// RowAt returns the values that [RowRules.Inputs] describe, for a row of a table with that
// schema or, if back is not 0, for the absent time stamp that many steps before it.
func (m *Model) RowAt(schema *series.Schema, row *series.Row, back int) ([]float64, error) {
	values := slices.Clone(row.Values)
	if back > 0 {
		schema.FillAbsent(values)
	}
	values = values[:schema.InputWidth()]
	if !m.ReadsCalendar() {
		return values, nil
	}
	calendar := make([]float64, m.calendarWidth())
	if err := m.calendarBefore(calendar, row, back); err != nil {
		return nil, err
	}
	return append(values, calendar...), nil
}
