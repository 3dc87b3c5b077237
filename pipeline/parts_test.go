package pipeline_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

func pattern(i int) int { return []int{10, 12, 14, 16, 30, 50, 5}[i%7] }

// beside returns a weekly pattern, and a count that has values only in some rows.
func beside(present func(i int) bool) string {
	return "y,other\n" + lines(140, func(i int) []any { return []any{pattern(i), only(present(i), i)} })
}

func TestOneColumnNeverSpoilsAnother(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		o.Horizon = 3
		alone := fitForecast(t, read(t, beside(func(int) bool { return true }), series.Options{Columns: []string{"y"}}), o, ahead(3))[0]
		assert.InDeltaSlice(t, []float64{10, 12, 14}, firstColumn(alone.Values), 1e-3)
		for name, present := range map[string]func(int) bool{
			"late":      func(i int) bool { return i >= 137 },
			"one value": func(i int) bool { return i == 139 },
			"stopped":   func(i int) bool { return i < 70 },
			"sparse":    func(i int) bool { return i%9 == 0 },
		} {
			table := read(t, beside(present), series.Options{})
			assert.Equal(t, firstColumn(alone.Values), firstColumn(fitForecast(t, table, o, ahead(3, 95))[0].Values), name)
			m := fit(t, table, o)
			assert.Equal(t, firstColumn(alone.Values), firstColumn(forecast(t, m, table, ahead(3))[0].Values), name)
			estimates, err := m.Predict(t.Context(), table)
			require.NoError(t, err)
			assert.InDelta(t, 50, estimates[0].Values.At(138, 0), 1e-3, name)
		}
	})
}

func TestAStoppedColumnIsForecastAtItsTrueLead(t *testing.T) {
	t.Parallel()
	step, walk := noise(1), 0.0
	text := "y,old\n" + lines(300, func(i int) []any { walk += step(); return []any{pattern(i), only(i < 200, walk)} })
	table := read(t, text, series.Options{})
	m := fit(t, table, quick)
	late := forecast(t, m, table, ahead(1, 80))[0]
	assert.Contains(t, joined(late.Notices), "old has no value after row 200")
	width := late.Bands[0].High.At(0, 1) - late.Bands[0].Low.At(0, 1)
	assert.Greater(t, width, 8.0, "one step of the walk would give 2.6")
}

func TestALateDriverHasNoEffectOrCostsRowsThatAreNamed(t *testing.T) {
	t.Parallel()
	value := noise(2)
	for first, notice := range map[int]string{137: "d has no effect", 30: "left out 30 rows before d has a value, at row 31"} {
		text := "y,d\n" + lines(143, func(i int) []any { return []any{only(i < 140, pattern(i)), only(i >= first, value())} })
		f := fitForecast(t, read(t, text, series.Options{Drivers: []string{"d"}}), quick, ahead(3))[0]
		assert.InDeltaSlice(t, []float64{10, 12, 14}, firstColumn(f.Values), 1e-3)
		assert.Contains(t, joined(f.Notices), notice)
	}
}

func TestABacktestScoresEachColumnOverItsOwnLifetime(t *testing.T) {
	t.Parallel()
	for notice, present := range map[string]func(int) bool{
		"other has no value after row 70": func(i int) bool { return i < 70 },
		"other is not scored":             func(i int) bool { return i >= 137 },
	} {
		report, err := pipeline.Backtest(t.Context(), read(t, beside(present), series.Options{}), quick, pipeline.BacktestOptions{Horizon: 3})
		require.NoError(t, err)
		assert.Equal(t, "y", report.Scores[0].Column)
		assert.InDelta(t, 0, report.Scores[0].MAE, 1e-9)
		assert.Contains(t, joined(report.Series[0].Notices), notice)
	}
}

