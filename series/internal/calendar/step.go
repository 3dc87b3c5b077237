package calendar

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Unit is what a [Step] counts.
type Unit string

// The units of a step. Seconds are elapsed time; days and months follow the
// calendar, whatever the clocks do.
const (
	Number  Unit = "number"
	Seconds Unit = "seconds"
	Days    Unit = "days"
	Months  Unit = "months"
)

// Step is the spacing of a time axis.
type Step struct {
	Unit Unit    `json:"unit"`
	Size float64 `json:"size"`
	// Weekdays are the days that have rows, from 0 for Sunday, if not all do.
	Weekdays []time.Weekday `json:"weekdays,omitempty"`
	// Hours are the first and last time of day with a row, in seconds from
	// midnight, if the nights have none.
	Hours []float64 `json:"hours,omitempty"`
	// Open is any other pattern, as the first and last place of each run of rows:
	// in seconds from the start of Sunday, or in months from January.
	Open [][2]float64 `json:"open,omitempty"`
	// Clock says that Seconds are counted on a zone's clocks, and not as elapsed time.
	Clock bool `json:"clock,omitempty"`
}

// Check refuses a step, perhaps from a damaged file, that no axis could have.
func (s *Step) Check() error {
	ok := slices.Contains([]Unit{Number, Seconds, Days, Months}, s.Unit) && s.Size > 0 && s.Size < 1e300 &&
		(s.Weekdays == nil || len(s.Weekdays) > 0 && slices.Min(s.Weekdays) >= 0 && slices.Max(s.Weekdays) < 7) &&
		(s.Hours == nil || len(s.Hours) == 2 && 0 <= s.Hours[0] && s.Hours[0] <= s.Hours[1] && s.Hours[1] < SecondsPerDay)
	before := -1.0
	for first, last := range s.runs {
		ok, before = ok && s.Unit != Number && before < first && first <= last && last < s.cycle(), last
	}
	if !ok || s.Open != nil && len(s.Open) == 0 {
		return fmt.Errorf("the time step %+v is not valid", *s)
	}
	return nil
}

func (s *Step) String() string {
	size, unit := s.Size, strings.TrimSuffix(string(s.Unit), "s")
	for _, larger := range []struct {
		of, name string
		size     float64
	}{{"second", "minute", 60}, {"minute", "hour", 60}, {"day", "week", 7}, {"month", "year", 12}} {
		if unit == larger.of && math.Mod(size, larger.size) == 0 {
			size, unit = size/larger.size, larger.name
		}
	}
	text := strconv.FormatFloat(size, 'g', -1, 64)
	if s.Unit != Number {
		text += " " + unit
		if size != 1 {
			text += "s"
		}
	}
	if s.Hours != nil {
		text += " from " + WallTime(s.Hours[0]).Format("15:04") + " to " + WallTime(s.Hours[1]).Format("15:04")
	}
	if s.Open != nil {
		text += fmt.Sprintf(", at %v times of the %s", s.perCycle(), map[bool]string{true: "year", false: "week"}[s.Unit == Months])
	}
	for i, day := range s.Weekdays {
		text += map[bool]string{true: " on ", false: ", "}[i == 0] + day.String()[:3]
	}
	return text
}

// Season returns the number of steps in the usual cycle of such data: a day, a
// week or a year. It is 1 if there is none.
func (s *Step) Season() int {
	steps := 0.0
	switch {
	case s == nil:
	case s.hasPattern() && s.Unit == Seconds:
		var counts [7]float64
		for first, last := range s.runs {
			counts[int(first/SecondsPerDay)%7] += s.count(first, last)
		}
		steps = slices.Max(counts[:])
		if math.Mod(s.perCycle(), steps) != 0 {
			steps = s.perCycle() // a short day would shift a daily cycle
		}
	case s.hasPattern():
		steps = s.perCycle()
	case s.Unit == Months:
		steps = 12 / s.Size
	case s.Unit == Days && s.Size == 7:
		steps = 52
	case s.Unit == Days:
		steps = 7 / s.Size
	case s.Unit == Seconds:
		steps = SecondsPerDay / s.Size
	}
	if steps < 1 || steps != math.Trunc(steps) {
		return 1
	}
	return int(steps)
}

// Position returns a stamp's place on the axis, in steps from some origin, or
// NaN if the axis leaves it out.
func (s *Step) Position(t Stamp) float64 {
	switch {
	case s.hasPattern():
		return s.positionInPattern(t)
	case s.Unit == Days:
		return t.Wall / SecondsPerDay / s.Size
	case s.Unit == Months || s.Clock:
		return s.units(t) / s.Size
	}
	return t.Instant() / s.Size
}

// Between returns the number of steps from a to b, if it is near a whole number.
func (s *Step) Between(a, b Stamp) (int, bool) { return s.Whole(s.Position(b) - s.Position(a)) }

// Whole rounds a number of steps, and reports whether it was near enough.
func (s *Step) Whole(steps float64) (int, bool) {
	whole := math.RoundToEven(steps)
	slack := 0.2 // for a logger's jitter
	if s.Unit == Months || s.Unit == Days && s.Size > 7 {
		slack = 1e-6
	}
	return int(whole), math.Abs(steps-whole) <= slack && math.Abs(whole) < 1e15
}

// After returns the stamp n steps from t.
func (s *Step) After(t Stamp, n int, day MonthDay, zone *time.Location) Stamp {
	distance := float64(n) * s.Size
	if s.hasPattern() {
		distance = s.unitsAt(s.Position(t)+float64(n)) - s.units(t)
	}
	switch {
	case n == 0:
		return t
	case s.Unit == Months:
		t.Wall += day.in(s.units(t)+distance) - midnight(t.Wall)
	case s.Unit == Days:
		t.Wall += distance * SecondsPerDay
	case s.Unit == Seconds && zone != nil && !s.Clock && !s.hasPattern():
		return AtInstant(zone, t.Instant()+distance)
	case s.Unit == Number && (t.Wall != math.Trunc(t.Wall) || distance != math.Trunc(distance)):
		// Fifteen digits hide the rounding of the sum.
		decimals := 14 - int(math.Floor(math.Log10(max(math.Abs(t.Wall), math.Abs(distance)))))
		t.Wall, _ = strconv.ParseFloat(strconv.FormatFloat(t.Wall+distance, 'f', max(decimals, 0), 64), 64)
		t.Wall += 0 // not -0
		return t
	default:
		t.Wall += distance
	}
	if zone != nil && s.Unit != Number {
		t, _ = AtWall(zone, t.Wall)
	}
	return t
}

// Times returns a plain step of that many times the size, to three digits.
func (s *Step) Times(factor float64) *Step {
	size, _ := strconv.ParseFloat(strconv.FormatFloat(factor*s.Size, 'g', 3, 64), 64)
	if whole := math.Round(factor*s.Size/60) * 60; s.Unit == Seconds && math.Abs(whole-size) < 0.01*size {
		size = whole
	}
	return &Step{Unit: s.Unit, Size: size}
}

// MeetsClockChanges reports whether a change of the clocks skips or repeats rows.
func (s *Step) MeetsClockChanges() bool {
	return s != nil && s.Clock && s.Size <= 3600 && !s.hasPattern()
}

// SameAs reports whether a table with step s can be read with a model's step.
func (s *Step) SameAs(model *Step) bool {
	return s.Unit == model.Unit && math.Abs(s.Size-model.Size) <= 0.01*model.Size
}

// ByInstant orders stamps in time.
func ByInstant(a, b Stamp) int { return cmp.Compare(a.Instant(), b.Instant()) }
