package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"

	"codeberg.org/sbinet/npyio/npz"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/solvers"
)

// problem is an objective, and the size of the states and classes that it fits.
type problem struct {
	variant              string
	objective            solvers.Objective
	classes, rows, units int
}

func (p problem) String() string { return fmt.Sprintf("solver/%s/%dx%d", p.variant, p.rows, p.units) }

func problems() (list []problem) {
	variants := map[string]solvers.Objective{
		"ridge-tiny": solvers.Ridge{Alpha: new(1e-14)}, "ridge-zero": solvers.Ridge{Alpha: new(0.0)},
		"ridge-svd": solvers.Ridge{Solver: solvers.SVD}, "ridge-cv": solvers.Ridge{Choose: solvers.BlockedCV},
		"ridge-gcv":          solvers.Ridge{Choose: solvers.GCV},
		"lasso-small":        solvers.Lasso{Alpha: new(1e-7)},
		"elastic_net-small":  solvers.ElasticNet{Lasso: solvers.Lasso{Alpha: new(1e-7)}},
		"logistic-separable": solvers.Logistic{C: 1e6}, "logistic-classes": solvers.Logistic{},
	}
	for _, name := range settings.Names[solvers.Objective]() {
		variants[name], _ = settings.New[solvers.Objective](name)
	}
	variants["adamw"] = solvers.AdamW{Epochs: adamEpochs, Tolerance: new(0.0)}
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		classes := 2
		if name == "logistic-classes" {
			classes = 10
		}
		for _, size := range [][2]int{{20000, 37}, {3000, 601}, {60, 3000}} {
			list = append(list, problem{name, variants[name], classes, size[0], size[1]})
		}
	}
	return list
}

// adamEpochs is fixed, so that the work is known. The defaults take about as many.
const adamEpochs = 100

func (p problem) limit() nanoseconds {
	rows, units, classes := float64(p.rows), float64(p.units), float64(p.classes)
	switch objective := p.objective.(type) {
	case solvers.Ridge:
		return ridgeLimit(objective, p.rows, p.units, p.classes)
	case solvers.AdamW: // An epoch fetches the rows, and has two products for the steps and one for the loss.
		return adamEpochs * rows * units * (perValue + 3*classes*perDense + classes*perTanh/32)
	case solvers.SVR: // About half of the rows are support vectors, and each needs its column of the kernel.
		return rows * rows / 2 * (2*units*perFlop + perTanh + classes*perDense)
	}
	return gramLimit(p.rows, p.units, p.classes)
}

// solverShapes fits each objective to a reservoir's states. Where the number of
// iterations depends on the data, the limit is that of ridge, and the measure
// is the peer.
func solverShapes() (list []shape) {
	for _, p := range problems() {
		list = append(list, shape{p.String(), p.limit(), func(ctx context.Context) (func() error, error) {
			x, y, err := p.data(ctx)
			return func() error { _, _, err := solvers.Fit(ctx, p.objective, x, y, nil); return err }, err
		}})
	}
	return list
}

// data returns states, and which slice of the Lorenz attractor the next row is
// in: of two, which lobe. That suits both regression and classification.
func (p problem) data(ctx context.Context) (states, classes *mat.Dense, err error) {
	model, err := alone(reservoir(p.units, 10), 3)
	if err != nil {
		return nil, nil, err
	}
	series, classes := lorenz(p.rows+1), mat.NewDense(p.rows, p.classes, nil)
	for r := range p.rows {
		slice := math.Floor((series.At(r+1, 0)/4 + 0.5) * float64(p.classes)) // within two deviations
		classes.Set(r, min(max(int(slice), 0), p.classes-1), 1)
	}
	states, err = model.Run(ctx, series.Slice(0, p.rows, 0, 3))
	return states, classes, err
}

// export writes a problem's rows, its penalties and its solution to the
// standard output, as a NumPy archive for the peers.
func export(ctx context.Context, name string) error {
	at := slices.IndexFunc(problems(), func(p problem) bool { return p.String() == name })
	if at < 0 {
		return fmt.Errorf("%q is not the name of a solver's shape", name)
	}
	p := problems()[at]
	x, y, err := p.data(ctx)
	if err != nil {
		return err
	}
	predictor, report, err := solvers.Fit(ctx, p.objective, x, y, nil)
	if err != nil {
		return err
	}
	alphas := []float64{report.Alpha}
	for k := 0; report.Choice != nil && k < len(report.Choice.Scores); k++ {
		alphas = append(alphas, report.Choice.Scores[k].Alpha)
	}
	archive := npz.NewWriter(os.Stdout)
	err = errors.Join(archive.Write("x", x), archive.Write("y", y), archive.Write("alphas", alphas))
	for key, m := range predictor.Weights() {
		err = errors.Join(err, archive.Write(key, mat.DenseCopyOf(m)))
	}
	return errors.Join(err, archive.Close())
}
