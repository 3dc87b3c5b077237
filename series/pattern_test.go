package series

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// timetable returns the stamps, a stride apart from the start of 2024, that a rule keeps.
func timetable(stride time.Duration, days int, keep func(time.Time) bool) (stamps []string) {
	for at := time.Unix(newYear, 0).UTC(); at.Unix() < newYear+86400*int64(days); at = at.Add(stride) {
		if keep(at) {
			stamps = append(stamps, at.Format(time.DateTime))
		}
	}
	return stamps
}

func tableAt(stamps []string) string {
	return lines("time,x", len(stamps), func(i int) string { return fmt.Sprint(stamps[i], ",", noise(i)) })
}

func TestStampsContinueTheirPattern(t *testing.T) {
	weekday := func(at time.Time) bool { return at.Weekday()%6 != 0 }
	within := func(at time.Time, from, to int) bool { return from <= at.Hour() && at.Hour() < to }
	for name, c := range map[string]struct {
		stride       time.Duration
		days, season int
		keep         func(at time.Time) bool
	}{
		"night shift":    {time.Hour, 10, 8, func(at time.Time) bool { return !within(at, 4, 20) }},
		"weekday nights": {time.Hour, 50, 8, func(at time.Time) bool { at = at.Add(4 * time.Hour); return weekday(at.Add(-day)) && within(at, 0, 8) }},
		"lunch break":    {30 * time.Minute, 30, 14, func(at time.Time) bool { return weekday(at) && within(at, 9, 17) && at.Hour() != 12 }},
		"short Saturday": {time.Hour, 40, 44, func(at time.Time) bool {
			return weekday(at) && within(at, 9, 17) || at.Weekday() == 6 && within(at, 9, 13)
		}},
		"half past":       {30 * time.Minute, 30, 24, func(at time.Time) bool { return weekday(at) && at.Minute() == 30 }},
		"twice a day":     {time.Hour, 30, 2, func(at time.Time) bool { return at.Hour() == 7 || at.Hour() == 20 }},
		"twice a week":    {day, 90, 2, func(at time.Time) bool { return at.Weekday()%3 == 1 }},
		"first Friday":    {day, 700, 12, func(at time.Time) bool { return at.Weekday() == 5 && at.Day() <= 7 }},
		"third Wednesday": {day, 2000, 4, func(at time.Time) bool { return at.Weekday() == 3 && (at.Day()-1)/7 == 2 && at.Month()%3 == 0 }},
		"last Sunday":     {day, 700, 12, func(at time.Time) bool { return at.Weekday() == 0 && at.AddDate(0, 0, 7).Day() <= 7 }},
		"summers":         {day, 1800, 7, func(at time.Time) bool { return at.Day() == 1 && at.Month() >= 4 && at.Month() <= 10 }},
	} {
		past, all := timetable(c.stride, c.days, c.keep), timetable(c.stride, 2*c.days, c.keep)
		table := read(t, tableAt(past), Options{})
		assert.Equal(t, c.season, table.Schema.Step.Season(), name)
		for _, s := range []*Series{table.Series[0], read(t, tableAt(past[len(past)-6:]), saved(t, tableAt(past), Options{})).Series[0]} {
			var got []string
			for k := range len(all) - len(past) {
				got = append(got, s.TimeAhead(k))
			}
			assert.Equal(t, all[len(past):], got, name)
		}
	}
}

func TestChanceGapsAreNoPattern(t *testing.T) {
	for seed := range 40 {
		stamps := timetable(time.Hour, 5+seed, func(at time.Time) bool { return noise(int(at.Unix())+seed) < float64(seed%8)/8 })
		assert.Equal(t, "1 hour", read(t, tableAt(stamps), Options{}).Schema.Step.String(), seed)
	}
}

func TestStampsThatNoRuleReproducesAreRefused(t *testing.T) {
	changing := func(first, second int) string {
		return lines("time,x", 900, func(i int) string {
			return fmt.Sprint(time.Unix(int64(newYear+60*(first*min(i, 300)+second*max(i-300, 0))), 0).UTC().Format(time.DateTime), ",", noise(i))
		})
	}
	for _, c := range [][2]int{{10, 12}, {12, 10}, {10, 20}, {10, 15}} {
		assert.Regexp(t, "line 303.*10 minutes", refusal(t, changing(c[0], c[1]), Options{}), c)
	}
	assert.Equal(t, 300, read(t, changing(20, 10), Options{}).Series[0].Absent)
	readings := timetable(day, 700, func(at time.Time) bool { return at.Day() == 10+int(at.Month()*at.Month())%5 })
	assert.Contains(t, refusal(t, tableAt(readings), Options{}), "keep to no day of the month")

	summers := read(t, tableAt(timetable(day, 1030, func(at time.Time) bool { return at.Month() >= 4 && at.Month() <= 10 })), Options{}).Series[0]
	_, err := summers.Ahead(5)
	require.NoError(t, err)
	_, err = summers.Ahead(6)
	assert.ErrorContains(t, err, "never has a value in November")
}

