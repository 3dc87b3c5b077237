package pipeline_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

// shop returns the first days of a series that grows, and has a weekly season.
func shop(id string, level float64, days int) string {
	step := noise(uint64(level))
	return lines(days, func(i int) []any { return []any{id, day(i), level + float64(i)/50 + week(i) + step()} })
}

const shops = "id,date,y\n"

func update(t *testing.T, m *pipeline.Model, table *series.Table) *pipeline.Model {
	t.Helper()
	updated, err := m.Update(t.Context(), table, nil)
	require.NoError(t, err)
	return reload(t, updated)
}

func withPenaltyOf(m *pipeline.Model, o pipeline.Options) pipeline.Options {
	o.Set = append(slices.Clip(o.Set), factories.Setting{Key: "readout_alpha", Value: fmt.Sprint(m.Fit.Validation.Penalty)})
	return o
}

func TestANamedModelUpdatedWithAYearMatchesAFreshFit(t *testing.T) {
	t.Parallel()
	o := small
	o.Horizon, o.Washout = 7, new(20)
	m := fit(t, read(t, shops+shop("a", 50, 365)+shop("b", 5000, 365), series.Options{ID: "id"}), o)
	longer := readFor(t, m, shops+shop("a", 50, 730)+shop("b", 5000, 730))
	got, want := update(t, m, longer), fit(t, longer, withPenaltyOf(m, o))
	assert.Equal(t, want.Ranges, got.Ranges)
	assert.Equal(t, want.History, got.History)
	assert.Equal(t, want.Intervals, got.Intervals)
	assert.Equal(t, forecast(t, want, longer, ahead(7))[1].Values, forecast(t, got, longer, ahead(7))[1].Values)
}

func TestATunedModelUpdatedWithAYearMatchesAFreshFitOfItsRecipes(t *testing.T) {
	t.Parallel()
	o := quick
	o.Horizon = 7
	first := read(t, shops+shop("a", 50, 365), series.Options{ID: "id"})
	m := fit(t, first, o)
	longer := readFor(t, m, shops+shop("a", 50, 730))
	updated := update(t, m, longer)
	assert.Equal(t, m.Tuning.Groups, updated.Tuning.Groups)
	assert.NotEqual(t, m.Intervals, updated.Intervals)

	rows, err := longer.Series[0].Values(0, 730)
	require.NoError(t, err)
	fresh, err := (&auto.Result{Model: m.Graph, Report: *m.Tuning, Intervals: m.Intervals}).Refit(t.Context(), rows)
	require.NoError(t, err)
	want, err := fresh.Model.Forecast(t.Context(), rows, 7)
	require.NoError(t, err)
	assert.Equal(t, want, forecast(t, updated, longer, ahead(7))[0].Values)

	// Nothing of the longer table stays in a model that goes back to the first.
	again := update(t, updated, first)
	assert.Equal(t, forecast(t, m, first, ahead(7))[0].Values, forecast(t, again, first, ahead(7))[0].Values)
	assert.InEpsilon(t, m.Intervals.Columns[0].Size[0], again.Intervals.Columns[0].Size[0], 0.2)
}

func TestARegressionAndAClassifierAreUpdated(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		gain := func(factor float64) string {
			x := noise(1)
			return "x,y\n" + lines(200, func(int) []any { x := x(); return []any{x, factor * x} })
		}
		m := fit(t, read(t, gain(2), series.Options{Targets: []string{"y"}}), o)
		later := readFor(t, m, gain(5))
		list, err := update(t, m, later).Predict(t.Context(), later)
		require.NoError(t, err)
		last, err := later.Series[0].Values(199, 200)
		require.NoError(t, err)
		assert.InDelta(t, last.At(0, 1), list[0].Values.At(199, 0), 1e-3)
		_, err = m.Update(t.Context(), readFor(t, m, "x\n1\n2\n"), nil)
		require.ErrorContains(t, err, `"y" has no value`)

		takes := func(labels ...string) string {
			return "take,kind,x\n" + lines(240, func(i int) []any {
				return []any{i / 20, labels[i/20%2], math.Sin(float64(i) * []float64{0.3, 2}[i/20%2])}
			})
		}
		if !o.Tunes() {
			o.Factory = "classifier"
		}
		m = fit(t, read(t, takes("p", "q"), series.Options{ID: "take", Label: "kind"}), o)
		later = readFor(t, m, takes("q", "p"))
		list, err = update(t, m, later).Predict(t.Context(), later)
		require.NoError(t, err)
		assert.Equal(t, []string{"q", "p"}, []string{list[0].Label, list[1].Label})
	})
}

func TestSeparateModelsServeTheirOwnSeries(t *testing.T) {
	eachDesign(t, func(t *testing.T, o pipeline.Options) {
		o.Horizon = 3
		table := read(t, shops+shop("b", 50, 100)+shop("a", 900, 100), series.Options{ID: "id"})
		want := fitForecast(t, table, o, ahead(3, 80))
		o.Separate = true
		m := fit(t, table, o)
		for i, got := range forecast(t, m, table, ahead(3, 80)) {
			assert.Equal(t, want[i].Values, got.Values)
			assert.Equal(t, want[i].Bands, got.Bands)
		}

		later := readFor(t, m, shops+shop("b", 50, 120)+shop("c", 300, 120))
		assert.Contains(t, forecast(t, m, later, ahead(3))[1].Fallbacks[0].Cause, "not fitted to this series")
		updated, err := m.Update(t.Context(), later, nil)
		require.NoError(t, err)
		assert.Contains(t, joined(updated.AllNotices()), `added a model for 1 new series: "c"`)
		assert.Contains(t, joined(updated.AllNotices()), `kept the earlier model of 1 series: "a"`)
		updated = reload(t, updated)
		assert.InDelta(t, 302.4+week(120), forecast(t, updated, later, ahead(1))[1].Values.At(0, 0), 3)
		assert.Equal(t, want[1].Values, forecast(t, updated, table, ahead(3))[1].Values)
	})
}

func TestASavedModelIsScoredOnlyOnLaterRows(t *testing.T) {
	t.Parallel()
	for _, reading := range []series.Options{{ID: "id"}, {ID: "id", NoTime: true}} {
		m := fit(t, read(t, shops+shop("a", 50, 200), reading), small)
		o := pipeline.BacktestOptions{Horizon: 4, Origins: 3, Levels: []float64{80}, Rows: true}
		table := readFor(t, m, shops+shop("a", 50, 220))
		report, err := m.Backtest(t.Context(), table, o)
		require.NoError(t, err)
		scored := report.Series[0]
		assert.Equal(t, []string{table.Series[0].Time(200), table.Series[0].Time(208), table.Series[0].Time(216)}, scored.Origins)
		require.Len(t, scored.Rows, 12)
		sum := 0.0
		for _, row := range scored.Rows {
			sum += math.Abs(row.Truth - row.Forecast)
		}
		assert.InDelta(t, report.Scores[0].MAE, sum/12, 1e-12)
		before := readFor(t, m, shops+shop("a", 50, 200))
		assert.Equal(t, forecast(t, m, before, ahead(4))[0].Values.At(3, 0), scored.Rows[3].Forecast)

		_, err = m.Backtest(t.Context(), before, o)
		assert.ErrorContains(t, err, "give a table with later rows")
	}
}
