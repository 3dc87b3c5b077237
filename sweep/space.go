package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Dimension is a parameter and the values that it may take: a range, or a list.
type Dimension struct {
	Name string `json:"name"`
	// Low and High are the ends of a range, and belong to it.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Log spreads a range evenly over its powers of ten.
	Log bool `json:"log"`
	// Whole keeps a range to whole numbers.
	Whole bool `json:"whole"`
	// Choices takes the place of a range.
	Choices []string `json:"choices"`
	// Readout says that the parameter changes only the final readouts, so
	// trials that differ only in it can share a pass of the reservoir.
	Readout bool `json:"readout"`
	// Conditions must all hold for the parameter to be active; see [Dimension.When].
	// The settings of a factory or a spec are given theirs.
	Conditions []Condition `json:"conditions,omitempty"`
}

// Linear is a range of real numbers.
func Linear(name string, low, high float64) Dimension {
	return Dimension{Name: name, Low: low, High: high}
}

// Log is a range of positive numbers in which every factor of ten weighs the same.
func Log(name string, low, high float64) Dimension {
	return Dimension{Name: name, Low: low, High: high, Log: true}
}

// Integer is a range of whole numbers.
func Integer(name string, low, high int) Dimension {
	return Dimension{Name: name, Low: float64(low), High: float64(high), Whole: true}
}

// Choice is a list of words.
func Choice(name string, choices ...string) Dimension {
	return Dimension{Name: name, Choices: slices.Clone(choices)}
}

// Values is a list of numbers.
func Values(name string, values ...float64) Dimension {
	d := Dimension{Name: name}
	for _, v := range values {
		d.Choices = append(d.Choices, formatNumber(v))
	}
	return d
}

// OfReadout returns the dimension with [Dimension.Readout] set.
func (d Dimension) OfReadout() Dimension {
	d.Readout = true
	return d
}

// maxWhole is the size up to which a float holds every whole number and half.
const maxWhole = 1 << 51

func (d Dimension) check() error {
	var problem string
	switch {
	case d.Name == "":
		problem = "has no name"
	case len(d.Choices) != len(slices.Compact(slices.Sorted(slices.Values(d.Choices)))):
		problem = "lists a value twice"
	case len(d.Choices) > 0:
		return nil
	case !(d.Low < d.High) || math.IsInf(d.High-d.Low, 0):
		problem = "needs a list, or finite ends with the lower first"
	case d.Log && d.Low <= 0:
		problem = "is logarithmic, so its ends must be above 0"
	case d.Whole && (d.Low != math.Round(d.Low) || d.High != math.Round(d.High) || max(-d.Low, d.High) > maxWhole):
		problem = "takes whole numbers, so its ends must be whole"
	default:
		return nil
	}
	return fmt.Errorf("sweep: the parameter %s %s", d, problem)
}

// contains reports whether a value is one of the dimension's.
func (d Dimension) contains(value string) bool {
	if len(d.Choices) > 0 {
		return slices.Contains(d.Choices, value)
	}
	x, err := strconv.ParseFloat(value, 64)
	return err == nil && d.Low <= x && x <= d.High && (!d.Whole || x == math.Round(x))
}

// at returns the value at a coordinate between 0 and 1. Each listed or whole
// value has a stretch of the coordinate to itself.
func (d Dimension) at(u float64) string {
	if n := len(d.Choices); n > 0 {
		return d.Choices[min(int(u*float64(n)), n-1)]
	}
	low, high := d.scaledEnds()
	x := low + u*(high-low)
	if d.Log {
		x = math.Exp(x)
	}
	if d.Whole {
		return strconv.FormatInt(int64(min(max(math.Round(x), d.Low), d.High)), 10)
	}
	if !d.Log && math.Abs(x) < 1e-13*(high-low) {
		x = 0
	}
	// Twelve digits turn a grid's 0.30000000000000004 into 0.3, and hide how a
	// machine rounds an exponential.
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return formatNumber(min(max(x, d.Low), d.High))
}

