package auto

import "math"

// Transform is a function of each value that evens out its noise.
type Transform string

// The transforms. The empty one leaves values as they are.
const (
	Log  Transform = "log"
	Sqrt Transform = "sqrt"
)

// apply returns the function of a value, as the transform's node does.
func (t Transform) apply(v float64) float64 {
	switch t {
	case Log:
		return math.Log(v)
	case Sqrt:
		return math.Copysign(math.Sqrt(math.Abs(v)), v)
	}
	return v
}

// undo is the inverse of apply.
func (t Transform) undo(v float64) float64 {
	switch t {
	case Log:
		return math.Exp(v)
	case Sqrt:
		return v * math.Abs(v)
	}
	return v
}

// distance is how far apart two values are once transformed. It is NaN if either is a
// gap or has no logarithm.
func (t Transform) distance(a, b float64) float64 {
	if t == Log && min(a, b) <= 0 {
		return math.NaN()
	}
	return math.Abs(t.apply(a) - t.apply(b))
}

// around returns the two values at a distance from a centre.
func (t Transform) around(centre, distance float64) (lower, upper float64) {
	if t == Log {
		reach := math.Abs(centre) * math.Expm1(min(distance, maxLogDistance))
		return centre + math.Abs(centre)*math.Expm1(-distance), centre + reach*max(distance/maxLogDistance, 1)
	}
	middle := t.apply(centre)
	return min(t.undo(middle-distance), centre), max(t.undo(middle+distance), centre)
}

// maxLogDistance is where an upper limit stops growing exponentially with the distance,
// and goes on in proportion to it.
const maxLogDistance = 1
