package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/series"
)

// The records about a model's table. Package auto keeps those about its fit.
const (
	schemaRecord   = modelfile.Record[series.Schema]("schema")
	historyRecord  = modelfile.Record[History]("history")
	rangesRecord   = modelfile.Record[[]Range]("ranges")
	trainingRecord = modelfile.Record[training]("training")
	holidaysRecord = modelfile.Record[series.Holidays]("holidays")
	partsRecord    = modelfile.Record[partList]("parts")
)

// partList says which series each part of a file serves.
type partList struct {
	Separate bool     `json:"separate,omitempty"`
	IDs      []string `json:"ids"`
}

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
	m := &Model{file: file}
	var err error
	if m.Schema, err = schemaRecord.Get(file); err != nil {
		return nil, err
	}
	if m.Holidays, err = holidaysRecord.Get(file); err != nil {
		return nil, err
	}
	if file.Parts != nil {
		return m, m.loadParts()
	}
	r, err := auto.FromFile(file)
	if err := errors.Join(err, get(file, historyRecord, &m.History), get(file, rangesRecord, &m.Ranges), get(file, trainingRecord, &m.training)); err != nil {
		return nil, err
	}
	m.adopt(r)
	if m.Schema != nil {
		m.Columns = m.Schema.Columns
	}
	switch {
	case !m.History.Scale.valid():
		return nil, fmt.Errorf("its scale is %q; want each or shared", m.History.Scale)
	case m.Ranges != nil && len(m.Ranges) != m.tableWidth():
		return nil, fmt.Errorf("it has %d ranges for a graph that reads %d values", len(m.Ranges), m.tableWidth())
	}
	return m, nil
}

func get[T any](file *modelfile.File, record modelfile.Record[T], into *T) error {
	value, err := record.Get(file)
	if value != nil {
		*into = *value
	}
	return err
}

func (m *Model) loadParts() error {
	var list partList
	if err := get(m.file, partsRecord, &list); err != nil {
		return err
	}
	if m.Schema == nil || len(list.IDs) != len(m.file.Parts) || !slices.IsSorted(list.IDs) {
		return errors.New("its records do not say what each of its parts is for")
	}
	m.Separate = list.Separate
	for k, file := range m.file.Parts {
		part, err := FromFile(file)
		if err != nil {
			return fmt.Errorf("part %d: %w", k, err)
		}
		part.Holidays = m.Holidays
		m.Parts = append(m.Parts, Part{list.IDs[k], part})
		if part.Schema == nil || part.Schema.Columns == nil || slices.Contains(columnsIn(m.Schema, part.Schema), -1) || part.Task() != m.Task() ||
			part.Schema.Width()-len(part.Schema.Columns) != m.Schema.Width()-len(m.Schema.Columns) {
			return fmt.Errorf("part %d has other columns or another task than the whole", k)
		}
	}
	return nil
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
	if m.Parts != nil {
		return m.fileOfParts()
	}
	file, err := m.result().File(m.file)
	if err == nil && m.Schema != nil {
		err = schemaRecord.Put(file, *m.Schema)
	}
	if err == nil && m.forecasts() && m.History != (History{}) {
		err = historyRecord.Put(file, m.History)
	}
	if err == nil && m.Holidays != nil {
		err = holidaysRecord.Put(file, *m.Holidays)
	}
	if err == nil && m.Ranges != nil {
		err = cmp.Or(rangesRecord.Put(file, m.Ranges), trainingRecord.Put(file, m.training))
	}
	return file, err
}

func (m *Model) fileOfParts() (*modelfile.File, error) {
	file, list := &modelfile.File{}, partList{Separate: m.Separate}
	if m.file != nil {
		file.Records, file.Arrays = maps.Clone(m.file.Records), m.file.Arrays
	}
	for _, part := range m.Parts {
		own, err := part.File()
		if err != nil {
			return nil, err
		}
		delete(own.Records, string(holidaysRecord)) // the parts share one list
		file.Parts, list.IDs = append(file.Parts, own), append(list.IDs, part.ID)
	}
	if holidays := m.Parts[0].Holidays; holidays != nil {
		if err := holidaysRecord.Put(file, *holidays); err != nil {
			return nil, err
		}
	}
	return file, cmp.Or(schemaRecord.Put(file, *m.Schema), partsRecord.Put(file, list))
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
