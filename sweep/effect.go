package sweep

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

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
	s := effectProbe{space: slices.Clone(space), configure: configure, known: map[string]probeResult{}}
	for i := range s.space {
		effective, noEffect := s.findEffective(space[i].Name)
		if noEffect != nil && strict {
			return nil, noEffect
		}
		if err := s.checkValues(i, effective); err != nil {
			return nil, err
		}
		if noEffect == nil {
			s.addConditions(i, effective)
		}
		d := &s.space[i]
		d.Readout = d.Readout || strings.HasPrefix(d.Name, "readout_") || slices.Contains(strings.Split(d.Name, ".")[1:], "objective")
	}
	for _, fixed := range r.Set {
		if _, noEffect := s.findEffective(fixed.Name); noEffect != nil && strict {
			return nil, noEffect
		}
	}
	return s.space, nil
}

// effectProbe tries a recipe's settings over a space, without building any model.
type effectProbe struct {
	space     Space
	configure configurer
	known     map[string]probeResult
}

type probeResult struct {
	inactive map[string]string
	err      error
}

func (s effectProbe) try(p Params) probeResult {
	f, ok := s.known[p.String()]
	if !ok {
		_, f.inactive, f.err = s.configure(p)
		s.known[p.String()] = f
	}
	return f
}

// findEffective returns parameters under which a setting has an effect. If it finds none, it
// returns arbitrary ones and an error with the reason.
func (s effectProbe) findEffective(key string) (Params, error) {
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
func (s effectProbe) checkValues(i int, effective Params) error {
	d := &s.space[i]
	values := d.Choices
	if len(values) == 0 {
		values = []string{formatNumber(d.Low), formatNumber(d.High)}
		d.Whole = d.Whole || !d.fractionalEnds() && s.try(effective.with(i, formatNumber(d.Low+0.5))).err != nil
	}
	for _, value := range values {
		if err := s.try(effective.with(i, value)).err; err != nil {
			return err
		}
	}
	return nil
}

// addConditions changes one other parameter at a time, and notes the values that
// take a setting's effect away. That finds them all, since a setting's needs
// must hold together.
func (s effectProbe) addConditions(i int, effective Params) {
	for j, other := range s.space {
		values := slices.DeleteFunc(other.probeValues(), func(value string) bool {
			return j == i || s.try(effective.with(j, value)).inactive[s.space[i].Name] == ""
		})
		if len(values) == 0 {
			continue
		}
		before := s.space[i]
		s.space[i] = before.Unless(other.Name, values...)
		if len(s.space.order()) < len(s.space) {
			s.space[i] = before // each setting would depend on the other
		}
	}
}

// probeValues returns the values that may switch another setting on or off: the
// choices, or a range's ends and its first whole numbers.
func (d Dimension) probeValues() []string {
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

// pick returns one of the probe values of each dimension, active or not.
func (s Space) pick(index func(count int) int) (p Params) {
	for _, d := range s {
		values := d.probeValues()
		p = append(p, Param{Name: d.Name, Value: values[index(len(values))]})
	}
	return p
}
