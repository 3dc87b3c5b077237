package holidays_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series/holidays"
)

func TestKnownDays(t *testing.T) {
	for _, c := range []struct {
		country, date string
		want          bool
	}{
		{"us", "2024-11-28", true}, {"US", "2024-11-21", false},
		{"US", "2021-12-31", true}, {"US", "2022-01-01", true}, // a Saturday, made up the day before
		{"GB", "2025-04-18", true}, {"DE-BY", "2025-01-06", true}, {"DE", "2025-01-06", false}, {"AU-VIC", "2014-11-04", true},
	} {
		list, err := holidays.Of(c.country)
		require.NoError(t, err)
		evening, err := time.Parse(time.RFC3339, c.date+"T23:30:00-08:00")
		require.NoError(t, err)
		got, err := list.Has(evening)
		require.NoError(t, err)
		require.Equal(t, c.want, got, c)
	}
}

func TestEveryCountryHasSomeHolidaysEachYear(t *testing.T) {
	for _, country := range holidays.Countries() {
		list, err := holidays.Of(country)
		require.NoError(t, err)
		require.InDelta(t, 17, len(list.Days)/(list.LastYear-list.FirstYear), 13, country)
	}
}

func TestUnknownPlacesAndYearsAreRefused(t *testing.T) {
	_, err := holidays.Of("AU")
	require.ErrorContains(t, err, "want one of AU-ACT, AU-NSW")
	_, err = holidays.Of("Narnia")
	require.ErrorContains(t, err, "want one of AR, AT, AU, BE")
	list, err := holidays.Of("FR")
	require.NoError(t, err)
	_, err = list.Has(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC))
	require.ErrorContains(t, err, "known from 1950 to 2099")
}
