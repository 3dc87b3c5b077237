package pipeline_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

// isHoliday marks about one day in 28, in a pattern that no season of the tuner follows.
func isHoliday(i int) bool { return i*i%37 == 4 && i%3 > 0 }

func someHolidays() *series.Holidays {
	list := &series.Holidays{Name: "Erewhon", FirstYear: 2022, LastYear: 2025}
	for i := range 1400 {
		if isHoliday(i) {
			list.Add(time.Date(2022, 1, 1+i, 0, 0, 0, 0, time.UTC))
		}
	}
	return list
}

// sales grow, follow the week and the year, and fall on a holiday.
func sales(i int) float64 {
	y := 100 + 0.03*float64(i) + week(i) + 20*math.Cos(2*math.Pi*float64(i)/365.25)
	if isHoliday(i) {
		y -= 40
	}
	return y
}

// dailySales returns that many days of sales, of which a few are absent.
func dailySales(days int) string {
	e := noise(1)
	text := "day,sales\n"
	for i := range days {
		if y := sales(i) + e(); i%100 != 50 {
			text += lines(1, func(int) []any { return []any{day(i), y} })
		}
	}
	return text
}

func TestAModelKnowsItsCalendarEverywhere(t *testing.T) {
	t.Parallel()
	o := quick
	o.Holidays, o.Horizon = someHolidays(), 60
	m := fit(t, read(t, dailySales(900), series.Options{}), o)
	require.True(t, m.ReadsCalendar())
	follows := func(m *pipeline.Model, days int) {
		for r, y := range firstColumn(forecast(t, m, readFor(t, m, dailySales(days)), ahead(60))[0].Values) {
			require.InDelta(t, sales(days+r), y, 5, "day %d", days+r)
		}
	}
	follows(m, 900)

	later := readFor(t, m, dailySales(1000))
	predictions, err := m.Predict(t.Context(), later)
	require.NoError(t, err)
	estimates := firstColumn(predictions[0].Values)
	require.InDelta(t, forecast(t, m.KeepingOutliers(), readFor(t, m, dailySales(999)), ahead(1))[0].Values.At(0, 0), estimates[len(estimates)-1], 1e-9)

	stream, err := series.NewStream(strings.NewReader(dailySales(1000)), series.Options{Schema: m.Schema})
	require.NoError(t, err)
	p, err := m.NewPredictor(&stream.Schema)
	require.NoError(t, err)
	var streamed []float64
	for row, err := range stream.Rows() {
		require.NoError(t, err)
		estimate, err := p.Step(row)
		require.NoError(t, err)
		streamed = append(streamed, estimate...)
	}
	require.NoError(t, stream.Close())
	require.Equal(t, estimates[1:], streamed[1:])

	report, err := m.Backtest(t.Context(), later, pipeline.BacktestOptions{Horizon: 30, Origins: 1})
	require.NoError(t, err)
	require.Equal(t, forecast(t, m, readFor(t, m, dailySales(970)), ahead(30))[0].Values, report.Series[0].Last.Values)

	updated, err := m.Update(t.Context(), later, nil)
	require.NoError(t, err)
	follows(reload(t, updated), 1000)
	_, err = m.Update(t.Context(), readFor(t, m, dailySales(200)), nil)
	require.ErrorContains(t, err, "follows the time of year")

	undated := read(t, "sales\n"+lines(900, func(i int) []any { return []any{sales(i)} }), series.Options{})
	_, err = m.Forecast(t.Context(), undated, ahead(5))
	require.ErrorContains(t, err, "have no dates")
	_, err = m.Predict(t.Context(), undated)
	require.ErrorContains(t, err, "have no dates")
	_, err = m.Update(t.Context(), undated, nil)
	require.ErrorContains(t, err, "have no dates")
	_, err = pipeline.Fit(t.Context(), undated, o)
	require.ErrorContains(t, err, "needs rows with dates")
	_, err = m.Forecast(t.Context(), later, ahead(600))
	require.ErrorContains(t, err, "known from 2022 to 2025")
}

func TestACalendarWithoutEffectIsLeftOut(t *testing.T) {
	t.Parallel()
	e, y := noise(2), 0.0
	o := quick
	o.Holidays = someHolidays()
	m, err := pipeline.Fit(t.Context(), read(t, "day,y\n"+lines(800, func(i int) []any { y += e(); return []any{day(i), y} }), series.Options{}), o)
	require.NoError(t, err)
	require.False(t, m.ReadsCalendar())
	require.Equal(t, 1, m.Graph.InputWidth())
	require.Contains(t, joined(m.Notices), "the holidays of Erewhon showed no effect")
}

func TestADriverMayRaiseTheLoadAtBothOfItsEnds(t *testing.T) {
	t.Parallel()
	const rows, horizon = 1200, 30
	e, temperature, load := noise(3), 0.0, []float64{}
	text := "load,temperature\n" + lines(rows+horizon, func(i int) []any {
		temperature = 0.6*temperature + 4*e()
		load = append(load, 100+3*math.Abs(temperature))
		return []any{only(i < rows, load[i]+e()), 18 + temperature}
	})
	f := fitForecast(t, read(t, text, series.Options{Drivers: []string{"temperature"}}), quick, ahead(horizon))[0]
	require.InDeltaSlice(t, load[rows:], firstColumn(f.Values), 3.5) // the load spans about 40
}
