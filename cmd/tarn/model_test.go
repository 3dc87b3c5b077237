package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/trainers"
)

// inspection is the part of 'tarn inspect --json' that tests read.
type inspection struct {
	Task   string
	Nodes  []struct{ Settings map[string]string }
	Schema series.Schema
	Report trainers.Report
	Tuning auto.Report
}

func TestASavedModelKnowsItsColumns(t *testing.T) {
	f := newFolder(t)
	row := func(i int) []any { return []any{day(i), wave(i), 100 * wave(i+5)} }
	f.write("ab.csv", table("date,a,b", 400, row))
	f.ok("fit ab.csv --horizon 5 --out m.tarn" + small)
	want := f.ok("forecast ab.csv --horizon 5" + small).out
	assert.Equal(t, want, f.ok("forecast ab.csv --horizon 5 --model m.tarn").out)

	f.write("ba.csv", table("b,note,date,a", 400, func(i int) []any { return []any{row(i)[2], "x", day(i), wave(i)} }))
	assert.Equal(t, want, f.ok("forecast ba.csv --horizon 5 --model m.tarn").out)

	f.write("a.csv", table("date,a", 400, func(i int) []any { return row(i)[:2] }))
	f.fails(1, "forecast a.csv --horizon 5 --model m.tarn", `the column "b" is missing`)
	f.write("weekly.csv", table("date,a,b", 400, func(i int) []any { return row(7 * i) }))
	f.fails(1, "forecast weekly.csv --horizon 5 --model m.tarn", "its time step is 1 week, and the model's is 1 day")
	f.write("short.csv", table("date,a,b", 3, row))
	f.fails(1, "forecast short.csv --horizon 5 --model m.tarn", "too short to synchronise")
	f.ok("forecast short.csv --horizon 1 --model m.tarn --washout 3 --quiet")

	var found inspection
	require.NoError(t, json.Unmarshal([]byte(f.ok("inspect m.tarn --json").out), &found))
	assert.Equal(t, []string{"a", "b"}, found.Schema.Columns)
	assert.Equal(t, "40", found.Nodes[2].Settings["units"])
	assert.Equal(t, 400, found.Report.Rows)
	assert.Regexp(t, `(?s)step +1 day.*reservoir: esn_layer, width 40`, f.ok("inspect m.tarn").out)
	assert.Contains(t, f.ok("graph --model m.tarn --out -").out, "digraph")
}

func TestDriversActInTheirOwnRow(t *testing.T) {
	f := newFolder(t)
	f.write("linear.yaml", linear)
	d, y := noise(200), 0.0
	past := table("y,d,sale", 200, func(i int) []any {
		y = 0.5*y + d[i] + []float64{3, 0, 0}[i%3]
		return []any{y, d[i], []string{"yes", "no", "no"}[i%3]}
	})
	f.write("past.csv", past)
	f.ok("fit past.csv --spec linear.yaml --set output.objective.alpha=1e-9 --drivers d,sale --out m.tarn")
	truth := outcome{t: t, out: past}.numbers("y")
	assert.InDeltaSlice(t, truth[1:], f.ok("predict past.csv --model m.tarn --plot fit.png").numbers("y"), 1e-6)
	assert.Contains(t, f.read("fit.png"), "PNG")

	want := []float64{y / 2, y/4 + 10, y/8 + 5 + 3}
	f.write("future.csv", "sale,d\nno,0\nno,10\nyes,0\n")
	f.write("both.csv", past+",0,no\n,10,no\n,0,yes\n")
	assert.InDeltaSlice(t, want, f.ok("forecast past.csv --model m.tarn --horizon 3 --future future.csv").numbers("y"), 1e-6)
	assert.InDeltaSlice(t, want, f.ok("forecast both.csv --spec linear.yaml --drivers d,sale --horizon 3").numbers("y"), 1e-4)
	f.fails(1, "forecast both.csv --model m.tarn --horizon 4", "there are 3")
}

func TestRegression(t *testing.T) {
	f := newFolder(t)
	u := noise(300)
	f.write("train.csv", table("y,u", 300, func(i int) []any { return []any{2*u[i] + 1, u[i]} }))
	f.ok("fit train.csv --targets y --out m.tarn" + small)
	f.write("new.csv", "u\n1\n-1\n")
	assert.InDeltaSlice(t, []float64{3, -1}, f.ok("predict new.csv --model m.tarn").numbers("y"), 1e-3)
	assert.Contains(t, f.ok("predict train.csv --model m.tarn").log, "y: RMSE")
	f.fails(1, "forecast train.csv --model m.tarn --horizon 1", "not a forecaster")
}

func TestClassifier(t *testing.T) {
	f := newFolder(t)
	jitter := noise(1200)
	takes := func(first, count int) string {
		return table("take,step,kind,x", 20*count, func(i int) []any {
			take := first + i/20
			return []any{take, i % 20, []string{"slow", "=fast"}[take%2], math.Sin(float64(i%20)*[]float64{0.3, 1.5}[take%2]) + 0.2*jitter[20*first+i]}
		})
	}
	f.write("train.csv", takes(0, 50))
	f.write("test.csv", takes(50, 4))
	f.ok("fit train.csv --id take --label kind --factory classifier --set reservoir_size=30 --out m.tarn")
	o := f.ok("predict test.csv --model m.tarn")
	assert.Equal(t, []string{"50", "51", "52", "53"}, o.texts("take"))
	assert.Equal(t, []string{"slow", "'=fast", "slow", "'=fast"}, o.texts("label"))
	assert.InDelta(t, 1, o.numbers("slow")[0]+o.numbers("'=fast")[0], 1e-12)
	assert.Contains(t, o.log, "4 of 4 labels")
	assert.Equal(t, o.out, f.pipe(f.read("test.csv"), "predict - --model m.tarn").out)
}