// locate returns the coordinate of a value that the dimension holds.
func (d Dimension) locate(value string) float64 {
	if n := len(d.Choices); n > 0 {
		return (float64(slices.Index(d.Choices, value)) + 0.5) / float64(n)
	}
	x, _ := strconv.ParseFloat(value, 64)
	low, high := d.scaledEnds()
	return (d.scale(x) - low) / (high - low)
}

// scaledEnds returns the values at coordinates 0 and 1, or their logarithms.
func (d Dimension) scaledEnds() (low, high float64) {
	low, high = d.Low, d.High
	if d.Whole {
		low, high = low-0.5, high+0.5
	}
	return d.scale(low), d.scale(high)
}

func (d Dimension) scale(x float64) float64 {
	if d.Log {
		return math.Log(x)
	}
	return x
}

// numbers returns the choices if all are numbers, and otherwise nil.
func (d Dimension) numbers() []float64 {
	var numbers []float64
	for _, choice := range d.Choices {
		x, err := strconv.ParseFloat(choice, 64)
		if err != nil || x-x != 0 {
			return nil
		}
		numbers = append(numbers, x)
	}
	return numbers
}

// unordered reports whether neighbouring values are no more alike than others.
func (d Dimension) unordered() bool {
	numbers := d.numbers()
	return len(d.Choices) > 0 && (numbers == nil || !slices.IsSorted(numbers))
}

// formatNumber writes a whole number so that an integer setting can read it.
func formatNumber(x float64) string {
	if x == math.Round(x) && math.Abs(x) <= maxWhole {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// Space is the parameters of a search.
type Space []Dimension

// Point is a place in a space: a coordinate from 0 to 1 for each dimension.
type Point []float64

const maxDimensions = 200

// Check reports every mistake in the space.
func (s Space) Check() error {
	if len(s) == 0 || len(s) > maxDimensions {
		return fmt.Errorf("sweep: the space has %d parameters; want 1 to %d", len(s), maxDimensions)
	}
	var errs []error
	for i, d := range s {
		errs = append(errs, d.check())
		if s.index(d.Name) != i {
			errs = append(errs, fmt.Errorf("sweep: the parameter %s is given twice", d.Name))
		}
	}
	return cmp.Or(errors.Join(errs...), s.checkConditions())
}

func (s Space) index(name string) int {
	return slices.IndexFunc(s, func(d Dimension) bool { return d.Name == name })
}

// At returns the parameters at a point, which has a coordinate for each dimension.
func (s Space) At(point Point) Params {
	params := make(Params, len(s))
	for i, d := range s {
		params[i] = Param{Name: d.Name, Value: d.at(min(max(point[i], 0), 1))}
	}
	s.emptyInactive(params)
	return params
}

// centre returns the point that stands for all with the same parameters: each
// choice is at the middle of its stretch, and an inactive dimension is NaN.
func (s Space) centre(point Point) Point {
	centre := make(Point, len(s))
	for i := range s {
		centre[i] = min(max(point[i], 0), 1)
		if n := float64(len(s[i].Choices)); n > 0 {
			centre[i] = (min(math.Floor(centre[i]*n), n-1) + 0.5) / n
		}
	}
	if !s.conditional() {
		return centre
	}
	// Formatting a value is slow, so only those that a condition names are formatted.
	p := make(Params, len(s))
	for _, d := range s {
		for _, c := range d.Conditions {
			i := s.index(c.Name)
			p[i].Value = s[i].at(centre[i])
		}
	}
	s.emptyInactive(p)
	for i := range s {
		if !s.active(i, p) {
			centre[i] = math.NaN()
		}
	}
	return centre
}

// categories counts the choices of each dimension that is unordered, and is 0 for the others.
func (s Space) categories() []int {
	words := make([]int, len(s))
	for i, d := range s {
		if d.unordered() {
			words[i] = len(d.Choices)
		}
	}
	return words
}
