package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// request is what to forecast after a history.
type request struct {
	horizon int
	drivers *mat.Dense // nil if there are none
	levels  []float64
	// amongOthers lets a model do without intervals, or without a column, where alone it would fail.
	amongOthers bool
}

// run is one forecast of one span by one graph.
type run struct {
	request
	model   *Model
	schema  *series.Schema
	past    span
	ranges  []Range
	guessed bool // the model was saved without ranges
	// graph has the floors that the history leaves standing, and unfloored has none.
	graph, unfloored *graph.Model
	floored          []bool  // by column
	raised           []bool  // the floor changed the column's forecast
	lacking          []error // by column, why its history is too short
	notices          []string
}

func (r *run) notef(format string, args ...any) {
	r.notices = append(r.notices, fmt.Sprintf(format, args...))
}

// continueSpan is the forecast of a model that has a graph, and no parts.
func (m *Model) continueSpan(ctx context.Context, schema *series.Schema, past span, ask request) (f SeriesForecast, _ error) {
	r, err := m.newRun(schema, past, ask)
	if err == nil && r.past.scale == nil { // a series' own scale has removed its level
		err = r.followLevel(ctx)
	}
	if err == nil {
		err = r.checkWithoutLacking(ctx)
	}
	if err != nil {
		return f, err
	}
	fed := len(schema.Columns)
	future, err := admitFuture(r.past.shift.drivers(ask.drivers), r.ranges[fed:], inputNames(schema)[fed:])
	if err != nil {
		return f, err
	}
	r.notices = append(r.notices, future.notices...)
	if future.edge, err = m.withCalendar(past, future.edge, past.rows, ask.horizon); err == nil && future.inner != nil {
		future.inner, err = m.withCalendar(past, future.inner, past.rows, ask.horizon)
	}
	if err != nil {
		return f, err
	}
	if f.Values, f.Bands, err = r.forecast(ctx, future); err != nil {
		return f, err
	}
	for _, values := range f.matrices() {
		if r.past.shift != nil {
			series.EachRow(values, r.past.shift.undo)
		}
		if r.past.scale != nil {
			series.EachRow(values, r.past.scale.Undo)
		}
	}
	if slices.ContainsFunc(f.Values.RawMatrix().Data, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) }) {
		return f, errors.New("the values are too large to scale; give them in larger units")
	}
	r.applyFloors(f)
	f.Notices, f.Fallbacks, f.Fits = r.notices, m.tunedFallbacks(schema), []Reports{m.Reports}
	err = r.dropLacking(&f, past)
	return f, err
}

func (m *Model) newRun(schema *series.Schema, past span, ask request) (_ *run, err error) {
	r := &run{request: ask, model: m, schema: schema, past: past, ranges: m.Ranges, guessed: m.Ranges == nil, raised: make([]bool, len(schema.Columns))}
	if r.graph, err = m.graphFor(schema); err != nil {
		return nil, err
	}
	if err := r.checkHistory(); err != nil {
		return nil, err
	}
	if err := r.findOutliers(); err != nil {
		return nil, err
	}
	scale, err := r.past.Scale(past.rows)
	if err != nil {
		return nil, err
	}
	if m.History.Scale == ScaleEach {
		r.past.scale = scale
	}
	r.floored, r.unfloored = m.floors(scale, len(schema.Columns)), r.graph
	if m.Tuning != nil {
		var failures [3]error
		r.past.first, failures[0] = past.startOfLatest(m.Tuning.Effort.Rows(), schema.InputWidth()) // it was fitted to no more
		r.unfloored, failures[1] = withoutFloors(r.graph, nil)
		r.graph, failures[2] = withoutFloors(r.graph, r.floored)
		err = errors.Join(failures[:]...)
	}
	if err == nil && r.guessed {
		r.ranges, err = m.guessRanges(schema, r.past)
	}
	r.past.ranges = r.ranges
	r.holdLacking()
	return r, err
}

