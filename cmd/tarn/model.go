package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// The records that the command keeps in a model file, beside those of package
// auto; docs/cli.md describes them.
const (
	schemaRecord  = modelfile.Record[series.Schema]("schema")
	historyRecord = modelfile.Record[history]("history")
)

// history is how a forecaster must be given the past.
type history struct {
	// Rows is the fewest that synchronise it.
	Rows  int     `json:"rows"`
	Scale scaling `json:"scale"`
}

// scaling says whether each series is standardised by its own history before
// the model sees it.
type scaling string

const (
	scaleEach   scaling = "each"
	scaleShared scaling = "shared"
)

// model is a fitted graph and what it knows of its data. A file saved from Go
// may hold the graph alone.
type model struct {
	graph   *graph.Model
	schema  *series.Schema
	classes trainers.Classes
	history history
	report  *trainers.Report

	tuning    *auto.Report
	intervals *auto.Intervals
	// start primes a regression that feeds its output back.
	start []float64
}

func loadModel(path string) (*model, error) {
	file, err := modelfile.Open(path)
	if err != nil {
		return nil, err
	}
	if file.Model == nil {
		return nil, fmt.Errorf("%s holds a state and no model", path)
	}
	m := &model{graph: file.Model}
	var badSchema, badReport, badTuning, badIntervals error
	m.schema, badSchema = schemaRecord.Get(file)
	m.report, badReport = auto.FitRecord.Get(file)
	classes, badClasses := auto.ClassesRecord.Get(file)
	past, badHistory := historyRecord.Get(file)
	m.tuning, badTuning = auto.ReportRecord.Get(file)
	m.intervals, badIntervals = auto.IntervalsRecord.Get(file)
	start, badStart := auto.StartRecord.Get(file)
	if start != nil {
		m.start = *start
	}
	if classes != nil {
		m.classes = *classes
	}
	if past != nil {
		m.history = *past
	}
	if err := errors.Join(badSchema, badReport, badClasses, badHistory, badTuning, badIntervals, badStart); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if !slices.Contains([]scaling{"", scaleEach, scaleShared}, m.history.Scale) {
		return nil, fmt.Errorf("%s: its scale is %q; want each or shared", path, m.history.Scale)
	}
	return m, nil
}

func (m *model) save(ctx context.Context, c *console, path string) error {
	file := &modelfile.File{Model: m.graph}
	err := errors.Join(schemaRecord.Put(file, *m.schema), auto.FitRecord.Put(file, *m.report))
	if m.classes != nil {
		err = errors.Join(err, auto.ClassesRecord.Put(file, m.classes))
	}
	if m.tuning != nil {
		err = errors.Join(err, auto.ReportRecord.Put(file, *m.tuning))
	}
	if m.intervals != nil {
		err = errors.Join(err, auto.IntervalsRecord.Put(file, *m.intervals))
	}
	if m.start != nil {
		err = errors.Join(err, auto.StartRecord.Put(file, m.start))
	}
	if m.forecasts() {
		err = errors.Join(err, historyRecord.Put(file, m.history))
	}
	if err != nil {
		return err
	}
	return c.write(ctx, path, file.Write)
}

// reports returns what a summary needs, without the memory of the weights.
func (m *model) reports() *model { return &model{schema: m.schema, report: m.report, tuning: m.tuning} }

func (m *model) forecasts() bool { return len(m.graph.Plan().Feeds) > 0 && m.start == nil }

// forTable returns the graph with a forecaster's fed columns as its outputs,
// once it is sure to read rows of that schema.
func (m *model) forTable(schema *series.Schema) (*graph.Model, error) {
	plan := m.graph.Plan()
	fed, _ := plan.Columns()
	reads := plan.InputWidth - len(m.start)
	if reads != schema.InputWidth() && !m.forecasts() {
		return nil, fmt.Errorf("the graph reads %s, and the table has %d (%s); choose them with --columns or --ignore",
			phrase.Count(reads, "column"), schema.InputWidth(), phrase.List(schema.Columns))
	}
	if m.forecasts() && (reads != schema.InputWidth() || len(fed) != len(schema.Columns) || fed[len(fed)-1] != len(fed)-1) {
		return nil, fmt.Errorf("the graph reads %s, of which %d are fed back and must come first; the table has %d (%s) and %s; see --columns and --drivers",
			phrase.Count(plan.InputWidth, "column"), len(fed), len(schema.Columns), phrase.List(schema.Columns), phrase.Count(schema.DriverWidth(), "driver"))
	}
	if !m.forecasts() {
		if want := len(schema.Targets) + len(m.classes); want > 0 && want != m.graph.OutputWidth() {
			return nil, fmt.Errorf("the graph has %s, and the data %d targets or classes", phrase.Count(m.graph.OutputWidth(), "output"), want)
		}
		return m.graph, nil
	}
	var names []string
	for _, input := range plan.Inputs {
		if at := slices.IndexFunc(plan.Feeds, func(f graph.Feed) bool { return f.To == input }); at >= 0 {
			names = append(names, plan.Nodes[plan.Feeds[at].From].Name)
		}
	}
	return m.graph.Tap(names...)
}
