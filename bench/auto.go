package main

import (
	"context"
	"errors"
	"math"
	"time"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

func init() {
	experiments = append(experiments,
		experiment{"auto-lorenz", autoLorenz},
		experiment{"auto-rossler", orbits{system: systems.Rossler{}, horizon: 5000}.versusCholesky},
		experiment{"auto-rossler-seeds", autoRosslerSeeds},
		experiment{"auto-mackey-glass", orbits{system: systems.MackeyGlass{}, horizon: 4000}.versusCholesky},
		experiment{"auto-henon", orbits{system: systems.Henon{}, horizon: 100}.versusCholesky},
		experiment{"auto-noisy-lorenz", orbits{system: systems.Lorenz{}, horizon: 500, noise: 0.01}.versusCholesky},
		experiment{"auto-noisy-rossler", orbits{system: systems.Rossler{}, horizon: 1500, noise: 0.01}.versusCholesky},
		experiment{"auto-noisy-mackey-glass", orbits{system: systems.MackeyGlass{}, horizon: 1500, noise: 0.01}.versusCholesky},
		experiment{"auto-narma", autoNARMA},
	)
}

// commandSeed is the tarn command's default, so that it gives these figures too.
const commandSeed = 1

// orbits is a system's training rows, and stretches after them to forecast.
type orbits struct {
	system  systems.System
	horizon int
	noise   float64 // on what models see, in deviations of each column

	truth, seen *mat.Dense
	scale       []float64
}

const orbitTraining, orbitHistory = 5200, 200

func (o *orbits) generate(stretches int) (err error) {
	if o.truth, err = systems.Generate(o.system, orbitTraining+stretches*(orbitHistory+o.horizon)); err != nil {
		return err
	}
	o.seen = o.truth
	for c := range o.truth.RawMatrix().Cols {
		o.scale = append(o.scale, stat.PopStdDev(mat.Col(nil, c, o.training()), nil))
	}
	rng := graph.Seed(1).Rand("observation")
	o.seen = &mat.Dense{}
	o.seen.Apply(func(_, c int, v float64) float64 { return v + o.noise*o.scale[c]*rng.NormFloat64() }, o.truth)
	return nil
}

func (o *orbits) training() mat.Matrix { return between(o.seen, 0, orbitTraining) }

func between(m *mat.Dense, from, to int) mat.Matrix { return m.Slice(from, to, 0, m.RawMatrix().Cols) }

// validRows returns the median valid time, in rows, over some of the stretches.
func (o *orbits) validRows(ctx context.Context, model *graph.Model, first, count int) (float64, error) {
	var histories, truths []mat.Matrix
	for k := first; k < first+count; k++ {
		origin := orbitTraining + orbitHistory + k*(orbitHistory+o.horizon)
		histories, truths = append(histories, between(o.seen, origin-orbitHistory, origin)), append(truths, between(o.truth, origin, origin+o.horizon))
	}
	forecasts, err := model.ForecastBatch(ctx, histories, o.horizon)
	if _, diverged := errors.AsType[*graph.DivergenceError](err); err != nil && !diverged {
		return 0, err
	}
	valid := make([]float64, count)
	for k, forecast := range forecasts {
		if valid[k], err = (metrics.ValidTime{Scale: o.scale}).Score(truths[k], forecast); err != nil {
			return 0, err
		}
	}
	return median(valid), nil
}

func autoLorenz(ctx context.Context, _ dataFolder) ([]figure, error) {
	const dt = 0.02
	o := orbits{system: systems.Lorenz{Dt: dt}, horizon: 2000}
	if err := o.generate(10); err != nil {
		return nil, err
	}
	start := time.Now()
	tuned, err := auto.Forecaster(ctx, auto.Options{Seed: commandSeed}, o.training())
	if err != nil {
		return nil, err
	}
	seconds := time.Since(start).Seconds()
	valid, err := o.validRows(ctx, tuned.Model, 0, 10)
	return []figure{
		{Name: "Lyapunov times", Value: valid * dt * systems.LorenzExponent, AtLeast: new(30.0)},
		{Name: "seconds to tune", Value: seconds, AtMost: new(10.0)},
	}, err
}

// autoRosslerSeeds asks that no seed leads the search astray.
func autoRosslerSeeds(ctx context.Context, _ dataFolder) ([]figure, error) {
	const seeds, stretches = 6, 20
	o := orbits{system: systems.Rossler{Dt: 0.145}, horizon: 4000}
	if err := o.generate(stretches); err != nil {
		return nil, err
	}
	least := math.Inf(1)
	for seed := range uint64(seeds) {
		tuned, err := auto.Forecaster(ctx, auto.Options{Seed: commandSeed + seed}, o.training())
		if err != nil {
			return nil, err
		}
		valid, err := o.validRows(ctx, tuned.Model, 0, stretches)
		if err != nil {
			return nil, err
		}
		least = min(least, valid)
	}
	return []figure{{Name: "valid rows of the worst seed", Value: least, AtLeast: new(1600.0)}}, nil
}

// versusCholesky compares automatic tuning with the best of a grid of echo state
// networks solved by Cholesky's method, which gets further stretches to choose on.
func (o orbits) versusCholesky(ctx context.Context, _ dataFolder) ([]figure, error) {
	const choosing, scoring = 8, 40
	if err := o.generate(choosing + scoring); err != nil {
		return nil, err
	}
	tuned, err := auto.Forecaster(ctx, auto.Options{Seed: commandSeed}, o.training())
	if err != nil {
		return nil, err
	}
	rival, err := o.bestCholesky(ctx, choosing)
	if err != nil {
		return nil, err
	}
	ours, badOurs := o.validRows(ctx, tuned.Model, choosing, scoring)
	theirs, badTheirs := o.validRows(ctx, rival, choosing, scoring)
	least := 1.5
	if o.noise > 0 {
		least = 1
	}
	return []figure{
		{Name: "valid rows", Value: ours}, {Name: "valid rows by Cholesky", Value: theirs},
		{Name: "ratio", Value: ours / theirs, AtLeast: &least},
	}, errors.Join(badOurs, badTheirs)
}

func (o *orbits) bestCholesky(ctx context.Context, stretches int) (best *graph.Model, _ error) {
	base := factories.Base{FeedbackSize: len(o.scale), OutputSize: len(o.scale), ReadoutObjective: solvers.Ridge{Solver: solvers.Cholesky}}
	furthest := -1.0
	for k := range 18 {
		layer := nodes.ESNLayer{Units: 500, BiasScale: new(1.0),
			SpectralRadius: &[]float64{0.1, 0.5, 0.9}[k%3], InputScale: &[]float64{0.1, 0.3, 1}[k/3%3], LeakRate: &[]float64{1, 0.3}[k/9]}
		model, err := factories.ClassicESN{Base: base, Reservoir: layer}.Build(commandSeed)
		if err != nil {
			return nil, err
		}
		path, err := trainers.NewPath(ctx, model, trainers.Series(o.training()), trainers.Options{})
		if err != nil {
			return nil, err
		}
		defer path.Close()
		for power := 0; power >= -14; power-- {
			if model, err = path.At(ctx, math.Pow10(power)); err != nil {
				break // the method has broken down
			}
			valid, err := o.validRows(ctx, model, 0, stretches)
			if err != nil {
				return nil, err
			}
			if valid > furthest {
				best, furthest = model, valid
			}
		}
	}
	return best, ctx.Err()
}

func autoNARMA(ctx context.Context, _ dataFolder) ([]figure, error) {
	const training, rows = 4000, 6000
	data, err := systems.Generator{Seed: commandSeed}.Generate(ctx, systems.NARMA{}, rows)
	if err != nil {
		return nil, err
	}
	tuned, err := auto.Regressor(ctx, auto.Options{Seed: commandSeed}, []mat.Matrix{data.Slice(0, training, 0, 1)}, []mat.Matrix{data.Slice(0, training, 1, 2)})
	if err != nil {
		return nil, err
	}
	estimates, err := tuned.Estimate(ctx, data.ColView(0))
	if err != nil {
		return nil, err
	}
	nmse, err := metrics.NMSE{}.Score(data.Slice(training, rows, 1, 2), between(estimates, training, rows))
	return []figure{{Name: "NMSE", Value: nmse, AtMost: new(0.001)}}, err
}
