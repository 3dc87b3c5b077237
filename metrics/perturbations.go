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

// perturbations holds a state and the directions in which it is disturbed, to follow how they
// grow. A point is a state's values and then, in closed loop, the fed columns that it
// holds for its next step.
type perturbations struct {
	Lyapunov
	stepper          *graph.Stepper
	closed           bool
	fed, free        []int // the fed columns; the places of a point that may be disturbed
	state, perturbed *graph.State
	out              []float64
	unit             []float64     // a disturbance of each place of a point
	directions       linalg.Matrix // orthonormal, in those units
	rng              *rand.Rand
}

// smoothOp is an Op that says whether its state is a continuous function of the last.
type smoothOp interface {
	graph.Op
	Smooth() bool
}

func (l Lyapunov) newPerturbations(model *graph.Model, table mat.Matrix, closed bool) (*perturbations, error) {
	l, err := settings.Resolve(l)
	if err = errors.Join(err, checkTable(model, table)); err != nil {
		return nil, fmt.Errorf("metrics: %w", err)
	}
	for _, v := range model.Plan().Nodes {
		if op, _ := graph.Innermost[smoothOp](v.Op); op != nil && !op.Smooth() {
			return nil, &graph.NodeError{Node: v.Name, Err: errors.New("has a state that jumps, and small disturbances would miss the effect of that")}
		}
	}
	p := &perturbations{Lyapunov: l, closed: closed, free: variables(model.Plan()), state: model.NewState(), perturbed: model.NewState(),
		out: make([]float64, model.OutputWidth()), rng: rand.New(rand.NewPCG(1, 2))}
	if closed {
		if p.fed, _ = model.Plan().Columns(); len(p.fed) == 0 {
			return nil, errors.New("metrics: the model has no Feed edge, so it has no closed loop; use Conditional")
		}
	}
	for k := range p.fed {
		p.free = append(p.free, len(p.state.Values)+k)
	}
	if l.Count > len(p.free) {
		return nil, fmt.Errorf("metrics: count is %d, and the model has only %d variables", l.Count, len(p.free))
	}
	size := len(p.state.Values) + len(p.fed)
	if err := memory.Check("metrics: the disturbances", float64(l.Count)*float64(size)); err != nil {
		return nil, err
	}
	p.unit, p.directions = make([]float64, size), linalg.New(l.Count, size)
	p.stepper, err = model.On(nil).NewStepper()
	return p, err
}

func (p *perturbations) step(s *graph.State, row []float64) (err error) {
	if p.closed {
		_, err = p.stepper.Observe(s, row, p.out)
		return err
	}
	return p.stepper.Step(s, row, p.out)
}

func (p *perturbations) read(point []float64, s *graph.State) {
	copy(point, s.Values)
	for k, column := range p.fed {
		point[len(s.Values)+k] = s.Held[column]
	}
}

func (p *perturbations) write(s *graph.State, point []float64) {
	copy(s.Values, point)
	for k, column := range p.fed {
		s.Held[column] = point[len(s.Values)+k]
	}
}

// warm runs the state over some rows, and sizes the disturbances by the range
// of each variable in their second half, so that the data's units do not matter.
func (p *perturbations) warm(ctx context.Context, rows linalg.Matrix) error {
	point, low, high := make([]float64, len(p.unit)), make([]float64, len(p.unit)), make([]float64, len(p.unit))
	for r := range rows.Rows {
		if err := cmp.Or(ctx.Err(), p.step(p.state, linalg.Row(rows, r))); err != nil {
			return fmt.Errorf("metrics: row %d: %w", r, err)
		}
		p.read(point, p.state)
		for i, v := range point {
			if r <= rows.Rows/2 || math.IsNaN(low[i]) {
				low[i], high[i] = v, v
			}
			low[i], high[i] = min(low[i], v), max(high[i], v)
		}
	}
	for i := range p.unit {
		// A variable at rest has no range, and any small size will do that is
		// well above its rounding.
		size := max(math.Abs(low[i]), math.Abs(high[i]))
		p.unit[i] = max(high[i]-low[i], 1e-4*size)
		if high[i]-low[i] <= 1e-9*size || size < 1e-100 {
			p.unit[i] = max(size, 1)
		}
		p.unit[i] *= p.Size
	}
	return nil
}

// unresolved is the least growth in one step that stands out from rounding.
const unresolved = 1e-9

// exponents takes the transient and then some steps, reading the rows given.
func (p *perturbations) exponents(ctx context.Context, steps int, row func(step int) []float64) ([]float64, error) {
	sums, before, after := make([]float64, p.Count), make([]float64, len(p.unit)), make([]float64, len(p.unit))
	for k := range sums {
		p.redraw(k)
	}
	start := p.state.Clone()
	for step := -*p.Transient; step < steps; step++ {
		in := row(step + *p.Transient)
		start.CopyFrom(p.state)
		p.read(before, start)
		if err := cmp.Or(ctx.Err(), p.step(p.state, in)); err != nil {
			return nil, fmt.Errorf("metrics: %w", err)
		}
		p.read(after, p.state)
		for k := range sums {
			d := linalg.Row(p.directions, k)
			f64.FMA(d, d, p.unit, before)
			p.perturbed.CopyFrom(start)
			p.write(p.perturbed, d)
			if err := p.step(p.perturbed, in); err != nil {
				return nil, fmt.Errorf("metrics: a disturbed state: %w", err)
			}
			p.read(d, p.perturbed)
			f64.Sub(d, d, after)
			f64.Div(d, d, p.unit)
			growth := p.orthonormalise(k)
			if growth < unresolved {
				growth = unresolved
				p.redraw(k)
			}
			if step >= 0 {
				sums[k] += math.Log(growth)
			}
		}
	}
	f64.Scale(sums, sums, 1/(float64(steps)*p.Dt))
	if _, err := finite(f64.Sum(sums)); err != nil {
		return nil, err
	}
	return descending(sums), nil
}

// redraw gives direction k a random start.
func (p *perturbations) redraw(k int) {
	d := linalg.Row(p.directions, k)
	clear(d)
	for _, i := range p.free {
		d[i] = p.rng.NormFloat64()
	}
	p.orthonormalise(k)
}

// orthonormalise returns the length of what direction k adds to those before it.
func (p *perturbations) orthonormalise(k int) float64 {
	d := linalg.Row(p.directions, k)
	linalg.Orthogonalise(d, p.directions.Data, p.directions.Stride, k)
	return linalg.Normalise(d)
}
