// Package decades searches the powers of ten for the best penalty.
package decades

import (
	"math"
	"strconv"
)

// Trial is what came of one penalty.
type Trial struct {
	Error float64
	// Condition is the condition number of the penalised problem, or the product
	// of several, or 0 if it is unknown.
	Condition float64
}

// Search is a walk over the penalties from High down to Low, each rounded up to
// a power of ten.
type Search struct {
	Low, High float64
	// Try scores a penalty.
	Try func(penalty float64) (Trial, error)
	// Best returns the choice so far, or 0 if there is none.
	Best func() float64
}

// Run tries every other power of ten. Then, for each step in decades, it tries
// the two that far from the best.
func (s Search) Run(steps ...float64) error {
	first, last := math.Ceil(math.Log10(s.High)), math.Ceil(math.Log10(s.Low))
	var before Trial
	for exponent := first; exponent >= last; exponent -= 2 {
		trial, err := s.Try(power(exponent))
		if err != nil || s.Best() == 0 {
			return err
		}
		// At the top, every penalty gives nearly no weights.
		if exponent <= first-6 && settled(before, trial) {
			break
		}
		before = trial
	}
	for _, step := range steps {
		best := math.Round(math.Log10(s.Best()))
		for _, exponent := range []float64{best - step, best + step} {
			if exponent < last || exponent > first {
				continue
			}
			if _, err := s.Try(power(exponent)); err != nil {
				return err
			}
		}
	}
	return nil
}

// settled reports whether smaller penalties would make no difference. A steady
// error does not show that alone, for a faint feature may still be waiting. A
// steady condition shows that the penalty is already below every eigenvalue.
func settled(before, now Trial) bool {
	return now.Condition < 2*before.Condition && math.Abs(now.Error-before.Error) <= 1e-3*now.Error
}

// power is the float nearest to a whole power of ten, which math.Pow does not always give.
func power(exponent float64) float64 {
	whole, fraction := math.Modf(exponent)
	x, _ := strconv.ParseFloat("1e"+strconv.Itoa(int(whole)), 64)
	return x * math.Pow(10, fraction)
}
