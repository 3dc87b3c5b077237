package cluster

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// An experiment travels as gob: its header in JSON, then each sequence. Both ends
// are the same program, so this is not a format to keep.

type experimentHeader struct {
	Recipe    sweep.Recipe
	HasCode   bool
	Space     sweep.Space
	Scoring   settings.Tree
	Arrays    map[string][]byte // of the metric's settings
	Folds     validation.Folds  // of a user's splitter
	Seed      uint64
	Timeout   time.Duration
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
		Recipe: e.Recipe, HasCode: e.Recipe.HasCode(), Space: e.Space, Arrays: map[string][]byte{},
		Seed: e.Seed, Timeout: e.Timeout, Sequences: len(e.Data), Heads: slices.Sorted(maps.Keys(e.Data[0].Targets)),
	}
	if t.HasCode && e.Recipe.Factory == "" {
		return nil, errors.New("its function needs a name, in Recipe.Factory")
	}
	t.Folds, _ = e.Scoring.Splitter.(validation.Folds)
	t.Scoring, err = settings.Encode(e.Scoring, func(key string, m mat.Matrix) string {
		t.Arrays[key], _ = dense(m).MarshalBinary() // it fails only for a size that no memory holds
		return key
	})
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
	e = &sweep.Experiment{Recipe: t.Recipe, Space: t.Space, Seed: t.Seed, Timeout: t.Timeout}
	e.Scoring, err = settings.Decode[sweep.Scoring](t.Scoring, func(key string) (mat.Matrix, error) {
		m := &mat.Dense{}
		return m, m.UnmarshalBinary(t.Arrays[key])
	})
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
