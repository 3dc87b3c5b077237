package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

// passengers is monthly rows that grow and swell each summer, with one of them multiplied by a factor.
func passengers(rows, mistyped int, factor float64) string {
	e := noise(rows)
	return table("month,passengers", rows, func(i int) []any {
		v := math.Round(float64(100+3*i) * (1 + 0.25*math.Sin(float64(i)*math.Pi/6) + 0.02*e[i]))
		if i == mistyped {
			v *= factor
		}
		return []any{fmt.Sprintf("%d-%02d", 2000+i/12, 1+i%12), v}
	})
}

func TestAMistypedValueChangesLittleAndIsNamed(t *testing.T) {
	const forecast = "forecast typo.csv --horizon 12 --level 95 --effort quick"
	f := newFolder(t)
	f.write("typo.csv", passengers(96, -1, 1))
	clean := f.ok(forecast)
	assert.NotContains(t, clean.log, "--keep-outliers")
	f.ok("fit typo.csv --horizon 12 --effort quick --out clean.tarn")
	for row, factor := range map[int]float64{0: 10, 50: 10, 88: 0.1, 95: 10} {
		f.write("typo.csv", passengers(96, row, factor))
		for _, o := range []outcome{f.ok(forecast), f.ok("forecast typo.csv --horizon 12 --level 95 --model clean.tarn")} {
			assert.Regexp(t, fmt.Sprintf("passengers is .* at %d-%02d.*--keep-outliers keeps it", 2000+row/12, 1+row%12), o.log)
			assert.InEpsilonSlice(t, clean.numbers("passengers"), o.numbers("passengers"), 0.03, row)
			assert.InEpsilonSlice(t, clean.numbers("passengers_hi95"), o.numbers("passengers_hi95"), 0.03, row)
		}
	}

	f.write("typo.csv", passengers(96, 95, 10))
	assert.Contains(t, f.ok("fit typo.csv --horizon 12 --effort quick --out typo.tarn").log, "--keep-outliers keeps it")
	assert.Equal(t, f.ok(forecast).out, f.ok("forecast typo.csv --horizon 12 --level 95 --model typo.tarn").out)
	for _, line := range []string{forecast, "forecast typo.csv --horizon 12 --model clean.tarn"} {
		kept := f.ok(line + " --keep-outliers")
		assert.NotContains(t, kept.log, "keeps it")
		assert.NotEqual(t, math.Round(clean.numbers("passengers")[0]/50), math.Round(kept.numbers("passengers")[0]/50))
	}
	f.fails(2, "forecast typo.csv --horizon 1 --keep-outliers"+small, "--keep-outliers is for automatic tuning")

	const saved = "forecast typo.csv --horizon 12 --model clean.tarn --keep-outliers"
	assert.Equal(t, f.ok(saved).out, f.listen(saved).serve().out, "workers keep them too")
	f.ok("fit typo.csv --out named.tarn" + small)
	f.fails(2, "forecast typo.csv --horizon 1 --model named.tarn --keep-outliers", "--keep-outliers has no effect")
	f.fails(2, "forecast typo.csv --horizon 1 --model named.tarn --floor none", "--floor has no effect")
}

func TestASavedModelKeepsASpikeThatItKnows(t *testing.T) {
	f, e := newFolder(t), noise(200)
	spiky := func(rows int) string {
		return table("load", rows, func(i int) []any { return []any{float64(10+90*(i%20/19)) + e[i]/4} })
	}
	f.write("long.csv", spiky(200))
	f.write("short.csv", spiky(38))
	f.ok("fit long.csv --horizon 20 --effort quick --out m.tarn")
	assert.InDelta(t, 100, f.ok("forecast short.csv --model m.tarn --horizon 2 --washout 1").numbers("load")[1], 10)
}

func TestTheSeriesOfATableShareAPooledReadout(t *testing.T) {
	f, e := newFolder(t), noise(12*16)
	f.write("shops.csv", table("shop,sales", len(e), func(i int) []any { return []any{fmt.Sprint("s", i/16), float64(50+i%16) + 2*e[i]} }))
	o := f.ok("forecast shops.csv --id shop --horizon 1 --effort quick")
	assert.Regexp(t, `1\d chose exponential smoothing, 1\d of them with a readout pooled over the series`, o.log)
	for _, next := range o.numbers("sales") {
		assert.InDelta(t, 66, next, 4.5)
	}
}
