package main

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheCommandAsksAboutATableAndRemembersTheAnswer(t *testing.T) {
	t.Parallel()
	f, random := newFolder(t), noise(700)
	f.write("ids.csv", table("shop,v", 300, func(i int) []any { return []any{11 + i/100, math.Pow(10, float64(1+i/100)) + random[i]} }))
	f.fails(1, "forecast ids.csv --horizon 1", "give --id shop, or --ignore shop")
	f.fails(2, "forecast ids.csv --horizon 1 --id shop --sheet Data", "--sheet has no effect")
	f.fails(2, "forecast ids.csv --horizon 1 --id shop --timezone UTC", "--timezone has no effect")

	f.write("coded.csv", table("y", 240, func(i int) []any { return []any{map[bool]float64{true: -99.99, false: 340 + 20*wave(i)}[i%80 == 3]} }))
	f.fails(1, "forecast coded.csv --horizon 1", "give --na -99.99 if that marks a gap, or --na none")
	f.ok("fit coded.csv --na none --out coded.tarn" + small)
	f.ok("predict coded.csv --model coded.tarn")

	sales, sold := "date,units\n", 0.0
	for i, v := range random {
		if v > 0.3 {
			sales, sold = sales+day(i)+",1\n", sold+1
		}
	}
	f.write("sales.csv", sales)
	f.fails(1, "forecast sales.csv --horizon 7", "give --absent zero if nothing was counted then, or --absent gap")
	f.ok("fit sales.csv --absent zero --out sales.tarn --set readout_alpha=1000" + small)
	assert.InDelta(t, sold/700, f.ok("forecast sales.csv --model sales.tarn --horizon 7").numbers("units")[6], 0.05)
	assert.Equal(t, f.ok("predict sales.csv --model sales.tarn").out, f.pipe(sales, "predict - --model sales.tarn").out)

	f.write("newest.csv", table("date,balance", 300, func(i int) []any { return []any{day(900 - 3*i - i%2), 4000 - 10*i} }))
	assert.InDelta(t, 4010, f.ok("forecast newest.csv --horizon 1 --time none --factory ngrc --set order=1").numbers("balance")[0], 1)
}

func TestAPeakKeepsItsHourWhenTheClocksChange(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for _, end := range []string{"2024-03-31T00:00:00+01:00", "2024-04-02T00:00:00+02:00", "2024-10-27T00:00:00+02:00"} {
		berlin, _ := time.LoadLocation("Europe/Berlin")
		last, _ := time.ParseInLocation(time.RFC3339, end, berlin)
		f.write("load.csv", table("time,y", 504, func(i int) []any {
			at := last.Add(time.Duration(i-504) * time.Hour)
			return []any{at.Format(time.RFC3339), map[bool]int{true: 100, false: 10}[at.Hour() == 8]}
		}))
		got := f.ok("forecast load.csv --timezone Europe/Berlin --horizon 48 --level 80")
		assert.Len(t, got.texts("time"), 48)
		for r, y := range got.numbers("y") {
			assert.Equal(t, strings.Contains(got.texts("time")[r], "T08:"), y > 55, "%s: %v", got.texts("time")[r], y)
		}
	}
}
