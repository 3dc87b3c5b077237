package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers"
)

// solverShapes fits each objective to a reservoir's states. The limit is that of ridge.
func solverShapes() (list []shape) {
	type variant struct {
		name      string
		objective solvers.Objective
	}
	variants := []variant{
		{"ridge-tiny", solvers.Ridge{Alpha: new(1e-14)}}, {"ridge-zero", solvers.Ridge{Alpha: new(0.0)}},
		{"ridge-svd", solvers.Ridge{Solver: solvers.SVD}}, {"ridge-cv", solvers.Ridge{Choose: solvers.BlockedCV}},
		{"ridge-gcv", solvers.Ridge{Choose: solvers.GCV}},
	}
	for _, name := range settings.Names[solvers.Objective]() {
		objective, _ := settings.New[solvers.Objective](name)
		variants = append(variants, variant{name, objective})
	}
	for _, v := range variants {
		for _, size := range [][2]int{{20000, 37}, {3000, 601}, {60, 3000}} {
			rows, units := size[0], size[1]
			list = append(list, shape{fmt.Sprintf("solver/%s/%dx%d", v.name, rows, units), gramLimit(rows, units, 2),
				func(ctx context.Context) (func() error, error) {
					x, y, err := lobes(ctx, rows, units)
					return func() error { _, _, err := solvers.Fit(ctx, v.objective, x, y, nil); return err }, err
				}})
		}
	}
	return list
}

// lobes returns states, and which lobe of the Lorenz attractor the next row is
// on, which suits both regression and classification.
func lobes(ctx context.Context, rows, units int) (states, classes *mat.Dense, err error) {
	model, err := alone(reservoir(units, 10), 3)
	if err != nil {
		return nil, nil, err
	}
	series, classes := lorenz(rows+1), mat.NewDense(rows, 2, nil)
	for r := range rows {
		if series.At(r+1, 0) > 0 {
			classes.Set(r, 1, 1)
		} else {
			classes.Set(r, 0, 1)
		}
	}
	states, err = model.Run(ctx, series.Slice(0, rows, 0, 3))
	return states, classes, err
}
