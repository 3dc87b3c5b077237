package sweep

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// Recipe says how a trial's parameters become a model: by a Go function, a
// named factory or a YAML spec. For the last two the parameters are settings,
// and the widths that are not set come from the data.
type Recipe struct {
	// Factory is a name that [factories.New] knows or, with Build, the name by
	// which study folders and workers know that function.
	Factory string `json:"factory"`
	// Spec is the text of a YAML graph.
	Spec string `json:"spec"`
	// Set holds values that every trial shares.
	Set Params `json:"set"`
	// Calibration names a rule of [trainers.Calibrate]. It is applied to each
	// echo state layer, on each fold's training rows.
	Calibration string `json:"calibration"`
	// CleanCopy gives the setting clean_copy to a factory that has it. A study sets it if
	// its folder was begun by a release in which that was how factories were wired.
	CleanCopy bool `json:"clean_copy"`

	// Build returns an unfitted model. Several goroutines call it at once.
	Build func(p Params, seed uint64) (*graph.Model, error) `json:"-"`
	// Calibrate, if set, adapts the model to a fold's training rows before its fit.
	Calibrate func(ctx context.Context, model *graph.Model, p Params, training trainers.Sequences) (*graph.Model, error) `json:"-"`
}

// HasCode reports whether the recipe holds a Go function, which no file or
// message can carry.
func (r Recipe) HasCode() bool { return r.Build != nil || r.Calibrate != nil }

// builder is a recipe that is ready to build.
type builder func(p Params, seed uint64) (*graph.Model, error)

func (r Recipe) builder(data trainers.Sequences) (builder, error) {
	if r.Build != nil && r.Spec == "" {
		return func(p Params, seed uint64) (*graph.Model, error) {
			model, err := r.Build(slices.Concat(p, r.Set), seed)
			if model == nil && err == nil {
				err = errors.New("the function returned no model")
			}
			return model, err
		}, nil
	}
	configure, err := r.configurer(data)
	return func(p Params, seed uint64) (*graph.Model, error) {
		factory, _, err := configure(p)
		if err != nil {
			return nil, err
		}
		return factory.Build(seed)
	}, err
}

// configurer sets parameters in a factory or a spec. It leaves out the fixed and
// the searched settings that would have no effect, and gives the reason for each.
type configurer func(Params) (_ factories.Factory, inactive map[string]string, _ error)

func (r Recipe) configurer(data trainers.Sequences) (configurer, error) {
	base, err := r.base(data)
	return func(p Params) (factories.Factory, map[string]string, error) {
		inactive := map[string]string{}
		factory, err := r.apply(base, p, inactive)
		if err != nil {
			return nil, inactive, err
		}
		if unused := factories.Inactive(factory); len(unused) > 0 {
			maps.Copy(inactive, unused)
			factory, err = r.apply(base, p, inactive)
		}
		if err == nil && r.CleanCopy {
			if clean, unknown := set(factory, factories.Setting{Key: "clean_copy", Value: "true"}); unknown == nil {
				factory = clean
			}
		}
		return factory, inactive, err
	}, err
}

// base returns the factory or the spec, with the data's widths.
func (r Recipe) base(data trainers.Sequences) (factories.Factory, error) {
	if (r.Spec == "") == (r.Factory == "") || r.Build != nil {
		return nil, errors.New("sweep: a recipe needs one of a function, a factory's name and a spec")
	}
	sizes := r.sizes(data)
	if r.Spec != "" {
		spec, err := modelfile.ParseSpec([]byte(r.Spec))
		if err != nil {
			return nil, err
		}
		return spec.WithSizes(sizes), nil
	}
	factory, err := factories.New(r.Factory)
	if err != nil {
		return nil, err
	}
	return factories.WithShape(factory, factories.Shape{Feedback: sizes.Feedback, Output: sizes.Output, Feeds: len(data[0].Targets) == 0})
}

// apply makes the settings that are not inactive. It adds to those any setting that
// the trial's choice of a part lacks, as a sparse topology lacks topology.rewire.
func (r Recipe) apply(factory factories.Factory, p Params, inactive map[string]string) (factories.Factory, error) {
	for _, s := range r.with(p) {
		if inactive[s.Key] != "" {
			continue
		}
		changed, err := set(factory, s)
		switch ofPart := func(part Param) bool { return strings.HasPrefix(s.Key, part.Name+".") }; {
		case err == nil:
			factory = changed
		case errors.Is(err, settings.ErrUnknown) && slices.ContainsFunc(p, ofPart):
			inactive[s.Key] = err.Error()
		default:
			return nil, err
		}
	}
	return factory, nil
}

func set(factory factories.Factory, s factories.Setting) (factories.Factory, error) {
	if spec, ok := factory.(*modelfile.Spec); ok {
		return spec.Set(s.Key, s.Value)
	}
	return factories.With(factory, s)
}

// with returns the fixed and the active settings, each part before its own.
func (r Recipe) with(p Params) []factories.Setting {
	var all []factories.Setting
	for _, param := range slices.Concat(r.Set, slices.DeleteFunc(slices.Clone(p), func(param Param) bool { return param.Value == "" })) {
		all = append(all, factories.Setting{Key: param.Name, Value: param.Value})
	}
	slices.SortStableFunc(all, func(a, b factories.Setting) int { return strings.Count(a.Key, ".") - strings.Count(b.Key, ".") })
	return all
}

func (r Recipe) sizes(data trainers.Sequences) (sizes modelfile.Sizes) {
	for _, param := range r.Set {
		if param.Name == "driver_size" {
			sizes.Driver, _ = strconv.Atoi(param.Value) // setting it reports a bad value
		}
	}
	_, columns := data[0].Inputs.Dims()
	sizes.Feedback, sizes.Output = columns-sizes.Driver, columns-sizes.Driver
	if heads := slices.Sorted(maps.Keys(data[0].Targets)); len(heads) > 0 {
		_, sizes.Output = data[0].Targets[heads[0]].Dims()
	}
	return sizes
}

// Check refuses, without any data, a space whose names or ends the recipe's
// settings do not accept.
func (r Recipe) Check(space Space) error {
	_, badRule := r.rule()
	if err := errors.Join(space.Check(), badRule); err != nil {
		return err
	}
	r.Set = slices.DeleteFunc(slices.Clone(r.Set), func(p Param) bool { return p.Name == "driver_size" })
	_, err := r.adapt(space, trainers.Series(mat.NewDense(1, 2, nil)), false)
	return err
}

func (r Recipe) rule() (trainers.Calibration, error) {
	if r.Calibration == "" {
		return nil, nil
	}
	return settings.New[trainers.Calibration](r.Calibration)
}

func (r Recipe) calibrate(ctx context.Context, model *graph.Model, p Params, training trainers.Sequences, washout *int) (*graph.Model, error) {
	rule, err := r.rule()
	for _, v := range model.Plan().Nodes {
		if _, ok := v.Op.(*nodes.ESNOp); ok && rule != nil && err == nil {
			model, _, err = trainers.Calibrate(ctx, model, v.Name, training, rule, trainers.CalibrationOptions{Washout: washout})
		}
	}
	if r.Calibrate == nil || err != nil {
		return model, err
	}
	return r.Calibrate(ctx, model, slices.Concat(p, r.Set), training)
}
