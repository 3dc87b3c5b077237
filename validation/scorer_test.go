package validation_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

func wave() *mat.Dense {
	table := mat.NewDense(200, 1, nil)
	for r := range 200 {
		table.Set(r, 0, math.Sin(0.3*float64(r)))
	}
	return table
}

func fitted(t *testing.T, seed uint64, alpha float64) *graph.Model {
	t.Helper()
	model, err := factories.ClassicESN{
		Base: factories.Base{FeedbackSize: 1, OutputSize: 1, ReadoutAlpha: &alpha}, Reservoir: nodes.ESNLayer{Units: 20},
	}.Build(seed)
	require.NoError(t, err)
	model, _, err = trainers.Fit(t.Context(), model, trainers.Series(wave()), trainers.Options{})
	require.NoError(t, err)
	return model
}

// One scorer serves another readout, whose estimates reach the state across a
// gap, and then another reservoir.
func TestEstimatesAreThoseOfForecastAndObserve(t *testing.T) {
	gappy := wave()
	gappy.Set(118, 0, math.NaN())
	models := []*graph.Model{fitted(t, 1, 1e-4), fitted(t, 1, 10), fitted(t, 2, 1e-4)}
	tests := windows{window(0, 100, 110), window(0, 120, 135), window(0, 50, 60)}
	for _, table := range []*mat.Dense{wave(), gappy} {
		var excerpts []validation.Excerpt
		for _, w := range tests {
			excerpts = append(excerpts, validation.Excerpt{Table: table.Slice(0, w.End, 0, 1), Origin: w.Start})
		}
		for _, closed := range []bool{false, true} {
			continuous, err := validation.NewScorer(validation.Options{ClosedLoop: closed}, []mat.Matrix{table}, tests)
			require.NoError(t, err)
			excerpted, err := validation.NewExcerptScorer(validation.Options{ClosedLoop: closed}, excerpts)
			require.NoError(t, err)
			for _, model := range models {
				for _, scorer := range []*validation.Scorer{continuous, excerpted} {
					estimates, err := scorer.Estimates(t.Context(), model)
					require.NoError(t, err)
					for k, w := range tests {
						assert.InDeltaSlice(t, byHand(t, model, table, w, closed), estimates[k].Values.Data, 1e-9)
					}
				}
			}
		}
	}
}

func byHand(t *testing.T, model *graph.Model, table *mat.Dense, w validation.Window, closed bool) []float64 {
	t.Helper()
	rows, err := model.Observe(t.Context(), table.Slice(0, w.End, 0, 1))
	if closed {
		rows, err = model.Forecast(t.Context(), table.Slice(0, w.Start, 0, 1), w.Len())
	}
	require.NoError(t, err)
	values := mat.Col(nil, 0, rows)
	return values[len(values)-w.Len():]
}

func TestOneDivergingWindowSparesTheOthersUnlessAsked(t *testing.T) {
	g := graph.New(1)
	x := g.Add("x", nodes.Input{Width: 1})
	y := g.Add("y", nodes.Square{}, x)
	g.Feed(y, x)
	g.Output(y)
	squares, err := g.Compile()
	require.NoError(t, err)
	tables := []mat.Matrix{mat.NewDense(30, 1, nil), mat.NewDense(30, 1, nil)}
	tables[0].(*mat.Dense).Set(0, 0, 2)
	tests := windows{window(0, 1, 30), window(1, 1, 30)}

	scorer, err := validation.NewScorer(validation.Options{ClosedLoop: true}, tables, tests)
	require.NoError(t, err)
	estimates, err := scorer.Estimates(t.Context(), squares)
	require.NoError(t, err)
	require.ErrorAs(t, estimates[0].Err, new(*graph.DivergenceError))
	assert.Equal(t, []float64{4, 16, 256}, estimates[0].Values.Data[:3])
	assert.Equal(t, make([]float64, 29), estimates[1].Values.Data)

	scorer, err = validation.NewScorer(validation.Options{ClosedLoop: true, FailFast: true}, tables, tests)
	require.NoError(t, err)
	_, err = scorer.Estimates(t.Context(), squares)
	require.ErrorAs(t, err, new(*graph.DivergenceError))
}

func TestAScorerRefusesWhatDoesNotFit(t *testing.T) {
	_, err := validation.NewScorer(validation.Options{}, []mat.Matrix{wave()}, windows{window(0, 190, 201)})
	require.ErrorContains(t, err, "outside the data")
	_, err = validation.NewExcerptScorer(validation.Options{}, []validation.Excerpt{{Table: wave(), Origin: 200}})
	require.ErrorContains(t, err, "origin")
	scorer, err := validation.NewScorer(validation.Options{}, []mat.Matrix{mat.NewDense(9, 2, nil)}, windows{window(0, 5, 9)})
	require.NoError(t, err)
	_, err = scorer.Estimates(t.Context(), fitted(t, 1, 1))
	require.ErrorContains(t, err, "columns")
}
