package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// A history may have left the range that its model was fitted to. Some models follow
// it there, and others do once it is shifted back. Forecasts of the history's own last
// rows tell which, or that neither works.

// shift moves a history's inputs back to where a model knows them. From one row on,
// the model reads (value - offset)/gain, and before it, value - earlier.
type shift struct {
	from                  int
	earlier, offset, gain []float64
}

func (s *shift) apply(row int, values []float64) {
	for c := range s.offset {
		if row < s.from {
			values[c] -= s.earlier[c]
		} else {
			values[c] = (values[c] - s.offset[c]) / s.gain[c]
		}
	}
}

func (s *shift) undo(columns []float64) {
	for c, v := range columns {
		columns[c] = s.offset[c] + s.gain[c]*v
	}
}

// drivers returns future drivers, which may be nil, as the model reads them.
func (s *shift) drivers(future *mat.Dense) *mat.Dense {
	if s == nil || future == nil {
		return future
	}
	shifted, fed := mat.DenseCopyOf(future), len(s.offset)-future.RawMatrix().Cols
	shifted.Apply(func(_, c int, v float64) float64 { return (v - s.offset[fed+c]) / s.gain[fed+c] }, future)
	return shifted
}

// levelRows is how many of a history's last rows are searched for a change of level.
const levelRows = 2000

// departure returns for how many of a column's last rows it has been away from its
// range, or 0 if it has not. The change of level is put where |Σ(y - mean)|/√n over
// the last n rows is greatest.
func departure(values []float64, r Range) int {
	const fewest, recent, steady = 3, 100, 30
	var sum, count, best float64
	var rows, outside, outsideSince, outsideLately int
	for n := 1; n <= len(values); n++ {
		v := values[len(values)-n]
		if math.IsNaN(v) {
			continue
		}
		sum, count = sum+v-r.Mean, count+1
		if r.beyond(v, 1e-9) {
			outside++
		}
		if size := math.Abs(sum) / math.Sqrt(count); size >= best {
			best, rows, outsideSince = size, n, outside
		}
		if n <= recent {
			outsideLately = outside
		}
	}
	lately := min(len(values), recent)
	switch often := outsideLately >= fewest && 10*outsideLately >= lately; {
	case outside == len(values):
		return len(values)
	case rows >= fewest && 2*outsideSince >= rows, often && rows >= steady:
		return rows
	case often:
		return lately
	}
	return 0
}

