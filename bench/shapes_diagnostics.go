package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
)

func diagnosticShapes() (list []shape) {
	const rows = 10000
	for _, units := range []int{37, 601} {
		l, single := layout{1, units, 10, 3, 1, rows}, layout{1, units, 10, 1, 1, rows}
		list = append(list,
			l.shape("lyapunov", 4*l.runLimit(), true, func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
				_, err := metrics.Lyapunov{}.Conditional(ctx, model, tables[0])
				return err
			}),
			l.shape("echo", 11*l.runLimit(), true, func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
				_, err := metrics.EchoStateIndex{}.Measure(ctx, model, tables[0])
				return err
			}),
			shape{"capacity/" + single.String(), single.runLimit() + gramLimit(rows, units, 2*units), func(ctx context.Context) (func() error, error) {
				model, err := alone(reservoir(units, 10), 1)
				return func() error { _, _, err := metrics.MemoryCapacity{Rows: rows}.Measure(ctx, model); return err }, err
			}})
	}
	return list
}
