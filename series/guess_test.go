package series

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// cells gives a column's cell in each row.
type cells func(row int) any

func from(start, stride int) cells { return func(i int) any { return start + stride*i } }

func round(values ...any) cells { return func(i int) any { return values[i%len(values)] } }

func counting(start, period int) cells { return func(i int) any { return start + i%period } }

func every(step time.Duration, layout string) cells {
	return func(i int) any { return time.Unix(newYear, 0).UTC().Add(time.Duration(i) * step).Format(layout) }
}

const (
	newYear = 1704067200 // of 2024
	day     = 24 * time.Hour
)

// sheetOf returns that many rows of some columns and then one of data, named x.
func sheetOf(rows int, header string, columns ...cells) (text string) {
	if header != "" {
		text = header + ",x\n"
	}
	for i := range rows {
		for _, column := range columns {
			text += fmt.Sprint(column(i), ",")
		}
		text += fmt.Sprintln(i * i % 7)
	}
	return text
}

// rolesOf returns the columns that were read, the time axis and its step.
func rolesOf(t *testing.T, text string, options Options) string {
	t.Helper()
	s := read(t, text, options).Schema
	if s.Step == nil {
		return strings.Join(s.Columns, ",")
	}
	return fmt.Sprint(strings.Join(s.Columns, ","), " by ", s.Time[0], ": ", s.Step)
}

// streamed returns the last row's time and values, or an error.
func streamed(t *testing.T, text string, options Options) (last string) {
	t.Helper()
	stream, err := NewStream(strings.NewReader(text), options)
	require.NoError(t, err)
	for row, err := range stream.Rows() {
		if err != nil {
			return err.Error()
		}
		last = fmt.Sprint(row.Time, row.Values)
	}
	return last
}

func TestUnixTimesFollowTheCalendar(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for step, at := range map[string]func(i int) time.Time{
		"1 month":                          func(i int) time.Time { return time.Date(2023, time.Month(1+i), 1, 0, 0, 0, 0, berlin) },
		"5 minutes":                        func(i int) time.Time { return time.Unix(1700000000+300*int64(i), 0) },
		"1 day on Mon, Tue, Wed, Thu, Fri": func(i int) time.Time { return time.Date(2024, 1, 1+(i+3)/5*7+(i+3)%5, 0, 0, 0, 0, berlin) },
	} {
		for _, ticks := range []int64{1, 1e3, 1e6, 1e9} {
			for _, name := range []string{"timestamp", "created_at", "v1"} {
				stamp := func(i int) any { return at(i).Unix() * ticks }
				table := read(t, sheetOf(12, name, stamp), Options{Zone: berlin})
				require.Equal(t, []string{"x"}, table.Schema.Columns, "%s %s", name, step)
				assert.Equal(t, step, table.Schema.Step.String())
				assert.Equal(t, fmt.Sprint(stamp(13)), table.Series[0].Time(13), step)
			}
		}
	}
}

func TestWhichLargeNumbersAreTimes(t *testing.T) {
	dates, hours := every(day, time.DateOnly), from(newYear, 3600)
	meter := func(i int) any { return 1_250_000_000 + 60*i + i%2 }
	for _, c := range []struct{ text, want string }{
		{sheetOf(40, "v1", hours), "x by v1: 1 hour"},
		{sheetOf(40, "", hours), "x2 by x1: 1 hour"},
		{sheetOf(40, "created_at", from(newYear, 7)), "x by created_at: 7"},
		{sheetOf(40, "timestamp", from(631152000, 86400)), "x by timestamp: 1 day"},
		{sheetOf(40, "time_ms", from(1000*newYear, 60_000)), "x by time_ms: 1 minute"},
		{sheetOf(40, "key", every(day, "20060102")), "x by key: 1 day"},
		{sheetOf(40, "date", every(36*time.Hour, time.DateTime)), "x by date: 36 hours"},

		// A named axis comes first.
		{sheetOf(40, "year,created_at", from(1950, 1), hours), "created_at,x by year: 1"},
		{sheetOf(40, "cost,t", hours, from(0, 1)), "cost,x by t: 1"},
		{sheetOf(40, "key,t", every(day, "20060102"), from(0, 1)), "x by t: 1"},

		// Beside a date, only its values can show that a column repeats it.
		{sheetOf(40, "date,v1", dates, from(newYear+20*3600, 86400)), "x by date: 1 day"},
		{sheetOf(12, "date,v1", every(day, "02.01.2006"), from(1000*newYear, 86400_000)), "x by date: 1 day"},
		{sheetOf(40, "date,created_at", dates, hours), "created_at,x by date: 1 day"},
		{sheetOf(40, "date,cpu_time", dates, from(282_000_000, 86400)), "cpu_time,x by date: 1 day"},

		// Measurements stay data.
		{sheetOf(40, "meter", meter), "meter,x"},
		{sheetOf(40, "meter", from(250_000_000, 60)), "meter,x"},
		{sheetOf(40, "hertz", from(2_400_000_000, 600)), "hertz,x"},
		{sheetOf(40, "hertz", from(1_800_000_000, 180_000)), "hertz,x"},
		{sheetOf(40, "orders", func(i int) any { return newYear + i/3*60 }), "orders,x"},
		{sheetOf(40, "stamp_duty", meter), "stamp_duty,x"},
		{sheetOf(40, "created_jobs", meter), "created_jobs,x"},
		{sheetOf(40, "add_on", meter), "add_on,x"},
		{sheetOf(12, "stock", from(20200102, 2)), "stock,x"},

		// Other axes count in their own units.
		{sheetOf(40, "time", from(100_000_000, 100)), "x by time: 100"},
		{sheetOf(40, "time_ms", from(100_000_000, 600)), "x by time_ms: 600"},
		{sheetOf(40, "t (µs)", from(newYear, 86400)), "x by t (µs): 86400"},
		{sheetOf(40, "time", func(i int) any { return 200_000_000 + 100_000*i + i%3 }), "x by time: 100000"},
	} {
		assert.Equal(t, c.want, rolesOf(t, c.text, Options{}), "%.60q", c.text)
	}
	assert.Contains(t, refusal(t, sheetOf(200, "time", every(time.Minute, "0601021504")), Options{}), "jump at every hundred")
	for _, column := range []cells{hours, every(day, "20060102")} {
		assert.Contains(t, fmt.Sprint(read(t, sheetOf(40, "v1", column), Options{}).Notices), `"v1" is read as the time`)
		assert.Equal(t, "v1,x", rolesOf(t, sheetOf(40, "v1", column), Options{Columns: []string{"v1", "x"}}))
	}
	assert.Equal(t, "x by v1: 1 hour", rolesOf(t, sheetOf(40, "k,v1", round("a", "b"), func(i int) any { return hours(i / 2) }), Options{ID: "k"}))
}

