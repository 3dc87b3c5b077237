package diffeq

import (
	"errors"
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/internal/simd"
)

// The causes of an [Error].
var (
	// ErrNotFinite means that the equation gave NaN or an infinity. Check it, or shorten a fixed step.
	ErrNotFinite = errors.New("the solution is not finite")
	// ErrUnderflow means that no step meets the tolerance: the solution is singular there, or stiff.
	ErrUnderflow = errors.New("the step size underflowed")
	// ErrBudget means that a window took more than MaxSteps. Try [ESDIRK4], or raise the limit.
	ErrBudget = errors.New("the step budget is exhausted")
	// ErrUnstable means that a fixed step made a damped solution grow a thousandfold.
	// Shorten the step, or try [ESDIRK4].
	ErrUnstable = errors.New("the fixed step is unstable")
	// ErrHistory means that the longest lag spans more than HistorySteps. Raise that.
	ErrHistory = errors.New("the delay history is full")
	// ErrState means that the equation left a value unset or ran off a slice. Check the
	// sizes of the initial state and the input.
	ErrState = errors.New("the state does not fit the equation")
)

// Error is a failure during integration.
type Error struct {
	Time float64 // how far the solution got
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("diffeq: at time %.9g: %v", e.Time, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// unset is a NaN that no arithmetic gives.
const unset = 0x7ff8_0000_7a72_6e00

// evaluateChecked evaluates f where the solution is known to be good, and returns an error for a
// value that f leaves unset or makes not finite. There that is the equation's fault, and
// not the step's.
func evaluateChecked(name string, f Func, dx, x []float64, t float64) error {
	for i := range dx {
		dx[i] = math.Float64frombits(unset)
	}
	f(dx, x, t)
	switch i := simd.NonFinite(dx); {
	case i < 0:
		return nil
	case math.Float64bits(dx[i]) == unset:
		return fmt.Errorf("%w: it has %d values, and the %s did not set value %d", ErrState, len(x), name, i)
	default:
		return fmt.Errorf("%w: the %s gave %v for value %d", ErrNotFinite, name, dx[i], i)
	}
}
