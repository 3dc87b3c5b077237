package series

import (
	"math"
	"slices"
	"strconv"
	"time"
)

// shortestDay is the one on which the clocks go forward.
const shortestDay = secondsPerDay - 3600

// inferStep finds the spacing of the sorted stamps of some series. It returns
// nil if none has two that differ.
func inferStep(series [][]stamp, dates bool) *Step {
	elapsed := differences(series, stamp.instant)
	if len(elapsed) == 0 {
		return nil
	}
	size := usual(elapsed)
	switch all := slices.Concat(series...); {
	case !dates:
		return &Step{Unit: Number, Size: size}
	case size < shortestDay, len(elapsed) > 2 && math.Mod(size, secondsPerDay) != 0 && size == elapsed[0] && size == elapsed[len(elapsed)/2]:
		s := &Step{Unit: Seconds, Size: max(math.Round(size*1e6), 1) / 1e6}
		if math.Mod(secondsPerDay, s.Size) == 0 {
			s.Weekdays, s.Hours = weekdaysOf(all), hoursOf(all, s.Size)
		}
		return s
	default:
		return calendarStep(series, all)
	}
}

// calendarStep finds a step of a day or more.
func calendarStep(series [][]stamp, all []stamp) *Step {
	days := differences(series, func(t stamp) float64 { return math.Round(t.wall/secondsPerDay*24) / 24 })
	if len(days) == 0 {
		return nil
	}
	s := &Step{Unit: Days, Size: max(math.Round(usual(days)), 1)}
	if s.Size == 1 {
		s.Weekdays = weekdaysOf(all)
	}
	uneven := slices.ContainsFunc(days, func(d float64) bool { return math.Mod(math.Round(d), s.Size) != 0 })
	first := wallTime(all[0].wall).Day()
	oneDay := !slices.ContainsFunc(all, func(t stamp) bool { return wallTime(t.wall).Day() != first })
	monthEnds := !slices.ContainsFunc(all, func(t stamp) bool { return wallTime(t.wall+secondsPerDay).Day() != 1 })
	if s.Size >= 27 && (uneven || oneDay || monthEnds) {
		month := Step{Unit: Months, Size: 1}
		if months := differences(series, month.position); len(months) > 0 {
			return &Step{Unit: Months, Size: math.Round(usual(months))}
		}
	}
	return s
}

// differences returns, in increasing order, the non-zero distances between neighbours.
func differences(series [][]stamp, place func(stamp) float64) []float64 {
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

// usual returns the size of one step, given sorted differences of which some
// span gaps and all may be a little off: the mean of those near the lower
// quartile, to as few digits as their scatter justifies.
func usual(sorted []float64) float64 {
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

func spanInDays(all []stamp) float64 {
	return (slices.MaxFunc(all, byInstant).wall - slices.MinFunc(all, byInstant).wall) / secondsPerDay
}

// weekdaysOf returns the days of the week that have stamps, if the others are
// absent too regularly to be gaps.
func weekdaysOf(all []stamp) []time.Weekday {
	var seen [7]bool
	for _, t := range all {
		seen[wallTime(t.wall).Weekday()] = true
	}
	days := slices.DeleteFunc(slices.Clone(everyDay), func(day time.Weekday) bool { return !seen[day] })
	business := slices.Equal(days, everyDay[1:6])
	if span := spanInDays(all); len(days) < 7 && (span >= 20 && len(all) >= 3*len(days) || business && span >= 6) {
		return days
	}
	return nil
}

// hoursOf returns the first and last time of day, if the stamps of several days
// all leave out a quarter of the day or more.
func hoursOf(all []stamp, size float64) []float64 {
	first, last := math.Inf(1), 0.0
	for _, t := range all {
		clock := t.wall - math.Floor(t.wall/secondsPerDay)*secondsPerDay
		first, last = min(first, clock), max(last, clock)
	}
	if spanInDays(all) >= 2 && last-first+size <= 0.75*secondsPerDay && float64(len(all)) >= 2*((last-first)/size+1) {
		return []float64{first, last}
	}
	return nil
}

// anchorOf finds where in their months some stamps fall.
func anchorOf(stamps []stamp) monthDay {
	least, most, weekends, ends := 31, 1, false, true
	for _, s := range stamps {
		t := wallTime(s.wall)
		least, most = min(least, t.Day()), max(most, t.Day())
		weekends, ends = weekends || isWeekend(t.Weekday()), ends && t.AddDate(0, 0, 1).Day() == 1
	}
	switch {
	case ends:
		return monthDay{day: 31}
	case weekends || least == most:
		return monthDay{day: most}
	case most >= 28:
		return monthDay{day: most, roll: -1}
	}
	return monthDay{day: least, roll: 1}
}
