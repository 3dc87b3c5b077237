package auto_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
)

func TestAMistypedValueIsFoundInAnyRow(t *testing.T) {
	for _, rows := range []int{24, 96} {
		clean := table(rows, sales(1, 12))
		for row := range rows {
			for _, factor := range []float64{10, 0.1, 0, -1} {
				history := mat.DenseCopyOf(clean)
				history.Set(row, 0, factor*clean.At(row, 0))
				found := auto.Outliers(history, auto.Options{Likely: 12})
				require.Len(t, found, 1, "row %d of %d times %v", row, rows, factor)
				require.Equal(t, row, found[0].Row)
				require.InEpsilon(t, clean.At(row, 0), found[0].Usual, 0.2, "row %d of %d times %v", row, rows, factor)
			}
		}
	}
}

func TestOutliersAreFoundTogetherBesideGapsAndBelowZero(t *testing.T) {
	wave := daily(1)
	history := table(200, sales(2, 12), func(t float64) float64 { return wave(t) - 20 }, func(float64) float64 { return 5 })
	history.Set(30, 0, 10*history.At(30, 0))
	history.Set(150, 0, 10*history.At(150, 0))
	history.Set(149, 0, math.NaN())
	history.Set(199, 1, -90)
	history.Set(7, 2, 50)
	var places [][2]int
	for _, o := range auto.Outliers(history, auto.Options{}) {
		places = append(places, [2]int{o.Row, o.Column})
	}
	require.Equal(t, [][2]int{{30, 0}, {150, 0}, {199, 1}, {7, 2}}, places)
	require.Empty(t, auto.Outliers(history, auto.Options{Drivers: 1}))
}

func TestWhatASeriesReallyDoesIsNoOutlier(t *testing.T) {
	noise := gaussian(1)
	when := func(holds bool, size float64) float64 {
		if holds {
			return size
		}
		return 0
	}
	for name, c := range map[string]struct {
		rows  int
		value func(t float64) float64
	}{
		"a rise from zero":     {50, func(t float64) float64 { return t }},
		"a fall to zero":       {50, func(t float64) float64 { return 49 - t }},
		"doubling":             {50, math.Exp2},
		"a change of level":    {100, func(t float64) float64 { return 10 + noise()/4 + when(t >= 98, 90) }},
		"a last step of 30%":   {100, func(t float64) float64 { return 100 + noise() + when(t == 99, 30) }},
		"a rare sale":          {40, func(t float64) float64 { return when(t == 20, 5) }},
		"a season of spikes":   {40, func(t float64) float64 { return 10 + noise()/4 + when(math.Mod(t, 12) == 5, 90) }},
		"frequent spikes":      {300, func(float64) float64 { return 10 + noise()/4 + when(noise() > 2, 90) }},
		"one day of each year": {800, func(t float64) float64 { return 10 + noise()/4 + when(math.Mod(t, 365) == 200, 90) }},
	} {
		require.Empty(t, auto.Outliers(table(c.rows, c.value), auto.Options{Likely: 7}), name)
	}
}
