package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// onlineShapes learn row by row, and calibrate.
func onlineShapes() (list []shape) {
	for _, l := range []layout{
		{1, 37, 10, 1, 1, 20_000}, {1, 601, 10, 3, 1, 2000}, {1, 6001, 10, 3, 1, 20}, {1, 6001, 10, 3, 1, 2000}, {1, 601, 10, 500, 1, 500}, {1, 37, 10, 3, 10_000, 10},
	} {
		steps, n := float64(l.sequences*l.rows), float64(l.units)
		// A row reads and writes the readout's weights, and RLS a triangle too.
		lms, perTriangle := stepLimit(l.units, l.connections, l.channels)+2*perDense*n*float64(l.channels), perDense
		if l.units > 2000 { // no cache holds it
			perTriangle = perValue
		}
		if steps*n*n < 1e10 {
			list = append(list, l.shape("online/rls", steps*(lms+perTriangle*n*n), false, learnBy(solvers.RLS{})))
		}
		if steps > 100 {
			// One epoch with the rule's few operations on each unit, two runs and
			// two radii for the report.
			calibration := steps*(3*stepLimit(l.units, l.connections, 0)+n*(perTanh+float64(l.channels)*(perDense+4*perFlop))) +
				2000*stepLimit(l.units, l.connections, 0)
			list = append(list, l.shape("online/lms", steps*lms, false, learnBy(solvers.LMS{})),
				l.calibration("plasticity", calibration, trainers.IntrinsicPlasticity{}), l.calibration("flow", calibration, trainers.FlowControl{}))
		}
	}
	return list
}

func learnBy(rule solvers.Rule) verb {
	return func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
		online, err := trainers.NewOnline(ctx, model, trainers.OnlineOptions{Rule: rule, Washout: new(0)})
		estimate := make([]float64, model.OutputWidth())
		for _, table := range tables {
			state, rows := model.NewState(), linalg.Raw(table)
			for r := 0; r < rows.Rows && err == nil; r++ {
				_, err = online.Learn(state, linalg.Row(rows, r), nil, estimate)
			}
		}
		return err
	}
}

// calibration is one epoch, on a layer without a leak, which suits every rule.
func (l layout) calibration(name string, limit nanoseconds, rule trainers.Calibration) shape {
	return shape{"calibrate/" + name + "/" + l.String(), limit, func(ctx context.Context) (func() error, error) {
		g, layer, tables := graph.New(1), reservoir(l.units, l.connections), make([]mat.Matrix, l.sequences)
		layer.LeakRate = new(1.0)
		g.Add("reservoir", layer, g.Add("input", nodes.Input{Width: l.channels}))
		model, err := g.Compile()
		for k, table := 0, l.table(l.rows); k < len(tables); k++ {
			tables[k] = table
		}
		return func() error {
			_, _, err := trainers.Calibrate(ctx, model, "reservoir", trainers.Series(tables...), rule, trainers.CalibrationOptions{Epochs: 1, Washout: new(0)})
			return err
		}, err
	}}
}
