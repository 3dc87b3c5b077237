package series

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// stamped returns a table with these time stamps, which bars separate.
func stamped(header, stamps string) string {
	text := header + ",x\n"
	for i, stamp := range strings.Split(stamps, "|") {
		text += fmt.Sprintf("%s,%d\n", stamp, i*i%7)
	}
	return text
}

func TestTimeContinues(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	var firsts, shop []string
	for i := range 14 {
		firsts = append(firsts, fmt.Sprintf("01/%02d/%d", 1+i%12, 2020+i/12))
		shop = append(shop, fmt.Sprintf("2024-01-%02d %d:00", []int{8, 9, 10, 11, 12, 15, 19}[i/2], 9+i%2))
	}
	for _, c := range []struct {
		name, header, stamps, next string
		absent                     int
		zone                       *time.Location
	}{
		{"leap day", "date", "2024-02-27|2024-02-28", "2024-02-29|2024-03-01", 0, nil},
		{"months", "month", "1749-11|1749-12", "1750-01|1750-02", 0, nil},
		{"month names", "month", "Nov-23|Dec-23", "2024-01|2024-02", 0, nil},
		{"compact months", "month", "202311|202312", "2024-01|2024-02", 0, nil},
		{"dotted months", "month", "2023.11|2023.12", "2024-01|2024-02", 0, nil},
		{"last century", "month", "Nov-60|Dec-60", "1961-01|1961-02", 0, nil},
		{"across 1969", "date", "30/12/68|31/12/68|01/01/69", "1969-01-02|1969-01-03", 0, nil},
		{"compact weeks", "week", "202401|202402", "2024-W03|2024-W04", 0, nil},
		{"german parts", "Jahr,Monat", "2020,11|2020,12|2021,1", "2021-02|2021-03", 0, nil},
		{"date, hour and minute", "date,hour,minute", "2024-01-01,23,0|2024-01-01,23,30", "2024-01-02 00:00:00|2024-01-02 00:30:00", 0, nil},
		{"basic format", "when", "20240101T110000Z|20240101T100000Z", "2024-01-01T12:00:00Z|2024-01-01T13:00:00Z", 0, nil},
		{"whole hours", "when", "2024-01-01T11|2024-01-01T10", "2024-01-01T12:00|2024-01-01T13:00", 0, nil},
		{"ctime", "when", "Mon Jan  1 11:00:00 2024|Mon Jan  1 10:00:00 2024", "2024-01-01 12:00:00|2024-01-01 13:00:00", 0, nil},
		{"offset and zone", "when", "2024-01-01 10:00:00 +0100 CET|2024-01-01 11:00:00 +0100 CET", "2024-01-01 12:00:00+01:00|2024-01-01 13:00:00+01:00", 0, nil},
		{"first of the month", "date", "2023-07-01|2023-08-01|2023-09-01", "2023-10-01|2023-11-01", 0, nil},
		{"month ends", "date", "2023-11-30|2023-12-31|2024-01-31", "2024-02-29|2024-03-31", 0, nil},
		{"the 30th", "date", "2023-12-30|2024-01-30|2024-02-29", "2024-03-30|2024-04-30", 0, nil},
		{"last business days", "date", "2024-01-31|2024-02-29|2024-03-29|2024-04-30|2024-05-31", "2024-06-28|2024-07-31", 0, nil},
		{"quarter ends", "date", "2023-06-30|2023-09-30", "2023-12-31|2024-03-31", 0, nil},
		{"quarters", "period", "2023Q2|2023Q3", "2023-Q4|2024-Q1", 0, nil},
		{"year and quarter", "Year,Quarter", "2023,3|2023,4|2024,1", "2024-Q2|2024-Q3", 0, nil},
		{"year and week", "year,week", "2023,W51|2023,W52", "2024-W01|2024-W02", 0, nil},
		{"date and hour", "date,hour", "2024-01-01,22|2024-01-01,23", "2024-01-02 00:00:00|2024-01-02 01:00:00", 0, nil},
		{"date and heart rate", "date,HR", "2024-01-01,72|2024-01-02,65", "2024-01-03|2024-01-04", 0, nil},
		{"year ends", "date", "0622-12-31|0623-12-31", "0624-12-31|0625-12-31", 0, nil},
		{"years", "year", "1990|1991|1993|1994", "1995|1996", 1, nil},
		{"four weeks", "date", "2024-01-01|2024-01-29|2024-02-26", "2024-03-25|2024-04-22", 0, nil},
		{"iso weeks", "week", "2020-W51|2020-W52", "2020-W53|2021-W01", 0, nil},
		{"business days", "date", "2024-01-04|2024-01-05|2024-01-08|2024-01-09|2024-01-10|2024-01-12", "2024-01-15|2024-01-16", 1, nil},
		{"opening hours", "time", strings.Join(shop, "|"), "2024-01-22 09:00|2024-01-22 10:00", 6, nil},
		{"day first by spacing", "date", strings.Join(firsts, "|"), "2021-03-01|2021-04-01", 0, nil},
		{"month first, seen late", "date", "1/11/2024|1/12/2024|1/13/2024", "2024-01-14|2024-01-15", 0, nil},
		{"noon and midnight", "time", "1/13/2024 10:00 PM|1/13/2024 11:00 PM|1/14/2024", "2024-01-14 01:00|2024-01-14 02:00", 0, nil},
		{"date and time apart", "Date,Time", "13.1.2024,23:30:00|13.1.2024,24:00:00", "2024-01-14 00:30:00|2024-01-14 01:00:00", 0, nil},
		{"parts", "year,month,day,hour", "2023,12,31,22|2023,12,31,23", "2024-01-01 00:00:00|2024-01-01 01:00:00", 0, nil},
		{"clock past midnight", "time", "23:40|23:50|00:00", "00:10|00:20", 0, nil},
		{"milliseconds", "time", "2024-01-01T00:00:00.98Z|2024-01-01T00:00:00.99Z", "2024-01-01T00:00:01Z|2024-01-01T00:00:01.01Z", 0, nil},
		{"jitter", "time", "10:00:01|10:01:00|10:01:59|10:03:02|10:04:00", "10:05:00|10:06:00", 0, nil},
		{"a week cut short", "date", "2024-03-01|2024-03-08|2024-03-15|2024-03-22|2024-03-28", "2024-04-05|2024-04-12", 0, nil},
		{"a late last row", "t", "0|60|120|180|240|300|360|420|480|540|600|660|720|780|840|900|963", "1020|1080", 0, nil},
		{"decimals", "t", "0.02|0.04|0.06", "0.08|0.1", 0, nil},
		{"unix time", "timestamp", "1700000000|1700000060|1700000120", "1700000180|1700000240", 0, nil},
		{"offsets", "time", "2024-03-31T00:00+01:00|2024-03-31T01:00+01:00|2024-03-31T03:00+02:00", "2024-03-31T04:00+02:00|2024-03-31T05:00+02:00", 0, nil},
		{"days across spring", "time", "2024-03-30T00:00+01:00|2024-03-31T00:00+01:00|2024-04-01T00:00+02:00", "2024-04-02T00:00+02:00|2024-04-03T00:00+02:00", 0, nil},
		{"days into spring", "time", "2024-03-29T00:00+01:00|2024-03-30T00:00+01:00", "2024-03-31T00:00+01:00|2024-04-01T00:00+02:00", 0, berlin},
		{"hours into spring", "time", "2024-03-30 23:00|2024-03-31 00:00", "2024-03-31 01:00|2024-03-31 03:00", 0, berlin},
		{"hours into autumn", "time", "2024-10-27T00:00+02:00|2024-10-27T01:00+02:00", "2024-10-27T02:00+02:00|2024-10-27T02:00+01:00", 0, berlin},
		{"the hour twice", "time", "2024-10-27 01:30|2024-10-27 02:00|2024-10-27 02:30|2024-10-27 02:00|2024-10-27 02:30", "2024-10-27 03:00|2024-10-27 03:30", 0, berlin},
		{"the hour twice, newest first", "time", "2024-10-27 03:00|2024-10-27 02:00|2024-10-27 02:00|2024-10-27 01:00", "2024-10-27 04:00|2024-10-27 05:00", 0, berlin},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := read(t, stamped(c.header, c.stamps), Options{Zone: c.zone}).Series[0]
			assert.Equal(t, c.next, s.TimeAhead(0)+"|"+s.TimeAhead(1))
			assert.Equal(t, c.absent, s.Absent)
		})
	}
	assert.Contains(t, refusal(t, stamped("time", "0930|0945|1000|1015|1030|1045|1100"), Options{}), "jump at every hundred")
	assert.Contains(t, refusal(t, stamped("time", "2024-10-27 01:00|2024-10-27 02:00|2024-10-27 02:00"), Options{}), "Options.Zone")
}