func TestSeriesThatTakeTurnsAreNotGlued(t *testing.T) {
	ragged := stamped("city", strings.Repeat("a|b|c|", 20)+"a|c|"+strings.Repeat("a|b|", 20)+"a")
	for _, text := range []string{
		ragged, sheetOf(6, "city", round("a", "b", "c")), sheetOf(60, "method", round("old", "new")),
		sheetOf(15, "store", round(17, 4, 9)), sheetOf(15, "sensor", counting(1, 3)), sheetOf(8, "", counting(0, 4)),
	} {
		assert.Contains(t, refusal(t, text, Options{}), "as if the table held several series", text)
	}
	assert.Contains(t, streamed(t, ragged, Options{}), `give Options{ID: "city"}`)
}

func TestCyclesAndMeasurementsAreNoIDs(t *testing.T) {
	for name, column := range map[string]cells{
		"d": round("Mon", "Tue", "Wed"), "q": round("Q1", "Q2", "Q3", "Q4"), "part": round("AM", "PM"), "season": round("wet", "dry"),
		"Wochentag": round("Mo", "Di", "Mi"), "monat": counting(1, 12), "hora": counting(0, 24), "dayOfWeek": counting(0, 7),
		"sky": round("sun", "sun", "rain", "sun", "fog", "rain", "rain"),
	} {
		assert.Equal(t, "x", rolesOf(t, sheetOf(100, name, column), Options{}), name)
	}
	assert.Equal(t, "x2", rolesOf(t, sheetOf(100, "", counting(0, 24)), Options{}))
	wave := func(i int) any { return math.Round(1e4*math.Sin(2*math.Pi*float64(i)/25+0.3)) / 1e4 }
	for _, name := range []string{"sensor", "device", "series"} {
		assert.Equal(t, name+",x", rolesOf(t, sheetOf(100, name, wave), Options{}))
		assert.Equal(t, name, rolesOf(t, name+"\n"+strings.Repeat("30\n52\n17\n", 20), Options{}))
	}
	assert.Equal(t, "sensor,x", rolesOf(t, sheetOf(100, "sensor", func(i int) any { return 20 + i/8 }), Options{}))
}

func TestNothingIsGuessedThatASchemaSettles(t *testing.T) {
	under := func(s Schema) Options {
		s.Header, s.Columns = []string{"k", "x"}, append(s.Columns, "x")
		return Options{Schema: &s}
	}
	axis := func(unit Unit, size float64) Schema {
		return Schema{Time: []string{"k"}, Step: &Step{Unit: unit, Size: size}}
	}
	hours, digits := from(newYear, 3600), every(day, "20060102")
	for _, c := range []struct {
		schema     Schema
		rows       int
		column     cells
		want, last string
	}{
		{Schema{}, 99, round("early", "late", "night"), "x", "99[0]"},
		{Schema{}, 99, counting(1, 5), "x", "99[0]"},
		{Schema{}, 99, hours, "x", "99[0]"},
		{Schema{Columns: []string{"k"}}, 36, digits, "k,x", "36[2.0240205e+07 0]"},
		{axis(Days, 1), 2, digits, "x by k: 1 day", "2024-01-02[1]"},
		{axis(Days, 1), 9, every(25*time.Hour, time.DateTime), "x by k: 1 day", "2024-01-09 08:00:00[1]"},
		{axis(Number, 1), 2, digits, "x by k: 1", "20240102[1]"},
		{axis(Number, 3600), 9, hours, "x by k: 3600", "1704096000[1]"},
		{axis(Seconds, 7), 2, from(1000*newYear, 7000), "x by k: 7 seconds", "1704067207000[1]"},
		{axis(Seconds, 600), 2, from(0, 600), "x by k: 10 minutes", "600[1]"},
	} {
		text := sheetOf(c.rows, "k", c.column)
		assert.Equal(t, c.want, rolesOf(t, text, under(c.schema)))
		assert.Equal(t, c.last, streamed(t, text, under(c.schema)))
	}
	assert.Contains(t, refusal(t, sheetOf(60, "city", round("a", "b")), under(Schema{})), "take turns", "a column that the model never saw")
	assert.Contains(t, refusal(t, sheetOf(60, "k", func(i int) any { return fmt.Sprint("shop", i/30) }), under(Schema{})), "one block")
}
