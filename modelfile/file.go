package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/atomicfile"
)

// File is the contents of a model file. It needs a model, a state or parts.
type File struct {
	// Model may be unfitted. It loads on the CPU.
	Model *graph.Model
	// State belongs to Model, if there is one.
	State *graph.State
	// Records is whatever else should travel with the model, such as its fit
	// report and its columns. A [Record] reads and writes one by its Go type.
	Records map[string]json.RawMessage
	// Arrays is for numbers in bulk, such as an online learner's memory.
	Arrays map[string]mat.Matrix
	// Parts are whole files within this one, such as a model for each of many series.
	// They have no parts of their own.
	Parts []*File
}

// Record is the name of a record that holds a T as JSON:
//
//	const report = modelfile.Record[trainers.Report]("report")
type Record[T any] string

// Put stores the record in f.
func (r Record[T]) Put(f *File, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return fmt.Errorf("modelfile: record %q: %w", string(r), err)
	}
	if f.Records == nil {
		f.Records = map[string]json.RawMessage{}
	}
	f.Records[string(r)] = text
	return nil
}

// Get returns the record, or nil if f has none of that name.
func (r Record[T]) Get(f *File) (*T, error) {
	var value *T
	if text, ok := f.Records[string(r)]; ok {
		if err := json.Unmarshal(text, &value); err != nil {
			return nil, fmt.Errorf("modelfile: record %q: %w", string(r), err)
		}
	}
	return value, nil
}

// Save writes a file that holds only a model; see [File.Save].
func Save(path string, model *graph.Model) error { return (&File{Model: model}).Save(path) }

// Load returns the model of a file.
func Load(path string) (*graph.Model, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	if f.Model == nil && f.Parts != nil {
		return nil, fmt.Errorf("modelfile: %s holds %d models; open it with pipeline.Load", path, len(f.Parts))
	}
	if f.Model == nil {
		return nil, fmt.Errorf("modelfile: %s holds a state, and no model", path)
	}
	return f.Model, nil
}

// SaveState writes a file that holds only a state; see [File.Save].
func SaveState(path string, state *graph.State) error { return (&File{State: state}).Save(path) }

// LoadState returns the state of a file. Models other than its own refuse it.
func LoadState(path string) (*graph.State, error) {
	f, err := Open(path)
	if err != nil {
		return nil, err
	}
	if f.State == nil {
		return nil, fmt.Errorf("modelfile: %s holds a model, and no state", path)
	}
	return f.State, nil
}

// Save writes the file whole, or else leaves what was at path unchanged.
func (f *File) Save(path string) error {
	return wrapError("saving "+path, atomicfile.Write(path, f.write))
}

// Write writes the file to w. The same contents give the same bytes.
func (f *File) Write(w io.Writer) error { return wrapError("saving", f.write(w)) }

// Open reads everything in a file, and closes it.
func Open(path string) (*File, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("modelfile: %w", err)
	}
	defer source.Close() //nolint:errcheck // It was only read.
	info, err := source.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is a folder, a pipe or a device; want a file")
	}
	if err != nil {
		return nil, wrapError(path, err)
	}
	f, err := read(source, info.Size())
	return f, wrapError(path, err)
}

// Parse is [Open] for a file in memory, such as an embedded one.
func Parse(data []byte) (*File, error) {
	f, err := read(bytes.NewReader(data), int64(len(data)))
	return f, wrapError("loading", err)
}

// checkState refuses a state that the file's model could not use.
func (f *File) checkState() error {
	if f.Model == nil || f.State == nil {
		return nil
	}
	return f.Model.CheckState(f.State)
}

func wrapError(what string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("modelfile: %s: %w", what, err)
}
