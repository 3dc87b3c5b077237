package auto

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/metrics"
)

// Outlier is a lone value that is far from both of its neighbours, such as one
// that was mistyped.
type Outlier struct {
	Row, Column int
	// Usual is what the rows around it, and the same rows of other seasons, suggest for the Value.
	Value, Usual float64
}

// OutlierRows is how many of a table's latest rows [Outliers] examines.
const OutlierRows = 10_000

// Outliers finds the values that a forecaster should neither learn from nor start
// from. The series must jump to one and back by over twice as much as it ever jumps
// otherwise, so spikes that are the series' habit are kept. Of the options, Seasons,
// Likely and Drivers apply; with drivers, which may explain any spike, it finds none.
func Outliers(table mat.Matrix, o Options) (list []Outlier) {
	raw := linalg.Raw(table)
	first := max(raw.Rows-OutlierRows, 0)
	const minRows = 10
	if o.Drivers > 0 || raw.Rows < minRows {
		return nil
	}
	for c := range raw.Cols {
		for _, found := range columnOutliers(mat.Col(nil, 0, linalg.Dense(linalg.View(raw, first, c, raw.Rows-first, 1))), o) {
			found.Row, found.Column = first+found.Row, c
			list = append(list, found)
		}
	}
	return list
}

const (
	// An outlier's jumps are this many times the largest other jump, and the mean one.
	overLargestJump, overMeanJump = 2, 8
	// endFactor is how many times too large or small a value must be that has one
	// neighbour, since a real change of level looks the same there.
	endFactor = 3
)

