package calendar

import (
	"cmp"
	"math"
	"slices"
	"strconv"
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
	all := slices.Concat(series...)
	s := &Step{Unit: Seconds, Size: max(math.Round(size*1e6), 1) / 1e6}
	switch exact := len(elapsed) > 2 && size == elapsed[0] && size == elapsed[len(elapsed)/2]; {
	case !dates:
		return &Step{Unit: Number, Size: size}
	case size < ShortestDay:
		s.Size = cmp.Or(timetableStep(all, size), s.Size)
	case !exact || math.Mod(size, SecondsPerDay) == 0:
		return InferDays(series)
	}
	s.findPattern(all)
	return s
}

// timetableStep returns the largest step that reaches every stamp, if each day has
// the same few times and they are not size apart, such as 07:00 and 20:00. Else it is 0.
func timetableStep(all []Stamp, size float64) float64 {
	times, days, stamps, step := map[float64]bool{}, map[float64]bool{}, map[float64]bool{}, SecondsPerDay
	for i := 0; i < min(len(all), 1000) && size >= 1800; i++ {
		wall := all[i].Wall
		times[wall-midnight(wall)], days[midnight(wall)], stamps[wall] = true, true, true
		for rest := int(math.Abs(wall - all[0].Wall)); rest != 0; { // Euclid's algorithm
			step, rest = rest, step%rest
		}
	}
	if len(days) < 3 || 4*len(times)*len(days) > 5*len(stamps) || float64(step) >= size || step < 60 {
		return 0
	}
	return float64(step)
}

// InferDays finds a step of a day or more.
func InferDays(series [][]Stamp) *Step {
	days := differences(series, func(t Stamp) float64 { return math.Round(t.Wall/SecondsPerDay*24) / 24 })
	if len(days) == 0 {
		return nil
	}
	all := slices.Concat(series...)
	s := &Step{Unit: Days, Size: max(math.Round(usualStride(days)), 1)}
	uneven := slices.ContainsFunc(days, func(d float64) bool { return math.Mod(math.Round(d), s.Size) != 0 })
	first := WallTime(all[0].Wall).Day()
	oneDay := !slices.ContainsFunc(all, func(t Stamp) bool { return WallTime(t.Wall).Day() != first })
	monthEnds := !slices.ContainsFunc(all, func(t Stamp) bool { return WallTime(t.Wall+SecondsPerDay).Day() != 1 })
	if s.Size >= 27 && (uneven || oneDay || monthEnds) {
		month := Step{Unit: Months, Size: 1}
		if months := differences(series, month.Position); len(months) > 0 {
			s = &Step{Unit: Months, Size: math.Round(usualStride(months))}
		}
	} else if s.Size < 27 && days[0] < 3.5 && slices.ContainsFunc(days, func(d float64) bool { _, ok := s.Whole(d / s.Size); return !ok }) {
		s.Size = 1 // most days are absent
	}
	if s.Unit == Months || s.Size == 1 {
		s.findPattern(all)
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

// IsPacked reports whether sorted numbers skip ahead to each new hundred, as
// 0958, 0959, 1000 do.
func IsPacked(stamps []Stamp, size float64) bool {
	jumps := 0
	for i := 1; i < len(stamps); i++ {
		if a, b := stamps[i-1].Wall, stamps[i].Wall; math.Floor(a/100) != math.Floor(b/100) {
			jumps++
			if b-a < size+40 {
				return false
			}
		}
	}
	return jumps > 1
}

// Filled returns the share of the axis that sorted stamps fill, or 0 if one is off it.
func (s *Step) Filled(series ...[]Stamp) float64 {
	rows, steps := 0, 0
	for _, stamps := range series {
		for i := 1; i < len(stamps); i++ {
			n, ok := s.Between(stamps[i-1], stamps[i])
			if !ok {
				return 0
			}
			rows, steps = rows+1, steps+n
		}
	}
	return float64(rows) / float64(max(steps, 1))
}

// IsEven reports whether sorted dates fill nearly all of an axis that skips nothing.
func IsEven(series [][]Stamp) bool {
	step := Infer(series, true)
	return step != nil && !step.hasPattern() && step.Filled(series...) >= 0.9
}

// FollowClocks makes the step count a zone's clocks, so that a daily cycle keeps
// its hour, unless the stamps keep to elapsed time when the clocks change.
func (s *Step) FollowClocks(series ...[]Stamp) {
	s.Clock = s.Unit == Seconds && math.Mod(SecondsPerDay, s.Size) == 0
	for _, stamps := range series {
		for i := 1; i < len(stamps); i++ {
			a, b := stamps[i-1], stamps[i]
			s.Clock = s.Clock && (a.Offset == b.Offset || math.Abs(math.Remainder(b.Wall-a.Wall, s.Size)) < min(s.Size/5, 900))
		}
	}
}

// Pace watches the strides of a series, in steps, for a change that lasts.
type Pace struct {
	// Before and Now are the last two strides that lasted, and Line is where Now began.
	Before, Now float64
	Line        int

	stride       float64 // the mean of the latest run of like strides
	run, runLine int
}

// Add takes the stride up to a line. It reports a change that no gaps explain,
// since the strides are not both whole numbers of steps.
func (p *Pace) Add(stride float64, line int) (changed bool) {
	const lasting, alike = 8, 0.04
	if math.Abs(stride-p.stride) > alike*p.stride {
		p.run, p.runLine = 0, line
	}
	p.run++
	p.stride += (stride - p.stride) / float64(p.run)
	if p.run != lasting || math.Abs(p.stride-p.Now) <= 2*alike*p.Now {
		return false
	}
	p.Before, p.Now, p.Line = p.Now, p.stride, p.runLine
	whole := func(x float64) bool { return math.Abs(x-math.Round(x)) < alike }
	return p.Before > 0 && (math.Round(p.Before) == math.Round(p.Now) || !whole(p.Before) || !whole(p.Now))
}

// Slowed reports whether the series ends in strides that all skip some steps.
func (p *Pace) Slowed() bool { return p.Before > 0 && p.Now > 1.5*p.Before && p.runLine == p.Line }
