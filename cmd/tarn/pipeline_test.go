package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

// readFor loads a model, and reads a table for it.
func (f folder) readFor(model, data string) (*pipeline.Model, *series.Table) {
	m, err := pipeline.Load(f.path(model))
	require.NoError(f, err)
	table, err := m.ReadFile(f.Context(), f.path(data))
	require.NoError(f, err)
	return m, table
}

func (f folder) forecastInGo(model, data string, o pipeline.ForecastOptions) string {
	m, table := f.readFor(model, data)
	forecast, err := m.Forecast(f.Context(), table, o)
	require.NoError(f, err)
	var out strings.Builder
	require.NoError(f, forecast.WriteCSV(&out))
	return out.String()
}

// shops is dated series whose sales, about 10 or about 5000, follow a wave and a
// price. Each ends in 3 rows that have only the price.
func shops() string {
	const rows = 100
	price := noise(6 * rows)
	return table("shop,date,sales,price,size", len(price), func(i int) []any {
		shop, row := i/rows, i%rows
		var sales any = []float64{10, 5000}[shop%2] * (1 + 0.1*wave(row) - 0.01*price[i] + 0.002*price[len(price)-1-i])
		if row >= rows-3 {
			sales = ""
		}
		return []any{"abcdef"[shop : shop+1], day(row), sales, price[i], []string{"small", "large"}[shop%2]}
	})
}

func TestGoGivesTheCommandsNumbersForEveryKindOfModel(t *testing.T) {
	if !strings.Contains(newFolder(t).ok("--version").out, simd.Name()+" kernels") {
		t.Skip("a build tag gave this test other kernels than the command's, so they round differently")
	}
	t.Parallel()
	units := []factories.Setting{{Key: "reservoir_size", Value: "40"}}
	named, tuned := pipeline.Options{Factory: "classic_esn", Set: units}, pipeline.Options{Effort: auto.Quick}
	plain := series.Options{Columns: []string{"sales"}}
	driven := series.Options{Columns: []string{"sales"}, Drivers: []string{"price"}}
	targets := series.Options{Columns: []string{"price"}, Targets: []string{"sales"}}
	labelled := series.Options{Columns: []string{"sales"}, Label: "size"}
	for _, c := range []struct {
		flags   string
		reading series.Options
		fit     pipeline.Options
	}{
		{"--columns sales --effort quick", plain, tuned},
		{"--columns sales --drivers price" + small, driven, named},
		{"--columns sales --drivers price --spec linear.yaml --scale shared", driven, pipeline.Options{Spec: linear, Scale: pipeline.ScaleShared}},
		{"--columns price --targets sales --effort quick", targets, tuned},
		{"--columns price --targets sales" + small, targets, named},
		{"--columns sales --label size --effort quick", labelled, tuned},
		{"--columns sales --label size --factory classifier --set reservoir_size=40", labelled, pipeline.Options{Factory: "classifier", Set: units}},
	} {
		t.Run(c.flags, func(t *testing.T) {
			f := newFolder(t)
			f.write("shops.csv", shops())
			f.write("linear.yaml", linear)
			f.ok("fit shops.csv --id shop --out command.tarn " + c.flags)

			c.reading.ID = "shop"
			table, err := series.ReadFile(t.Context(), f.path("shops.csv"), c.reading)
			require.NoError(t, err)
			fitted, err := pipeline.Fit(t.Context(), table, c.fit)
			require.NoError(t, err)
			require.NoError(t, fitted.Save(f.path("go.tarn")))
			assert.Equal(t, f.ok("inspect command.tarn").out, f.ok("inspect go.tarn").out)

			m, table := f.readFor("go.tarn", "shops.csv")
			if m.Task() == pipeline.Forecaster {
				assert.Equal(t, f.ok("forecast shops.csv --model command.tarn --horizon 3 --level 80,95").out,
					f.forecastInGo("go.tarn", "shops.csv", pipeline.ForecastOptions{Horizon: 3, Levels: []float64{80, 95}}))
			}
			predictions, err := m.Predict(t.Context(), table)
			require.NoError(t, err)
			var values []float64
			for _, p := range predictions {
				if p.Values == nil {
					values = append(values, p.Probabilities[slices.Index(m.Classes, "small")])
				} else {
					values = append(values, slices.DeleteFunc(p.Values.RawMatrix().Data, math.IsNaN)...)
				}
			}
			column := "sales"
			if m.Task() == pipeline.Classifier {
				column = "small"
			}
			assert.InDeltaSlice(t, f.ok("predict shops.csv --model command.tarn").numbers(column), values, 1e-9)
		})
	}
}

