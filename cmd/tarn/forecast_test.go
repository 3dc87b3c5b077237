package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/internal/simd"
)

func day(i int) string { return time.Date(2023, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

func wave(i int) float64 { return math.Sin(0.3*float64(i)) + 0.5*math.Sin(0.71*float64(i)) }

func TestForecastStartsRightAfterTheHistory(t *testing.T) {
	f := newFolder(t)
	f.write("cycle.csv", table("date,n", 303, func(i int) []any { return []any{day(i), i % 5} }))
	o := f.ok("forecast cycle.csv --horizon 3" + small)
	assert.InDeltaSlice(t, []float64{3, 4, 0}, o.numbers("n"), 1e-3)
	assert.Equal(t, []string{day(303), day(304), day(305)}, o.texts("date"))
	assert.Contains(t, o.log, "chose the penalty readout_alpha=")
	assert.Regexp(t, "on the ("+simd.Name()+"|avx.*|neon) kernels", o.log)

	o = f.ok("forecast cycle.csv --horizon 1 --set readout_alpha=1e-8" + small)
	assert.InDeltaSlice(t, []float64{3}, o.numbers("n"), 1e-3)
	assert.NotContains(t, o.log, "chose")
}

func TestAColumnThatOneSeriesLacksIsNamed(t *testing.T) {
	f := newFolder(t)
	f.write("two.csv", table("k,y,z,d", 100, func(i int) []any {
		return []any{i / 50, wave(i), []any{wave(i + 3), ""}[i/50], wave(i + 7)}
	}))
	for _, design := range []string{small, " --effort quick"} {
		o := f.ok("forecast two.csv --id k --horizon 2" + design)
		assert.Contains(t, o.log, `series "1": z got empty cells`)
		assert.Len(t, o.numbers("y"), 4)
		assert.Len(t, o.numbers("z"), 2)
	}
	assert.Contains(t, f.ok("fit two.csv --id k --drivers d --out m.tarn"+small).log, "of y, z (drivers: d) in 2 series")
}

func TestABacktestScoresTheForecastOfThePastAlone(t *testing.T) {
	f := newFolder(t)
	value := func(i int) []any { return []any{day(i), wave(i) + 1000*float64(i/200)} }
	f.write("past.csv", table("date,y", 200, value))
	f.write("all.csv", table("date,y", 201, value))
	for _, design := range []string{small, " --effort quick"} {
		next := f.ok("forecast past.csv --horizon 1" + design).numbers("y")[0]
		assert.InDelta(t, wave(200)+1000-next, f.ok("backtest all.csv --horizon 1 --origins 1" + design).numbers("mae")[0], 1e-9)
	}
}

func TestGapsAtTheEndOfAnUndatedSeriesAreHistory(t *testing.T) {
	f := newFolder(t)
	f.write("cycle.csv", table("n", 201, func(i int) []any { return []any{i % 5} })+"NA\n\nNA\n")
	f.fails(1, "forecast cycle.csv --horizon 2"+small, "--empty-lines")
	assert.InDeltaSlice(t, []float64{4, 0}, f.ok("forecast cycle.csv --horizon 2 --empty-lines gap"+small).numbers("n"), 1e-3)
}

func TestConstantSeries(t *testing.T) {
	o := newFolder(t).pipe(strings.Repeat("5\n", 60), "forecast - --horizon 2 --quiet"+small)
	assert.Equal(t, "step,x1\n1,5\n2,5\n", o.out)
	assert.Empty(t, o.log)
}

func TestUnitsDoNotChangeTheForecast(t *testing.T) {
	f := newFolder(t)
	jitter := noise(400)
	f.write("a.csv", table("x", 400, func(i int) []any { return []any{wave(i) + 0.05*jitter[i]} }))
	f.write("b.csv", table("x", 400, func(i int) []any { return []any{1000*(wave(i)+0.05*jitter[i]) + 5000} }))
	a, b := f.ok("forecast a.csv --horizon 10"+small).numbers("x"), f.ok("forecast b.csv --horizon 10"+small).numbers("x")
	for i := range a {
		assert.InDelta(t, a[i], (b[i]-5000)/1000, 1e-6)
	}
}

func TestGenerateForecastAndDraw(t *testing.T) {
	f := newFolder(t)
	whole := f.ok("generate lorenz --steps 2030")
	f.ok("generate lorenz --steps 2000 --out lorenz.csv")
	const line = "forecast lorenz.csv --factory ott_esn --set reservoir_size=100 --horizon 30"
	o := f.ok(line + " --plot lorenz.svg")
	assert.InDeltaSlice(t, whole.numbers("z")[2000:], o.numbers("z"), 0.5)
	assert.Contains(t, f.read("lorenz.svg"), "lorenz.csv")

	assert.Empty(t, f.ok(line+" --out next.csv").out)
	assert.Equal(t, o.out, f.read("next.csv"), "runs repeat")
	for _, change := range []string{" --seed 2", " --washout 0", " --set spectral_radius=0.5"} {
		assert.NotEqual(t, o.out, f.ok(line+change).out, change)
	}

	f.ok("graph --factory power_augmented --set feedback_size=3 --set output_size=3 --out graph.svg")
	require.Contains(t, f.read("graph.svg"), "<svg")
	assert.Contains(t, f.read("graph.svg"), "augmented")
}

func TestDivergenceIsAnError(t *testing.T) {
	f := newFolder(t)
	f.write("growth.csv", table("x", 100, func(i int) []any { return []any{math.Pow(1.05, float64(i))} }))
	f.fails(1, "forecast growth.csv --horizon 500 --out next.csv --set readout_alpha=1e-9 --set input_scale=0"+small, "ran away at row")
	assert.Equal(t, []string{"growth.csv"}, f.files())
}

func TestResultsNameEachColumnOnce(t *testing.T) {
	t.Parallel()
	f, values := newFolder(t), noise(243)
	header := func(line string) string { return strings.SplitN(f.ok(line).out, "\n", 2)[0] }
	f.write("a.csv", table("step,x,x_lo80", 80, func(i int) []any { return []any{values[i], values[80+i], values[160+i]} }))
	f.ok("fit a.csv --out a.tarn" + small)
	require.Equal(t, "step_,step,x,x_lo80,step_lo80,step_hi80,x_lo80_,x_hi80,x_lo80_lo80,x_lo80_hi80", header("forecast a.csv --model a.tarn --horizon 2 --level 80"))
	require.Equal(t, "step_,step,x,x_lo80", header("predict a.csv --model a.tarn"))

	f.write("b.csv", table("take,kind,x", 240, func(i int) []any { return []any{i / 10, []string{"label", "take"}[i/10%2], values[i]} }))
	f.ok("fit b.csv --id take --label kind --factory classifier --set reservoir_size=10 --out b.tarn")
	require.Equal(t, "take,label,label_,take_", header("predict b.csv --model b.tarn"))
}

func TestABacktestSaysWhenANamedModelLoses(t *testing.T) {
	t.Parallel()
	f, values := newFolder(t), noise(60)
	f.write("a.csv", table("x", 300, func(i int) []any { return []any{values[i%60]} }))
	require.Contains(t, f.ok("backtest a.csv --horizon 9 --season 60"+small).log, "a baseline did better for x")
	require.NotContains(t, f.ok("backtest a.csv --horizon 9 --season 59"+small).log, "baseline")
}

func TestSlipsOnTheCommandLineAreExplained(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.fails(2, "forecast a.csv --horizon 3 --out next.xlsx", "would hold CSV")
	f.fails(2, "generate lorenz --steps 3 --out lorenz.xlsx", "would hold CSV")
	f.fails(2, "graph m.tarn --out m.svg", "give m.tarn with --model")
}
