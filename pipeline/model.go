package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// Model is a fitted graph with what it knows of its table. Its methods do not
// change it, so goroutines may share it.
type Model struct {
	// Graph works on rows that are already laid out and scaled. It is nil if there are Parts.
	Graph *graph.Model
	// Parts take the place of the graph and all that goes with it, if columns have values in
	// different rows, or if the model is Separate and has one for each series. They are in order of ID.
	Parts    []Part
	Separate bool
	// Schema is the table's columns and how they were read. Read later tables under it,
	// as [Model.ReadFile] does. If it is nil, columns are taken in order.
	Schema *series.Schema
	// Ranges has one for each value that the graph reads from a row. It is nil in a graph
	// that was saved alone, and in files from before models kept them.
	Ranges []Range
	// History and Intervals are a forecaster's. Intervals may be nil.
	History   History
	Intervals *auto.Intervals
	// Holidays are those that the model was given, or nil; see [Model.ReadsCalendar].
	Holidays *series.Holidays
	// Classes name a classifier's outputs.
	Classes trainers.Classes
	Reports

	start    []float64       // primes a regression that feeds its output back
	file     *modelfile.File // if it was loaded
	training training
	// unfitted says why a column has no part. It is not saved.
	unfitted map[string]error
}

// History is how a forecaster must be given the past.
type History struct {
	// Rows is the fewest that synchronise it.
	Rows  int     `json:"rows"`
	Scale Scaling `json:"scale"`
	Floor Floor   `json:"floor,omitempty"`
	// ReplacesOutliers says that a forecast replaces its history's [auto.Outliers]. A
	// [Predictor] cannot look ahead, and takes each row as it comes.
	ReplacesOutliers bool `json:"replaces_outliers,omitempty"`
}

// Reports say how a model was made.
type Reports struct {
	// Columns are those that the graph reads first.
	Columns []string
	// Fit is nil for a graph that was saved alone, and for a model that has parts.
	Fit *trainers.Report
	// Tuning is nil for a factory or a spec.
	Tuning *auto.Report
	// LeftOut counts the rows that could not be learned from: those before every input had a
	// value, and those at gaps. It is not saved.
	LeftOut int
	// Notices say what could not be done, though the model is of use. They are not saved.
	Notices []string
}

// Task is what a model does.
type Task string

// The tasks. A table with Targets makes a regression, and one with a Label a classifier.
const (
	Forecaster Task = "forecaster"
	Regression Task = "regression"
	Classifier Task = "classifier"
)

// Task returns what the model does.
func (m *Model) Task() Task {
	switch {
	case m.Parts != nil:
		return m.Parts[0].Task()
	case m.Classes != nil:
		return Classifier
	case m.forecasts():
		return Forecaster
	}
	return Regression
}

// Graphs returns the models that have a graph: the parts, or else the model itself.
func (m *Model) Graphs() (list []*Model) {
	for _, part := range m.Parts {
		list = append(list, part.Model)
	}
	if list == nil {
		return []*Model{m}
	}
	return list
}

// HasIntervals reports whether the model was saved with prediction intervals.
func (m *Model) HasIntervals() bool {
	return slices.ContainsFunc(m.Graphs(), func(m *Model) bool { return m.Intervals != nil })
}

// AllNotices returns the notices of the model and of its parts.
func (m *Model) AllNotices() []string {
	notices := slices.Clone(m.Notices)
	for _, part := range m.Parts {
		for _, notice := range part.Notices {
			notices = append(notices, aboutSeries(part.ID, notice))
		}
	}
	return notices
}

// On returns the same model on a back end, or on the CPU if that is nil.
func (m *Model) On(backend graph.Backend) *Model {
	return m.each(func(m *Model) {
		if m.Graph != nil {
			m.Graph = m.Graph.On(backend)
		}
	})
}

func (m *Model) forecasts() bool { return len(m.Graph.Plan().Feeds) > 0 && m.start == nil }

// ReadFile reads a table as the model's own was read: the same columns in the same
// order, with the same marks for gaps and decimals. The caller closes it.
func (m *Model) ReadFile(ctx context.Context, path string) (*series.Table, error) {
	return series.ReadFile(ctx, path, series.Options{Schema: m.Schema})
}

// checkReading refuses a table whose numbers would not mean what the model's did.
func (m *Model) checkReading(table *series.Schema) error {
	own, differs := m.Schema, ""
	sameDriver := func(a, b series.Driver) bool {
		return series.SameName(a.Name, b.Name) && slices.Equal(a.Categories, b.Categories)
	}
	switch {
	case own == nil:
	case !slices.EqualFunc(own.Columns, table.Columns, series.SameName):
		differs = "columns"
	case !slices.EqualFunc(own.Drivers, table.Drivers, sameDriver):
		differs = "drivers"
	case own.Step != nil && table.Step != nil && !table.Step.SameAs(own.Step):
		differs = "time step"
	case own.Decimal != "" && table.Decimal == "":
		differs = "decimal mark"
	case slices.ContainsFunc(own.Gaps, func(gap string) bool { return !slices.Contains(table.Gaps, gap) }):
		differs = "marks for gaps"
	case own.Absent == series.AbsentIsZero && table.Absent == "":
		differs = "zeros for absent stamps"
	}
	if differs != "" {
		return fmt.Errorf("the table was not read with the model's %s; read it with Model.ReadFile, or under the model's Schema", differs)
	}
	return nil
}

// checkForecasts refuses a table that the model cannot continue.
func (m *Model) checkForecasts(table *series.Schema) error {
	if m.Task() != Forecaster {
		return fmt.Errorf("a %s does not forecast; use Predict", m.Task())
	}
	return m.checkReading(table)
}

// tableWidth returns the number of values that the graph reads from a table's row.
func (m *Model) tableWidth() int { return m.Graph.InputWidth() - len(m.start) - m.calendarWidth() }

// graphFor checks that the graph reads rows of that schema, and returns it with
// a forecaster's fed columns as its outputs.
func (m *Model) graphFor(schema *series.Schema) (*graph.Model, error) {
	plan := m.Graph.Plan()
	reads := m.tableWidth()
	if !m.forecasts() {
		if reads != schema.InputWidth() {
			return nil, fmt.Errorf("the graph reads %s, and the table has %d (%s); choose them with %v or %v",
				phrase.Count(reads, "column"), schema.InputWidth(), phrase.List(schema.Columns), columnsOption, ignoreOption)
		}
		if want := len(schema.Targets) + len(m.Classes); want > 0 && want != m.Graph.OutputWidth() {
			return nil, fmt.Errorf("the graph has %s, and the data %d targets or classes", phrase.Count(m.Graph.OutputWidth(), "output"), want)
		}
		return m.Graph, nil
	}
	if fed, _ := plan.Columns(); reads != schema.InputWidth() || len(fed) != len(schema.Columns) || fed[len(fed)-1] != len(fed)-1 {
		return nil, fmt.Errorf("the graph reads %s, of which %d are fed back and must come first; the table has %d (%s) and %s; see %v and %v",
			phrase.Count(reads, "column"), len(fed), len(schema.Columns), phrase.List(schema.Columns),
			phrase.Count(schema.DriverWidth(), "driver"), columnsOption, driversOption)
	}
	var names []string
	for _, input := range plan.Inputs {
		if at := slices.IndexFunc(plan.Feeds, func(f graph.Feed) bool { return f.To == input }); at >= 0 {
			names = append(names, plan.Nodes[plan.Feeds[at].From].Name)
		}
	}
	return m.Graph.Tap(names...)
}
