package auto

import (
	"errors"
	"fmt"
	"maps"

	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/trainers"
)

// The records in which a model file keeps the parts of a [Result].
const (
	ReportRecord    = modelfile.Record[Report]("tuning")
	FitRecord       = modelfile.Record[trainers.Report]("report")
	IntervalsRecord = modelfile.Record[Intervals]("intervals")
	StartRecord     = modelfile.Record[[]float64]("start")
	ClassesRecord   = modelfile.Record[trainers.Classes]("classes")
)

// Save writes a model file that also holds the reports and the intervals, and
// whatever else the file held from which the result was loaded.
func (r *Result) Save(path string) error {
	f, err := r.File(r.loaded)
	if err != nil {
		return err
	}
	return f.Save(path)
}

// File returns the result as a model file, with the other contents of an earlier
// file, which may be nil. An empty part gets no record.
func (r *Result) File(earlier *modelfile.File) (*modelfile.File, error) {
	f := &modelfile.File{Model: r.Model}
	if earlier != nil {
		f.Records, f.Arrays = maps.Clone(earlier.Records), earlier.Arrays
		if earlier.Model == r.Model {
			f.State = earlier.State
		}
	}
	return f, errors.Join(
		put(f, ReportRecord, &r.Report, r.Report.Groups != nil), put(f, FitRecord, &r.Fit, r.Fit.Rows > 0),
		put(f, IntervalsRecord, r.Intervals, r.Intervals != nil),
		put(f, StartRecord, &r.Start, r.Start != nil), put(f, ClassesRecord, &r.Classes, r.Classes != nil))
}

func put[T any](f *modelfile.File, record modelfile.Record[T], part *T, present bool) error {
	if !present {
		delete(f.Records, string(record))
		return nil
	}
	return record.Put(f, *part)
}

// Load reads a file that [Result.Save] or the tarn command wrote of a tuned model.
// It refuses a model that needs its series scaled first.
func Load(path string) (*Result, error) {
	f, err := modelfile.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := FromFile(f)
	history, badHistory := modelfile.Record[struct{ Scale string }]("history").Get(f)
	switch err := errors.Join(err, badHistory); {
	case err != nil:
		return nil, fmt.Errorf("auto: %s: %w", path, err)
	case r.Report.Groups == nil:
		return nil, fmt.Errorf("auto: %s holds no tuned model; pipeline.Load reads any other", path)
	case history != nil && history.Scale == "each":
		return nil, fmt.Errorf("auto: the model in %s scales each series by its own history, which its graph does not do; open it with pipeline.Load", path)
	}
	return r, nil
}

// FromFile returns the parts of a result that a file has. The others are empty.
func FromFile(f *modelfile.File) (*Result, error) {
	if f.Model == nil && f.Parts != nil {
		return nil, errors.New("it holds several models; open it with pipeline.Load")
	}
	if f.Model == nil {
		return nil, errors.New("it holds a state and no model")
	}
	r := &Result{Model: f.Model, loaded: f}
	var err error
	r.Intervals, err = IntervalsRecord.Get(f)
	return r, errors.Join(err, get(f, ReportRecord, &r.Report), get(f, FitRecord, &r.Fit), get(f, StartRecord, &r.Start), get(f, ClassesRecord, &r.Classes))
}

func get[T any](f *modelfile.File, record modelfile.Record[T], part *T) error {
	value, err := record.Get(f)
	if value != nil {
		*part = *value
	}
	return err
}
