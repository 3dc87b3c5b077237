package pipeline

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto/anomaly"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/series"
)

// Detector flags anomalies in the rows of a table or a stream, with an
// [anomaly.State] for each id. It is for one goroutine. Read the rows with
// [DetectorOptions].
type Detector struct {
	// Schema is the one to read further rows with.
	Schema *series.Schema

	detector *anomaly.Detector
	series   []*watched
	byID     map[string]*watched
	absent   []float64 // the values at a time stamp that the table lacks
}

// watched is one series of a [Detector]. Files hold it as JSON, so its keys never change.
type watched struct {
	ID string `json:"id"`
	// Latest is the instant of its latest row, if the rows have time stamps.
	Latest *float64       `json:"latest,omitempty"`
	State  *anomaly.State `json:"state"`

	resuming bool // no row after Latest has come since it was loaded
}

const detectorRecord = modelfile.Record[[]*watched]("detector")

// ErrSeen means that a loaded detector had that row before it was saved.
var ErrSeen = errors.New("the detector has already seen this row")

// NewDetector returns a detector for rows with that schema.
func NewDetector(schema *series.Schema) (_ *Detector, err error) {
	if schema.Width() != len(schema.Columns) {
		return nil, errors.New("a detector takes no drivers or targets; read them as columns")
	}
	d := &Detector{Schema: schema, byID: map[string]*watched{}, absent: make([]float64, schema.Width())}
	schema.FillAbsent(d.absent)
	d.detector, err = anomaly.NewDetector(schema.Width())
	return d, err
}

// DetectorOptions completes the options with which to read rows for a loaded detector
// or, if that is nil, for a new one. Far-off values count as data. Rows are taken as
// they come, however spaced, unless the options say what an absent time stamp means.
func DetectorOptions(o series.Options, loaded *Detector) (series.Options, error) {
	o.NoCodes, o.AnySpacing = true, o.Absent == ""
	if loaded == nil {
		return o, nil
	}
	if o.Columns != nil && !slices.EqualFunc(o.Columns, loaded.Schema.Columns, series.SameName) {
		return o, fmt.Errorf("the saved detector reads the columns %s", phrase.QuoteAll(loaded.Schema.Columns))
	}
	o.Schema, o.AnySpacing = loaded.Schema, o.AnySpacing && loaded.Schema.Absent == ""
	return o, nil
}

// Header is [Predictor.Header] for the id, the time, "score" and "anomaly".
func (d *Detector) Header(schema *series.Schema, time string) (names, notices []string) {
	return header(schema, time, nil, []string{"score", "anomaly"})
}

// Step scores a row from the earlier rows of its series, and learns from it.
func (d *Detector) Step(row *series.Row) (anomaly.Detection, error) {
	w := d.byID[row.ID]
	if w == nil {
		w = &watched{ID: row.ID, State: d.detector.NewState()}
	}
	if w.resuming && w.Latest != nil && row.Instant <= *w.Latest {
		return anomaly.Detection{}, ErrSeen
	}
	for range row.Absent {
		if _, err := d.detector.Step(w.State, d.absent); err != nil {
			return anomaly.Detection{}, err
		}
	}
	found, err := d.detector.Step(w.State, row.Values)
	if err != nil {
		return found, fmt.Errorf("line %d: %w", row.Line, err)
	}
	if d.byID[row.ID] == nil {
		d.series, d.byID[row.ID] = append(d.series, w), w
	}
	w.resuming = false
	if !math.IsNaN(row.Instant) && (w.Latest == nil || row.Instant > *w.Latest) {
		w.Latest = new(row.Instant)
	}
	return found, nil
}

func detectorArray(series int) string { return fmt.Sprint("detector.", series) }

// Save writes all that the detector has learnt, or else leaves what was at path unchanged.
func (d *Detector) Save(path string) error {
	file := &modelfile.File{Model: d.detector.Reservoirs, Arrays: map[string]mat.Matrix{}}
	for i, w := range d.series {
		values := w.State.Values()
		file.Arrays[detectorArray(i)] = mat.NewDense(1, len(values), values)
	}
	if err := errors.Join(schemaRecord.Put(file, *d.Schema), detectorRecord.Put(file, d.series)); err != nil {
		return err
	}
	return file.Save(path)
}

// LoadDetector returns a detector that goes on, bit for bit, as the saved one would.
func LoadDetector(path string) (*Detector, error) {
	file, err := modelfile.Open(path)
	if err != nil {
		return nil, err
	}
	d, err := detectorFrom(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

func detectorFrom(file *modelfile.File) (*Detector, error) {
	schema, badSchema := schemaRecord.Get(file)
	list, badList := detectorRecord.Get(file)
	if err := errors.Join(badSchema, badList); err != nil {
		return nil, err
	}
	if schema == nil || file.Records[string(detectorRecord)] == nil {
		return nil, errors.New("it holds no anomaly detector")
	}
	d, err := NewDetector(schema)
	if err != nil || list == nil {
		return d, err
	}
	for i, w := range *list {
		values := file.Arrays[detectorArray(i)]
		if w == nil || w.State == nil || !hasOneRow(values) {
			return nil, fmt.Errorf("series %d has no state", i+1)
		}
		if err := d.detector.Restore(w.State, mat.Row(nil, 0, values)); err != nil {
			return nil, fmt.Errorf("series %s: %w", phrase.Quote(w.ID), err)
		}
		w.resuming, d.series, d.byID[w.ID] = true, append(d.series, w), w
	}
	return d, nil
}

func hasOneRow(m mat.Matrix) bool {
	if m == nil {
		return false
	}
	rows, _ := m.Dims()
	return rows == 1
}
