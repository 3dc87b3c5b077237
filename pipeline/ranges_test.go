package pipeline_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

// around returns rows that wander about a level, which may change from row to row.
func around(seed uint64, rows int, level func(i int) float64) string {
	step, off := noise(seed), 0.0
	return "y\n" + lines(rows, func(i int) []any { off = 0.6*off + 0.8*step(); return []any{level(i) + off} })
}

func flat(level float64) func(int) float64 { return func(int) float64 { return level } }

func TestASavedModelFollowsAShiftedLevel(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		o.Horizon = 14
		m := fit(t, read(t, around(1, 600, flat(50)), series.Options{}), o)
		for name, level := range map[string]func(int) float64{
			"as before": flat(50), "higher": flat(60), "a little higher": flat(54), "negative": flat(-500),
			"since 30 rows": func(i int) float64 { return 50 + 20*float64(i/270) },
		} {
			f := forecast(t, m, readFor(t, m, around(2, 300, level)), ahead(14, 95))[0]
			assert.InDelta(t, level(299), f.Values.At(13, 0), 1, name)
			assert.InDelta(t, 4.5, f.Bands[0].High.At(13, 0)-f.Bands[0].Low.At(13, 0), 2, name)
			assert.Equal(t, name == "as before", f.Notices == nil, name)
		}
		f := forecast(t, m, readFor(t, m, around(2, 300, func(i int) float64 { return 50 + 20*float64(i/299) })), ahead(1))[0]
		assert.Contains(t, joined(f.Notices), "the last value of y is far outside")
	})
}

func TestAModelThatCannotFollowSaysToFitAgain(t *testing.T) {
	t.Parallel()
	m := fit(t, read(t, around(1, 600, flat(50)), series.Options{}), small)
	steep := readFor(t, m, around(2, 300, func(i int) float64 { return 50 + 2*float64(i) }))
	_, err := m.Forecast(t.Context(), steep, ahead(5))
	require.ErrorIs(t, err, pipeline.ErrOutside)
	_, err = m.Predict(t.Context(), readFor(t, m, around(2, 300, flat(90))))
	require.ErrorIs(t, err, pipeline.ErrOutside)

	old := reload(t, m, "ranges", "training")
	same := readFor(t, m, around(2, 300, flat(50)))
	assert.Equal(t, forecast(t, m, same, ahead(5))[0].Values, forecast(t, old, same, ahead(5))[0].Values)
	_, err = old.Forecast(t.Context(), readFor(t, m, around(2, 300, flat(60))), ahead(14))
	assert.ErrorIs(t, err, pipeline.ErrOutside, "a file without ranges is judged by its scaler")
}

func TestAHistoryDisprovesAFloor(t *testing.T) {
	t.Parallel()
	days := func(mean float64) string {
		return around(3, 480, func(i int) float64 { return mean + 5*math.Sin(2*math.Pi*float64(i)/24) })
	}
	m := fit(t, read(t, days(13), series.Options{}), quick)
	for _, m := range []*pipeline.Model{m, reload(t, m, "ranges", "training")} {
		f, err := m.Forecast(t.Context(), readFor(t, m, days(-5)), ahead(1, 95))
		if m.Ranges == nil && err != nil {
			assert.ErrorIs(t, err, pipeline.ErrOutside)
			continue
		}
		require.NoError(t, err)
		assert.InDelta(t, -5, f.Series[0].Values.At(0, 0), 2)
		assert.Less(t, f.Series[0].Bands[0].Low.At(0, 0), f.Series[0].Values.At(0, 0)-1)
	}
}

func TestAFloorIsReportedAndCanBeLifted(t *testing.T) {
	t.Parallel()
	table := read(t, around(4, 200, func(i int) float64 { return 2050 - 10*float64(i) }), series.Options{})
	f := fitForecast(t, table, quick, ahead(30))[0]
	assert.Zero(t, f.Values.At(29, 0))
	assert.Contains(t, joined(f.Notices), "reached the floor at zero")

	lifted, signed := ahead(30, 80), quick
	lifted.Floor, signed.Floor = pipeline.FloorNone, pipeline.FloorNone
	for _, f := range []pipeline.SeriesForecast{
		fitForecast(t, table, quick, lifted)[0],
		forecast(t, fit(t, table, quick), table, lifted)[0],
		forecast(t, fit(t, table, signed), table, ahead(30, 80))[0],
	} {
		assert.InDelta(t, -240, f.Values.At(29, 0), 10)
		assert.Less(t, f.Bands[0].Low.At(29, 0), f.Values.At(29, 0))
		assert.NotContains(t, joined(f.Notices), "floor")
	}
}

func TestAClampThatChangesAForecastIsReported(t *testing.T) {
	t.Parallel()
	o := pipeline.Options{Spec: `nodes:
  y: {type: input, width: feedback_size}
  next: {type: readout, inputs: y}
  tank: {type: clamp, max: 104.5, inputs: next}
feeds:
  - {from: tank, to: y}
`}
	table := read(t, "y\n"+lines(100, func(i int) []any { return []any{i} }), series.Options{Columns: []string{"y"}})
	assert.Empty(t, fitForecast(t, table, o, ahead(5))[0].Notices)
	assert.Contains(t, joined(fitForecast(t, table, o, ahead(9))[0].Notices), "from row 6 on, the forecast is held within the limits of tank")
}

