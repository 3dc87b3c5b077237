package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// pumps has two series at uneven times, some of them repeated. Pump b jumps at its row 700.
func pumps() string {
	noise := noise(2000)
	return table("pump,time,flow", 2000, func(i int) []any {
		row := i / 2
		when := time.Date(2024, 1, 1, 0, 5*(row-row%97/96), 7*(row%3), 0, time.UTC)
		flow := math.Sin(0.2*float64(row)) + 0.05*noise[i]
		if i == 1401 {
			flow += 3
		}
		return []any{[]string{"a", "b"}[i%2], when.Format(time.DateTime), flow}
	})
}

func TestDetectGivesTheSameForAFileAStreamAndAResumedRun(t *testing.T) {
	t.Parallel()
	f, data := newFolder(t), pumps()
	f.write("pumps.csv", data)
	whole := f.ok("detect pumps.csv --id pump --plot alarms.svg")
	assert.Equal(t, 1401, slices.Index(whole.numbers("anomaly"), 1))
	assert.Contains(t, whole.log, "1 alarm in 2000 rows")
	assert.Equal(t, outcome{t: t, out: data}.texts("time"), whole.texts("time"))
	assert.Contains(t, f.read("alarms.svg"), "pumps.csv: a")
	assert.Equal(t, whole.out, f.pipe(data, "detect - --id pump").out)

	// A stream breaks off at a bad cell. The next run has the whole file.
	lines := strings.SplitAfter(data, "\n")
	first := f.pipe(strings.Join(lines[:1001], "")+"a,2025-01-01 00:00:00,oops\n", "detect - --id pump --state s.tarn")
	require.Equal(t, 1, first.status)
	rest := f.ok("detect pumps.csv --state s.tarn")
	assert.Contains(t, rest.log, "passed over 1000 rows")
	_, later, _ := strings.Cut(rest.out, "\n")
	assert.Equal(t, whole.out, first.out+later)
	assert.Equal(t, "pump,time,score,anomaly\n", f.ok("detect pumps.csv --state s.tarn").out)

	f.fails(1, "detect pumps.csv", "--id")
	f.fails(1, "forecast pumps.csv --model s.tarn --horizon 1", "anomaly detector")
	f.write("other.csv", "x\n1\n2\n")
	f.fails(1, "detect other.csv --state s.tarn", "flow")
}

func TestDetectReadsATableThatComesNewestFirst(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	f.write("rising.csv", table("date,y", 300, func(i int) []any { return []any{day(i), wave(i)} }))
	f.write("falling.csv", table("date,y", 300, func(i int) []any { return []any{day(299 - i), wave(299 - i)} }))
	assert.Equal(t, f.ok("detect rising.csv").out, f.ok("detect falling.csv").out)
}

func TestPredictGivesOneStepBandsThatCover(t *testing.T) {
	t.Parallel()
	f, noise := newFolder(t), noise(3000)
	data := table("y", 3000, func(i int) []any { return []any{wave(i) + 0.1*noise[i]} })
	f.write("y.csv", data)
	f.ok("fit y.csv --factory classic_esn --set reservoir_size=30 --out m.tarn")
	o, truth := f.ok("predict y.csv --model m.tarn --level 80,95"), outcome{t: t, out: data}.numbers("y")
	for _, level := range []float64{80, 95} {
		low, high := o.numbers(fmt.Sprint("y_lo", level)), o.numbers(fmt.Sprint("y_hi", level))
		require.Greater(t, len(low), 2970)
		inside := 0.0
		for i, y := range truth[len(truth)-len(low):] {
			if low[i] <= y && y <= high[i] {
				inside++
			}
		}
		assert.InDelta(t, level, 100*inside/float64(len(low)), 2)
	}
	assert.Equal(t, o.out, f.pipe(data, "predict - --model m.tarn --level 80,95").out)
}
