package calendar

import (
	"cmp"
	"slices"
	"time"
)

// MonthDay is where in its month a stamp falls: on a day, or on the last if the
// month is shorter, moved one way until its weekday is not left out. The first
// Friday is day 1, moved forward past all other weekdays.
type MonthDay struct {
	day, move int
	leftOut   uint8 // a bit for each weekday
}

// in returns the wall time of the day in a month, counted from the year 0.
func (d MonthDay) in(month float64) float64 {
	last := time.Date(0, time.Month(month)+2, 0, 0, 0, 0, 0, time.UTC)
	day := last.AddDate(0, 0, min(d.day-last.Day(), 0))
	for d.leftOut>>day.Weekday()&1 == 1 {
		day = day.AddDate(0, 0, d.move)
	}
	return float64(day.Unix())
}

// FindMonthDay returns the rule that reproduces the most stamps, with a preference
// for the likely one if that is not zero. Holidays may move one stamp in five. If
// more do not fit, it returns the index of one of them, and otherwise -1.
func FindMonthDay(stamps []Stamp, likely MonthDay) (best MonthDay, misfit int) {
	var days []int
	for _, t := range stamps {
		days = append(days, WallTime(t.Wall).Day())
	}
	slices.Sort(days)
	if days[0] == days[len(days)-1] && days[0] < 28 && len(days) > 2 {
		return MonthDay{day: days[0]}, -1
	}
	const weekend = 1<<time.Saturday | 1<<time.Sunday
	middle, others := days[len(days)/2], 127&^uint8(1<<WallTime(stamps[len(stamps)/2].Wall).Weekday())
	rules := []MonthDay{cmp.Or(likely, MonthDay{day: 31}), {day: 31}, {day: middle}} // the simplest first
	for _, day := range []int{31, middle - (middle-1)%7, middle, days[0], days[len(days)-1]} {
		rules = append(rules, []MonthDay{{day, 0, 0}, {day, -1, weekend}, {day, 1, weekend}, {day, 1, others}, {day, -1, others}}...)
	}
	months, fewest := Step{Unit: Months}, len(stamps)+1
	for _, rule := range rules {
		misfits, latest := 0, -1
		for i := 0; i < len(stamps) && misfits < fewest; i++ {
			if rule.in(months.units(stamps[i])) != midnight(stamps[i].Wall) {
				misfits, latest = misfits+1, i
			}
		}
		if misfits < fewest {
			best, misfit, fewest = rule, latest, misfits
		}
	}
	if fewest <= max(len(stamps)/5, 1) {
		return best, -1
	}
	return best, misfit
}
