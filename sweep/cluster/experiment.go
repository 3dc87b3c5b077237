package cluster

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// An experiment travels as gob: its header in JSON, then each sequence. Both ends
// are the same program, so this is not a format to keep.

type experimentHeader struct {
	Objective sweep.Objective
	Recipe    sweep.Recipe
	HasCode   bool
	Space     sweep.Space
	Scoring   settings.Tree
	Measures  []settings.Tree
	Arrays    map[string][]byte // of the measures' settings
	Folds     validation.Folds  // of a user's splitter
	Seed      uint64
	Timeout   time.Duration
	Strict    bool
	Sequences int
	Heads     []string
}

// sequence has no map, so the same data gives the same bytes.
type sequence struct {
	Inputs  *mat.Dense
	Targets []*mat.Dense
	Weights []float64
}

func dense(m mat.Matrix) *mat.Dense {
	if d, ok := m.(*mat.Dense); ok {
		return d
	}
	return mat.DenseCopyOf(m)
}

func encodeExperiment(e *sweep.Experiment) (_ []byte, err error) {
	t := experimentHeader{
		Objective: e.Objective, Recipe: e.Recipe, HasCode: e.Recipe.HasCode(), Space: e.Space, Arrays: map[string][]byte{},
		Seed: e.Seed, Timeout: e.Timeout, Strict: e.Strict, Sequences: len(e.Data),
	}
	if len(e.Data) > 0 {
		t.Heads = slices.Sorted(maps.Keys(e.Data[0].Targets))
	}
	if e.Objective.Score != nil && e.Objective.Name == "" {
		return nil, errors.New("its objective needs a Name")
	}
	if t.HasCode && e.Recipe.Factory == "" {
		return nil, errors.New("its function needs a name, in Recipe.Factory")
	}
	t.Folds, _ = e.Scoring.Splitter.(validation.Folds)
	store := func(_ string, m mat.Matrix) string {
		key := strconv.Itoa(len(t.Arrays))
		t.Arrays[key], _ = dense(m).MarshalBinary() // it fails only for a size that no memory holds
		return key
	}
	t.Scoring, err = settings.Encode(e.Scoring, store)
	for _, measure := range e.Scoring.Measures {
		tree, failure := encodeMeasure(measure, store)
		t.Measures, err = append(t.Measures, tree), errors.Join(err, failure)
	}
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(t)
	var setup bytes.Buffer
	encoder := gob.NewEncoder(&setup)
	err = errors.Join(err, encoder.Encode(text))
	for _, s := range e.Data {
		sent := sequence{Inputs: dense(s.Inputs), Weights: s.Weights}
		for _, head := range t.Heads {
			sent.Targets = append(sent.Targets, dense(s.Targets[head]))
		}
		err = errors.Join(err, encoder.Encode(sent))
	}
	return setup.Bytes(), err
}

func decodeExperiment(setup []byte) (e *sweep.Experiment, hasCode bool, err error) {
	var text []byte
	var t experimentHeader
	decoder := gob.NewDecoder(bytes.NewReader(setup))
	if err := errors.Join(decoder.Decode(&text), json.Unmarshal(text, &t)); err != nil {
		return nil, false, err
	}
	e = &sweep.Experiment{Objective: t.Objective, Recipe: t.Recipe, Space: t.Space, Seed: t.Seed, Timeout: t.Timeout, Strict: t.Strict}
	fetch := func(key string) (mat.Matrix, error) {
		m := &mat.Dense{}
		return m, m.UnmarshalBinary(t.Arrays[key])
	}
	e.Scoring, err = settings.Decode[sweep.Scoring](t.Scoring, fetch)
	for _, tree := range t.Measures {
		measure, failure := decodeMeasure(tree, fetch)
		e.Scoring.Measures, err = append(e.Scoring.Measures, measure), errors.Join(err, failure)
	}
	if t.Folds != nil {
		e.Scoring.Splitter = t.Folds
	}
	for i := 0; i < t.Sequences && err == nil; i++ {
		var sent sequence
		err = decoder.Decode(&sent)
		s := trainers.Sequence{Inputs: sent.Inputs, Weights: sent.Weights, Targets: map[string]mat.Matrix{}}
		for k, target := range sent.Targets {
			s.Targets[t.Heads[k]] = target
		}
		e.Data = append(e.Data, s)
	}
	return e, t.HasCode, err
}

func encodeMeasure(measure sweep.Measure, store func(string, mat.Matrix) string) (settings.Tree, error) {
	if diagnostic, ok := measure.(sweep.Diagnostic); ok {
		return settings.Encode(diagnostic, store)
	}
	metric, _ := measure.(metrics.Metric)
	return settings.Encode(metric, store)
}

func decodeMeasure(tree settings.Tree, fetch func(string) (mat.Matrix, error)) (sweep.Measure, error) {
	if diagnostic, err := settings.Decode[sweep.Diagnostic](tree, fetch); err == nil {
		return diagnostic, nil
	}
	return settings.Decode[metrics.Metric](tree, fetch)
}
