package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// sized gives a registered part its units and channels, and 2 for any other
// number that it requires.
func sized[T any](name string, units, channels int) (T, error) {
	part, err := settings.New[T](name)
	resolved, _ := settings.Resolve(part)
	for _, s := range settings.Describe(resolved) {
		value := 0
		switch key := s.Key[strings.LastIndex(s.Key, ".")+1:]; {
		case key == "units" || key == "reservoir_size":
			value = units
		case key == "feedback_size" || key == "output_size" || key == "input_size":
			value = channels
		case s.Required:
			value = 2
		}
		if changed, err := settings.Set(part, s.Key, strconv.Itoa(value)); value > 0 && err == nil {
			part = changed
		}
	}
	return part, err
}

// nodeShapes streams rows through each node. The limit is that of reading and
// writing them, and for a node with units, of a sparse reservoir. A part that
// needs more than sizes, such as a function, is reported as refused.
func nodeShapes() (list []shape) {
	for _, name := range settings.Names[graph.Node]() {
		for _, size := range []struct{ units, channels, rows int }{{37, 1, 20000}, {601, 500, 1000}} {
			node, err := sized[graph.Node](name, size.units, size.channels)
			limit := perValue * float64(size.channels)
			if other, _ := sized[graph.Node](name, 1, size.channels); fmt.Sprint(other) != fmt.Sprint(node) {
				limit += stepLimit(size.units, 10, 0) + 2*perFlop*float64(size.units*size.channels)
			} else if model, err := alone(node, size.channels); err == nil {
				limit += perValue * float64(model.OutputWidth())
			}
			list = append(list, shape{fmt.Sprintf("node/%s/%d-channels", name, size.channels), limit * float64(size.rows),
				func(ctx context.Context) (func() error, error) {
					if err != nil {
						return nil, err
					}
					return streaming(ctx, node, uniform(size.rows, size.channels))
				}})
		}
	}
	return list
}

func alone(node graph.Node, channels int) (*graph.Model, error) {
	g := graph.New(1)
	g.Add("node", node, g.Add("input", nodes.Input{Width: channels}))
	return g.Compile()
}

func streaming(ctx context.Context, node graph.Node, table *mat.Dense) (func() error, error) {
	model, err := alone(node, table.RawMatrix().Cols)
	if err == nil && model.Plan().Where(func(v *graph.Vertex) bool { return !v.Ready() }) != nil {
		model, err = trainers.Prepare(ctx, model, trainers.Series(table), trainers.Options{})
	}
	if err != nil {
		return nil, err
	}
	return func() error {
		return model.Stream(ctx, graph.Pass{Taps: model.Plan().Outputs}, []graph.Sequence{{Rows: table}}, func(*graph.Tile) error { return nil })
	}, nil
}

// factoryShapes builds, fits and runs each factory. The limit is that of one reservoir.
func factoryShapes() (list []shape) {
	for _, name := range factories.Names() {
		if name == "classifier" {
			list = append(list, classifierShape(37, 10_000), classifierShape(601, 500))
			continue
		}
		for _, size := range []struct{ units, channels, rows int }{{37, 1, 20000}, {601, 12, 2000}} {
			limit := 2*float64(size.rows)*stepLimit(size.units, 10, size.channels) + gramLimit(size.rows, size.units, size.channels)
			list = append(list, shape{fmt.Sprintf("factory/%s/%d-units", name, size.units), limit, func(ctx context.Context) (func() error, error) {
				factory, err := sized[factories.Factory](name, size.units, size.channels)
				table := uniform(size.rows, size.channels)
				return func() error {
					model, err := factory.Build(1)
					if err == nil {
						model, err = train(ctx, model, table)
					}
					if err == nil {
						_, err = model.Run(ctx, table)
					}
					return err
				}, err
			}})
		}
	}
	return list
}

func classifierShape(units, sequences int) shape {
	const rows, channels = 20, 3
	limit := float64(sequences*rows)*stepLimit(units, 10, channels) + 2*gramLimit(sequences, units, 2)
	return shape{fmt.Sprintf("factory/classifier/%d-units", units), limit, func(ctx context.Context) (func() error, error) {
		factory, err := sized[factories.Factory]("classifier", units, channels)
		table, labels, data := uniform(sequences+rows, channels), uniform(sequences, 2), make(trainers.Sequences, sequences)
		for i := range data {
			data[i] = trainers.Sequence{Inputs: table.Slice(i, i+rows, 0, channels), Targets: map[string]mat.Matrix{"output": labels.Slice(i, i+1, 0, 2)}}
		}
		return func() error {
			model, err := factory.Build(1)
			if err == nil {
				_, _, err = trainers.Fit(ctx, model, data, trainers.Options{})
			}
			return err
		}, err
	}}
}
