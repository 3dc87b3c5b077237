package series

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

// noise is a repeatable number between -1 and 1.
func noise(i int) float64 { return 2*rand.New(rand.NewPCG(1, uint64(i))).Float64() - 1 }

// lines returns a header and that many rows, less those that are empty.
func lines(header string, rows int, row func(i int) string) string {
	var text strings.Builder
	text.WriteString(header + "\n")
	for i := range rows {
		if line := row(i); line != "" {
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

func dayAt(i int) string { return time.Date(2024, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }

func TestMixedIDsShowByTheirLevels(t *testing.T) {
	random := func(i int) int { return int(1.5 * (noise(-i) + 1)) }
	blocks := func(i int) int { return i / 100 }
	table := func(header string, ids []string, which func(int) int, apart float64) string {
		return lines(header, 300, func(i int) string {
			date := map[bool]string{true: dayAt(i) + ","}[strings.HasPrefix(header, "date")]
			return fmt.Sprint(date, ids[which(i)], ",", apart*float64(which(i))+noise(i))
		})
	}
	letters, numbers := []string{"a", "b", "c"}, []string{"11", "12", "13"}
	for _, text := range []string{
		table("k,v", letters, random, 5), table("shop,v", numbers, blocks, 5), table("sensor,v", numbers, random, 5),
		table("k,v", numbers, blocks, 50), table("k,v", numbers, random, 50), table("date,sensor,v", letters, random, 5),
		lines("k,v", 600, func(i int) string {
			return fmt.Sprint(letters[random(i)], ",", math.Sin(float64(i)/40+2*float64(random(i))))
		}),
	} {
		assert.Regexp(t, `several series; give Options\{ID: "\w+"\}, or Options\{Ignore`, refusal(t, text, Options{}), text[:40])
	}
	assert.Len(t, read(t, table("k,v", letters, random, 5), Options{ID: "k"}).Series, 3)
	for _, text := range []string{
		table("sky,v", letters, random, 1), table("promo,v", []string{"0", "1", "2"}, random, 50),
		table("date,holiday,v", letters, random, 50), table("k,v", []string{"Mon", "Tue", "Wed"}, random, 50),
		lines("units,revenue", 300, func(i int) string { return fmt.Sprint(1+random(i), ",", 9.5*float64(1+random(i))) }),
	} {
		assert.Len(t, read(t, text, Options{}).Series, 1)
	}
}

func TestAFarOffCodeIsAskedAbout(t *testing.T) {
	table := func(code string, level, spread float64) string {
		return lines("y", 200, func(i int) string {
			if i%60 == 7 {
				return code
			}
			return fmt.Sprintf("%.2f", level+spread*noise(i))
		})
	}
	for code, text := range map[string]string{
		"-99.99": table("-99.99", 340, 30), "-200": table("-200", 1400, 800), "9999": table("9999", 0, 900),
		"-273.15": table("-273.15", 5, 20), "0": table("0", 1013, 20), "-1": table("-1", 70, 20),
	} {
		assert.Contains(t, refusal(t, text, Options{}), `in 4 rows, far from its other values; give Options{Gaps: []string{"`+code)
		assert.Equal(t, 4, read(t, text, saved(t, text, Options{Gaps: []string{code}})).Series[0].Empty)
		assert.Zero(t, read(t, text, saved(t, text, Options{NoCodes: true})).Series[0].Empty)
	}
	assert.Contains(t, refusal(t, table("-999", 5, 2)+"-888\n-888\n-888\n", Options{}), "-888 in 3 rows")
	for _, text := range []string{table("0", 500, 200), table("99", 50, 48), table("-12", 0, 10), table("1200", 100, 90), table("80", 20, 0)} {
		assert.Zero(t, read(t, text, Options{}).Series[0].Empty)
	}
}

func TestAbsentDaysAmongCountsAreAskedAbout(t *testing.T) {
	sales := func(share float64, least int) string {
		return lines("date,units", 701, func(i int) string {
			return map[bool]string{true: fmt.Sprint(dayAt(i), ",", least+i%3)}[noise(i) < 2*share-1 || i%700 == 0]
		})
	}
	for _, share := range []float64{0.1, 0.35, 0.9} {
		text := sales(share, 1)
		assert.Contains(t, refusal(t, text, Options{}), `Options{Absent: "zero"}`)
		values, err := read(t, text, saved(t, text, Options{Absent: AbsentIsZero})).Series[0].Values(0, 701)
		require.NoError(t, err)
		assert.InEpsilon(t, 2*share, mat.Sum(values)/701, 0.2)
	}
	values, err := read(t, sales(0.35, 1), Options{Absent: AbsentIsGap}).Series[0].Values(0, 701)
	require.NoError(t, err)
	assert.True(t, math.IsNaN(mat.Sum(values)))
	read(t, sales(0.35, 0), Options{})
	read(t, sales(0.35, 80), Options{})

	const shops = "k,date,n\na,2024-01-01,1\na,2024-01-02,2\na,2024-01-03,1\nb,2024-01-01,3\n"
	table := read(t, shops, Options{ID: "k", Absent: AbsentIsZero})
	assert.Contains(t, show(t, table), "b 2024-01-01 [3]|b 2024-01-02 [0]|b 2024-01-03 [0]")
	assert.Equal(t, "2024-01-04", table.Series[1].TimeAhead(0))
	assert.Contains(t, refusal(t, strings.Replace(clean, "2024-01-14", "2026-01-14", 1), Options{Absent: AbsentIsZero}), "line 4")
}

func TestIgnoredStampsStillShowWhichWayTimeRuns(t *testing.T) {
	const falling = "date,x\n2024-05-10 15:02,9\n2024-05-09 23:57,4\n2024-05-09 23:57,5\n2024-05-02 09:46,1\n"
	const want = "x|1 [1]|2 [5]|3 [4]|4 [9]"
	assert.Equal(t, want, show(t, read(t, falling, Options{NoTime: true})))
	later := saved(t, falling, Options{NoTime: true})
	assert.Equal(t, want, show(t, read(t, falling, later)))
	assert.Contains(t, streamed(t, falling, later), "a stream must be in time order")
	assert.Equal(t, "x|1 [9]|2 [4]|3 [5]|4 [1]", show(t, read(t, falling, Options{NoTime: true, Ignore: []string{"date"}})))
	shuffled := lines("date,x", 50, func(i int) string { return fmt.Sprint(dayAt(i*17%50), ",", noise(i)) })
	assert.Contains(t, refusal(t, shuffled, Options{NoTime: true}), `give Options{Ignore: []string{"date"}} to keep`)
}

func TestAPlannedChangeOfADriverIsNoCode(t *testing.T) {
	text := "price,sales\n"
	for i := range 60 {
		text += fmt.Sprintf("%v,%v\n", 19.99+0.001*float64(i*i%11), 100+float64(i*i%13)/2)
	}
	table := read(t, text+"29,\n29,\n29,\n", Options{Drivers: []string{"price"}})
	assert.Equal(t, 60, table.Series[0].Observed)
}

func TestADoubtfulCellSpoilsOnlyItsSeriesOfABatch(t *testing.T) {
	batch := func(cell string, count int, spoiled func(series int) bool) string {
		return lines("id,date,y", 30*count, func(i int) string {
			y := fmt.Sprintf("%.2f", 50+5*noise(i))
			if spoiled(i/30) && i%30 == 9 {
				y = cell
			}
			return fmt.Sprintf("s%d,%s,%s", i/30, dayAt(i%30), y)
		})
	}
	third := func(series int) bool { return series == 3 }
	for cell, cause := range map[string]string{"broken": `line 101, column "y": "broken" is not a number`, "-999": "has -999 in 1 row"} {
		table := read(t, batch(cell, 20, third), Options{ID: "id"})
		for i, s := range table.Series {
			assert.Equal(t, third(i), s.Observed == 0, s.ID)
		}
		assert.ErrorContains(t, table.Series[3].Err, cause)
		assert.Contains(t, strings.Join(table.Notices, "\n"), `left out the series "s3"`)

		assert.Contains(t, refusal(t, batch(cell, 5, third), Options{ID: "id"}), cause, "a small table asks")
		assert.Contains(t, refusal(t, batch(cell, 20, func(series int) bool { return series%4 == 3 }), Options{ID: "id"}), "Gaps", "and so does a common cell")
		assert.Equal(t, 30, read(t, batch(cell, 20, third), Options{ID: "id", Gaps: []string{cell}}).Series[3].Observed)
	}
}