func TestRowsFollowTheClocksOfAZone(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for _, start := range []time.Time{time.Date(2024, 3, 29, 0, 0, 0, 0, berlin), time.Date(2024, 10, 25, 0, 0, 0, 0, berlin)} {
		at := func(i int) time.Time { return start.Add(time.Duration(i) * time.Hour) }
		hours := func(from, to int) string {
			return lines("time,hour_now", to-from, func(i int) string { return fmt.Sprint(at(from+i).Format(time.RFC3339), ",", at(from+i).Hour()) })
		}
		s := read(t, hours(0, 48), Options{Zone: berlin}).Series[0]
		rows, err := s.Ahead(30)
		require.NoError(t, err)
		for k, row := range rows {
			assert.Equal(t, at(48+k).Format(time.RFC3339), s.TimeAhead(k))
			assert.Equal(t, at(48+k).Hour(), row%24)
		}

		across := read(t, hours(0, 80), Options{Zone: berlin})
		values, err := across.Series[0].Values(72, 73)
		require.NoError(t, err)
		assert.Zero(t, values.At(0, 0), "midnight")
		i := 0
		for row, err := range across.Rows(t.Context()) {
			require.NoError(t, err)
			assert.Equal(t, at(i).Format(time.RFC3339), row.Time)
			i++
		}
		assert.Equal(t, 80, i)
		assert.Contains(t, streamed(t, hours(0, 80), Options{Schema: &across.Schema}), at(79).Format(time.RFC3339))

		driven := read(t, lines("time,y,hour_now", 48, func(i int) string { return fmt.Sprint(at(i).Format(time.RFC3339), ",5,", at(i).Hour()) }), Options{Zone: berlin, Drivers: []string{"hour_now"}})
		drivers, err := driven.Series[0].Future(slices.Max(rows)+1, read(t, hours(48, 78), Options{Schema: driven.Schema.OfDrivers()}))
		require.NoError(t, err)
		assert.InDelta(t, 8, drivers.At(8, 0), 0)
	}
}

func TestSeriesHaveTheirOwnSteps(t *testing.T) {
	var text strings.Builder
	text.WriteString("id,date,y\n")
	for id, stride := range map[string][2]int{"d": {0, 1}, "w": {0, 7}, "m": {1, 0}, "q": {3, 0}} {
		for i := range 24 {
			fmt.Fprint(&text, id, ",", time.Date(2018, time.Month(1+i*stride[0]), 1+i*stride[1], 0, 0, 0, 0, time.UTC).Format(time.DateOnly), ",", noise(i), "\n")
		}
	}
	later := saved(t, text.String(), Options{ID: "id"})
	for _, o := range []Options{{ID: "id"}, later} {
		next := map[string]string{}
		for _, s := range read(t, text.String(), o).Series {
			next[s.ID] = fmt.Sprint(s.Len, " ", s.TimeAhead(1))
		}
		assert.Equal(t, map[string]string{"d": "24 2018-01-26", "w": "24 2018-06-25", "m": "24 2020-02-01", "q": "24 2024-04-01"}, next)
	}
	assert.NotContains(t, streamed(t, text.String(), later), "step")
}

func TestOneSeriesOrColumnSpoilsNoOther(t *testing.T) {
	table := read(t, "id,date,y,new\n"+
		"a,2024-01-01,5,\na,2024-01-02,6,3\na,2024-01-03,,4\n"+
		"one,2024-01-03,7,\n"+
		"none,2024-01-02,,\nnone,2024-01-03,,\n"+
		"twice,2024-01-02,1,1\ntwice,2024-01-03,2,2\ntwice,2024-01-03,3,3\n", Options{ID: "id"})
	var got []string
	for _, s := range table.Series {
		got = append(got, fmt.Sprint(s.ID, " ", s.Observed, s.Lifetimes, " ", s.TimeAhead(0)))
	}
	assert.Equal(t, []string{"a 3 [{0 2} {1 3}] 2024-01-04", "one 1 [{0 1} {0 0}] 2024-01-04", "none 0 [{0 0} {0 0}] 2024-01-04", "twice 0 [{0 0} {0 0}] 2024-01-04"}, got)
	assert.ErrorContains(t, table.Series[3].Err, "repeats the time stamp of line 9")
	assert.Contains(t, fmt.Sprint(table.Notices), `left out the series "twice"`)
}
