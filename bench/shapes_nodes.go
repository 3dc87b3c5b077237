package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

type size struct{ units, channels, rows int }

// sized gives a registered part its units and channels, and something legal for
// whatever else it requires.
func sized[T any](name string, s size) (T, error) {
	part, err := settings.New[T](name)
	resolved, _ := settings.Resolve(part)
	few := min(s.channels, 20)
	values := map[string]int{"units": s.units, "reservoir_size": s.units, "feedback_size": s.channels, "output_size": s.channels,
		"input_size": s.channels, "classes": 2, "period": 12, "width": s.channels, "components": few, "parts": min(s.channels, 2)}
	for _, setting := range settings.Describe(resolved) {
		value, ok := values[setting.Key[strings.LastIndex(setting.Key, ".")+1:]]
		if ok && err == nil && (setting.Required || value == s.units) {
			part, err = settings.Set(part, setting.Key, strconv.Itoa(value))
		}
	}
	same := func(y, x []float64) { copy(y, x) }
	switch p := any(&part).(type) {
	case *graph.Node:
		switch name {
		case "function":
			*p = nodes.Function{F: same}
		case "select":
			*p = nodes.Select{Columns: rand.New(rand.NewPCG(1, 2)).Perm(s.channels)}
		}
	case *factories.Factory:
		if hybrid, ok := (*p).(factories.Hybrid); ok {
			hybrid.Physics = same
			*p = hybrid
		}
	}
	return part, err
}

// planned is a shape whose limit is counted from its model, which is built only
// if the shape is wanted.
type planned struct {
	name    string
	build   func() (*graph.Model, error)
	limit   func(*graph.Plan) nanoseconds
	prepare func(context.Context) (run func() error, err error)
}

func wanted(pattern *regexp.Regexp, all []planned) (list []shape) {
	for _, p := range all {
		if !pattern.MatchString(p.name) {
			continue
		}
		if model, err := p.build(); err != nil {
			list = append(list, shape{p.name, 0, func(context.Context) (func() error, error) { return nil, err }})
		} else {
			list = append(list, shape{p.name, p.limit(model.Plan()), p.prepare})
		}
	}
	return list
}

// nodeShapes streams rows through each node, and far more through a few.
func nodeShapes() (list []planned) {
	for _, name := range slices.DeleteFunc(settings.Names[graph.Node](), func(name string) bool { return name == "input" }) {
		list = append(list, nodeShape(name, "1-channels", size{37, 1, 20000}), nodeShape(name, "500-channels", size{601, 500, 1000}))
	}
	for _, name := range []string{"esn_layer", "es2n", "gated_esn", "liquid", "ode_reservoir"} {
		list = append(list, nodeShape(name, "6001-units", size{6001, 3, 100}))
	}
	for _, name := range []string{"esn_layer", "delay", "standardize", "pool_samples"} {
		list = append(list, nodeShape(name, "2000000-rows", size{37, 1, 2_000_000}))
	}
	return list
}

func nodeShape(name, label string, s size) planned {
	node, err := sized[graph.Node](name, s)
	return planned{"node/" + name + "/" + label, func() (*graph.Model, error) {
		if err != nil {
			return nil, err
		}
		return alone(node, s.channels)
	}, func(plan *graph.Plan) nanoseconds {
		return passLimit(plan, s.rows)
	}, func(ctx context.Context) (func() error, error) {
		return streaming(ctx, node, uniform(s.rows, s.channels))
	}}
}

// alone gives a node the least graph in which it does its job.
func alone(node graph.Node, channels int) (*graph.Model, error) {
	g := graph.New(1)
	in := []graph.Ref{g.Add("input", nodes.Input{Width: channels})}
	switch node.(type) {
	case nodes.Add, nodes.Mean, nodes.Median, nodes.Concatenate, nodes.Join:
		in = slices.Repeat(in, 3)
	case nodes.Confine, nodes.Destandardize:
		in[0] = g.Add("readout", nodes.Readout{Width: channels}, in[0])
	}
	g.Add("node", node, in...)
	return g.Compile()
}

// streaming first fits whatever must be, with the table as its own target.
func streaming(ctx context.Context, node graph.Node, table *mat.Dense) (func() error, error) {
	model, err := alone(node, table.RawMatrix().Cols)
	if err == nil && model.Plan().Where(func(v *graph.Vertex) bool { return !v.Ready() }) != nil {
		data := trainers.Sequence{Inputs: table}
		if model.Plan().Where(func(v *graph.Vertex) bool { return v.Learns(graph.Supervised) }) != nil {
			data.Targets = map[string]mat.Matrix{"node": table}
		}
		model, _, err = trainers.Fit(ctx, model, trainers.Sequences{data}, trainers.Options{})
	}
	return func() error {
		return model.Stream(ctx, graph.Pass{Taps: model.Plan().Outputs}, []graph.Sequence{{Rows: table}}, func(*graph.Tile) error { return nil })
	}, err
}

// factoryShapes builds, fits and runs each factory.
func factoryShapes() []planned {
	list := []planned{classifierShape(37, 10_000), classifierShape(601, 500),
		factoryShape("ott_esn", "6001-units", size{6001, 3, 2000}), factoryShape("ott_esn", "2000000-rows", size{37, 1, 2_000_000})}
	for _, name := range slices.DeleteFunc(factories.Names(), func(name string) bool { return name == "classifier" }) {
		list = append(list, factoryShape(name, "37-units", size{37, 1, 20000}), factoryShape(name, "601-units", size{601, 12, 2000}))
	}
	return list
}

func builder(factory string, s size) func() (*graph.Model, error) {
	return func() (*graph.Model, error) {
		f, err := sized[factories.Factory](factory, s)
		if err != nil {
			return nil, err
		}
		return f.Build(1)
	}
}

func factoryShape(name, label string, s size) planned {
	build := builder(name, s)
	return planned{"factory/" + name + "/" + label, build, func(plan *graph.Plan) nanoseconds {
		passes, fit := 1.0, readoutsLimit(plan, s.rows-washout)
		if fit > 0 {
			passes++
		}
		return drawLimit(plan) + fit + passes*passLimit(plan, s.rows)
	}, func(ctx context.Context) (func() error, error) {
		table := uniform(s.rows, s.channels)
		return func() error {
			model, err := build()
			if err == nil {
				model, err = train(ctx, model, table)
			}
			if err == nil {
				_, err = model.Run(ctx, table)
			}
			return err
		}, nil
	}}
}

func classifierShape(units, sequences int) planned {
	const rows, channels = 20, 3
	build := builder("classifier", size{units, channels, rows})
	return planned{fmt.Sprintf("factory/classifier/%d-units", units), build, func(plan *graph.Plan) nanoseconds {
		return drawLimit(plan) + float64(sequences*rows)*rowLimit(plan) + readoutsLimit(plan, sequences)
	}, func(ctx context.Context) (func() error, error) {
		table, labels, data := uniform(sequences+rows, channels), uniform(sequences, 2), make(trainers.Sequences, sequences)
		for i := range data {
			data[i] = trainers.Sequence{Inputs: table.Slice(i, i+rows, 0, channels), Targets: map[string]mat.Matrix{"output": labels.Slice(i, i+1, 0, 2)}}
		}
		return func() error {
			model, err := build()
			if err == nil {
				_, _, err = trainers.Fit(ctx, model, data, trainers.Options{})
			}
			return err
		}, nil
	}}
}
