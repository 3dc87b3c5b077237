package plots_test

import (
	"encoding/xml"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/viz/plots"
)

func sweepFigures(t plots.Trials) []plots.Figure {
	return []plots.Figure{plots.SweepProgress(t), plots.SweepParameters(t), plots.SweepHeatMap{Trials: t, X: "alpha", Y: "<kind>"}}
}

func TestSweepFiguresShowTheirValuesAsText(t *testing.T) {
	trials := plots.Trials{
		Metric: "nrmse", Names: []string{"alpha", "<kind>"}, Log: []bool{true, false},
		Values: [][]string{{"1e-08", "a&b"}, {"1", "a&b"}, {"1e-08", "c"}, {"1", "c"}},
		Scores: [][]float64{{0.001, 0.002}, {0.5, 2}, nil, {1, 1}}, LogScore: true,
	}
	wanted := [][]string{{"best so far", "failed or pruned", ">0.01<"}, {"range of 2 seeds", "a&amp;b", ">1e-08<"}, {"&lt;kind&gt;", ">1e-08<", ">nrmse<"}}
	for k, figure := range sweepFigures(trials) {
		var svg strings.Builder
		require.NoError(t, plots.Write(&svg, plots.SVG, figure))
		require.NoError(t, xml.Unmarshal([]byte(svg.String()), &struct{}{}))
		for _, text := range wanted[k] {
			assert.Contains(t, svg.String(), text)
		}
	}

	trials.Values, trials.Scores, trials.LogScore = trials.Values[:1], [][]float64{{0}}, false
	for _, figure := range sweepFigures(trials) {
		var svg strings.Builder
		require.NoError(t, plots.Write(&svg, plots.SVG, figure))
		assert.NotContains(t, svg.String(), "NaN")
	}
	trials.Scores[0] = nil
	for _, figure := range sweepFigures(trials) {
		assert.ErrorContains(t, plots.Write(&strings.Builder{}, plots.SVG, figure), "no trial has a score")
	}
}

func svgOf(t *testing.T, figure plots.Figure) string {
	t.Helper()
	var svg strings.Builder
	require.NoError(t, plots.Write(&svg, plots.SVG, figure))
	assert.NotContains(t, svg.String(), "NaN")
	return svg.String()
}

func TestSweepAxesAreFitForAPaper(t *testing.T) {
	trials := plots.Trials{Metric: "the_error_of_the_second_head", Names: []string{"scale", "topology", "rewire"}, Log: []bool{true, false, false}}
	for k, scale := range []string{"0.05", "0.06", "0.3", "0.7", "2"} {
		trials.Values = append(trials.Values, []string{scale, []string{"barabasi_albert", "watts_strogatz", "block_diagonal"}[k%3], ""})
		trials.Scores = append(trials.Scores, []float64{[]float64{0.001, 10, 20, 30, 40}[k]})
	}
	trials.Values[1][2], trials.Values[4][2] = "0.125", "0.875"
	svg := svgOf(t, plots.SweepParameters(trials))
	for _, text := range []string{"0.05", "0.1", "0.2", "0.5", "barabasi_albert", "the_error_of_the_second_head", "30", "0.125"} {
		assert.Contains(t, svg, ">"+text+"<")
	}
	assert.NotContains(t, svg, ">0.001<", "nobody asked for a logarithmic axis of scores")
	svgOf(t, plots.SweepHeatMap{Trials: trials, X: "topology", Y: "rewire"})

	size := trials
	size.Metric = "size"
	assert.Contains(t, svgOf(t, plots.SweepPareto{First: trials, Others: []plots.Trials{size}, Front: []bool{true, true, false, false, false}}), ">Pareto front<")
	assert.Contains(t, svgOf(t, plots.SweepImportance{Metric: "nrmse", Names: trials.Names, Shares: []float64{0.93, 0.07, 0}}), ">93<")
}
