package plots

import (
	"bytes"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/pdf/pdftest"
)

func TestLinesAndDots(t *testing.T) {
	p := drawn(t, Lines{XLabel: "units", YLabel: "error", LogY: true, Series: []Series{
		{Name: "mean", X: []float64{100, 200, 300, 400}, Y: []float64{1, 0.1, math.NaN(), 1e-4}},
		{Name: "seeds", X: []float64{400, 100, 200}, Y: []float64{2e-4, 0.5, 0.2}, Dots: true},
		{Y: []float64{1}},
	}})
	assert.Equal(t, []string{"mean", "seeds", "units"}, p.Texts[:3])
	assert.Contains(t, p.Texts, "1e-2")
	assert.Equal(t, []int{2}, p.strokes(historyColour))
	assert.Equal(t, 4, strings.Count(p.source, "fill:"+forecastColour), "three dots, and one in the legend")
}

func TestStyledSetsSizeLimitsAndLegend(t *testing.T) {
	f := Forecast{History: waves(0, 100, 1, 0), Forecast: waves(100, 90, 1, 0), Truth: waves(101, 90, 1, 0),
		Bands: []Band{{"95%", waves(100, 90, 1, -9), waves(100, 90, 1, 1e200)}}}
	p := drawn(t, Styled{Figure: f, Width: 240, Height: 160, XMin: new(10.0), XMax: new(50.0), YMin: new(0.0), YMax: new(0.5),
		Legend: []string{"", "measured", "<model>", "band"}})
	assert.Contains(t, p.source, `width="240pt" height="160pt"`)
	assert.Equal(t, []string{"measured", "<model>", "band", "step", "10"}, p.Texts[:5])
	for _, path := range p.Paths {
		for _, point := range regexp.MustCompile(`([-+\de.]+),([-+\de.]+)`).FindAllStringSubmatch(path.D, -1) {
			x, _ := strconv.ParseFloat(point[1], 64)
			y, _ := strconv.ParseFloat(point[2], 64)
			require.True(t, x >= 0 && x <= 240 && y >= 0 && y <= 160, "%s is off the page", point[0])
		}
	}
}

func TestASmallFigureKeepsTheLabelsThatFit(t *testing.T) {
	f := Lines{LogY: true, Series: []Series{{X: []float64{1e8, 1e8 + 8}, Y: []float64{1, 1000}}}}
	texts := drawn(t, Styled{Figure: f, Width: 200, Height: 170}).Texts
	assert.Subset(t, texts, []string{"1", "10", "100", "1000", "100000000"})
	assert.NotContains(t, texts, "100000002")
}

func TestBadStylesAreRefused(t *testing.T) {
	line := Lines{LogX: true, Series: []Series{{Name: "a", Y: []float64{1, 2}}}}
	dated := Forecast{Forecast: vector(1, 2), Times: []time.Time{time.Unix(0, 0), time.Unix(60, 0)}}
	for want, f := range map[string]Figure{
		"the figure is nil":        Styled{},
		"width is 7;":              Styled{Figure: line, Width: 7},
		"height is NaN":            Styled{Figure: line, Height: math.NaN()},
		"y limits leave nothing":   Styled{Figure: line, YMin: new(5.0)},
		"x limit 0 has no place":   Styled{Figure: line, XMin: new(0.0)},
		"takes no limits":          Styled{Figure: dated, XMax: new(1.0)},
		`names ["a"], and got 2`:   Styled{Figure: line, Legend: []string{"b", "c"}},
		"no series":                Lines{},
		"1 values of X and 0 of Y": Lines{Series: []Series{{X: []float64{1}}}},
		"series 1: -1 has no":      Lines{LogY: true, Series: []Series{{Y: []float64{-1}}}},
	} {
		assert.ErrorContains(t, Write(&bytes.Buffer{}, SVG, f), want)
	}
}

func TestTheErrorOfAFieldHasItsOwnBar(t *testing.T) {
	truth, forecast := waves(0, 50, 8, 2.6), waves(0, 50, 8, 2.6)
	forecast.Set(40, 3, forecast.At(40, 3)+0.01)
	p, err := Field{Truth: truth, Forecast: forecast}.layout()
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{-0.01, 0.01, 0}, []float64{p.bars[2].low, p.bars[2].high, p.bars[2].values.At(0, 0)}, 1e-12)
	assert.InDelta(t, mat.Max(truth), p.bars[1].high, 0)
}

func TestPDFKeepsTextAndRepeats(t *testing.T) {
	const title = `Größe (λ) \ {nb} 😀`
	for name, f := range map[string]Figure{
		"lines": Styled{Width: 250, Height: 180, Figure: Lines{Title: title, YLabel: "height", Series: []Series{
			{Name: "line", Y: []float64{1, 3, 2}}, {Name: "dots", Y: []float64{2, 1, 3}, Dots: true}}}},
		"field": Styled{XMax: new(30.0), Figure: Field{Title: title, Truth: waves(0, 50, 8, 2.6), Forecast: waves(1, 50, 8, 2.6)}},
	} {
		var file, again bytes.Buffer
		require.NoError(t, Write(&file, PDF, f))
		assert.Contains(t, pdftest.Lines(t, file.Bytes()), strings.Replace(title, "😀", "\ufffd", 1))
		require.NoError(t, Save(filepath.Join(t.ArtifactDir(), name+".pdf"), f))
		require.NoError(t, Write(&again, PDF, f))
		assert.True(t, name == "field" || bytes.Equal(file.Bytes(), again.Bytes()), "only images may be stored in another order")
	}
}
