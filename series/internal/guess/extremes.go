package guess

import (
	"math"
	"regexp"
	"slices"
	"strconv"
)

// Extremes are the lowest and the highest few values of a column.
type Extremes struct {
	above, below float64 // values between these are in neither tail
	low, high    tail    // the high values are negated
}

// tail is the lowest distinct values so far, in order, and how often each came.
type tail struct {
	values [8]float64
	counts [8]int
	n      int
}

func (t *tail) add(v float64) {
	i := 0
	for i < t.n && t.values[i] < v {
		i++
	}
	if i == t.n || t.values[i] != v {
		copy(t.values[i+1:], t.values[i:])
		copy(t.counts[i+1:], t.counts[i:])
		t.values[i], t.counts[i], t.n = v, 0, min(t.n+1, len(t.values))
	}
	t.counts[i]++
}

// Add takes a value, which is no gap.
func (e *Extremes) Add(v float64) {
	if v <= e.above || v >= e.below {
		e.add(v)
	}
}

func (e *Extremes) add(v float64) {
	if e.low.n < 8 || v <= e.low.values[7] {
		e.low.add(v)
	}
	if e.high.n < 8 || -v <= e.high.values[7] {
		e.high.add(-v)
	}
	if e.low.n == 8 {
		e.above, e.below = e.low.values[7], -e.high.values[7]
	}
}

// usualCode matches the sizes that mark gaps by custom: nines, the ends of 16 bits, and huge numbers.
var usualCode = regexp.MustCompile(`^(?:99+(?:\.9+)?|3276[78]|65535|.*e\+[23]\d)$`)

// Code returns a value that is likely to mark a gap and how often it came, or a count of 0.
// It must lie far out, judged by the spacing of the next few values, and be a
// customary code, a repeated negative among others that are not, or repeated further
// off than the others' whole range. A positive one or 0 must be ten ranges off, and is
// data in a driver, which people set by hand: a price that stood still and then rose.
func (e *Extremes) Code(isDriver bool) (code float64, count int) {
	for side, t := range []*tail{&e.low, &e.high} {
		sign, end := float64(1-2*side), -[]*tail{&e.high, &e.low}[side].values[0]
		for k := min(t.n-3, 2); k >= 0; k-- { // there may be several codes
			code, count, others := sign*t.values[k], t.counts[k], t.values[k+1:min(t.n, k+6)]
			distance, span := others[0]-t.values[k], end-others[0]
			usual := usualCode.MatchString(strconv.FormatFloat(math.Abs(code), 'g', 7, 32))
			switch {
			case distance <= 5*(others[len(others)-1]-others[0]):
			case usual && (count > 1 || code <= -99 && distance > span):
				return code, count
			case count < 3 || len(others) < 4:
			case distance > 10*span && !isDriver, side == 0 && code <= -1 && (distance > span || others[0] >= 0):
				return code, count
			}
		}
	}
	return 0, 0
}

// CountsFromOne reports whether the values look like counts from which the zeros
// were left out: whole, and starting within two of their own steps above zero.
func (e *Extremes) CountsFromOne() bool {
	low := e.low.values[:e.low.n]
	if len(low) == 0 || low[0] < 1 || slices.ContainsFunc(slices.Concat(low, e.high.values[:]), func(v float64) bool { return v != math.Trunc(v) }) {
		return false
	}
	return low[0] <= 2 || len(low) > 2 && low[0] <= 2*min(low[1]-low[0], low[2]-low[1])
}
