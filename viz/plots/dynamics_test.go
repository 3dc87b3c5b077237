package plots

import (
	"io"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func TestAttractor(t *testing.T) {
	p := drawn(t, Attractor{Names: []string{"a", "b", "c"}, Truth: waves(0, 300, 3, 0), Forecast: waves(0, 200, 3, 0)})
	assert.Subset(t, append(p.Texts, p.Turned...), []string{"a", "c", "truth", "forecast"})
	p = drawn(t, Attractor{Forecast: vector(1, 2, math.NaN(), 3, 4, 5), Dots: true})
	assert.Contains(t, p.Texts, "column 1 (t - 1)")
	assert.Equal(t, 3, strings.Count(p.source, "fill:"+forecastColour), "a dot for each whole pair")
}

func TestStatesAndEigenvalues(t *testing.T) {
	assert.Subset(t, drawn(t, States{States: waves(0, 50, 60, 0)}).Texts, []string{"unit 0", "unit 50"})
	assert.Equal(t, []int{50}, drawn(t, States{States: waves(0, 50, 60, 0), Units: []int{7}}).strokes(historyColour))
	p := drawn(t, Eigenvalues{Values: []complex128{3 + 4i, 3 - 4i, 0}})
	assert.Contains(t, p.Texts, "spectral radius 5")
	assert.Equal(t, 3, strings.Count(p.source, "fill:"+historyColour))
}

func TestField(t *testing.T) {
	assert.Equal(t, 6, strings.Count(drawn(t, Field{Truth: waves(0, 30, 8, 0), Forecast: waves(0, 20, 8, 1e9)}).source, "<image"))
	assert.Equal(t, 2, strings.Count(drawn(t, Field{Forecast: vector(5, math.NaN(), 5)}).source, "<image"))
	turned := spaceTime(mat.NewDense(1, 2, []float64{1, 2}), 2)
	assert.Equal(t, []float64{1, 2}, mat.Col(nil, 0, turned))
	assert.True(t, math.IsNaN(turned.At(0, 1)))
}

func TestBadDynamicsFigures(t *testing.T) {
	for want, figure := range map[string]Figure{
		"both empty":       Attractor{},
		"want columns 0":   Attractor{Truth: vector(1, 2), Up: 3},
		"the lag of 2":     Attractor{Truth: vector(1, 2), Lag: 2},
		"and the forecast": Field{Truth: vector(1), Forecast: waves(0, 2, 2, 0)},
		"dt is -1":         Field{Truth: vector(1), Dt: -1},
		"no unit 4":        States{States: vector(1), Units: []int{4}},
		"want some rows":   States{},
		"eigenvalue 0":     Eigenvalues{Values: []complex128{complex(math.NaN(), 0)}},
	} {
		require.ErrorContains(t, Write(io.Discard, SVG, figure), want)
	}
}