func TestOneSeriesNeverSpoilsABatch(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		good := "id,date,y\n" + lines(140, func(i int) []any { return []any{"old", day(i), pattern(i)} })
		text := good + "new," + day(139) + ",7\n" + lines(5, func(i int) []any { return []any{"none", day(i), ""} })
		table := read(t, text, series.Options{ID: "id"})
		m := fit(t, read(t, good, series.Options{ID: "id"}), o)
		for _, list := range [][]pipeline.SeriesForecast{fitForecast(t, table, o, ahead(2, 95)), forecast(t, m, readFor(t, m, text), ahead(2, 95))} {
			assert.InDeltaSlice(t, []float64{10, 12}, firstColumn(list[0].Values), 1e-3)
			assert.Equal(t, []float64{7, 7}, firstColumn(list[1].Values))
			assert.Equal(t, "the last value", list[1].Fallbacks[0].To)
			assert.NotEmpty(t, list[1].Fallbacks[0].Cause)
			assert.True(t, math.IsNaN(list[1].Bands[0].Low.At(0, 0)))
			assert.True(t, math.IsNaN(list[2].Values.At(0, 0)))
			assert.Empty(t, list[2].Fallbacks[0].To)
		}
		report, err := pipeline.Backtest(t.Context(), table, o, pipeline.BacktestOptions{Horizon: 2, Origins: 2})
		require.NoError(t, err)
		assert.Equal(t, 1, report.Scores[0].Series)
		assert.Contains(t, joined(report.Series[1].Notices), "not scored")

		_, err = pipeline.FitForecast(t.Context(), read(t, "id,y\na,1\nb,2\n", series.Options{ID: "id"}), o, ahead(1))
		assert.ErrorContains(t, err, "one row is too few", "a batch of nothing but failures is an error")
	})
}

func TestASeriesTooShortForIntervalsKeepsItsForecast(t *testing.T) {
	t.Parallel()
	text := "id,y\n" + lines(140, func(i int) []any { return []any{"old", pattern(i)} }) + "new,7\nnew,7\n"
	short := fitForecast(t, read(t, text, series.Options{ID: "id"}), quick, ahead(1, 95))[1]
	assert.InDelta(t, 7, short.Values.At(0, 0), 1e-9)
	assert.True(t, math.IsNaN(short.Bands[0].Low.At(0, 0)))
	assert.Contains(t, joined(short.Notices), "no intervals")
}

func TestASeriesKeepsItsOwnStep(t *testing.T) {
	t.Parallel()
	every := func(id string, months int) string {
		return lines(24, func(i int) []any {
			return []any{id, time.Date(2024, time.Month(1+months*(i-24)), 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), i}
		})
	}
	text := "id,date,y\n" + every("m", 1) + every("q", 3)
	table := read(t, text, series.Options{ID: "id"})
	m := fit(t, table, quick)
	for _, list := range [][]pipeline.SeriesForecast{fitForecast(t, table, quick, ahead(3)), forecast(t, m, readFor(t, m, text), ahead(3))} {
		assert.InDeltaSlice(t, []float64{24, 25, 26}, firstColumn(list[1].Values), 1e-6)
		assert.Equal(t, "2024-07-01", list[1].Time(2))
	}
}

func TestMonthsThatWereNeverObservedGetNoValue(t *testing.T) {
	t.Parallel()
	text := "date,y\n" + lines(84, func(i int) []any {
		return []any{time.Date(2012+i/7, time.Month(4+i%7), 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), pattern(i)}
	})
	f := fitForecast(t, read(t, text, series.Options{}), quick, ahead(12, 95))[0]
	assert.Equal(t, []string{"2024-04-01", "2024-10-01", "2025-04-01"}, []string{f.Time(0), f.Time(6), f.Time(7)})
}

func TestScoresNeitherDivideByRoundingNorBorrowAName(t *testing.T) {
	t.Parallel()
	wave := func(rows int) *series.Table {
		return read(t, "y\n"+lines(rows, func(i int) []any { return []any{20 + week(i) + float64(i/95)} }), series.Options{})
	}
	report, err := pipeline.Backtest(t.Context(), wave(100), small, pipeline.BacktestOptions{Horizon: 5, Season: 7})
	require.NoError(t, err)
	require.Len(t, report.Scores, 3)
	assert.Nil(t, report.Scores[1].MASE)
	for _, season := range []int{1, 52} {
		report, err = pipeline.Backtest(t.Context(), wave(39), small, pipeline.BacktestOptions{Horizon: 3, Season: season})
		require.NoError(t, err)
		assert.Len(t, report.Scores, 2, "there is no seasonal_naive")
	}
}

