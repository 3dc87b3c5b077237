package calendar

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// ShortestDay is the one on which the clocks go forward.
const ShortestDay = SecondsPerDay - 3600

// Infer finds the spacing of the sorted stamps of some series. It returns
// nil if none has two that differ.
func Infer(series [][]Stamp, dates bool) *Step {
	elapsed := differences(series, Stamp.Instant)
	if len(elapsed) == 0 {
		return nil
	}
	size := usualStride(elapsed)
	switch all := slices.Concat(series...); {
	case !dates:
		return &Step{Unit: Number, Size: size}
	case size < ShortestDay, len(elapsed) > 2 && math.Mod(size, SecondsPerDay) != 0 && size == elapsed[0] && size == elapsed[len(elapsed)/2]:
		s := &Step{Unit: Seconds, Size: max(math.Round(size*1e6), 1) / 1e6}
		if math.Mod(SecondsPerDay, s.Size) == 0 {
			s.Weekdays, s.Hours = weekdaysOf(all), hoursOf(all, s.Size)
		}
		return s
	default:
		return CalendarStep(series, all)
	}
}

// CalendarStep finds a step of a day or more.
func CalendarStep(series [][]Stamp, all []Stamp) *Step {
	days := differences(series, func(t Stamp) float64 { return math.Round(t.Wall/SecondsPerDay*24) / 24 })
	if len(days) == 0 {
		return nil
	}
	s := &Step{Unit: Days, Size: max(math.Round(usualStride(days)), 1)}
	if s.Size == 1 {
		s.Weekdays = weekdaysOf(all)
	}
	uneven := slices.ContainsFunc(days, func(d float64) bool { return math.Mod(math.Round(d), s.Size) != 0 })
	first := WallTime(all[0].Wall).Day()
	oneDay := !slices.ContainsFunc(all, func(t Stamp) bool { return WallTime(t.Wall).Day() != first })
	monthEnds := !slices.ContainsFunc(all, func(t Stamp) bool { return WallTime(t.Wall+SecondsPerDay).Day() != 1 })
	if s.Size >= 27 && (uneven || oneDay || monthEnds) {
		month := Step{Unit: Months, Size: 1}
		if months := differences(series, month.Position); len(months) > 0 {
			return &Step{Unit: Months, Size: math.Round(usualStride(months))}
		}
	}
	return s
}

// differences returns, in increasing order, the non-zero distances between neighbours.
func differences(series [][]Stamp, place func(Stamp) float64) []float64 {
	var list []float64
	for _, stamps := range series {
		for i := 1; i < len(stamps); i++ {
			if d := place(stamps[i]) - place(stamps[i-1]); d > 0 {
				list = append(list, d)
			}
		}
	}
	slices.Sort(list)
	return list
}

// usualStride returns the size of one step, given sorted differences of which some
// span gaps and all may be a little off: the mean of those near the lower
// quartile, to as few digits as their scatter justifies.
func usualStride(sorted []float64) float64 {
	quartile := sorted[(len(sorted)-1)/4]
	var sum, count, low, high float64
	for _, d := range sorted {
		if math.Abs(d-quartile) <= 0.25*quartile {
			if count == 0 {
				low = d
			}
			sum, count, high = sum+d, count+1, d
		}
	}
	mean := sum / count
	for digits := 1; digits < 15; digits++ {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(mean, 'g', digits, 64), 64)
		if math.Abs(rounded-mean) <= max(2*(high-low)/count, 1e-10*mean) {
			return rounded
		}
	}
	return mean
}

func spanInDays(all []Stamp) float64 {
	return (slices.MaxFunc(all, ByInstant).Wall - slices.MinFunc(all, ByInstant).Wall) / SecondsPerDay
}

// weekdaysOf returns the days of the week that have stamps, if the others are
// absent too regularly to be gaps.
func weekdaysOf(all []Stamp) []time.Weekday {
	var seen [7]bool
	for _, t := range all {
		seen[WallTime(t.Wall).Weekday()] = true
	}
	days := slices.DeleteFunc(slices.Clone(EveryDay), func(day time.Weekday) bool { return !seen[day] })
	business := slices.Equal(days, EveryDay[1:6])
	if span := spanInDays(all); len(days) < 7 && (span >= 20 && len(all) >= 3*len(days) || business && span >= 6) {
		return days
	}
	return nil
}

// hoursOf returns the first and last time of day, if the stamps of several days
// all leave out a quarter of the day or more.
func hoursOf(all []Stamp, size float64) []float64 {
	first, last := math.Inf(1), 0.0
	for _, t := range all {
		clock := t.Wall - math.Floor(t.Wall/SecondsPerDay)*SecondsPerDay
		first, last = min(first, clock), max(last, clock)
	}
	if spanInDays(all) >= 2 && last-first+size <= 0.75*SecondsPerDay && float64(len(all)) >= 2*((last-first)/size+1) {
		return []float64{first, last}
	}
	return nil
}

// AnchorOf finds where in their months some stamps fall.
func AnchorOf(stamps []Stamp) MonthDay {
	least, most, weekends, ends := 31, 1, false, true
	for _, s := range stamps {
		t := WallTime(s.Wall)
		least, most = min(least, t.Day()), max(most, t.Day())
		weekends, ends = weekends || isWeekend(t.Weekday()), ends && t.AddDate(0, 0, 1).Day() == 1
	}
	switch {
	case ends:
		return MonthDay{day: 31}
	case weekends || least == most:
		return MonthDay{day: most}
	case most >= 28:
		return MonthDay{day: most, roll: -1}
	}
	return MonthDay{day: least, roll: 1}
}

// IsPacked reports whether sorted numbers skip ahead to each new hundred, as
// 0958, 0959, 1000 do.
func IsPacked(stamps []Stamp, size float64) bool {
	jumps := 0
	for i := 1; i < len(stamps); i++ {
		if a, b := stamps[i-1].Wall, stamps[i].Wall; math.Floor(a/100) != math.Floor(b/100) {
			if jumps++; b-a < size+40 {
				return false
			}
		}
	}
	return jumps > 1
}

// IsEven reports whether sorted dates fill nearly all of their axis.
func IsEven(series [][]Stamp) bool {
	step := Infer(series, true)
	if step == nil || step.partial() {
		return false
	}
	rows, steps := 0, 0
	for _, stamps := range series {
		for i := 1; i < len(stamps); i++ {
			n, ok := step.Between(stamps[i-1], stamps[i])
			if rows, steps = rows+1, steps+n; !ok {
				return false
			}
		}
	}
	return 10*rows >= 9*steps
}
