// Package decades searches the powers of ten for the best penalty.
package decades

import (
	"math"
	"slices"
	"strconv"
)

// Trial is what came of one penalty.
type Trial struct {
	Error float64
	// Condition is the condition number of the penalised problem, or the product
	// of several, or 0 if it is unknown.
	Condition float64
}

// Search is a walk over the exponents of a penalty.
type Search struct {
	Least, Most float64
	// Start lists the exponents to try first, largest first. The default is every
	// other whole number from Most down to Least.
	Start []float64
	// Try scores an exponent.
	Try func(exponent float64) (Trial, error)
	// Best, if set, returns the penalty that is chosen so far, or 0 to give up.
	// Run needs it to take steps.
	Best func() float64
}

// Run tries the starting exponents, and goes on past either end of them while
// that pays. Then, for each step in decades, it tries the two that far from the best.
func (s Search) Run(steps ...float64) error {
	w := walk{Search: s}
	var before Trial
	for k, exponent := range s.start() {
		trial, err := w.try(exponent)
		if err != nil || s.Best != nil && s.Best() == 0 {
			return err
		}
		// At the top, every penalty gives nearly no weights.
		if k >= 3 && settled(before, trial) {
			break
		}
		before = trial
	}
	for range 2 {
		if err := w.extend(); err != nil {
			return err
		}
		slices.Reverse(w.exponents)
		slices.Reverse(w.errors)
	}
	for _, step := range steps {
		best := math.Round(math.Log10(s.Best()))
		for _, exponent := range []float64{best - step, best + step} {
			if exponent < s.Least || exponent > s.Most || slices.Contains(w.exponents, exponent) {
				continue
			}
			if _, err := w.try(exponent); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Search) start() (exponents []float64) {
	for _, exponent := range s.Start {
		exponents = append(exponents, max(exponent, s.Least))
	}
	for exponent := s.Most; s.Start == nil && exponent >= s.Least; exponent -= 2 {
		exponents = append(exponents, exponent)
	}
	return slices.Compact(exponents)
}

// walk is a search with what it has tried, in order.
type walk struct {
	Search
	exponents, errors []float64
}

func (w *walk) try(exponent float64) (Trial, error) {
	trial, err := w.Try(exponent)
	w.exponents, w.errors = append(w.exponents, exponent), append(w.errors, trial.Error)
	return trial, err
}

// extend goes on in longer strides while the last exponent is the best, and
// clearly better than the one before.
func (w *walk) extend() error {
	const clearly = 0.97
	for n := len(w.errors); n > 1 && w.errors[n-1] == slices.Min(w.errors) && w.errors[n-1] < clearly*w.errors[n-2]; n++ {
		last := w.exponents[n-1]
		next := min(max(last+1.5*(last-w.exponents[n-2]), w.Least), w.Most)
		if next == last {
			break
		}
		if _, err := w.try(next); err != nil {
			return err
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

// Exponent returns that of the least power of ten that is not below a penalty.
func Exponent(penalty float64) float64 { return math.Ceil(math.Log10(penalty)) }

// Power returns 10^exponent. For a whole exponent that is the nearest float,
// which math.Pow does not always give.
func Power(exponent float64) float64 {
	whole, fraction := math.Modf(exponent)
	x, _ := strconv.ParseFloat("1e"+strconv.Itoa(int(whole)), 64)
	return x * math.Pow(10, fraction)
}