func TestSeasons(t *testing.T) {
	for step, want := range map[*Step]int{
		nil: 1, {Unit: Months, Size: 3}: 4, {Unit: Days, Size: 1}: 7, {Unit: Days, Size: 7}: 52, {Unit: Seconds, Size: 1800}: 48,
		{Unit: Days, Size: 1, Weekdays: []time.Weekday{1, 2, 3, 4, 5}}: 5, {Unit: Number, Size: 1}: 1, {Unit: Days, Size: 3}: 1,
	} {
		assert.Equal(t, want, step.Season(), "%+v", step)
	}
}

func TestFutureDrivers(t *testing.T) {
	const past = "date,y,d\n2024-01-01,5,1\n2024-01-02,3,7\n"
	roles := Options{Drivers: []string{"d"}}
	table := read(t, past+"2024-01-03,,4\n2024-01-04,,\n", roles)
	s := table.Series[0]
	drivers, err := s.Future(1, nil)
	require.NoError(t, err)
	assert.Equal(t, []float64{4}, drivers.RawMatrix().Data)
	_, err = s.Future(2, nil)
	assert.ErrorContains(t, err, `"d" has no value for future row 2 (2024-01-04)`)
	_, err = s.Future(3, nil)
	assert.ErrorContains(t, err, "there are 2")

	under := Options{Schema: table.Schema.OfDrivers()}
	drivers, err = s.Future(2, read(t, "d,date\n7,2024-01-02\n8,2024-01-03\n2,2024-01-04\n9,2024-01-05\n", under))
	require.NoError(t, err)
	assert.Equal(t, []float64{8, 2}, drivers.RawMatrix().Data)
	_, err = s.Future(1, read(t, "d,date\n2,2024-01-04\n", under))
	assert.ErrorContains(t, err, "start at 2024-01-04, and the forecast at 2024-01-03")
}