func TestASeriesThatLacksAColumnKeepsTheOthers(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		shops := func(lacking string) string {
			return "id,y,z\n" + lines(12*140, func(i int) []any {
				id := fmt.Sprint("shop", i/140)
				return []any{id, pattern(i), only(id != lacking, 100+week(i))}
			})
		}
		table := read(t, shops("shop3"), series.Options{ID: "id"})
		m := fit(t, table, o)
		list := forecast(t, m, table, ahead(2))
		assert.InDeltaSlice(t, []float64{10, 12}, firstColumn(list[3].Values), 1e-2)
		assert.True(t, math.IsNaN(list[3].Values.At(0, 1)))

		table = readFor(t, m, shops(""))
		list = forecast(t, update(t, m, table), table, ahead(2))
		assert.InDelta(t, 100+week(1), list[3].Values.At(1, 1), 1e-2, "once it has the column, it shares the model")
	})
}

func TestASearchNamesAColumnThatCostsRows(t *testing.T) {
	search := func(present func(i int) bool) (*pipeline.Search, error) {
		return pipeline.NewSearch(read(t, beside(present), series.Options{}), small, nil, func(rows int) int { return rows / 2 })
	}
	_, err := search(func(i int) bool { return i >= 137 })
	require.ErrorContains(t, err, `covers only 3 of the 140 rows of "y"`)
	s, err := search(func(i int) bool { return i < 70 })
	require.NoError(t, err)
	assert.Contains(t, joined(s.Notices), `covers only 70 of the 140 rows of "y"`)
}

func TestASeriesTooLargeToScaleIsNamed(t *testing.T) {
	shops := func(unit float64) string {
		return "id,y\n" + lines(280, func(i int) []any { return []any{i / 140, float64(pattern(i)) * math.Pow(unit, float64(i/140))} })
	}
	m := fit(t, read(t, shops(1000), series.Options{ID: "id"}), small)
	list := forecast(t, m, read(t, shops(1e300), series.Options{Schema: m.Schema, NoCodes: true}), ahead(1))
	assert.InDelta(t, 10, list[0].Values.At(0, 0), 1e-2)
	assert.Equal(t, 5e300, list[1].Values.At(0, 0))
	assert.NotEmpty(t, list[1].Fallbacks[0].Cause)
}

func TestASharedModelDoesWithoutAColumnOnlyIfItCan(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		shops := func(lacking string, cells func(i int) (y, z float64)) string {
			return "id,y,z\n" + lines(2*280, func(i int) []any {
				id := fmt.Sprint("shop", i/280)
				y, z := cells(i)
				return []any{id, y, only(id != lacking, z)}
			})
		}
		forecastLacking := func(cells func(i int) (y, z float64)) pipeline.SeriesForecast {
			m := fit(t, read(t, shops("", cells), series.Options{ID: "id"}), o)
			return forecast(t, m, readFor(t, m, shops("shop1", cells)), ahead(2, 95))[1]
		}
		e := noise(1)
		f := forecastLacking(func(i int) (y, z float64) { return 100 + week(i) + e()/4, 50 + e() })
		assert.InDeltaSlice(t, []float64{100, 100 + week(1)}, firstColumn(f.Values), 1.5)
		assert.True(t, math.IsNaN(f.Values.At(0, 1)) && math.IsNaN(f.Bands[0].Low.At(0, 0)))
		assert.Equal(t, []pipeline.Fallback{{Column: "z", Cause: `the column "z" has no value in the history`}}, f.Fallbacks)

		// Here y is a random walk that follows z, and the named model is lost without it.
		walk := []float64{0}
		for len(walk) <= 2*280 {
			walk = append(walk, walk[len(walk)-1]+e())
		}
		f = forecastLacking(func(i int) (y, z float64) { return walk[i], walk[i+1] })
		assert.InDelta(t, walk[2*280-1], f.Values.At(0, 0), 0.2)
		assert.True(t, o.Tunes() || len(f.Fallbacks) == 2)
	})
}
