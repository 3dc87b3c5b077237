package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
)

// flock is a state and its disturbed copies. A point is a state's values and
// then, in closed loop, the fed columns that it holds for its next step.
type flock struct {
	Lyapunov
	stepper      *graph.Stepper
	closed       bool
	fed, free    []int // the fed columns; the places of a point that may be disturbed
	state, other *graph.State
	out          []float64
	unit         []float64     // a disturbance of each place of a point
	directions   linalg.Matrix // orthonormal, in those units
	rng          *rand.Rand
}

// smoothOp is an Op that says whether its state is a continuous function of the last.
type smoothOp interface {
	graph.Op
	Smooth() bool
}

func (l Lyapunov) newFlock(model *graph.Model, table mat.Matrix, closed bool) (*flock, error) {
	l, err := settings.Resolve(l)
	if err = errors.Join(err, checkTable(model, table)); err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	for _, v := range model.Plan().Nodes {
		if op, _ := graph.Innermost[smoothOp](v.Op); op != nil && !op.Smooth() {
			return nil, &graph.NodeError{Node: v.Name, Err: errors.New("has a state that jumps, and small disturbances would miss the effect of that")}
		}
	}
	f := &flock{Lyapunov: l, closed: closed, free: variables(model.Plan()), state: model.NewState(), other: model.NewState(),
		out: make([]float64, model.OutputWidth()), rng: rand.New(rand.NewPCG(1, 2))}
	if closed {
		if f.fed, _ = model.Plan().Columns(); len(f.fed) == 0 {
			return nil, errors.New("metrics: the model has no Feed edge, so it has no closed loop; use Conditional")
		}
	}
	for k := range f.fed {
		f.free = append(f.free, len(f.state.Values)+k)
	}
	if l.Count > len(f.free) {
		return nil, fmt.Errorf("metrics: count is %d, and the model has only %d variables", l.Count, len(f.free))
	}
	size := len(f.state.Values) + len(f.fed)
	if err := memory.Check("metrics: the disturbances", float64(l.Count)*float64(size)); err != nil {
		return nil, err
	}
	f.unit, f.directions = make([]float64, size), linalg.New(l.Count, size)
	f.stepper, err = model.On(nil).NewStepper()
	return f, err
}

func (f *flock) step(s *graph.State, row []float64) (err error) {
	if f.closed {
		_, err = f.stepper.Observe(s, row, f.out)
		return err
	}
	return f.stepper.Step(s, row, f.out)
}

func (f *flock) read(point []float64, s *graph.State) {
	copy(point, s.Values)
	for k, column := range f.fed {
		point[len(s.Values)+k] = s.Held[column]
	}
}

func (f *flock) write(s *graph.State, point []float64) {
	copy(s.Values, point)
	for k, column := range f.fed {
		s.Held[column] = point[len(s.Values)+k]
	}
}

// warm runs the state over some rows, and sizes the disturbances by the range
// of each variable in their second half, so that the data's units do not matter.
func (f *flock) warm(ctx context.Context, rows linalg.Matrix) error {
	point, low, high := make([]float64, len(f.unit)), make([]float64, len(f.unit)), make([]float64, len(f.unit))
	for r := range rows.Rows {
		if err := cmp.Or(ctx.Err(), f.step(f.state, linalg.Row(rows, r))); err != nil {
			return fmt.Errorf("metrics: row %d: %w", r, err)
		}
		f.read(point, f.state)
		for i, v := range point {
			if r <= rows.Rows/2 || math.IsNaN(low[i]) {
				low[i], high[i] = v, v
			}
			low[i], high[i] = min(low[i], v), max(high[i], v)
		}
	}
	for i := range f.unit {
		// A variable at rest has no range, and any small size will do that is
		// well above its rounding.
		size := max(math.Abs(low[i]), math.Abs(high[i]))
		if f.unit[i] = max(high[i]-low[i], 1e-4*size); high[i]-low[i] <= 1e-9*size || size < 1e-100 {
			f.unit[i] = max(size, 1)
		}
		f.unit[i] *= f.Size
	}
	return nil
}

// unresolved is the least growth in one step that stands out from rounding.
const unresolved = 1e-9

// exponents takes the transient and then some steps, reading the rows given.
func (f *flock) exponents(ctx context.Context, steps int, row func(step int) []float64) ([]float64, error) {
	sums, before, after := make([]float64, f.Count), make([]float64, len(f.unit)), make([]float64, len(f.unit))
	for k := range sums {
		f.redraw(k)
	}
	start := f.state.Clone()
	for step := -*f.Transient; step < steps; step++ {
		in := row(step + *f.Transient)
		start.CopyFrom(f.state)
		f.read(before, start)
		if err := cmp.Or(ctx.Err(), f.step(f.state, in)); err != nil {
			return nil, fmt.Errorf("metrics: %w", err)
		}
		f.read(after, f.state)
		for k := range sums {
			d := linalg.Row(f.directions, k)
			f64.FMA(d, d, f.unit, before)
			f.other.CopyFrom(start)
			f.write(f.other, d)
			if err := f.step(f.other, in); err != nil {
				return nil, fmt.Errorf("metrics: a disturbed state: %w", err)
			}
			f.read(d, f.other)
			f64.Sub(d, d, after)
			f64.Div(d, d, f.unit)
			growth := f.orthonormalise(k)
			if growth < unresolved {
				growth = unresolved
				f.redraw(k)
			}
			if step >= 0 {
				sums[k] += math.Log(growth)
			}
		}
	}
	f64.Scale(sums, sums, 1/(float64(steps)*f.Dt))
	if _, err := finite(f64.Sum(sums)); err != nil {
		return nil, err
	}
	return descending(sums), nil
}

// redraw gives direction k a random start.
func (f *flock) redraw(k int) {
	d := linalg.Row(f.directions, k)
	clear(d)
	for _, i := range f.free {
		d[i] = f.rng.NormFloat64()
	}
	f.orthonormalise(k)
}

// orthonormalise returns the length of what direction k adds to those before it.
func (f *flock) orthonormalise(k int) float64 {
	d := linalg.Row(f.directions, k)
	linalg.Orthogonalise(d, f.directions.Data, f.directions.Stride, k)
	return linalg.Normalise(d)
}