// priced returns 300 rows of sales at prices that a function draws, then the future prices.
func priced(t *testing.T, price func(u float64) float64, sales func(i int, price float64) float64, future ...float64) *series.Table {
	rng := rand.New(rand.NewPCG(5, 5))
	return read(t, "sales,price\n"+lines(300+len(future), func(i int) []any {
		if i >= 300 {
			return []any{"", future[i-300]}
		}
		p := price(rng.Float64())
		return []any{sales(i, p) + 0.5*rng.NormFloat64(), p}
	}), series.Options{Drivers: []string{"price"}, NoCodes: true})
}

func oneToTwo(u float64) float64 { return 1 + u }

func TestALinearEffectIsContinuedAndACurvedOneRefused(t *testing.T) {
	t.Parallel()
	straight := priced(t, oneToTwo, func(_ int, p float64) float64 { return 100 - 30*p }, 2, 2.5, 3, 0.5)
	f := fitForecast(t, straight, quick, ahead(4))[0]
	assert.InDeltaSlice(t, []float64{40, 25, 10, 85}, firstColumn(f.Values), 2)
	assert.Contains(t, joined(f.Notices), "its linear effect is continued")
	old := reload(t, fit(t, straight, quick), "ranges", "training")
	assert.InDeltaSlice(t, []float64{40, 25, 10, 85}, firstColumn(forecast(t, old, straight, ahead(4))[0].Values), 2)

	_, err := pipeline.FitForecast(t.Context(), priced(t, oneToTwo, func(_ int, p float64) float64 { return 100 / p }, 3), quick, ahead(1))
	assert.ErrorIs(t, err, pipeline.ErrOutside)
}

func TestADriverWithNoShownEffectHasNone(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		for name, price := range map[string]func(float64) float64{
			"fixed":   func(float64) float64 { return 19.99 },
			"rounded": func(u float64) float64 { return []float64{19.99, float64(float32(19.99))}[int(2*u)] },
			"idle":    func(u float64) float64 { return 19.99 + u/100 },
		} {
			table := priced(t, price, func(i int, _ float64) float64 { return 100 + week(i) }, 29, 29, 29)
			f := fitForecast(t, table, o, ahead(3))[0]
			assert.InDeltaSlice(t, []float64{100 + week(300), 100 + week(301), 100 + week(302)}, firstColumn(f.Values), 1.5, name)
			assert.Regexp(t, "no effect", joined(f.Notices), name)
		}
	})
}

func TestARegressionFollowsOrWithholdsOutsideItsRange(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(6, 6))
	for _, power := range []float64{1, 3} {
		rows := func(count int, x func(int) float64) string {
			return lines(count, func(i int) []any { x := x(i); return []any{x, 10 * math.Pow(x, power)} })
		}
		inside := func(int) float64 { return 1 + rng.Float64() }
		m := fit(t, read(t, "x,y\n"+rows(300, inside), series.Options{Targets: []string{"y"}}), small)
		list, err := m.Predict(t.Context(), readFor(t, m, "x,y\n"+rows(50, inside)+rows(1, flat(3))))
		require.NoError(t, err)
		if estimate := list[0].Values.At(50, 0); power == 1 {
			assert.InDelta(t, 30, estimate, 0.1)
		} else {
			assert.True(t, math.IsNaN(estimate))
		}
	}
}

func TestAnOptionThatCanHaveNoEffectIsRefused(t *testing.T) {
	t.Parallel()
	text := "x,y\n" + lines(50, func(i int) []any { return []any{math.Sin(float64(i)), math.Cos(float64(i))} })
	both, regression := read(t, text, series.Options{}), read(t, text, series.Options{Targets: []string{"y"}})
	set := func(key, value string) []factories.Setting { return []factories.Setting{{Key: key, Value: value}} }
	for message, c := range map[string]struct {
		table *series.Table
		pipeline.Options
	}{
		"Seasons is for automatic tuning":     {both, pipeline.Options{Factory: "ngrc", Seasons: []float64{7}}},
		"driver_scale has no effect":          {both, pipeline.Options{Factory: "ott_esn", Set: set("driver_scale", "2")}},
		"since bias is false":                 {both, pipeline.Options{Factory: "ott_esn", Set: append(set("bias", "false"), set("bias_scale", "1")...)}},
		"increment has no effect":             {regression, pipeline.Options{Factory: "ngrc", Set: set("increment", "false")}},
		"Horizon is for forecasters":          {regression, pipeline.Options{Horizon: 3}},
		"r.driver_scale has no effect, since": {both, pipeline.Options{Spec: "nodes:\n  y: {type: input, width: feedback_size}\n  r: {type: esn_layer, driver_scale: 2, inputs: y}\n"}},
	} {
		_, err := pipeline.Fit(t.Context(), c.table, c.Options)
		require.ErrorContains(t, err, message)
		assert.ErrorAs(t, err, new(pipeline.OptionError))
	}
}

func TestABacktestRefusesAnOptionThatCanHaveNoEffect(t *testing.T) {
	o := small
	o.KeepOutliers = true
	_, err := pipeline.Backtest(t.Context(), read(t, around(1, 100, flat(5)), series.Options{}), o, pipeline.BacktestOptions{Horizon: 2})
	assert.ErrorContains(t, err, "is for automatic tuning")
}
