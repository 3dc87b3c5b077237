package solvers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("adamw", AdamW{}) }

// AdamW trains a linear readout on the mean squared error, in shuffled
// minibatches, with the decoupled weight decay of Loshchilov and Hutter. It
// keeps its rows, and scales every column to unit deviation, so that its
// settings do not depend on the data's units.
type AdamW struct {
	LearningRate float64  `setting:"learning_rate" default:"1e-3" above:"0" show:"true" help:"size of the first steps"`
	WeightDecay  *float64 `setting:"weight_decay" default:"1e-4" min:"0" help:"share of each weight lost in a step, per unit of learning rate"`
	BatchSize    int      `setting:"batch_size" default:"32" min:"1" help:"rows in a step"`
	Epochs       int      `setting:"epochs" min:"1" help:"passes over the rows before the fit fails; 1000, or enough for 200000 steps, if unset"`
	// Tolerance is a share of the targets' variance. The learning rate halves
	// whenever two epochs and a hundred steps gain less than it, and the fit has
	// converged at the eighth halving. With 0, all of the epochs run at one rate.
	Tolerance *float64 `setting:"tolerance" default:"1e-5" min:"0" help:"the least gain in loss that keeps the rate from halving; 0 runs every epoch"`
	Intercept *bool    `setting:"intercept" default:"true" help:"fit a constant term, which does not decay"`
	Seed      int      `setting:"seed" default:"0" help:"seed of the shuffling"`
}

const (
	adamBeta1, adamBeta2, adamFloor = 0.9, 0.999, 1e-8

	adamHalvings                  = 8
	patienceEpochs, patienceSteps = 2, 100
)

// Begin implements [Objective].
func (a AdamW) Begin(p Problem) (Accumulator, error) {
	return &adamFit{rowStore{problem: p}, a}, p.onCPU("adamw")
}

type adamFit struct {
	rowStore
	settings AdamW
}

// standardised returns the columns of m with a mean square of 1 about their
// mean, that mean, and what each was multiplied by.
func (f *adamFit) standardised(m linalg.Matrix) (z linalg.Matrix, mean, gains []float64) {
	z, mean = f.centre(m, *f.settings.Intercept)
	gains, square := make([]float64, m.Cols), make([]float64, m.Cols)
	for r, w := range f.weights {
		simd.Mul(square, linalg.Row(z, r), linalg.Row(z, r))
		simd.Axpy(gains, w/f.weight, square)
	}
	for j, variance := range gains {
		// A column that varies only by rounding is constant.
		if deviation := math.Sqrt(variance); deviation > 10*eps*math.Abs(mean[j]) {
			gains[j] = 1 / deviation
		} else {
			gains[j] = 0
		}
	}
	for r := range z.Rows {
		simd.Mul(linalg.Row(z, r), linalg.Row(z, r), gains)
	}
	return z, mean, gains
}

func (f *adamFit) Solve(ctx context.Context) (Predictor, Report, error) {
	report := Report{Solver: Minibatch, Rows: f.rows, Features: f.problem.Features, Alpha: *f.settings.WeightDecay}
	if f.rows == 0 {
		return nil, report, errNoRows
	}
	x, mean, gains := f.standardised(f.features())
	y, targetMean, targetGains := f.standardised(f.targets())
	d := newAdamDescent(f, x, y)
	for t, gain := range targetGains {
		if gain > 0 {
			d.deviations[t] = 1 / gain
		}
	}
	if err := d.run(ctx, &report); err != nil {
		return nil, report, err
	}
	for t, unit := range d.deviations {
		for j, gain := range gains {
			linalg.Row(d.w, t)[j] *= unit * gain
		}
	}
	return finishLinear(d.w, append(mean, targetMean...), report)
}

// adamDescent is AdamW on standardised rows. Those are centred, so whatever the
// weights, the best intercept is zero and needs no steps.
type adamDescent struct {
	settings   AdamW
	x, y       linalg.Matrix // y has a row for each target
	rowWeights []float64     // the rows' weights, with a mean of 1
	deviations []float64     // the targets' deviations
	steps      int
	// w, and the running means of its gradient and of that squared. The means start at
	// zero, so they are divided by the bias corrections 1 - βᵗ.
	w, first, second                  linalg.Matrix
	firstCorrection, secondCorrection float64

	batch                         linalg.Matrix // scratch, like the rest
	gradient, residuals, weighted []float64
}