// forecast returns the values and the bands, in the units that the graph reads.
func (r *run) forecast(ctx context.Context, f future) (values *mat.Dense, bands []Band, err error) {
	g := r.graph
	if f.inner != nil || r.past.shift != nil { // the floors wait for the series' own units
		g = r.unfloored
	}
	state := g.NewState()
	if err := r.model.observe(ctx, g, state, r.past); err != nil {
		return nil, nil, err
	}
	if values, err = r.watchLimits(ctx, g, state, f.edge); err != nil {
		return nil, nil, err
	}
	if len(r.levels) > 0 && r.amongOthers && !r.model.hasIntervals() {
		bands = blankBands(r.levels, r.horizon, len(r.schema.Columns))
		r.notef("%s has no intervals, since no errors could be measured on its rows", phrase.List(r.schema.Columns))
	} else {
		bands, err = r.model.bands(r.past, values, r.levels)
	}
	if err != nil || f.inner == nil {
		return values, bands, err
	}
	extra, err := forecastFrom(ctx, g, state, r.horizon, f.inner)
	if err != nil {
		return nil, nil, err
	}
	extra.Sub(values, extra)
	extra.Scale(f.reach, extra)
	add := func(to *mat.Dense, doubt float64) {
		to.Apply(func(row, c int, v float64) float64 { return v + extra.At(row, c) + doubt*math.Abs(extra.At(row, c)) }, to)
	}
	add(values, 0)
	for _, band := range bands {
		doubt := f.doubt * distuv.UnitNormal.Quantile(0.5+band.Level/200)
		add(band.Low, -doubt)
		add(band.High, doubt)
	}
	return values, bands, nil
}

func (m *Model) observe(ctx context.Context, g *graph.Model, state *graph.State, past span) error {
	first := past.first
	for block, err := range past.blocks() {
		if err == nil {
			count := block.RawMatrix().Rows
			block, err = m.withCalendar(past, block, first, count)
			first += count
		}
		if err == nil {
			_, err = g.Observe(ctx, block, graph.Advance(state))
		}
		if err != nil {
			return fmt.Errorf("in the history: %w", err)
		}
	}
	return nil
}

func forecastFrom(ctx context.Context, g *graph.Model, state *graph.State, horizon int, drivers *mat.Dense) (*mat.Dense, error) {
	options := []graph.Option{graph.From(state)}
	if drivers != nil {
		options = append(options, graph.Drivers(drivers))
	}
	values, err := g.Forecast(ctx, nil, horizon, options...)
	if diverged, ok := errors.AsType[*graph.DivergenceError](err); ok {
		return nil, fmt.Errorf("the forecast ran away at row %d of %d: %w", diverged.Step-state.Step+1, horizon, err)
	}
	return values, err
}

// watchLimits is forecastFrom that notes the limits that changed the forecast.
func (r *run) watchLimits(ctx context.Context, g *graph.Model, state *graph.State, drivers *mat.Dense) (*mat.Dense, error) {
	w, err := newWatch(g)
	if err != nil {
		return nil, err
	}
	all, err := forecastFrom(ctx, w.Model, state, r.horizon, drivers)
	if err != nil || w.limits == nil {
		return all, err
	}
	acted := map[string]bool{}
	series.EachRow(all, func(row []float64) {
		w.eachActing(row, func(limit, c int) {
			if first := outputColumn(g, limit); first >= 0 && r.model.Tuning != nil {
				r.raised[first+c] = true
			} else {
				acted[g.Plan().Nodes[limit].Name] = true
			}
		})
	})
	values := mat.DenseCopyOf(all.Slice(0, r.horizon, 0, w.width))
	if names := slices.Sorted(maps.Keys(acted)); names != nil {
		if row := r.firstChange(ctx, g, state, drivers, names, values); row >= 0 {
			r.notef("from row %d on, the forecast is held within the limits of %s", row+1, phrase.List(names))
		}
	}
	return values, nil
}

