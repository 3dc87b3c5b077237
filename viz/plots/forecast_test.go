package plots

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
)

// picture is the parts of an SVG that the tests read.
type picture struct {
	source string
	Texts  []string `xml:"g>text"`
	Turned []string `xml:"g>g>text"`
	Paths  []struct {
		D     string `xml:"d,attr"`
		Style string `xml:"style,attr"`
	} `xml:"g>path"`
}

func drawn(t *testing.T, f Figure) picture {
	t.Helper()
	var svg bytes.Buffer
	require.NoError(t, Write(&svg, SVG, f))
	p := picture{source: svg.String()}
	require.NoError(t, xml.Unmarshal(svg.Bytes(), &p))
	require.NotContains(t, p.source, "NaN")
	return p
}

// strokes returns the number of points in each line of a colour, after the key's.
func (p picture) strokes(colour string) (points []int) {
	for _, path := range p.Paths {
		if strings.Contains(path.Style, "stroke:"+colour) {
			points = append(points, 1+strings.Count(path.D, "L"))
		}
	}
	return points[1:]
}

const historyColour, forecastColour = "#0072B2", "#D55E00"

func waves(first, rows, columns int, offset float64) *mat.Dense {
	m := mat.NewDense(rows, columns, nil)
	m.Apply(func(r, c int, _ float64) float64 { return offset + math.Sin(float64((first+r)*(c+1))/9) }, m)
	return m
}

func vector(values ...float64) mat.Matrix { return mat.NewVecDense(len(values), values) }

func TestGapsBreakTheLine(t *testing.T) {
	nan := math.NaN()
	p := drawn(t, Forecast{History: vector(nan, 1, 2, 3, nan, 4, math.Inf(1), 5, 6), Forecast: vector(7, 8)})
	assert.Equal(t, []int{3, 2}, p.strokes(historyColour))
	assert.Equal(t, 1, strings.Count(p.source, "fill:"+historyColour), "the value alone is a dot")
}

func TestCaps(t *testing.T) {
	f := Forecast{History: waves(0, 1000, 9, 0), Forecast: waves(1000, 50, 9, 0)}
	p := drawn(t, f)
	assert.Equal(t, []int{150, 150, 150, 150, 150, 150}, p.strokes(historyColour))
	assert.Contains(t, p.Texts, "(first 6 of 9 columns)")
	f.MaxPanels, f.MaxHistory = 2, 7
	assert.Equal(t, []int{7, 7}, drawn(t, f).strokes(historyColour))
}

func TestLongSeriesStaysSmallAndKeepsItsSpike(t *testing.T) {
	long := mat.NewDense(200_000, 1, nil)
	long.Set(123_456, 0, 1)
	p := drawn(t, Forecast{Forecast: long})
	assert.Less(t, p.strokes(forecastColour)[0], 4000)
	heights := map[string]bool{}
	for point := range strings.SplitSeq(p.Paths[len(p.Paths)-1].D, "L") {
		_, y, _ := strings.Cut(point, ",")
		heights[y] = true
	}
	assert.Len(t, heights, 2)
}

func TestUsersTextStaysText(t *testing.T) {
	p := drawn(t, Forecast{Title: "</text><script>&\x00\xff\ufffe", Names: []string{"$a_b$\n\"é\""}, Forecast: vector(1, 2)})
	assert.Subset(t, append(p.Texts, p.Turned...), []string{"</text><script>&\ufffd", `$a_b$ "é"`})
}

func TestAnyRangeIsDrawn(t *testing.T) {
	for want, values := range map[string][]float64{
		"5.0":       {5, 5, 5},
		"0.0":       {math.NaN()},
		"100000002": {1e8, 1e8 + 4},
		"2e-200":    {1e-200, 5e-200},
		"1e+20":     {1e20, 1e20},
		"1.00":      {1, math.Nextafter(1, 2)},
		"-4e-08":    {-5e-8, 5e-8},
	} {
		assert.Contains(t, drawn(t, Forecast{Forecast: vector(values...)}).Texts, want)
	}
}

func TestCalendarTicks(t *testing.T) {
	origin := time.Date(1749, 3, 14, 9, 26, 53, 0, time.FixedZone("", 5*3600+1800))
	const day = 86400
	for first, span := range map[string]float64{
		"09:26:53": 0.01, "09:27:00": 60, "1749-03-14 12:00": day, "1749-03-21": 30 * day, "1749-04": 500 * day, "1800": 400 * 365 * day,
	} {
		ticks := calendarTicks{origin}.Ticks(0, span)
		assert.Equal(t, first, ticks[0].Label)
		assert.InDelta(t, 5, len(ticks), 2, first)
	}
	assert.Equal(t, []plot.Tick{{Value: 0, Label: "0"}, {Value: 2, Label: "2"}}, roundTicks{2}.Ticks(-0.5, 3))
}

func TestBadFiguresAreRefusedAndSpoilNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kept.svg")
	require.NoError(t, os.WriteFile(path, []byte("kept"), 0o600))
	two := vector(1, 2)
	for want, f := range map[string]Forecast{
		"forecast is empty":     {Forecast: (*mat.Dense)(nil)},
		"2 names for 1 columns": {Forecast: two, Names: []string{"a", "b"}},
		"history has 2 columns": {Forecast: two, History: two.T()},
		"truth has 2 columns":   {Forecast: two, Truth: two.T()},
		`band "80%" is 0×0`:     {Forecast: two, Bands: []Band{{Name: "80%", Low: two}}},
		"x axis has 2 values":   {Forecast: two, History: two, X: []float64{1, 2}},
		"row 1 is NaN":          {Forecast: two, X: []float64{1, math.NaN()}},
		"both X and Times":      {Forecast: two, X: []float64{1, 2}, Times: make([]time.Time, 2)},
		"MaxPanels is 65":       {Forecast: two, MaxPanels: 65},
		"MaxHistory is -1":      {Forecast: two, MaxHistory: -1},
		"beyond 1e300":          {Forecast: vector(-1e308, 1e308)},
	} {
		assert.ErrorContains(t, Save(path, f), want)
	}
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, "kept", string(kept))
	assert.ErrorContains(t, Save("plot.jpg", Forecast{Forecast: two}), ".svg, .png or .pdf")
}

func TestEverythingAtOnce(t *testing.T) {
	f := Forecast{
		Title: "Tides", Names: []string{"height (m)", "current"},
		History: waves(0, 200, 2, 0), Forecast: waves(201, 60, 2, 0), Truth: waves(200, 50, 2, 0),
		Bands: []Band{{"80%", waves(201, 60, 2, -0.2), waves(201, 60, 2, 0.2)}, {"95%", waves(201, 60, 2, -0.5), waves(201, 60, 2, 0.5)}},
	}
	for r := range 260 {
		f.Times = append(f.Times, time.Date(2024, 2, 27, r, 0, 0, 0, time.UTC))
	}
	p := drawn(t, f)
	assert.Equal(t, []string{"Tides", "history", "truth", "forecast", "95%", "80%"}, p.Texts[:6])
	assert.Equal(t, f.Names, p.Turned)
	assert.Contains(t, p.Texts, "2024-02-29")

	path := filepath.Join(t.ArtifactDir(), "tides.PNG")
	require.NoError(t, Save(path, f))
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	image, err := png.DecodeConfig(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, 1400, image.Width)
	require.NoError(t, Save(filepath.Join(t.ArtifactDir(), "tides.svg"), f))
}
