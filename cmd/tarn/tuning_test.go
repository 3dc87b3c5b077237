package main

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/auto"
)

// weekly is daily rows whose weekends are high, under noise of deviation 1.
func weekly(rows int) string {
	e := noise(rows)
	return table("day,sales", rows, func(i int) []any { return []any{i + 1, float64(20+10*(i%7/5)) + e[i]} })
}

func TestATrendIsForecastWithNoModelNamed(t *testing.T) {
	f := newFolder(t)
	f.write("trend.csv", table("y", 200, func(i int) []any { return []any{i + 1} }))
	o := f.ok("forecast trend.csv --columns y --horizon 3")
	assert.InDeltaSlice(t, []float64{201, 202, 203}, o.numbers("y"), 1e-9)
	assert.Contains(t, o.log, "it is a linear model of the changes")
}

func TestIntervalsAreSavedPrintedAndDrawn(t *testing.T) {
	f := newFolder(t)
	f.write("sales.csv", weekly(280))
	for _, design := range []string{" --effort quick", small} {
		direct := f.ok("forecast sales.csv --horizon 14 --level 95,80 --plot sales.svg" + design)
		assert.Contains(t, direct.out, "sales,sales_lo80,sales_hi80,sales_lo95,sales_hi95\n")
		assert.Contains(t, f.read("sales.svg"), "95%")
		var row []float64
		for _, name := range []string{"_lo95", "_lo80", "", "_hi80", "_hi95"} {
			row = append(row, direct.numbers("sales" + name)[5])
		}
		assert.IsIncreasing(t, row)
		assert.InDeltaSlice(t, []float64{28, 28.7, 30, 31.3, 32}, row, 1.5)

		f.ok("fit sales.csv --horizon 14 --out sales.tarn" + design)
		assert.Equal(t, direct.out, f.ok("forecast sales.csv --model sales.tarn --horizon 14 --level 80,95").out)
		assert.Regexp(t, "intervals +yes", f.ok("inspect sales.tarn").out)
	}
}

func TestABacktestTunesOnceAndReportsCoverage(t *testing.T) {
	f := newFolder(t)
	f.write("sales.csv", weekly(700))
	o := f.ok("backtest sales.csv --horizon 7 --origins 20 --effort quick --season 7")
	assert.Contains(t, o.log, "tuned 1 model in")
	mae := o.numbers("mae")
	assert.Less(t, mae[0], 0.85*slices.Min(mae[1:]))
	assert.InDelta(t, 0.8, o.numbers("coverage80")[0], 0.1)
	assert.InDelta(t, 0.95, o.numbers("coverage95")[0], 0.05)

	// Rows after an origin change neither the tuning nor the forecast from it.
	chose := regexp.MustCompile("chose .*\n.*")
	lines := strings.Split(weekly(700), "\n")
	lines[699] = "699,1e6"
	f.write("spoilt.csv", strings.Join(lines, "\n"))
	assert.Equal(t, chose.FindString(o.log), chose.FindString(f.ok("backtest spoilt.csv --horizon 7 --origins 20 --effort quick --season 7").log))
}

func TestScaledSeriesThatWereNeverNegativeStaySo(t *testing.T) {
	f := newFolder(t)
	e := noise(200)
	f.write("stock.csv", table("id,left", 200, func(i int) []any {
		return []any{fmt.Sprint("s", i/100), math.Pow(1000, float64(i/100)) * (104 - float64(i%100) + e[i])}
	}))
	assert.Contains(t, f.ok("fit stock.csv --id id --columns left --effort quick --out stock.tarn").log, "scaled by its own history")
	o := f.ok("forecast stock.csv --model stock.tarn --horizon 30 --level 95")
	assert.Zero(t, slices.Min(slices.Concat(o.numbers("left"), o.numbers("left_lo95"))))
	assert.Contains(t, f.ok("forecast stock.csv --id id --columns left --effort quick --horizon 3").log, "a typical model erred")
}

func TestATunedRegressionNeverReadsItsTargets(t *testing.T) {
	f := newFolder(t)
	f.ok("generate narma --steps 1500 --out narma.csv")
	f.ok("fit narma.csv --targets y --effort quick --out narma.tarn")
	var found inspection
	require.NoError(t, json.Unmarshal([]byte(f.ok("inspect narma.tarn --json").out), &found))
	require.Equal(t, "regression", found.Task)
	require.False(t, found.Tuning.Groups[0].Members[0].Open, "it feeds its output back")

	data := outcome{t: t, out: f.read("narma.csv")}
	u, truth := data.numbers("u"), data.numbers("y")
	f.write("drive.csv", table("u", len(u), func(i int) []any { return []any{u[i]} }))
	estimates := f.ok("predict drive.csv --model narma.tarn").numbers("y")
	assert.Equal(t, estimates, f.ok("predict narma.csv --model narma.tarn").numbers("y"))
	assert.InDeltaSlice(t, truth[200:], estimates[200:], 0.05)
}

func TestAClassifierIsTuned(t *testing.T) {
	f := newFolder(t)
	e := noise(300)
	f.write("takes.csv", table("take,way,x", 300, func(i int) []any {
		way := i / 10 % 2
		return []any{i / 10, []string{"down", "up"}[way], float64((2*way-1)*(i%10-5)) + e[i]}
	}))
	assert.Contains(t, f.ok("fit takes.csv --id take --label way --effort quick --out way.tarn").log, "labels were wrong")
	assert.Contains(t, f.ok("predict takes.csv --model way.tarn").log, "(100.0%)")
}

func TestFlagsThatWouldHaveNoEffectAreRefused(t *testing.T) {
	f := newFolder(t)
	f.write("sales.csv", weekly(50))
	for flags, message := range map[string]string{
		"--effort hard":          "want one of quick, normal, thorough",
		"--effort quick" + small: "a named model turns off",
		"--set leak_rate=0.5":    "--set needs a model",
		"--washout 3":            "--washout needs a model",
		"--season 0":             "--season must be at least 1",
		"--level 0.95":           "want percentages",
		"--level 100":            "want percentages",
		"--model m --season 7":   "does not go with --model",
	} {
		f.fails(2, "forecast sales.csv --horizon 3 "+flags, message)
	}
}

func TestATunedModelReadsTheLatestRowsOfALongHistory(t *testing.T) {
	t.Parallel()
	f, values := newFolder(t), noise(60_000)
	rows := func(n int) string {
		return table("x", n, func(i int) []any { i += len(values) - n; return []any{i%7*10 + int(values[i])} })
	}
	f.write("few.csv", rows(100))
	f.write("enough.csv", rows(auto.Quick.Rows()))
	f.write("all.csv", rows(len(values)))
	f.ok("fit few.csv --effort quick --out m.tarn")
	require.Equal(t, f.ok("forecast enough.csv --model m.tarn --horizon 5").out, f.ok("forecast all.csv --model m.tarn --horizon 5").out)
}
