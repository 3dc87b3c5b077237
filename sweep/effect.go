package sweep

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/trainers"
)

// ErrNoEffect means that a parameter or a setting could change no trial of a study.
var ErrNoEffect = errors.New("has no effect in any trial")

// adapt checks a space against the recipe's settings. It keeps the range of an
// integer setting to whole numbers, marks the settings of readouts, and gives a
// setting the conditions under which it has an effect. If strict, it refuses a
// setting that never has one.
func (r Recipe) adapt(space Space, data trainers.Sequences, strict bool) (Space, error) {
	for _, fixed := range r.Set {
		if space.index(fixed.Name) >= 0 {
			return nil, fmt.Errorf("sweep: %s is both set and searched", fixed.Name)
		}
	}
	if r.Build != nil {
		return space, nil
	}
	configure, err := r.configurer(data)
	if err != nil {
		return nil, err
	}
	s := survey{space: slices.Clone(space), configure: configure, known: map[string]finding{}}
	for i := range s.space {
		witness, idle := s.witness(space[i].Name)
		if idle != nil && strict {
			return nil, idle
		}
		if err := s.checkValues(i, witness); err != nil {
			return nil, err
		}
		if idle == nil {
			s.addConditions(i, witness)
		}
		d := &s.space[i]
		d.Readout = d.Readout || strings.HasPrefix(d.Name, "readout_") || slices.Contains(strings.Split(d.Name, ".")[1:], "objective")
	}
	for _, fixed := range r.Set {
		if _, idle := s.witness(fixed.Name); idle != nil && strict {
			return nil, idle
		}
	}
	return s.space, nil
}

// survey tries a recipe's settings over a space, without building any model.
type survey struct {
	space     Space
	configure configurer
	known     map[string]finding
}

type finding struct {
	inactive map[string]string
	err      error
}

func (s survey) try(p Params) finding {
	f, ok := s.known[p.String()]
	if !ok {
		_, f.inactive, f.err = s.configure(p)
		s.known[p.String()] = f
	}
	return f
}

// witness returns parameters under which a setting has an effect. If it finds
// none, it returns some others, and an error with the reason.
func (s survey) witness(key string) (Params, error) {
	const tries = 2000
	rng := rand.New(rand.NewPCG(1, 1))
	first := s.space.pick(func(int) int { return 0 })
	for k, p := 0, first; k < tries; k, p = k+1, s.space.pick(rng.IntN) {
		if f := s.try(p); f.inactive[key] == "" && (f.err == nil || k == 0) {
			return p, nil
		}
	}
	return first, fmt.Errorf("sweep: %s %w: %s", key, ErrNoEffect, s.try(first).inactive[key])
}

// checkValues refuses ends and choices that the setting does not take.
func (s survey) checkValues(i int, witness Params) error {
	d := &s.space[i]
	values := d.Choices
	if len(values) == 0 {
		values = []string{formatNumber(d.Low), formatNumber(d.High)}
		d.Whole = d.Whole || !d.fractionalEnds() && s.try(witness.with(i, formatNumber(d.Low+0.5))).err != nil
	}
	for _, value := range values {
		if err := s.try(witness.with(i, value)).err; err != nil {
			return err
		}
	}
	return nil
}

// addConditions changes one other parameter at a time, and notes the values that
// take a setting's effect away. That finds them all, since a setting's needs
// must hold together.
func (s survey) addConditions(i int, witness Params) {
	for j, other := range s.space {
		values := slices.DeleteFunc(other.landmarks(), func(value string) bool {
			return j == i || s.try(witness.with(j, value)).inactive[s.space[i].Name] == ""
		})
		if len(values) == 0 {
			continue
		}
		before := s.space[i]
		s.space[i] = before.Unless(other.Name, values...)
		if len(s.space.order()) < len(s.space) {
			s.space[i] = before // two settings shut each other out
		}
	}
}

// landmarks returns the values that may switch another setting on or off: the
// choices, or a range's ends and its first whole numbers.
func (d Dimension) landmarks() []string {
	if len(d.Choices) > 0 {
		return slices.Clone(d.Choices)
	}
	const wholeNumbers = 8
	values := []string{formatNumber(d.High), formatNumber(d.Low)}
	for k := 1.0; k < wholeNumbers && d.Low+k < d.High && !d.fractionalEnds(); k++ {
		values = append(values, formatNumber(d.Low+k))
	}
	return values
}

// pick returns a landmark of each dimension, active or not.
func (s Space) pick(index func(count int) int) (p Params) {
	for _, d := range s {
		values := d.landmarks()
		p = append(p, Param{Name: d.Name, Value: values[index(len(values))]})
	}
	return p
}

// buildWatching also returns the active parameters that Build did not ask for.
func (f *fitter) buildWatching(p Params, seed uint64) (model *graph.Model, unread []int, err error) {
	watched, flags := slices.Clone(p), make([]atomic.Bool, len(p))
	for i := range watched {
		watched[i].read = &flags[i]
	}
	model, err = f.builder(watched, seed)
	for i, param := range p {
		if f.Recipe.Build != nil && f.Recipe.Calibrate == nil && param.Value != "" && !flags[i].Load() {
			unread = append(unread, i)
		}
	}
	return model, unread, err
}

// findUnread builds models over the space, and reports a parameter that Build
// asks for in none of them. Build may also walk the list of parameters, so one
// that changes the model counts as read.
func (f *fitter) findUnread() error {
	const tries = 64
	read, unread := map[int]bool{}, map[int]bool{}
	points, count := haltonSearch(len(f.Space), 1), tries
	for _, d := range f.Space {
		count = max(count, 2*len(d.Choices))
	}
	for k := 0; k < count && len(read) < len(f.Space); k++ {
		_ = guard(func() error { // a model that cannot be built tells nothing
			p := f.Space.At(points())
			model, missed, err := f.buildWatching(p, f.Seed)
			for i := 0; i < len(p) && err == nil; i++ {
				switch {
				case read[i] || p[i].Value == "":
				case slices.Contains(missed, i) && !f.changesModel(model, p, i):
					unread[i] = true
				default:
					read[i] = true
				}
			}
			return err
		})
	}
	for _, i := range slices.Sorted(maps.Keys(unread)) {
		if !read[i] {
			return fmt.Errorf("sweep: %s %w: Build never reads it", f.Space[i].Name, ErrNoEffect)
		}
	}
	return nil
}

// changesModel reports whether another value of a parameter may give another model.
func (f *fitter) changesModel(model *graph.Model, p Params, i int) bool {
	values := slices.DeleteFunc(f.Space[i].landmarks(), func(value string) bool { return value == p[i].Value })
	if len(values) == 0 {
		return true
	}
	other, err := f.builder(p.with(i, values[0]), f.Seed)
	return err != nil || signatureOf(other) != signatureOf(model)
}
