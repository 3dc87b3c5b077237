package diffeq

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// RungeKutta is your own explicit method, given by its Butcher tableau:
//
//	k[i] = f(x + h·Σ A[i][j]·k[j], t + c[i]·h),  c[i] = Σ A[i][j]
//
// A step ends at x + h·Σ B[i]·k[i]. With Embedded weights it chooses its steps, and
// without them it takes fixed ones. Between steps the solution is the cubic that has
// the values and slopes of both ends, so there, and in a [DDE], the order is at most 4.
type RungeKutta struct {
	A        [][]float64 `setting:"a" required:"true" help:"a row for each stage after the first: its weights on the stages before it"`
	B        []float64   `setting:"b" required:"true" help:"the weight of each stage in the result"`
	Embedded []float64   `setting:"embedded" help:"the weights of a second result, whose difference from the first estimates the error"`
	// Order is checked, which finds most mistyped coefficients.
	Order int `setting:"order" required:"true" min:"1" max:"10" help:"the order of the result"`

	Fixed    Fixed    `setting:",inline" needs:"!embedded"`
	Adaptive Adaptive `setting:",inline" needs:"embedded"`
}

func (s RungeKutta) check() error {
	stages := len(s.B)
	if stages == 0 || len(s.A) != stages-1 || s.Embedded != nil && len(s.Embedded) != stages {
		return fmt.Errorf("a has %d rows, b has %d weights and embedded %d; want a weight for each stage, and a row for each but the first", len(s.A), stages, len(s.Embedded))
	}
	for i, row := range s.A {
		if len(row) != i+1 {
			return fmt.Errorf("row %d of a has %d weights; want %[1]d, one for each stage before", i+1, len(row))
		}
	}
	switch order := s.orderOf(s.B); {
	case order < s.Order:
		return fmt.Errorf("the tableau has order %d, not %d; check its coefficients, which need 10 digits", order, s.Order)
	case s.Embedded != nil && (s.orderOf(s.Embedded) == 0 || slices.Equal(s.B, s.Embedded)):
		return errors.New("the embedded weights must sum to 1, and differ from b")
	}
	return nil
}

// orderOf returns the order that some weights give, up to s.Order. Each rooted tree
// with that many nodes or fewer sets a condition, Σ w[i]·Φ[i] = 1/γ (Butcher, 1963).
// A tree is a smaller one with another grafted onto its root.
func (s RungeKutta) orderOf(w []float64) int {
	type tree struct {
		phi   []float64
		gamma float64
	}
	trees := [][]tree{1: {{slices.Repeat([]float64{1}, len(w)), 1}}} // by their number of nodes
	for n := 1; n <= s.Order; n++ {
		for _, t := range trees[n] {
			if !(math.Abs(floats.Dot(w, t.phi)-1/t.gamma) < 1e-9) {
				return n - 1
			}
		}
		trees = append(trees, nil)
		for size := 1; size <= n && n < s.Order; size++ {
			for _, stock := range trees[size] {
				for _, graft := range trees[n+1-size] {
					phi := make([]float64, len(w))
					for i, row := range s.A {
						phi[i+1] = stock.phi[i+1] * floats.Dot(row, graft.phi[:i+1])
					}
					trees[n+1] = append(trees[n+1], tree{phi, stock.gamma * graft.gamma * float64(n+1) / float64(size)})
				}
			}
		}
	}
	return s.Order
}

func (s RungeKutta) method() method {
	// The last stage is the result. Its slope ends the cubic, and starts the next step.
	t := &tableau{order: s.Order, a: slices.Concat([][]float64{{}}, s.A)}
	if last := len(s.B) - 1; s.B[last] != 0 || !slices.Equal(t.a[last], s.B[:last]) {
		t.a = append(t.a, s.B)
	}
	stages := len(t.a)
	padded := func(w []float64) []float64 { return slices.Concat(w, make([]float64, stages-len(w))) }
	for _, row := range t.a {
		t.c = append(t.c, floats.Sum(row))
	}
	b := padded(s.B)
	t.dense = [][]float64{padded([]float64{1}), floats.ScaleTo(padded(nil), 3, b), floats.ScaleTo(padded(nil), -2, b)}
	t.dense[1][0] -= 2
	t.dense[1][stages-1]--
	t.dense[2][0]++
	t.dense[2][stages-1]++
	if s.Embedded == nil {
		t.stable = t.stableStep()
		return method{tableau: t, step: s.Fixed.Step}
	}
	t.order = s.orderOf(s.Embedded) + 1 // of the error of one step
	t.e = floats.SubTo(padded(nil), b, padded(s.Embedded))
	return s.Adaptive.with(t)
}

// stableStep returns the first step at which dx/dt = -x grows, for a tableau whose
// last stage is the result.
func (t *tableau) stableStep() float64 {
	const grain = 0.005
	x := make([]float64, len(t.a))
	for h := grain; ; h += grain { // a step multiplies x by a polynomial in h, so this ends
		for i, row := range t.a {
			x[i] = 1 - h*floats.Dot(row, x[:i])
		}
		if !(math.Abs(x[len(x)-1]) < 1) {
			return h
		}
	}
}
