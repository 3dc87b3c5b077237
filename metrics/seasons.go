package metrics

import (
	"math"
	"math/bits"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// Seasons is the cycles of a series, in rows. Each is 0 if there is none.
type Seasons struct {
	// Short is the lag at which the pattern of changes repeats, and Long a
	// multiple at which it repeats better than at the multiples beside it, as a
	// week does among days.
	Short, Long int
	// Cycle is the period of the strongest smooth wave, unless Short
	// or Long accounts for it. It need not be whole, and may wander.
	Cycle float64
}

const (
	// fewestCycles is how often a season must come round to be believed.
	fewestCycles = 2.3
	seasonRows   = 20_000
	seasonSeries = 16
)

// DetectSeasons finds the cycles that some tables share, from the last 20,000
// rows of up to 16 of their columns. NaN marks a gap.
func DetectSeasons(tables ...mat.Matrix) Seasons {
	columns, rows := someColumns(tables)
	if rows < 8 {
		return Seasons{}
	}
	// Padded, so that no lag wraps round. Only a size past 2²⁹ has no plan.
	fft, _ := f64.NewFFTPlan(2 << bits.Len(uint(rows)))
	levels, changes := meanSpectrum(fft, columns, detrended), meanSpectrum(fft, columns, clippedChanges)
	ofLevels, ofChanges := correlations(fft, levels, rows), correlations(fft, changes, rows)
	longest := int(float64(rows) / fewestCycles)

	s := Seasons{Short: bestComb(ofChanges, ofLevels, longest), Cycle: strongestWave(levels, rows)}
	multiple := func(season int) int { return bestMultiple(season, ofChanges, ofLevels, longest) }
	if s.Short > 0 {
		// Of three, the shortest is taken for a harmonic, such as half a day.
		if s.Long = multiple(s.Short); s.Long > 0 && s.Long <= max(3*s.Short, 24) && multiple(s.Long) > 0 {
			s.Short, s.Long = s.Long, multiple(s.Long)
		}
	}
	if s.Cycle < 1.5*float64(max(s.Long, s.Short)) && s.Short <= 48 {
		s.Cycle = 0
	}
	return s
}

// someColumns also returns the length of the longest.
func someColumns(tables []mat.Matrix) (columns [][]float64, rows int) {
	each := max(seasonSeries/max(len(tables), 1), 1)
	for k := range min(len(tables), seasonSeries) {
		table := linalg.Raw(tables[k*len(tables)/min(len(tables), seasonSeries)])
		kept, count := min(table.Rows, seasonRows), min(table.Cols, each)
		for c := 0; c < count && kept > 1; c++ {
			columns = append(columns, mat.Col(nil, c*table.Cols/count, linalg.Dense(linalg.View(table, table.Rows-kept, 0, kept, table.Cols))))
			rows = max(rows, kept)
		}
	}
	return columns, rows
}

// detrended takes off the best straight line.
func detrended(x []float64) []float64 {
	times, values := make([]float64, 0, len(x)), make([]float64, 0, len(x))
	for t, v := range x {
		if !math.IsNaN(v) {
			times, values = append(times, float64(t)), append(values, v)
		}
	}
	start, slope := stat.LinearRegression(times, values, nil, false)
	rest := make([]float64, len(x))
	for t, v := range x {
		rest[t] = v - start - slope*float64(t)
	}
	return rest
}

// clippedChanges keeps a few huge jumps from outweighing the rest.
func clippedChanges(x []float64) []float64 {
	changes := make([]float64, len(x)-1)
	f64.Sub(changes, x[1:], x[:len(x)-1])
	known := slices.DeleteFunc(slices.Clone(changes), math.IsNaN)
	if len(known) == 0 {
		return changes
	}
	low, high, mean := extreme(known, len(known)/500, 1), extreme(known, len(known)/500, -1), stat.Mean(known, nil)
	for t, v := range changes {
		changes[t] = min(max(v, low), high) - mean
	}
	return changes
}

// extreme returns the value that would have a small rank if x were sorted
// upwards, for a sign of 1, or downwards, for -1.
func extreme(x []float64, rank int, sign float64) float64 {
	least := slices.Repeat([]float64{math.Inf(1)}, rank+1)
	for _, v := range x {
		if v *= sign; v < least[rank] {
			at, _ := slices.BinarySearch(least, v)
			least = slices.Insert(least[:rank], at, v)
		}
	}
	return sign * least[rank]
}

// meanSpectrum sums the power spectra of some prepared columns, each of total 1.
// One that is only rounding is left out. Two share a transform, as its real and
// imaginary parts: their powers at k add up to the mean of its own at k and -k.
func meanSpectrum(fft *f64.FFTPlan, columns [][]float64, prepare func([]float64) []float64) []float64 {
	n := fft.MaxLen()
	power, parts := make(total, n), [2][]float64{make([]float64, n), make([]float64, n)}
	for two := range slices.Chunk(columns, 2) {
		clear(parts[0])
		clear(parts[1])
		for k, column := range two {
			standardise(parts[k], prepare(column), column)
		}
		fft.Forward(parts[0], parts[1])
		power.addSquares(parts[0])
		power.addSquares(parts[1])
	}
	for k := 1; k < n/2; k++ {
		power[k] = (power[k] + power[n-k]) / 2
	}
	return power[:n/2+1]
}

// standardise writes a prepared column over zeros, without its gaps and at length 1.
func standardise(dst, prepared, column []float64) {
	dst, size := dst[:len(prepared)], 0.0
	for t, v := range prepared {
		if !math.IsNaN(v) {
			dst[t], size = v, max(size, math.Abs(column[t]))
		}
	}
	if norm := floats.Norm(dst, 2); norm > 1e-11*size {
		f64.Scale(dst, dst, 1/norm)
	} else {
		clear(dst)
	}
}

// correlations returns the autocorrelation at each lag below rows, allowing for
// the fewer pairs at long lags.
func correlations(fft *f64.FFTPlan, power []float64, rows int) []float64 {
	n := fft.MaxLen()
	r := make([]float64, n)
	for k, p := range power {
		r[k], r[(n-k)&(n-1)] = p, p
	}
	fft.Inverse(r, make([]float64, n))
	r = r[:rows]
	for lag := rows - 1; lag >= 0 && r[0] > 0; lag-- {
		r[lag] *= float64(rows) / float64(rows-lag) / r[0]
	}
	return r
}

// bestComb returns the period with the strongest comb, if chance cannot explain
// that of the changes. Levels wander too much to test, but they help to choose.
func bestComb(ofChanges, ofLevels []float64, longest int) (season int) {
	changes, levels := combs(ofChanges, longest), combs(ofLevels, longest)
	best, chance := 0.0, 1.4*math.Sqrt(2*math.Log(float64(longest)))
	for period, z := range changes {
		if z > chance && z+levels[period] > best {
			season, best = period, z+levels[period]
		}
	}
	return season
}

// combs returns, for each period, how many standard errors the autocorrelation
// at its multiples stands above its surroundings. The standard error allows, by
// Bartlett's formula, for correlation at lags far below the period.
func combs(r []float64, longest int) []float64 {
	z, sums := make([]float64, longest+1), floats.CumSum(make([]float64, len(r)), r)
	variance := 1.0
	for period := 2; period <= longest; period++ {
		if period%16 == 0 {
			variance += 2 * r[period/16] * r[period/16]
		}
		height, pairs := 0.0, 0.0
		for lag := period; lag+period/2 < len(r)*4/5; lag += period {
			around := (sums[lag+period/2] - sums[lag+period/2-period]) / float64(period)
			height, pairs = height+float64(len(r)-lag)*(r[lag]-around), pairs+float64(len(r)-lag)
		}
		z[period] = height / math.Sqrt(pairs*variance)
	}
	return z
}

// bestMultiple returns the first multiple of a season that stands nearly as far
// above its neighbours as any does, if that is far enough.
func bestMultiple(season int, ofChanges, ofLevels []float64, longest int) int {
	const most, week = 31, 7
	rows := len(ofLevels)
	var heights []float64
	for lag := 2 * season; lag <= min(longest, most*season); lag += season {
		height := 0.0
		for _, r := range [][]float64{ofChanges, ofLevels} {
			beside := (r[lag-season] + r[lag+season]) / 2
			// The rise counts as a share of what the shorter season leaves unexplained.
			height += (r[lag] - beside) / max(1-beside, 0.05) / 2
		}
		heights = append(heights, height*float64(rows-lag)/float64(rows)) // fewer pairs are less sure
	}
	if len(heights) == 0 || slices.Max(heights) < max(4/math.Sqrt(float64(rows)), 0.1) {
		return 0
	}
	if week-2 < len(heights) && heights[week-2] >= slices.Max(heights)/2 && heights[0] < heights[week-2] {
		return week * season
	}
	return season * (2 + slices.IndexFunc(heights, func(h float64) bool { return h >= 0.7*slices.Max(heights) }))
}

// strongestWave returns the period of the highest peak that towers over the
// spectrum on both sides of it.
func strongestWave(power []float64, rows int) float64 {
	towers := 2.5 * math.Log(float64(rows)) / math.Ln2 // noise reaches ln(rows) times its mean
	size := 2 * (len(power) - 1)
	lowest := int(math.Ceil(fewestCycles * float64(size) / float64(rows)))
	if lowest >= len(power)-1 {
		return 0
	}
	k := lowest + f64.MaxIdx(power[lowest:len(power)-1])
	if power[k] < max(power[k-1], power[k+1]) {
		return 0
	}
	for _, side := range [][]float64{power[k/3 : k], power[k:min(3*k, len(power))]} {
		if floats.Count(func(p float64) bool { return towers*p < power[k] }, side) <= len(side)/2 { // over its median
			return 0
		}
	}
	// The top of the parabola through the peak and its neighbours.
	before, at, after := math.Sqrt(power[k-1]), math.Sqrt(power[k]), math.Sqrt(power[k+1])
	return float64(size) / (float64(k) + (before-after)/(2*(before-2*at+after)))
}
