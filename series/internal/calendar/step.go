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
}

// Check refuses a step, perhaps from a damaged file, that no axis could have.
func (s *Step) Check() error {
	ok := slices.Contains([]Unit{Number, Seconds, Days, Months}, s.Unit) && s.Size > 0 && s.Size < 1e300 &&
		(s.Weekdays == nil || len(s.Weekdays) > 0 && slices.Min(s.Weekdays) >= 0 && slices.Max(s.Weekdays) < 7) &&
		(s.Hours == nil || len(s.Hours) == 2 && 0 <= s.Hours[0] && s.Hours[0] <= s.Hours[1] && s.Hours[1] < SecondsPerDay)
	if !ok {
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
		if text += " " + unit; size != 1 {
			text += "s"
		}
	}
	if s.Hours != nil {
		text += " from " + WallTime(s.Hours[0]).Format("15:04") + " to " + WallTime(s.Hours[1]).Format("15:04")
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
	case s.Unit == Months:
		steps = 12 / s.Size
	case s.Unit == Days && s.Size == 7:
		steps = 52
	case s.partial() && s.Unit == Seconds:
		steps = s.perDay()
	case s.Unit == Days:
		steps = float64(len(s.openDays())) / s.Size
	case s.Unit == Seconds:
		steps = SecondsPerDay / s.Size
	}
	if steps < 1 || steps != math.Trunc(steps) {
		return 1
	}
	return int(steps)
}

// partial reports whether the axis leaves out some days or hours.
func (s *Step) partial() bool { return s.Weekdays != nil || s.Hours != nil }

// EveryDay lists the days of the week.
var EveryDay = []time.Weekday{0, 1, 2, 3, 4, 5, 6}

func (s *Step) openDays() []time.Weekday {
	if s.Weekdays == nil {
		return EveryDay
	}
	return s.Weekdays
}

func (s *Step) perDay() float64 {
	if s.Hours != nil {
		return math.Round((s.Hours[1]-s.Hours[0])/s.Size) + 1
	}
	return SecondsPerDay / s.Size
}

// The first day of 1970 was a Thursday.
const daysFromSunday = 4

// Position returns a stamp's place on the axis, in steps from some origin, or
// NaN if the axis leaves it out.
func (s *Step) Position(t Stamp) float64 {
	switch {
	case s.Unit == Months:
		year, month, _ := WallTime(t.Wall).Date()
		return float64(12*year+int(month)) / s.Size
	case !s.partial() && s.Unit == Days:
		return t.Wall / SecondsPerDay / s.Size
	case !s.partial():
		return t.Instant() / s.Size
	}
	day := math.Floor(t.Wall / SecondsPerDay)
	week := math.Floor((day + daysFromSunday) / 7)
	rank := slices.Index(s.openDays(), time.Weekday(day+daysFromSunday-7*week))
	open, clock := week*float64(len(s.openDays()))+float64(rank), t.Wall-day*SecondsPerDay
	switch {
	case rank < 0 || s.Hours != nil && (clock < s.Hours[0]-s.Size/4 || clock > s.Hours[1]+s.Size/4):
		return math.NaN()
	case s.Unit == Days:
		return open
	case s.Hours != nil:
		clock -= s.Hours[0]
	}
	return open*s.perDay() + clock/s.Size
}

// Between returns the number of steps from a to b, if it is near a whole number.
func (s *Step) Between(a, b Stamp) (int, bool) {
	steps := s.Position(b) - s.Position(a)
	whole := math.Round(steps)
	slack := 0.2 // for a logger's jitter
	if s.Unit == Months || s.Unit == Days && s.Size > 7 {
		slack = 1e-6
	}
	return int(whole), math.Abs(steps-whole) <= slack && math.Abs(whole) < 1e15
}

// MonthDay is where in its month a stamp falls.
type MonthDay struct {
	day int // or the last, if the month is shorter
	// roll is -1 or 1 if a weekend moves it to the weekday before or after.
	roll int
}

// After returns the stamp n steps from t.
func (s *Step) After(t Stamp, n int, anchor MonthDay, zone *time.Location) Stamp {
	distance := float64(n) * s.Size
	midnight := math.Floor(t.Wall/SecondsPerDay) * SecondsPerDay
	switch {
	case n == 0:
		return t
	case s.Unit == Months:
		year, month, _ := WallTime(t.Wall).Date()
		last := time.Date(year, month+time.Month(distance)+1, 0, 0, 0, 0, 0, time.UTC)
		day := last.AddDate(0, 0, min(anchor.day-last.Day(), 0))
		for anchor.roll != 0 && isWeekend(day.Weekday()) {
			day = day.AddDate(0, 0, anchor.roll)
		}
		t.Wall += float64(day.Unix()) - midnight
	case s.partial():
		open, clock := s.Position(t)+float64(n), t.Wall-midnight
		if s.Unit == Seconds {
			place := open
			open = math.Floor((place + 0.25) / s.perDay())
			if clock = math.Round(1e6*(place-open*s.perDay())) / 1e6 * s.Size; s.Hours != nil {
				clock += s.Hours[0]
			}
		}
		days := float64(len(s.openDays()))
		week := math.Floor(open / days)
		t.Wall = (7*week+float64(s.openDays()[int(open-week*days)])-daysFromSunday)*SecondsPerDay + clock
	case s.Unit == Days:
		t.Wall += distance * SecondsPerDay
	case s.Unit == Seconds && zone != nil:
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

func isWeekend(day time.Weekday) bool { return day == time.Saturday || day == time.Sunday }

// SameAs reports whether a table with step s can be read with a model's step.
func (s *Step) SameAs(model *Step) bool {
	return s.Unit == model.Unit && math.Abs(s.Size-model.Size) <= 0.01*model.Size
}

// ByInstant orders stamps in time.
func ByInstant(a, b Stamp) int { return cmp.Compare(a.Instant(), b.Instant()) }
