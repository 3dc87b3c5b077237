package weights

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func init() {
	RegisterInitializer("sparse", SparseInput{})
	RegisterInitializer("one_per_unit", OnePerUnit{})
	RegisterInitializer("minimal", Minimal{})
	RegisterInitializer("rodan_tino", RodanTino{})
	RegisterInitializer("chebyshev", Chebyshev{})
	RegisterInitializer("chebyshev_orbit", ChebyshevOrbit{})
	RegisterInitializer("per_channel", PerChannel{})
}

// SparseInput lets each input reach a random share of the units, and at least
// one, with weights uniform in [-1, 1].
type SparseInput struct {
	Density float64 `setting:"density" default:"0.1" above:"0" max:"1" help:"share of the units that each input reaches"`
}

// Draw implements [Initializer].
func (s SparseInput) Draw(units, inputs int, rng *rand.Rand) (mat.Matrix, error) {
	each := min(units, max(1, int(math.Round(s.Density*float64(units)))))
	if err := checkSize(inputs, each); err != nil {
		return nil, err
	}
	var entries []Entry
	order := rng.Perm(units)
	for col := range inputs {
		for _, row := range choose(order, each, rng) {
			entries = append(entries, Entry{row, col, uniform(rng)})
		}
	}
	return NewSparse(units, inputs, entries)
}

// OnePerUnit divides the units evenly among the inputs, in order, with weights
// uniform in [-1, 1] (Lu et al., 2017).
type OnePerUnit struct{}

// Draw implements [Initializer].
func (OnePerUnit) Draw(units, inputs int, rng *rand.Rand) (mat.Matrix, error) {
	if units < inputs {
		return nil, fmt.Errorf("one_per_unit has %d units for %d inputs, so some would be lost; want at least as many units", units, inputs)
	}
	var entries []Entry
	for row := range units {
		entries = append(entries, Entry{row, int(int64(row) * int64(inputs) / int64(units)), uniform(rng)})
	}
	return NewSparse(units, inputs, entries)
}

// RodanTino gives every weight the size 1 and a fixed sign (Rodan and Tiňo, 2011):
// row after row, it is negative where the next decimal of π is below 5.
type RodanTino struct{}

// Draw implements [Initializer].
func (RodanTino) Draw(units, inputs int, _ *rand.Rand) (mat.Matrix, error) {
	return piSigns(units, inputs, func(decimal byte) bool { return decimal < 5 })
}

// Minimal is a variant of [RodanTino], whose weights are negative where the
// decimal is odd.
type Minimal struct{}

// Draw implements [Initializer].
func (Minimal) Draw(units, inputs int, _ *rand.Rand) (mat.Matrix, error) {
	return piSigns(units, inputs, func(decimal byte) bool { return decimal%2 == 1 })
}

// maxDecimals is where the signs start again. It is prime, so that rows do not.
const maxDecimals = 10_007

func piSigns(units, inputs int, negative func(decimal byte) bool) (mat.Matrix, error) {
	decimals, k := piDecimals(int(min(float64(units)*float64(inputs), maxDecimals))), -1
	return fill(units, inputs, nil, func(*rand.Rand) float64 {
		k++
		if negative(decimals[k%len(decimals)] - '0') {
			return -1
		}
		return 1
	})
}

// piDecimals returns the first n decimals of π, by the Gauss-Legendre iteration.
func piDecimals(n int) string {
	const guard = 20
	n = max(n, 0)
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(4 * uint(n+guard)) }
	a, b, t, step := number(1), number(0).Sqrt(number(0.5)), number(0.25), number(0)
	for round := 0; 1<<round < 2*(n+guard); round++ { // each doubles the digits
		step.SetMantExp(step.Sub(a, b), -1)
		b.Sqrt(b.Mul(a, b))
		a.Sub(a, step)
		t.Sub(t, step.SetMantExp(step.Mul(step, step), round))
	}
	return a.Quo(a.Mul(a, a), t).Text('f', n+guard)[2 : 2+n]
}

// ChebyshevOrbit gives each input an orbit of the Chebyshev map, down the units
// (Xie, Wang and Yu, 2024, as ReservoirComputing.jl reads them):
//
//	w[0][j] = p·sin(π/q·(j + 1)/inputs),  w[i][j] = cos(k·arccos w[i-1][j])
type ChebyshevOrbit Chebyshev

// Draw implements [Initializer].
func (c ChebyshevOrbit) Draw(units, inputs int, _ *rand.Rand) (mat.Matrix, error) {
	var row []float64
	k := -1
	return fill(units, inputs, nil, func(*rand.Rand) float64 {
		k++
		if k < inputs {
			row = append(row, c.P*math.Sin(math.Pi/c.Q*float64(k+1)/float64(inputs)))
		} else {
			row[k%inputs] = math.Cos(c.K * math.Acos(row[k%inputs]))
		}
		return row[k%inputs]
	})
}

// Chebyshev runs the map of [ChebyshevOrbit] across the inputs, as ResDAG does,
// and scales each column to a peak of 1. The first input's weights are a ramp:
//
//	w[i][0] = p·sin(π/q·(i + 1)/(units + 1)),  w[i][j] = cos(k·arccos w[i][j-1])
type Chebyshev struct {
	P float64 `setting:"p" default:"0.3" above:"0" max:"1" help:"amplitude of the orbits' starts"`
	Q float64 `setting:"q" default:"5.9" above:"0" help:"divisor of the starts' phase"`
	K float64 `setting:"k" default:"3.8" above:"0" help:"degree of the map, which is chaotic from 2"`
}

// Draw implements [Initializer].
func (c Chebyshev) Draw(units, inputs int, _ *rand.Rand) (mat.Matrix, error) {
	k, w := -1, 0.0
	m, err := fill(units, inputs, nil, func(*rand.Rand) float64 {
		if k++; k%inputs == 0 {
			w = c.P * math.Sin(math.Pi/c.Q*float64(k/inputs+1)/float64(units+1))
		} else {
			w = math.Cos(c.K * math.Acos(w))
		}
		return w
	})
	if err != nil {
		return nil, err
	}
	scales := make([]float64, inputs)
	for col := range scales {
		scales[col] = 1 / floats.Norm(mat.Col(nil, col, m), math.Inf(1))
	}
	return scaleColumns(m, scales)
}

// PerChannel gives each input a factor of its own, on top of the layer's scale.
type PerChannel struct {
	Scales []float64   `setting:"scales" required:"true" help:"a factor for each input column"`
	Of     Initializer `setting:"of" default:"uniform" help:"how the weights are drawn before that"`
}

// Draw implements [Initializer].
func (p PerChannel) Draw(units, inputs int, rng *rand.Rand) (mat.Matrix, error) {
	if len(p.Scales) != inputs {
		return nil, fmt.Errorf("per_channel has %d scales for %d input columns", len(p.Scales), inputs)
	}
	m, err := Draw(p.Of, units, inputs, rng)
	if err != nil {
		return nil, err
	}
	return scaleColumns(m, p.Scales)
}

func scaleColumns(m mat.Matrix, scales []float64) (mat.Matrix, error) {
	return Map(m, func(e Entry) float64 { return scales[e.Col] * e.Value })
}
