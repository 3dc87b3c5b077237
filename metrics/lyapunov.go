package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// Lyapunov measures how fast a model's nearby states part. It follows disturbed
// copies of a state, and makes their differences orthonormal after every step;
// the exponents are the mean logarithms of the growth. It needs no derivatives,
// so it suits any smooth node. It refuses an Op whose Smooth method returns false.
type Lyapunov struct {
	Count     int     `setting:"count" default:"3" min:"1" help:"exponents to find, from the largest"`
	Dt        float64 `setting:"dt" default:"1" above:"0" help:"time between rows; exponents are per unit of time"`
	Steps     int     `setting:"steps" default:"50000" min:"1" help:"closed-loop steps to average over"`
	Transient *int    `setting:"transient" default:"500" min:"0" help:"steps before those, in which the disturbances settle"`
	Size      float64 `setting:"size" default:"1e-7" min:"1e-12" max:"0.01" help:"size of a disturbance, as a share of each variable's range"`
}

// Spectrum returns the exponents of a fitted model in closed loop, largest
// first, starting from the end of a history. Drivers keep their last values.
func (l Lyapunov) Spectrum(ctx context.Context, model *graph.Model, history mat.Matrix) ([]float64, error) {
	p, err := l.newPerturbations(model, history, true)
	if err != nil {
		return nil, err
	}
	if err := p.warm(ctx, linalg.Raw(history)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(p.state.Held, math.IsNaN) {
		return nil, errors.New("metrics: a column of the history has no value to continue from")
	}
	gap := slices.Repeat([]float64{math.NaN()}, model.InputWidth())
	return p.exponents(ctx, p.Steps, func(int) []float64 { return gap })
}

// Conditional returns the exponents of a model that a table drives in open loop,
// largest first. The model forgets where it started if they are negative. The
// first Transient rows warm it, as many again settle the disturbances, and the
// rest are averaged over.
func (l Lyapunov) Conditional(ctx context.Context, model *graph.Model, table mat.Matrix) ([]float64, error) {
	p, err := l.newPerturbations(model, table, false)
	if err != nil {
		return nil, err
	}
	rows, skip := linalg.Raw(table), *p.Transient
	if rows.Rows-skip <= skip {
		return nil, fmt.Errorf("metrics: the table has %d rows; want more than twice the transient of %d", rows.Rows, skip)
	}
	if err := p.warm(ctx, linalg.View(rows, 0, 0, skip, rows.Cols)); err != nil {
		return nil, err
	}
	return p.exponents(ctx, rows.Rows-2*skip, func(step int) []float64 { return linalg.Row(rows, skip+step) })
}

// KaplanYorke returns the dimension of an attractor with those exponents: how
// many of them, from the largest and interpolating the last, sum to zero.
func KaplanYorke(exponents []float64) (float64, error) {
	sum := 0.0
	for k, exponent := range descending(exponents) {
		if sum+exponent < 0 {
			return finite(float64(k) - sum/exponent)
		}
		sum += exponent
	}
	return 0, fmt.Errorf("metrics: the %d exponents sum to %.3g; find more, until the sum is negative", len(exponents), sum)
}

func descending(x []float64) []float64 {
	return slices.SortedFunc(slices.Values(x), func(a, b float64) int { return cmp.Compare(b, a) })
}