func newAdamDescent(f *adamFit, x, y linalg.Matrix) *adamDescent {
	zeros, size := func() linalg.Matrix { return linalg.New(y.Cols, x.Cols) }, min(f.settings.BatchSize, x.Rows)
	d := &adamDescent{settings: f.settings, x: x, y: linalg.Transpose(y), w: zeros(), first: zeros(), second: zeros(), deviations: make([]float64, y.Cols)}
	d.batch, d.gradient = linalg.New(size, x.Cols), linalg.Aligned(x.Cols)
	d.residuals, d.weighted = linalg.Aligned(max(size, lossRows)), linalg.Aligned(lossRows)
	for _, w := range f.weights {
		d.rowWeights = append(d.rowWeights, w/f.weight*float64(x.Rows))
	}
	return d
}

func (d *adamDescent) run(ctx context.Context, report *Report) error {
	rng := rand.New(rand.NewPCG(uint64(d.settings.Seed), 0))
	order, rate, tolerance := rng.Perm(d.x.Rows), d.settings.LearningRate, *d.settings.Tolerance
	epochs := cmp.Or(d.settings.Epochs, max(1000, 200_000/(1+(d.x.Rows-1)/d.settings.BatchSize)))
	start, _ := d.loss()
	loss, best, halvings := start, start, 0
	var sinceEpoch, sinceStep int // of the last gain or halving
	for report.Iterations < epochs && halvings < adamHalvings && loss <= math.MaxFloat64 {
		rng.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range slices.Chunk(order, d.settings.BatchSize) {
			d.step(batch, rate)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		var squaredError float64
		loss, squaredError = d.loss()
		report.Iterations, report.Losses = report.Iterations+1, append(report.Losses, squaredError)
		switch {
		case loss < best-tolerance:
			best, sinceEpoch, sinceStep = loss, report.Iterations, d.steps
		case tolerance > 0 && report.Iterations >= sinceEpoch+patienceEpochs && d.steps >= sinceStep+patienceSteps:
			rate, halvings, sinceEpoch, sinceStep = rate/2, halvings+1, report.Iterations, d.steps
		}
	}
	switch {
	case !(loss <= 1.01*start):
		return errors.New("solvers: adamw diverged, and fits worse than no weights at all; lower the learning_rate")
	case tolerance > 0 && halvings < adamHalvings:
		return fmt.Errorf("solvers: adamw %w after %d epochs: its loss is %.3g of the variance and has not settled; raise epochs or the tolerance, or set the tolerance to 0 to accept that many epochs",
			ErrNotConverged, report.Iterations, loss)
	}
	return nil
}

// lossRows is how many rows the loss takes at a time, so that they stay in the cache for
// every target.
const lossRows = 64

// loss returns the mean squared error, standardised and in the targets' units.
func (d *adamDescent) loss() (standardised, original float64) {
	for top := 0; top < d.x.Rows; top += lossRows {
		rows := min(lossRows, d.x.Rows-top)
		residuals, weighted := d.residuals[:rows], d.weighted[:rows]
		for t, unit := range d.deviations {
			clear(residuals)
			simd.AddDots(residuals, d.x.Data[top*d.x.Stride:], d.x.Stride, linalg.Row(d.w, t))
			simd.Axpy(residuals, -1, linalg.Row(d.y, t)[top:])
			simd.Mul(weighted, residuals, d.rowWeights[top:])
			sum := simd.Dot(weighted, residuals)
			standardised, original = standardised+sum, original+sum*unit*unit
		}
	}
	count := float64(d.y.Rows * d.y.Cols)
	return standardised / count, original / count
}

func (d *adamDescent) step(batch []int, rate float64) {
	d.steps++
	d.firstCorrection += (1 - adamBeta1) * (1 - d.firstCorrection)
	d.secondCorrection += (1 - adamBeta2) * (1 - d.secondCorrection)
	root := math.Sqrt(d.secondCorrection)
	rates := simd.AdamRates{First: 1 - adamBeta1, Second: 1 - adamBeta2,
		Kept: 1 - rate**d.settings.WeightDecay, Size: rate * root / d.firstCorrection, Floor: adamFloor * root}
	for a, r := range batch {
		copy(linalg.Row(d.batch, a), linalg.Row(d.x, r))
	}
	// A short last batch counts for less, so that every row counts the same.
	factor, residuals := 2/float64(d.batch.Rows), d.residuals[:len(batch)]
	for t := range d.deviations {
		w, y := linalg.Row(d.w, t), linalg.Row(d.y, t)
		clear(residuals)
		simd.AddDots(residuals, d.batch.Data, d.batch.Stride, w)
		for a, r := range batch {
			residuals[a] = factor * d.rowWeights[r] * (residuals[a] - y[r])
		}
		clear(d.gradient)
		simd.Combine(d.gradient, d.gradient, d.batch.Data, d.batch.Stride, residuals)
		simd.Adam(w, linalg.Row(d.first, t), linalg.Row(d.second, t), d.gradient, &rates)
	}
}
