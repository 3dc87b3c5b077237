package pipeline

import (
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/series"
)

// The records about a model's table. Package auto keeps those about its fit.
const (
	schemaRecord  = modelfile.Record[series.Schema]("schema")
	historyRecord = modelfile.Record[History]("history")
)

// Load reads any model file.
func Load(path string) (*Model, error) {
	file, err := modelfile.Open(path)
	if err != nil {
		return nil, err
	}
	m, err := FromFile(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// FromFile is [Load] for a file in memory; see [modelfile.Parse].
func FromFile(file *modelfile.File) (*Model, error) {
	if file.Records[string(detectorRecord)] != nil {
		return nil, errors.New("it holds an anomaly detector, and no model")
	}
	r, badResult := auto.FromFile(file)
	schema, badSchema := schemaRecord.Get(file)
	history, badHistory := historyRecord.Get(file)
	if err := errors.Join(badResult, badSchema, badHistory); err != nil {
		return nil, err
	}
	m := &Model{Schema: schema, file: file}
	m.adopt(r)
	if history != nil {
		m.History = *history
	}
	if !m.History.Scale.valid() {
		return nil, fmt.Errorf("its scale is %q; want each or shared", m.History.Scale)
	}
	return m, nil
}

// Save writes the model whole, or else leaves what was at path unchanged.
func (m *Model) Save(path string) error {
	file, err := m.File()
	if err != nil {
		return err
	}
	return file.Save(path)
}

// File returns what [Model.Save] writes. It keeps whatever else a loaded file held.
func (m *Model) File() (*modelfile.File, error) {
	file, err := m.result().File(m.file)
	if err == nil && m.Schema != nil {
		err = schemaRecord.Put(file, *m.Schema)
	}
	if err == nil && m.forecasts() && m.History != (History{}) {
		err = historyRecord.Put(file, m.History)
	}
	return file, err
}

// result returns the parts of the model that package auto knows, and adopt takes them back.
func (m *Model) result() *auto.Result {
	r := &auto.Result{Model: m.Graph, Intervals: m.Intervals, Start: m.start, Classes: m.Classes}
	if m.Fit != nil {
		r.Fit = *m.Fit
	}
	if m.Tuning != nil {
		r.Report = *m.Tuning
	}
	return r
}

func (m *Model) adopt(r *auto.Result) {
	m.Graph, m.Intervals, m.start, m.Classes = r.Model, r.Intervals, r.Start, r.Classes
	if r.Fit.Rows > 0 {
		m.Fit = new(r.Fit)
	}
	if r.Report.Groups != nil {
		m.Tuning = new(r.Report)
	}
}
