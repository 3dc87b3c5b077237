package calendar

import (
	"math"
	"slices"
	"time"
)

// An axis may leave out the same places in every cycle: hours or days of the
// week, or months of the year. This file finds and follows such a pattern.

// hasPattern reports whether the axis leaves out some places in every cycle.
func (s *Step) hasPattern() bool { return s.Weekdays != nil || s.Hours != nil || s.Open != nil }

var everyDay = []time.Weekday{0, 1, 2, 3, 4, 5, 6}

// cycle is the length of a week or a year, in the step's unit.
func (s *Step) cycle() float64 {
	switch s.Unit {
	case Months:
		return 12
	case Days:
		return 7
	}
	return 7 * SecondsPerDay
}

// units counts the step's unit up to a stamp, from the start of some cycle.
func (s *Step) units(t Stamp) float64 {
	const thursday = 4 // the first day of 1970
	switch s.Unit {
	case Months:
		year, month, _ := WallTime(t.Wall).Date()
		return float64(12*year + int(month) - 1)
	case Days:
		return math.Floor(t.Wall/SecondsPerDay) + thursday
	}
	return t.Wall + thursday*SecondsPerDay
}

// runs yields the first and last place of each run of rows in a cycle.
func (s *Step) runs(yield func(first, last float64) bool) {
	for _, run := range s.Open {
		if !yield(run[0], run[1]) {
			return
		}
	}
	day := s.cycle() / 7
	first, last := 0.0, day-s.Size
	if len(s.Hours) == 2 {
		first, last = s.Hours[0], s.Hours[1]
	}
	for _, d := range everyDay {
		open := slices.Contains(s.Weekdays, d) || s.Weekdays == nil && s.Hours != nil
		if open && !yield(float64(d)*day+first, float64(d)*day+last) {
			return
		}
	}
}

func (s *Step) count(first, last float64) float64 { return math.RoundToEven((last-first)/s.Size) + 1 }

func (s *Step) perCycle() (n float64) {
	for first, last := range s.runs {
		n += s.count(first, last)
	}
	return n
}

func (s *Step) positionInPattern(t Stamp) float64 {
	units, slack := s.units(t), s.Size/4
	cycles, before, place := 0.0, 0.0, math.NaN()
	for first, last := range s.runs {
		if before == 0 {
			cycles = math.Floor((units - first + slack) / s.cycle())
			units -= cycles * s.cycle()
		}
		wholeDay := s.Hours == nil && s.Open == nil // whose rows may be at any minute past the hour
		if units >= first-slack && (units <= last+slack || wholeDay && units < last+s.Size) {
			place = before + (units-first)/s.Size
		}
		before += s.count(first, last)
	}
	return cycles*before + place
}

// unitsAt is the inverse of positionInPattern.
func (s *Step) unitsAt(position float64) float64 {
	cycles := math.Floor((position + 0.25) / s.perCycle())
	position = math.Round(1e6*(position-cycles*s.perCycle())) / 1e6
	for first, last := range s.runs {
		if position+0.25 < s.count(first, last) {
			return cycles*s.cycle() + first + math.Round(1e3*position*s.Size)/1e3
		}
		position -= s.count(first, last)
	}
	return math.NaN()
}