func TestManySeries(t *testing.T) {
	f := newFolder(t)
	level := map[string]float64{"kiosk": 1, "mall": 1000}
	value := func(shop string, i int) float64 { return level[shop] * (10 + math.Sin(math.Pi*float64(i)/5)) }
	f.write("shops.csv", table("shop,sold", 600, func(i int) []any {
		shop := []string{"kiosk", "mall"}[i%2]
		return []any{shop, value(shop, i/2)}
	}))
	want := []float64{value("kiosk", 300), value("kiosk", 301), value("mall", 300), value("mall", 301)}
	each := f.ok("forecast shops.csv --id shop --horizon 2" + small)
	assert.InEpsilonSlice(t, want, each.numbers("sold"), 1e-3)
	assert.Equal(t, []string{"kiosk", "kiosk", "mall", "mall"}, each.texts("shop"))

	assert.NotContains(t, f.ok("fit shops.csv --id shop --scale shared --out m.tarn"+small).log, "its own history")
	assert.Contains(t, f.ok("fit shops.csv --id shop --set readout_alpha=1e-3 --out m.tarn"+small).log, "its own history")
	assert.InEpsilonSlice(t, want, f.ok("forecast shops.csv --model m.tarn --horizon 2").numbers("sold"), 1e-3)
	o := f.ok("predict shops.csv --model m.tarn")
	assert.InEpsilonSlice(t, []float64{value("kiosk", 299), value("mall", 299)}, o.numbers("sold")[596:], 1e-2)
	assert.Equal(t, o.out, f.pipe(f.read("shops.csv"), "predict - --model m.tarn").out)

	changed := f.pipe(strings.TrimSuffix(f.read("shops.csv"), "\n")+"e1\n", "predict - --model m.tarn")
	assert.Equal(t, o.out, changed.out, "an estimate does not see its row, even through the scale")
}

func TestAModelSavedFromGo(t *testing.T) {
	f := newFolder(t)
	data, err := systems.Generate(systems.Lorenz{}, 500)
	require.NoError(t, err)
	g, err := factories.OttESN{Base: factories.Base{FeedbackSize: 3, OutputSize: 3}, Reservoir: nodes.ESNLayer{Units: 30}}.Build(1)
	require.NoError(t, err)
	g, _, err = trainers.Fit(t.Context(), g, trainers.Series(data), trainers.Options{})
	require.NoError(t, err)
	require.NoError(t, modelfile.Save(filepath.Join(f.dir, "m.tarn"), g))
	want, err := g.Forecast(t.Context(), data, 1)
	require.NoError(t, err)

	f.ok("generate lorenz --steps 500 --out lorenz.csv")
	assert.InDelta(t, want.At(0, 2), f.ok("forecast lorenz.csv --model m.tarn --horizon 1").numbers("z")[0], 1e-6)
	f.fails(1, "predict lorenz.csv --model m.tarn --columns x,y", "the graph reads 3 columns")
}

// The sample holds every record of format 1. Never write it again.
func TestFormat1StillOpens(t *testing.T) {
	f := folder{t, "testdata"}
	want := outcome{t: t, out: f.read("format1_forecast.csv")}
	got := f.ok("forecast format1.csv --model format1.tarn --horizon 2")
	assert.Equal(t, want.texts("date"), got.texts("date"))
	assert.InEpsilonSlice(t, want.numbers("sold"), got.numbers("sold"), 1e-9)
	assert.Equal(t, []string{"north", "south"}, f.ok("predict format1.csv --model format1_classifier.tarn").texts("label"))
}

func TestBacktestNeverLooksAhead(t *testing.T) {
	f := newFolder(t)
	jitter := noise(350)
	weekly := func(shift float64) string {
		return table("date,x", 350, func(i int) []any {
			if i >= 343 {
				return []any{day(i), shift + float64(i%7)}
			}
			return []any{day(i), float64(i%7) + 0.1*jitter[i]}
		})
	}
	scores := func(name string, shift float64) (r pipeline.BacktestReport) {
		f.write(name, weekly(shift))
		require.NoError(t, json.Unmarshal([]byte(f.ok("backtest "+name+" --horizon 7 --origins 1 --json"+small).out), &r))
		return r
	}
	high, low := scores("high.csv", 1000), scores("low.csv", -1000)
	assert.Equal(t, []string{day(343)}, high.Series[0].Origins)
	assert.Equal(t, 7, high.Series[0].Season)
	// The two errors add up to the shifts only if the forecast is the same.
	assert.InDelta(t, 2000, high.Scores[0].MAE+low.Scores[0].MAE, 1e-9)

	f.write("plain.csv", weekly(0))
	o := f.ok("backtest plain.csv --horizon 7 --plot last.svg" + small)
	assert.Equal(t, []string{"model", "naive", "seasonal_naive"}, o.texts("method"))
	mae := o.numbers("mae")
	assert.True(t, mae[0] < mae[2] && mae[2] < mae[1], fmt.Sprint(mae))
	assert.Contains(t, f.read("last.svg"), "truth")
}