func TestFutureDriversThatAreAllText(t *testing.T) {
	table := read(t, "k,y,sky\nA1,5,sun\nA1,3,rain\nB2,4,sun\nB2,9,rain\n", Options{ID: "k", Drivers: []string{"sky"}})
	under := Options{Schema: table.Schema.OfDrivers()}
	for _, text := range []string{"sky\nrain\nsun\n", "k;sky\nA1;sun\nB2;rain\nA1;sun\nB2;sun\n"} {
		drivers, err := table.Series[1].Future(2, read(t, text, under))
		require.NoError(t, err)
		assert.Equal(t, []float64{1, 0, 0, 1}, drivers.RawMatrix().Data)
	}
	_, err := table.Series[1].Future(2, read(t, "shop,sky\nA1,sun\nB2,rain\nA1,sun\nB2,sun\n", under))
	assert.ErrorContains(t, err, `no column "k"`)
}

func TestAStreamDoesNotGlueSeries(t *testing.T) {
	under := Options{Schema: &read(t, "x\n5\n3\n", Options{}).Schema}
	for text, want := range map[string]string{"id,x\na,5\nb,1\na,2\n": "take turns", "id,x\na,5\na,1\nb,2\nb,7\n": "one block", "id,x\na,5\nb,1\nc,2\n": "<nil>"} {
		stream, err := NewStream(strings.NewReader(text), under)
		require.NoError(t, err)
		for _, failure := range stream.Rows() {
			err = failure
		}
		assert.Contains(t, fmt.Sprint(err), want)
	}
}

func TestAStreamFollowsItsSchema(t *testing.T) {
	under := Options{Schema: &read(t, "k,t,x\na,0,5\na,2,3\na,4,8\n", Options{ID: "k"}).Schema}
	rows := func(text string) (got string) {
		stream, err := NewStream(strings.NewReader(text), under)
		require.NoError(t, err)
		for row, err := range stream.Rows() {
			if err != nil {
				return got + err.Error()
			}
			got += fmt.Sprint(row.ID, " ", row.Time, " ", row.Absent, row.Values, "|")
		}
		return got
	}
	assert.Equal(t, "a 0 0 [5]|b 0 0 [NaN]|a 6 2 [1]|", rows("x,t,k\n5,0,a\n,0,b\n1,6,a\n"))
	assert.Contains(t, rows("t,x\n2,5\n0,1\n"), "earlier than line 2")
	assert.Contains(t, rows("t,x\n2,5\n2,1\n"), "repeats the time stamp of line 2")
	assert.Contains(t, rows("t,x\n0,5\n0.1,1\n"), "less than a step after line 2")
	assert.Contains(t, rows("t,x\n0,5\n4,1\n8,2\n12,7\n"), "the model's time step is 2")
	assert.Contains(t, rows("t,x\n0,5\n2,oops\n4,1\n"), ` 0 0 [5]|line 3, column "x": "oops"`)
}

func TestScales(t *testing.T) {
	scales := func(text string) (list []*Scale) {
		for _, s := range read(t, text, Options{ID: "k"}).Series {
			scale, err := s.Scale(2)
			require.NoError(t, err)
			list = append(list, scale)
		}
		return list
	}
	assert.False(t, LevelsDiffer(scales("k,x\na,1\na,5\nb,9\nb,2\n")))
	far := scales("k,x\na,1\na,5\na,1e9\nb,900\nb,905\n")
	assert.True(t, LevelsDiffer(far))
	row := []float64{7, 42}
	far[0].Apply(row)
	assert.Equal(t, []float64{2, 42}, row)
	far[0].Undo(row)
	assert.Equal(t, []float64{7, 42}, row)
}