// firstChange returns the first row of a forecast that would differ without some limits,
// or -1. An ensemble's median often passes over the member that was limited.
func (r *run) firstChange(ctx context.Context, g *graph.Model, state *graph.State, drivers *mat.Dense, limits []string, values *mat.Dense) int {
	free, err := withoutLimits(g, limits)
	if err != nil {
		return 0
	}
	state = state.Clone()
	state.Model = free.Fingerprint() // limits have no state of their own
	other, err := forecastFrom(ctx, free, state, r.horizon, drivers)
	if err != nil {
		return 0
	}
	for i, v := range values.RawMatrix().Data {
		row, c := i/len(r.floored), i%len(r.floored)
		if math.Abs(v-other.At(row, c)) > 1e-6*max(r.ranges[c].Deviation, math.Abs(v)) {
			return row
		}
	}
	return -1
}

// applyFloors keeps a tuned forecast, and the bands of any, from going below zero.
func (r *run) applyFloors(f SeriesForecast) {
	var forecasts, intervals []string
	for c, name := range r.schema.Columns {
		narrowed := false
		for row := 0; r.floored[c] && row < r.horizon; row++ {
			if r.model.Tuning != nil && f.Values.At(row, c) < 0 {
				f.Values.Set(row, c, 0)
				r.raised[c] = true
			}
			centre := f.Values.At(row, c)
			for _, band := range f.Bands {
				if floor := min(centre, 0); band.Low.At(row, c) < floor {
					band.Low.Set(row, c, floor)
					narrowed = true
				}
				band.High.Set(row, c, max(band.High.At(row, c), centre))
			}
		}
		if r.raised[c] {
			forecasts = append(forecasts, name)
		} else if narrowed {
			intervals = append(intervals, name)
		}
	}
	const text = "the %s of %s reached the floor at zero, as it has never been negative; %s lifts the floor"
	if forecasts != nil {
		r.notef(text, "forecast", phrase.List(forecasts), floorOption.Is(FloorNone))
	}
	if intervals != nil {
		r.notef(text, "interval", phrase.List(intervals), floorOption.Is(FloorNone))
	}
}

// hasIntervals reports whether the model's errors were measured. One or two say nothing of the next.
func (m *Model) hasIntervals() bool {
	const fewestRows = 4
	return m.Intervals != nil && m.Intervals.Measured() && (m.Fit == nil || m.Fit.Rows >= fewestRows)
}

// bands returns the intervals of a forecast, without floors. A column whose values
// end early gets those of the longer leads that it is really forecast at.
func (m *Model) bands(past span, values *mat.Dense, levels []float64) ([]Band, error) {
	if len(levels) == 0 {
		return nil, nil
	}
	if !m.hasIntervals() {
		return nil, fmt.Errorf("%w, since it was fitted to too few values to measure errors", ErrNoIntervals)
	}
	intervals := *m.Intervals
	intervals.Columns = slices.Clone(intervals.Columns)
	for c := range intervals.Columns {
		intervals.Columns[c].NonNegative = false
	}
	horizon, width := values.Dims()
	bands, byEnd := blankBands(levels, horizon, width), map[int][]int{}
	for c, life := range past.lifetimes() {
		end := cmp.Or(min(life.To, past.rows), past.rows) // a column without values is held
		byEnd[end] = append(byEnd[end], c)
	}
	for end, columns := range byEnd {
		shorter, skipped := past, past.rows-end
		shorter.rows = end
		history, err := shorter.last(max(intervals.HistoryRows(), 1))
		if err != nil {
			return nil, err
		}
		padded := mat.NewDense(skipped+horizon, width, append(slices.Repeat(values.RawRowView(0), skipped), values.RawMatrix().Data...))
		for _, band := range bands {
			low, high, err := intervals.Around(history, padded, band.Level/100)
			if err != nil {
				return nil, err
			}
			for _, c := range columns {
				band.Low.SetCol(c, mat.Col(nil, c, low)[skipped:])
				band.High.SetCol(c, mat.Col(nil, c, high)[skipped:])
			}
		}
	}
	return bands, nil
}
