package guess

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

var (
	// AxisName is a time's name that no measurement has. T is a temperature.
	AxisName = regexp.MustCompile(`^t$|(?i)^(?:time|timestamp|datetime|date|year)(?:$|[ _]*[(\[]|_(?:s|ms|us|ns|sec|utc)$)`)
	// OddDate is a day, a month's name and a year, or else a year and more numbers.
	OddDate = regexp.MustCompile(`^(?:\pL+\W+){0,2}\d\d?\W+[\pL\d: ]+\W+[12]\d{3}\b|^(?:19|20)\d\d\D{1,2}\d\d?\D{1,2}\d`)
)

// datePart is a part of a date that can have a column of its own, and its range.
type datePart struct {
	Name      *regexp.Regexp
	Low, High float64
}

// DateParts run from the year to the second.
var DateParts = [...]datePart{
	{regexp.MustCompile(`(?i)^(?:year|yr|yyyy|jahr|ann[ée]e|a[ñn]o)$`), 1, 9999},
	{regexp.MustCompile(`(?i)^(?:month|mon?|mm|monat|mois|m[eê]s)$`), 1, 12},
	{regexp.MustCompile(`(?i)^(?:day|dy|dd|tag|jour|d[ií]a)$`), 1, 31},
	{regexp.MustCompile(`(?i)^(?:hour|hr|hh|stunde|heure|hora)$`), 0, 24},
	{regexp.MustCompile(`(?i)^minute$`), 0, 59},
	{regexp.MustCompile(`(?i)^second$`), 0, 60},
}

// PeriodLayouts gives, by a column's name, the layouts of a year's parts that
// are not months.
var PeriodLayouts = map[string]string{"quarter": calendar.QuarterLayout, "qtr": calendar.QuarterLayout, "week": calendar.WeekLayout}

// IsCalendar reports whether a column only repeats what a date says.
func IsCalendar(c *sheet.Column) bool {
	return slices.Contains([]string{"year", "quarter", "month", "week", "day", "weekday", "hour", "minute"}, strings.ToLower(c.Name))
}

var (
	// stampName is a name that means a time if its numbers could be Unix times.
	stampName = regexp.MustCompile(`[a-z]At$|(?i)[_ ](?:at|ts)$|timestamp$|^(?:created|updated|modified|when|epoch[_ ]?(?:s|ms|millis))$`)
	// unitNames end a name that says how many of its units make a second.
	unitNames = map[float64]*regexp.Regexp{
		1e3: regexp.MustCompile(`(?i)(?:[^\pL]ms|msecs?|millis(?:econds)?)\W*$`),
		1e6: regexp.MustCompile(`(?i)(?:[^\pL][uµ]s|usecs?|micros(?:econds)?)\W*$`),
		1e9: regexp.MustCompile(`(?i)(?:[^\pL]ns|nsecs?|nanos(?:econds)?)\W*$`),
	}
)

// TicksOf returns the units to the second in which a number is a Unix time
// between 1973 and 2128, or 0 if there are none.
func TicksOf(v float64) float64 {
	for ticks := 1.0; ticks <= 1e9; ticks *= 1000 {
		if v >= 1e8*ticks && v < 5e9*ticks {
			return ticks
		}
	}
	return 0
}

// strides counts how many of a column's first strides are those of a calendar.
type strides struct {
	Ticks              float64 // to the second, or 0 if the column cannot hold Unix times
	regular, irregular int
}

func newStrides(name string, first float64) strides {
	ticks := TicksOf(first)
	for named, unit := range unitNames {
		if ticks > 0 && ticks != named && unit.MatchString(name) {
			return strides{}
		}
	}
	return strides{Ticks: ticks}
}

// undecided reports whether more rows could matter.
func (s *strides) undecided() bool { return s.Ticks > 0 && s.regular+s.irregular < 1000 }

// add counts a stride as regular if it is whole minutes that divide a day, or
// whole days, give or take the hour by which clocks change. Meters, counters and
// a device's own timer keep other strides all the time, so those prove nothing.
func (s *strides) add(stride float64) {
	seconds := math.Abs(stride) / s.Ticks
	switch hours := seconds / 3600; {
	case seconds == 0:
	case math.Mod(seconds, 60) == 0 && math.Mod(calendar.SecondsPerDay, seconds) == 0, slices.Contains([]float64{23, 0, 1}, math.Mod(hours, 24)):
		s.regular++
	default:
		s.irregular++
	}
}

// Regular reports whether the strides are a calendar's. It
// allows for a quarter of the strides to span gaps.
func (s *strides) Regular() bool { return s.regular > 0 && s.regular >= 3*s.irregular }

// IsUnixAxis reports whether a column that has no axis's name is one all the
// same. With no name to go by, it must start between 2001 and 2039, be regular
// and never repeat or turn back.
func (p *Profile) IsUnixAxis() bool {
	if p.Strides.Ticks == 0 || !p.IsOrdered() {
		return false
	}
	start := p.start / p.Strides.Ticks
	if stampName.MatchString(p.Name) {
		return start >= 1e9 || p.Strides.Regular()
	}
	const fewest = 5
	return start >= 1e9 && start < 2.2e9 && p.Strides.Regular() && p.Strides.regular >= fewest && p.longRuns == 0
}