func TestNoLoaderLosesASeriesOwnScale(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("shops.csv", shops())
	for _, scale := range []string{"each", "shared"} {
		f.ok("fit shops.csv --id shop --columns sales --effort quick --out m.tarn --scale " + scale)
		const line = "forecast shops.csv --horizon 2 --level 95 --model "
		want := f.ok(line + "m.tarn")
		assert.InDelta(t, 5000, want.numbers("sales")[2], 1000)

		m, _ := f.readFor("m.tarn", "shops.csv")
		require.NoError(t, m.Save(f.path("again.tarn")))
		assert.Equal(t, want.out, f.ok(line+"again.tarn").out)

		tuned, err := auto.Load(f.path("m.tarn"))
		if scale == "each" {
			require.ErrorContains(t, err, "pipeline.Load")
			continue
		}
		require.NoError(t, err)
		require.NoError(t, tuned.Save(f.path("auto.tarn")))
		assert.Equal(t, f.ok("inspect m.tarn").out, f.ok("inspect auto.tarn").out)
	}
}

func TestAModelRemembersHowItsTableWasRead(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("gaps.csv", table("date,y", 200, func(i int) []any {
		if i%40 == 37 {
			return []any{day(i), -999}
		}
		return []any{day(i), 100 + wave(i)}
	}))
	f.write("thousands.tsv", table("date\ty", 200, func(i int) []any { return []any{fmt.Sprintf("%s\t%.3f", day(i), 5+wave(i)/10)} }))
	for _, c := range []struct {
		file, flag string
		level      float64
	}{{"gaps.csv", " --na -999", 100}, {"thousands.tsv", " --decimal ,", 5000}} {
		f.ok("fit --out m.tarn " + c.file + c.flag + small)
		line := "forecast --model m.tarn --horizon 1 " + c.file
		want := f.ok(line + c.flag)
		assert.InEpsilon(t, c.level, want.numbers("y")[0], 0.1)
		assert.Equal(t, want.out, f.ok(line).out)
		assert.Equal(t, want.out, f.forecastInGo("m.tarn", c.file, pipeline.ForecastOptions{Horizon: 1}))

		m, _ := f.readFor("m.tarn", c.file)
		misread, err := series.ReadFile(t.Context(), f.path(c.file), series.Options{NoCodes: true})
		require.NoError(t, err)
		_, err = m.Forecast(t.Context(), misread, pipeline.ForecastOptions{Horizon: 1})
		assert.ErrorContains(t, err, "Model.ReadFile")
	}
}

func TestGoRefusesWhatTheCommandRefuses(t *testing.T) {
	t.Parallel()
	f, o := newFolder(t), pipeline.ForecastOptions{Horizon: 1}
	row := func(i int) []any { return []any{wave(i), 100 * wave(i+5)} }
	f.write("ab.csv", table("a,b", 300, row))
	f.write("ba.csv", table("b,a", 300, row))
	f.write("one.csv", table("a,b", 1, row))
	f.ok("fit ab.csv --out m.tarn" + small)
	f.fails(1, "forecast one.csv --model m.tarn --horizon 1", "too short to synchronise")

	m, one := f.readFor("m.tarn", "one.csv")
	_, err := m.Forecast(t.Context(), one, o)
	assert.ErrorContains(t, err, "too short to synchronise")
	_, err = pipeline.FitForecast(t.Context(), one, pipeline.Options{}, o)
	assert.ErrorContains(t, err, "one row is too few")

	f.write("capitals.csv", table("B,A", 300, func(i int) []any { return []any{row(i)[1], row(i)[0]} }))
	m, capitals := f.readFor("m.tarn", "capitals.csv")
	_, err = m.Forecast(t.Context(), capitals, o)
	assert.NoError(t, err)

	swapped, err := series.ReadFile(t.Context(), f.path("ba.csv"), series.Options{})
	require.NoError(t, err)
	_, err = m.Predict(t.Context(), swapped)
	assert.ErrorContains(t, err, "the model's columns")
}

func TestASweepChoosesThePenaltyOnlyIfNoTrialHasItsOwn(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("y.csv", twoWaves(200))
	for param, chooses := range map[string]bool{"leak_rate=0.5,1": true, "readout_alpha=1e-6,1": false, "readout_objective=ridge,adamw": false} {
		log := f.ok("sweep y.csv --horizon 2 --param " + param + small).log
		assert.Equal(t, chooses, strings.Contains(log, "each fit chose its own penalty"), param)
	}
}

func TestAnUnstableDefaultPenaltyIsReplacedAndReported(t *testing.T) {
	t.Parallel()
	f, steps, at := newFolder(t), noise(3600), [3]float64{}
	f.write("walk.csv", table("a,b,c", 1200, func(i int) []any {
		for c := range at {
			at[c] += steps[3*i+c]
		}
		return []any{at[0], at[1], at[2]}
	}))
	f.write("cubed.yaml", `nodes:
  y: {type: input, width: feedback_size}
  scaled: {type: standardize, inputs: y}
  reservoir: {type: esn_layer, inputs: scaled, units: 500}
  cubed: {type: power, inputs: reservoir, exponent: 3}
  both: {type: concatenate, inputs: [scaled, cubed]}
  output: {type: readout, inputs: both}
feeds:
  - {from: output, to: y}
`)
	const line = "forecast walk.csv --spec cubed.yaml --horizon 300"
	assert.Contains(t, f.ok(line).log, "since the default left the loop unstable")
	f.fails(1, line+" --choose-penalty=false", "ran away")
}
