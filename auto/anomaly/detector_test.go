package anomaly_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto/anomaly"
)

func ExampleDetect() {
	// A daily cycle of hourly rows, which stays flat through one afternoon.
	load := mat.NewDense(1000, 1, nil)
	load.Apply(func(t, _ int, _ float64) float64 { return math.Sin(2 * math.Pi * float64(t) / 24) }, load)
	for t := 721; t < 732; t++ {
		load.Set(t, 0, 0)
	}
	found, err := anomaly.Detect(load)
	if err != nil {
		log.Fatal(err)
	}
	for t, row := range found {
		if row.Alarm {
			fmt.Println("alarm at row", t)
		}
	}
	// Output: alarm at row 723
}

// season is a noisy cycle of 48 rows in each column.
func season(rows, columns int) *mat.Dense {
	random, m := rand.New(rand.NewPCG(3, 4)), mat.NewDense(rows, columns, nil)
	m.Apply(func(t, c int, _ float64) float64 {
		return math.Sin(2*math.Pi*float64(t)/48+float64(c)) + 0.1*random.NormFloat64()
	}, m)
	return m
}

func alarms(t *testing.T, m mat.Matrix) (rows []int) {
	t.Helper()
	found, err := anomaly.Detect(m)
	require.NoError(t, err)
	for r, d := range found {
		require.False(t, math.IsNaN(d.Score) || math.IsInf(d.Score, 0), "row %d", r)
		if d.Alarm {
			rows = append(rows, r)
		}
	}
	return rows
}

func TestEachKindOfAnomalyGivesOneTimelyAlarm(t *testing.T) {
	const at = 1500
	for name, change := range map[string]func(since int, v float64) float64{
		"spike":        func(since int, v float64) float64 { return v + 3*float64(1-min(since, 1)) },
		"shift":        func(_ int, v float64) float64 { return v + 0.8 },
		"stuck":        func(int, float64) float64 { return 0.3 },
		"smaller wave": func(_ int, v float64) float64 { return 0.4 * v },
	} {
		for _, columns := range []int{1, 4} {
			m := season(2000, columns)
			for r := at; r < 2000; r++ {
				m.Set(r, 0, change(r-at, m.At(r, 0)))
			}
			rows := alarms(t, m)
			require.NotEmpty(t, rows, name)
			assert.InDelta(t, at+24, rows[0], 24, "%s, within a cycle", name)
			assert.LessOrEqual(t, len(rows), 3, name)
		}
	}
}

func TestEverySpikeOfSeveralIsFound(t *testing.T) {
	m, spikes := season(4000, 1), []int{1000, 1500, 2100, 2900, 3600}
	for _, r := range spikes {
		m.Set(r, 0, m.At(r, 0)+3)
	}
	assert.InDeltaSlice(t, spikes, alarms(t, m), 16, "a spike like earlier ones may take the shorter window to show")
	assert.Len(t, alarms(t, m), len(spikes))
}

func TestColumnsThatStopMovingTogetherAreFound(t *testing.T) {
	// A pump runs for random spells, and the flow follows it. Then the flow misses one spell.
	random, m, running, missed := rand.New(rand.NewPCG(5, 6)), mat.NewDense(2500, 2, nil), 0.0, 0
	for r, left := 0, 0; r < 2500; r, left = r+1, left-1 {
		if left == 0 {
			running, left = 1-running, 20+random.IntN(60)
		}
		if missed == 0 && r > 2000 && running == 1 && m.At(r-1, 0) < 0.5 {
			missed = r
		}
		m.SetRow(r, []float64{running + 0.02*random.NormFloat64(), running + 0.02*random.NormFloat64()})
		if missed > 0 && r < missed+100 {
			m.Set(r, 1, m.At(r, 1)-running)
		}
	}
	assert.InDelta(t, missed+5, firstFrom(alarms(t, m), 2000), 5)
	assert.Greater(t, firstFrom(append(alarms(t, m.Slice(0, 2500, 1, 2)), 2500), 2000), missed+15, "the flow alone shows nothing yet")
}

func firstFrom(rows []int, least int) int {
	return append(slices.DeleteFunc(rows, func(r int) bool { return r < least }), 0)[0]
}

func TestOrdinarySeriesGiveNoAlarmOnceLearnt(t *testing.T) {
	for name, change := range map[string]func(t int, v float64) float64{
		"noisy":    func(_ int, v float64) float64 { return v },
		"exact":    func(t int, _ float64) float64 { return float64(t % 7) },
		"constant": func(int, float64) float64 { return 5 },
		"dead":     func(int, float64) float64 { return math.NaN() },
		"trend":    func(t int, v float64) float64 { return v + 0.01*float64(t) },
		"late": func(t int, v float64) float64 {
			return map[bool]float64{true: math.NaN(), false: v + 100}[t < 700]
		},
		"gaps": func(t int, v float64) float64 {
			return map[bool]float64{true: math.NaN(), false: v}[t%397 == 0 || t/100 == 12]
		},
	} {
		m := season(2500, 2)
		m.Apply(func(r, c int, v float64) float64 { return []float64{change(r, v), v}[c] }, m)
		assert.Zero(t, firstFrom(alarms(t, m), 400), name)
		assert.Zero(t, firstFrom(alarms(t, m.Slice(0, 2500, 0, 1)), 400), name)
	}
}

func TestScoresIgnoreUnitsAndLaterRows(t *testing.T) {
	m := season(700, 2)
	want, err := anomaly.Detect(m)
	require.NoError(t, err)
	m.Apply(func(_, c int, v float64) float64 { return []float64{1e-6*v + 0.001, -1e9 * v}[c] }, m)
	got, err := anomaly.Detect(m.Slice(0, 600, 0, 2))
	require.NoError(t, err)
	assert.Positive(t, got[599].Score)
	for r := range got {
		require.InDelta(t, want[r].Score, got[r].Score, 1e-6, "row %d", r)
	}
}

func TestMemoryIsBoundedAndABadRowChangesNothing(t *testing.T) {
	d, err := anomaly.NewDetector(1)
	require.NoError(t, err)
	state, m := d.NewState(), season(2500, 1)
	for r := range 2500 {
		_, err := d.Step(state, m.RawRowView(r))
		require.NoError(t, err)
	}
	assert.Less(t, len(state.Values()), 16*(2048+2500/16)+500, "the shorter window keeps 2,048 states")
	for _, row := range [][]float64{{math.Inf(1)}, {1e200}, {1, 2}} {
		_, err := d.Step(state, row)
		require.Error(t, err)
	}
	assert.Equal(t, 2500, state.Rows)
}
