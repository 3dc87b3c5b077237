package pipeline

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
)

const defaultSeed = 1

// design is a factory or a spec that waits for the widths of some data.
type design struct {
	name string
	seed uint64
	sets []factories.Setting
	// One of these is set.
	factory factories.Factory
	spec    *modelfile.Spec
}

func newDesign(o Options) (d design, err error) {
	d = design{name: cmp.Or(o.Factory, o.SpecName, "the spec"), seed: defaultSeed, sets: o.Set}
	switch {
	case o.Tunes():
		return d, misusef("name a model with %v (%s) or %v", factoryOption, strings.Join(factories.Names(), ", "), specOption)
	case o.Factory != "" && o.Spec+o.SpecName != "":
		return d, misusef("give %v or %v, not both", factoryOption, specOption)
	case o.Factory != "":
		if d.factory, err = factories.New(o.Factory, o.Set...); err != nil {
			return d, OptionError{err}
		}
	default:
		if d.spec, err = modelfile.ParseSpec([]byte(o.Spec)); err != nil {
			return d, err
		}
		d.spec, d.seed = d.spec.Named(o.SpecName), d.spec.Seed(defaultSeed)
		d, err = d.with(o.Set)
	}
	if o.Seed != nil {
		d.seed = *o.Seed
	}
	return d, err
}

// with returns the design with more settings changed.
func (d design) with(sets []factories.Setting) (_ design, err error) {
	for _, set := range sets {
		if d.spec != nil {
			d.spec, err = d.spec.Set(set.Key, set.Value)
		} else {
			d.factory, err = factories.With(d.factory, set)
		}
		if err != nil {
			return d, OptionError{err}
		}
	}
	return d, nil
}

// given returns the value that the options give a key, or "".
func (d design) given(key string) string {
	for _, set := range slices.Backward(d.sets) {
		if set.Key == key {
			return set.Value
		}
	}
	return ""
}

// build returns an unfitted model. A width that the options give must be the shape's.
func (d design) build(s factories.Shape) (*graph.Model, error) {
	if d.spec == nil {
		factory, err := factories.WithShape(d.factory, s)
		if err != nil {
			return nil, OptionError{err}
		}
		return factory.Build(d.seed)
	}
	own := d.widths()
	for _, pair := range [][2]int{{own.Feedback, s.Feedback}, {own.Driver, s.Driver}, {own.Output, s.Output}} {
		if pair[0] != 0 && pair[0] != pair[1] {
			return nil, misusef("%v gives a width of %d, and the data has %d; widths come from the data", setOption, pair[0], pair[1])
		}
	}
	return d.spec.WithSizes(modelfile.Sizes{Feedback: s.Feedback, Driver: s.Driver, Output: s.Output}).Build(d.seed)
}

// checkEffect refuses a setting that is given and can have no effect on data of that shape.
func (d design) checkEffect(s factories.Shape) error {
	var configured factories.Factory = d.spec
	if d.spec == nil {
		var err error
		if configured, err = factories.WithShape(d.factory, s); err != nil {
			return OptionError{err}
		}
	}
	if feed, _ := strconv.ParseBool(d.given("feed")); feed && !s.Feeds {
		return misusef("feed has no effect with %v; leave it out", targetsOption)
	}
	reasons := factories.Inactive(configured)
	if keys := slices.Sorted(maps.Keys(reasons)); keys != nil {
		return misusef("%s has no effect, since %s; leave it out", keys[0], reasons[keys[0]])
	}
	return nil
}

// widths returns the widths that the options give. The others are 0.
func (d design) widths() factories.Shape {
	if d.spec == nil {
		return factories.WidthsOf(d.factory)
	}
	given := func(key string) int { size, _ := strconv.Atoi(d.given(key)); return size }
	return factories.Shape{Feedback: given("feedback_size"), Driver: given("driver_size"), Output: given("output_size")}
}

// Graph builds the factory or the spec without a table, to be looked at. A width
// that Set does not give is that of the other end, or else the least possible.
func (o Options) Graph() (*graph.Model, error) {
	d, err := newDesign(o)
	if err != nil {
		return nil, err
	}
	s := d.widths()
	s.Feeds = true
	if factories.Classifies(d.factory) {
		s.Feedback, s.Output = cmp.Or(s.Feedback, 1), cmp.Or(s.Output, 2)
	}
	s.Feedback, s.Output = cmp.Or(s.Feedback, s.Output, 1), cmp.Or(s.Output, s.Feedback, 1)
	if err := d.checkEffect(s); err != nil {
		return nil, err
	}
	return d.build(s)
}