// columnOutliers looks among the logarithms, which show a value that is far too small,
// and then among the values, whose low stretches are less noisy.
func columnOutliers(values []float64, o Options) []Outlier {
	most := 3 + len(values)/1000
	zeros, negatives, leastPositive := 0, 0, math.Inf(1)
	for _, v := range values {
		switch {
		case math.Abs(v) > maxMagnitude:
			return nil
		case v > 0:
			leastPositive = min(leastPositive, v)
		case v == 0:
			zeros++
		case v < 0:
			negatives++
		}
	}
	if zeros > max(len(values)/10, 1) { // intermittent counts are all spikes
		return nil
	}
	scales := []spikes{{values: slices.Clone(values)}}
	if zeros+negatives <= most && !math.IsInf(leastPositive, 1) {
		logs := spikes{transform: Log}
		for _, v := range values {
			logs.values = append(logs.values, math.Log(max(v, leastPositive/10)))
		}
		scales = []spikes{logs, scales[0]}
	}
	if !slices.ContainsFunc(scales, spikes.hasSharpOne) { // which spares most columns the rest
		return nil
	}
	periods := outlierPeriods(values, most, o)
	for _, s := range scales {
		s.positive = len(scales) > 1
		s.choosePeriod(periods)
		found := s.takeOut(values, most)
		if o.Likely == 7 && recursYearly(found) {
			return nil
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// takeOut replaces the worst few spikes in turn, and returns as many of them as leave
// nothing comparable behind.
func (s spikes) takeOut(values []float64, most int) (found []Outlier) {
	var taken []Outlier
	least := math.Inf(1)
	for range most {
		row, size, excess := s.worst()
		if size == 0 {
			break
		}
		between := known(s.jumps[row]) && known(s.jumps[row+1])
		s.values[row] -= excess
		s.jumps = jumps(s.values, s.period)
		outlier := Outlier{Row: row, Value: values[row], Usual: s.transform.undo(s.values[row])}
		if !s.isGross(outlier, between) {
			break
		}
		taken, least = append(taken, outlier), min(least, size)
		if largest, mean := sizes(s.jumps); least > overLargestJump*largest && least > overMeanJump*mean {
			found = slices.Clone(taken)
		}
	}
	slices.SortFunc(found, func(a, b Outlier) int { return a.Row - b.Row })
	return slices.CompactFunc(found, func(a, b Outlier) bool { return a.Row == b.Row })
}

// recursYearly reports whether two days are a year apart, by the date or by the weekday.
func recursYearly(days []Outlier) bool {
	return slices.ContainsFunc(days, func(a Outlier) bool {
		return slices.ContainsFunc(days, func(b Outlier) bool { return 364 <= b.Row-a.Row && b.Row-a.Row <= 371 })
	})
}

// spikes is a column in which outliers are sought.
type spikes struct {
	transform Transform
	values    []float64 // transformed
	positive  bool      // but for a few values
	period    int
	jumps     []float64
}

// hasSharpOne reports whether any row stands well out from its neighbours, seasons aside.
func (s spikes) hasSharpOne() bool {
	s.jumps = changes(s.values)
	_, size, _ := s.worst()
	_, mean := sizes(s.jumps)
	return size > overMeanJump/2*mean
}

// outlierPeriods returns 1 and the seasons that a column may have, if they come round twice.
func outlierPeriods(values []float64, most int, o Options) []int {
	periods := []int{1, o.Likely}
	for _, season := range o.Seasons {
		periods = append(periods, int(math.Round(season)))
	}
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(values)), math.IsNaN)
	if len(o.Seasons) == 0 && len(sorted) > 2*most {
		clipped := mat.NewDense(len(values), 1, nil) // so that outliers cannot hide a season
		clipped.Apply(func(r, _ int, _ float64) float64 {
			return min(max(values[r], sorted[most-1]), sorted[len(sorted)-most])
		}, clipped)
		detected := metrics.DetectSeasons(clipped)
		periods = append(periods, detected.Short, detected.Long)
	}
	periods = slices.DeleteFunc(periods, func(period int) bool { return period < 1 || 2*period > len(values) })
	return slices.Compact(slices.Sorted(slices.Values(periods)))
}

// choosePeriod takes the longest period whose median jump is not far above the least.
// A season may show in only a few of its rows.
func (s *spikes) choosePeriod(periods []int) {
	least := math.Inf(1)
	for k, period := range periods {
		list := jumps(s.values, period)
		if typical := medianSize(list); typical <= 2*least || k == 0 {
			s.period, s.jumps, least = period, list, min(least, typical)
		}
	}
}

// changes returns the change into each row. It is NaN at gaps, for the first row, and for
// the one past the last.
func changes(values []float64) []float64 {
	list := slices.Repeat([]float64{math.NaN()}, len(values)+1)
	floats.SubTo(list[1:len(values)], values[1:], values[:len(values)-1])
	return list
}

// jumps returns the changes, each less the median of those up to three periods away.
func jumps(values []float64, period int) []float64 {
	all := changes(values)
	list := make([]float64, len(all))
	var others []float64
	for r, change := range all {
		others = others[:0]
		for at := r - 3*period; at <= r+3*period; at += period {
			if at != r && 0 <= at && at < len(all) && known(all[at]) {
				others = append(others, all[at])
			}
		}
		list[r] = change - median(others)
	}
	return list
}

// worst returns the row that is jumped to and back from the most, the lesser of those
// jumps, and their mean with its sign. A row beside a gap or an end has only one.
func (s spikes) worst() (row int, size, excess float64) {
	best := 0.0
	for r, v := range s.values {
		up, down := s.jumps[r], -s.jumps[r+1]
		if !known(up) {
			up = down
		} else if !known(down) {
			down = up
		}
		if !(up*down > 0) {
			continue
		}
		// An end beside an outlier jumps as far as it does, and so does its twin in the only
		// other season. The outlier itself stands out more from its neighbours.
		lesser := min(math.Abs(up), math.Abs(down))
		_, standing := sizes([]float64{v - s.values[max(r-1, 0)], v - s.values[min(r+1, len(s.values)-1)]})
		if rank := lesser + min(standing, lesser)/2; rank > best {
			row, size, excess, best = r, lesser, (up+down)/2, rank
		}
	}
	return row, size, excess
}

// isGross reports whether a value that has been taken out was far off in the column's own
// units too. Logarithms make much of small values, and exact series of rounding errors.
// More is asked of a value that is not between two others.
func (s spikes) isGross(o Outlier, between bool) bool {
	plain, least, most := make([]float64, len(s.values)), math.Inf(1), math.Inf(-1)
	for r, v := range s.values {
		plain[r] = s.transform.undo(v)
		if known(v) {
			least, most = min(least, plain[r]), max(most, plain[r])
		}
	}
	distance, largest := math.Abs(o.Value-o.Usual), max(most, -least)
	_, mean := sizes(jumps(plain, s.period))
	if distance <= max(overMeanJump/2*mean, min(math.Abs(o.Usual)/4, most-least), largest/1000) {
		return false
	}
	if between {
		return true
	}
	_, change := sizes(changes(plain))
	if s.positive {
		return distance > 2*change && (o.Value > endFactor*o.Usual || endFactor*o.Value < o.Usual)
	}
	return distance > (endFactor-1)*largest
}

// sizes returns the largest and the mean size of the numbers that are known.
func sizes(list []float64) (largest, mean float64) {
	count := 0.0
	for _, v := range list {
		if known(v) {
			count++
			largest, mean = max(largest, math.Abs(v)), mean+(math.Abs(v)-mean)/count
		}
	}
	return largest, mean
}

// medianSize is the median size of the numbers that are known.
func medianSize(list []float64) float64 {
	var known []float64
	for _, v := range list {
		if !math.IsNaN(v) {
			known = append(known, math.Abs(v))
		}
	}
	return median(known)
}

// median sorts a list, and returns NaN if it is empty.
func median(list []float64) float64 {
	if len(list) == 0 {
		return math.NaN()
	}
	slices.Sort(list)
	return (list[(len(list)-1)/2] + list[len(list)/2]) / 2
}