// findPattern leaves out of the axis the places that the stamps always skip.
func (s *Step) findPattern(all []Stamp) {
	period := int(s.cycle() / s.Size)
	if s.Size < 1 || math.Mod(s.cycle(), s.Size) != 0 || s.Unit == Seconds && period%7 != 0 {
		return
	}
	places, phase := s.placesOf(all)
	if len(places) > places[len(places)-1]-places[0] {
		return // none is absent
	}
	perDay, closedDays, closedHours := period, []bool{false}, []bool{false}
	if s.Unit != Months {
		days := places
		if s.Unit == Seconds {
			days, _ = (&Step{Unit: Days, Size: 1}).placesOf(all)
		}
		perDay, closedDays = period/7, findClosed(days, 7, 3, 7)
		closedHours = findClosed(places, perDay, 2, perDay/4)
		// A weekend is common enough to be believed when it is first seen.
		if weekend := []bool{0: true, 6: true}; days[len(days)-1]-days[0] >= 6 && slices.Equal(unseen(days, 7), weekend) {
			closedDays = weekend
		}
	}
	for i, closed := range findClosed(places, period, 3, period) {
		at := phase + float64(i)*s.Size
		switch last := len(s.Open) - 1; {
		case closed || closedDays[i/perDay] || closedHours[i%len(closedHours)]:
		case last >= 0 && i%perDay > 0 && s.Open[last][1] > at-1.5*s.Size:
			s.Open[last][1] = at
		default:
			s.Open = append(s.Open, [2]float64{at, at})
		}
	}
	if s.perCycle() == float64(period) {
		s.Open = nil
	}
	s.useWeekdays()
}

// useWeekdays respells a pattern as Weekdays and Hours, if they can say it.
func (s *Step) useWeekdays() {
	if s.Open == nil || s.Unit == Months {
		return
	}
	day, plain := s.cycle()/7, Step{Unit: s.Unit, Size: s.Size}
	for _, run := range s.Open {
		hours := []float64{math.Mod(run[0], day), math.Mod(run[1], day)}
		if plain.Hours != nil && !slices.Equal(hours, plain.Hours) {
			return
		}
		plain.Weekdays, plain.Hours = append(plain.Weekdays, time.Weekday(run[0]/day)), hours
	}
	if len(plain.Weekdays) == 7 {
		plain.Weekdays = nil
	}
	if slices.Equal(plain.Hours, []float64{0, day - s.Size}) {
		plain.Hours = nil
	}
	*s = plain
}

// placesOf returns the distinct places of stamps, in steps and in order. Each
// stamp is about phase units past its place, as 09:30 is past the hour.
func (s *Step) placesOf(all []Stamp) (places []int, phase float64) {
	var past []float64
	for _, t := range all[:min(len(all), 99)] {
		past = append(past, s.units(all[0])+math.Remainder(s.units(t)-s.units(all[0]), s.Size))
	}
	slices.Sort(past)
	phase = past[len(past)/2]
	phase -= s.Size * math.Floor(phase/s.Size)
	for _, t := range all {
		places = append(places, int(math.RoundToEven((s.units(t)-phase)/s.Size)))
	}
	slices.Sort(places)
	return slices.Compact(places), phase
}

func unseen(places []int, period int) []bool {
	list := slices.Repeat([]bool{true}, period)
	for _, place := range places {
		list[(place%period+period)%period] = false
	}
	return list
}

// findClosed marks the places of a period that are absent too regularly to be gaps. The
// history must pass each such stretch at least fewest times.
//
// Suppose that a share p of the rows have no row a period later. Chance alone then empties
// a place in k passes with probability pᵏ. That must be rare, unless the stretch is at
// least long places.
func findClosed(places []int, period, fewest, long int) []bool {
	closed := unseen(places, period)
	first, last, tried, missed := places[0], places[len(places)-1], 0, 0
	if last-first < period || !slices.Contains(closed, true) {
		return make([]bool, period)
	}
	for later := 0; places[tried]+period <= last; tried++ {
		for places[later] < places[tried]+period {
			later++
		}
		if places[later] != places[tried]+period {
			missed++
		}
	}
	p := max(float64(missed)/float64(tried), 0.01)
	at := func(place int) *bool { return &closed[(place%period+period)%period] }
	for from, to := first, first+1; from < first+period; from, to = to, to+1 {
		for *at(to) {
			to++
		}
		passes := (last-to)/period + 1
		rare := float64(period)*math.Pow(p, float64(passes)) < 0.02
		for place := from + 1; place < to; place++ {
			*at(place) = passes >= fewest && (rare || to-from > long)
		}
	}
	return closed
}