// followLevel sets the shift under which the model best follows the history. It
// returns ErrOutside if there is none that works.
func (r *run) followLevel(ctx context.Context) error {
	recent, err := r.past.last(min(levelRows, r.past.rows-r.past.first))
	if err != nil {
		return err
	}
	away, names := r.departures(recent)
	if names == nil {
		return nil
	}
	rows := slices.Min(slices.DeleteFunc(slices.Clone(away), func(n int) bool { return n == 0 }))
	outside := fmt.Errorf("the history of %s lies outside what the model was fitted to, and the model does not follow it there; %w", phrase.List(names), ErrOutside)
	origins, horizon := r.trialOrigins(rows)
	if origins == nil && r.guessed {
		return nil
	} else if origins == nil {
		return outside
	}
	best := r.try(ctx, nil, origins, horizon)
	if !r.guessed {
		if r.losesSign(recent) {
			best = failedTrial
		}
		const clearlyBetter = 0.75
		for _, s := range r.shifts(recent, away, rows) {
			if t := r.try(ctx, s, origins, horizon); t.error < clearlyBetter*best.error {
				best = t
			}
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case best.lost:
		return outside
	case best.shift != nil:
		r.past.shift = best.shift
		r.notef("%s has left the range that the model was fitted to, and is followed at the level of its last %s", phrase.List(names), phrase.Count(r.past.rows-best.shift.from, "row"))
	case !r.guessed:
		r.notef("%s has left the range that the model was fitted to; the model still forecasts its last rows well", phrase.List(names))
	}
	return r.widenRanges(away, rows)
}

// departures returns the [departure] of each input, and the names of those that have one.
func (r *run) departures(recent *mat.Dense) (away []int, names []string) {
	away = make([]int, len(r.ranges))
	for c, name := range inputNames(r.schema) {
		known, values := r.ranges[c], mat.Col(nil, c, recent)
		isDriver := c >= len(r.schema.Columns)
		if isDriver && (r.guessed || known.Effect == Held) || known.width() < 0 && r.model.Intervals == nil {
			continue
		}
		if away[c] = departure(values, known); away[c] > 0 {
			names = append(names, name)
		} else if !r.guessed && known.beyond(values[len(values)-1], farMargin) {
			r.notef("the last value of %s is far outside the range that the model was fitted to; more rows must show whether its level has changed", name)
		}
	}
	return away, names
}

// trialOrigins spreads a few short forecasts over the end of the last rows.
func (r *run) trialOrigins(rows int) (origins []int, horizon int) {
	const count, longest = 8, 24
	horizon = max(min(r.horizon, rows/4, longest), 1)
	earliest := max(r.past.rows-rows+(rows+2)/3, r.past.first+max(r.model.History.Rows, 1))
	for origin := r.past.rows - horizon; origin >= earliest && len(origins) < count; origin -= (horizon + 1) / 2 {
		origins = append(origins, origin)
	}
	slices.Reverse(origins)
	return origins, horizon
}

// shifts returns those worth trying: to the level of the last rows, also to their
// spread, and to the level of only the latest of them, which suits a trend.
func (r *run) shifts(recent *mat.Dense, away []int, rows int) []*shift {
	const enough = 24
	driverLeft := slices.ContainsFunc(away[len(r.schema.Columns):], func(n int) bool { return n > 0 })
	newShift := func(rows int, scales bool) *shift {
		width := len(r.ranges)
		s := &shift{r.past.rows - rows, make([]float64, width), make([]float64, width), slices.Repeat([]float64{1}, width)}
		for c, known := range r.ranges {
			isColumn := c < len(r.schema.Columns)
			if away[c] == 0 && (!isColumn || !driverLeft) || known.Effect == Curved {
				continue
			}
			values := mat.Col(nil, c, recent)
			before, since := rangeOf(values[:len(values)-rows], known), rangeOf(values[len(values)-rows:], known)
			if scales && isColumn && since.Deviation > 0 && known.Deviation > 0 {
				s.gain[c] = since.Deviation / known.Deviation
			}
			s.earlier[c], s.offset[c] = before.Mean-known.Mean, since.Mean-s.gain[c]*known.Mean
		}
		return s
	}
	list := []*shift{newShift(rows, false)}
	if rows >= enough {
		list = append(list, newShift(rows, true))
	}
	if rows >= 4*enough {
		list = append(list, newShift(rows/4, false))
	}
	return list
}

// rangeOf returns the range of some values, or otherwise if they are all gaps.
func rangeOf(values []float64, otherwise Range) Range {
	var t tally
	for _, v := range values {
		t.add(v)
	}
	if t.count == 0 {
		return otherwise
	}
	return t.toRange()
}

// widenRanges takes in the drivers that the model has just been seen to follow.
func (r *run) widenRanges(away []int, rows int) error {
	recent, err := r.past.last(rows)
	r.ranges = slices.Clone(r.ranges)
	for c := len(r.schema.Columns); err == nil && c < len(away); c++ {
		if known := &r.ranges[c]; away[c] > 0 {
			seen := rangeOf(mat.Col(nil, c, recent), *known)
			known.Least, known.Most = min(known.Least, seen.Least), max(known.Most, seen.Most)
		}
	}
	return err
}

// trial is how a model did on the last rows of a history.
type trial struct {
	shift *shift
	// error is the sum over the columns of the mean absolute error, as a share of the naive forecast's,
	// and worst is the largest of those shares.
	error, worst float64
	// lost says that in some column the errors are both large and outside the model's own intervals.
	lost bool
}

var failedTrial = trial{error: math.Inf(1), worst: math.Inf(1), lost: true}

// losesSign reports whether a column has gone below zero, and its intervals are on a
// scale of logarithms or roots, which ends there.
func (r *run) losesSign(recent *mat.Dense) bool {
	for c := 0; r.model.Intervals != nil && c < min(len(r.schema.Columns), len(r.model.Intervals.Columns)); c++ {
		if r.model.Intervals.Columns[c].Transform != "" && rangeOf(mat.Col(nil, c, recent), Range{}).Least < 0 {
			return true
		}
	}
	return false
}

func (r *run) try(ctx context.Context, s *shift, origins []int, horizon int) trial {
	columns := len(r.schema.Columns)
	missed, naive, allowed := make([]float64, columns), make([]float64, columns), make([]float64, columns)
	past, state := r.past, r.unfloored.NewState()
	past.shift = s
	for _, origin := range origins {
		past.rows = origin
		if r.model.observe(ctx, r.unfloored, state, past) != nil {
			return failedTrial
		}
		past.first = origin
		truth, values, reach, err := r.forecastWithin(ctx, state, past, horizon)
		if err != nil {
			return failedTrial
		}
		for i := 0; values != nil && i < horizon*columns; i++ {
			row, c, gain := i/columns, i%columns, 1.0
			if s != nil {
				gain = s.gain[c]
			}
			if v := truth.At(row, c); !math.IsNaN(v) {
				missed[c] += gain * math.Abs(v-values.At(row, c))
				naive[c] += gain * math.Abs(v-state.Held[c])
				allowed[c] += gain * reach.At(row, c)
			}
		}
	}
	// A model that is far better than the naive forecast is of use whatever its intervals say.
	// Without both ranges and intervals, only one that is far worse is refused.
	tolerated := 0.25
	if r.guessed || !r.model.hasIntervals() {
		tolerated = 2
	}
	t := trial{shift: s}
	for c, miss := range missed {
		if r.lacking[c] != nil {
			continue
		}
		rounding := 1e-9*math.Abs(state.Held[c])*float64(len(origins)*horizon) + math.SmallestNonzeroFloat64
		share := max(miss, rounding) / max(naive[c], rounding)
		t.error, t.worst = t.error+share, max(t.worst, share)
		t.lost = t.lost || miss > max(allowed[c], tolerated*naive[c], rounding)
	}
	return t
}

// forecastWithin forecasts the rows of a series that follow a span, from the state
// there. It returns those rows too, and how far the 95% intervals reach from the
// forecast. The forecast is nil if a driver has a gap.
func (r *run) forecastWithin(ctx context.Context, state *graph.State, past span, horizon int) (truth, values, reach *mat.Dense, err error) {
	ahead, columns := past, len(r.schema.Columns)
	ahead.rows += horizon
	if truth, err = ahead.last(horizon); err != nil {
		return nil, nil, nil, err
	}
	var drivers *mat.Dense
	if width := r.schema.InputWidth(); width > columns {
		if drivers = mat.DenseCopyOf(truth.Slice(0, horizon, columns, width)); math.IsNaN(mat.Sum(drivers)) {
			return nil, nil, nil, nil
		}
	}
	if drivers, err = r.model.withCalendar(past, drivers, past.rows, horizon); err != nil {
		return nil, nil, nil, err
	}
	reach = mat.NewDense(horizon, columns, nil)
	if values, err = forecastFrom(ctx, r.unfloored, state, horizon, drivers); err != nil || !r.model.hasIntervals() {
		return truth, values, reach, err
	}
	bands, err := r.model.bands(past, values, []float64{95})
	if err == nil {
		reach.Sub(bands[0].High, bands[0].Low)
		series.EachRow(reach, func(row []float64) {
			for c := range row {
				row[c] /= 2
			}
		})
	}
	return truth, values, reach, err
}
