package series_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series"
)

func TestTablesAndStreamsAgreeOnTheLocalTime(t *testing.T) {
	const inUTC = "time,y\n2024-03-30T22:00Z,1\n2024-03-30T23:00Z,4\n2024-03-31T00:00Z,2\n2024-03-31T02:00Z,7\n2024-03-31T03:00Z,3\n"
	const withOffsets = "time,y\n2024-03-30T23:00+01:00,1\n2024-03-31T00:00+01:00,4\n2024-03-31T01:00+01:00,2\n2024-03-31T04:00+02:00,7\n2024-03-31T05:00+02:00,3\n"
	berlin, err := time.LoadLocation("Europe/Berlin")
	require.NoError(t, err)
	for text, zone := range map[string]*time.Location{inUTC: berlin, withOffsets: nil} {
		want := []int{23, 0, 1, 3, 4, 5, 6} // the clocks skip 2, the file lacks 3, and 6 lies ahead
		if zone != nil {                    // the skipped hour is then a gap
			want = slices.Insert(want, 3, 2)
		}
		table, err := series.Read(t.Context(), strings.NewReader(text), series.Options{Zone: zone})
		require.NoError(t, err)
		var hours []int
		for row := range table.Series[0].Len + 1 {
			times, err := table.Series[0].LocalTimes(row, row+1)
			require.NoError(t, err)
			hours = append(hours, times[0].Hour())
		}
		require.Equal(t, want, hours)
		require.NoError(t, table.Close())

		stream, err := series.NewStream(strings.NewReader(text), series.Options{Schema: &table.Schema})
		require.NoError(t, err)
		hours = nil
		for row, err := range stream.Rows() {
			require.NoError(t, err)
			for back := row.Absent; back >= 0; back-- {
				local, dated := row.LocalTime(back)
				require.True(t, dated)
				hours = append(hours, local.Hour())
			}
		}
		require.Equal(t, want[:len(want)-1], hours)
		require.NoError(t, stream.Close())
	}
}

func TestOnlyDaysAndTheirPartsAreDated(t *testing.T) {
	for _, stamps := range [][3]string{{"1", "2", "3"}, {"08:00", "09:00", "10:00"}, {"2024-01", "2024-02", "2024-03"}} {
		table, err := series.Read(t.Context(), strings.NewReader("time,y\n"+strings.Join(stamps[:], ",0.5\n")+",2\n"), series.Options{})
		require.NoError(t, err)
		require.False(t, table.Series[0].Dated(), stamps)
		require.NoError(t, table.Close())
	}
}
