package auto_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
)

// bursts returns ragged sequences of noise, each with a short wave at some place. The
// wave's period is the label. The second column is dead.
func bursts(count int) (tables []mat.Matrix, labels []string) {
	noise := gaussian(3)
	for k := range count {
		period, start := []float64{4, 7, 12}[k%3], float64(k*17%40)
		rows := mat.NewDense(70+k%11, 2, nil)
		for r := range 70 + k%11 {
			v := 0.2 * noise()
			if t := float64(r) - start; t >= 0 && t < 24 {
				v += math.Sin(2 * math.Pi * t / period)
			}
			rows.SetRow(r, []float64{v, 5})
		}
		tables, labels = append(tables, rows), append(labels, fmt.Sprint(period))
	}
	return tables, labels
}

func TestShapesAreFoundWhereverTheyLie(t *testing.T) {
	tables, labels := bursts(48)
	labels[0] = "once" // a class with one example
	tuned, err := auto.Classifier(t.Context(), quick, tables[:18], labels[:18])
	require.NoError(t, err)
	require.InDelta(t, 1.0/18, tuned.Report.Groups[0].Error, 1e-9, "only that one cannot be learned from the others")
	decisions, err := tuned.Classes.Classify(t.Context(), tuned.Model, tables[18:]...)
	require.NoError(t, err)
	for k, decision := range decisions {
		require.Equal(t, labels[18+k], decision.Label)
	}
}

func TestSequencesOfOneRowAreClassified(t *testing.T) {
	var tables, constant, empty []mat.Matrix
	var labels []string
	for k := range 12 {
		tables = append(tables, mat.NewDense(1, 1, []float64{float64(k%2) + 0.01*float64(k)}))
		constant, empty = append(constant, mat.NewDense(3, 1, nil)), append(empty, mat.NewDense(1, 2, []float64{1, math.NaN()}))
		labels = append(labels, fmt.Sprint(k%2))
	}
	tuned, err := auto.Classifier(t.Context(), quick, tables, labels)
	require.NoError(t, err)
	require.Zero(t, tuned.Report.Groups[0].Error)

	tuned, err = auto.Classifier(t.Context(), quick, constant, labels)
	require.NoError(t, err)
	decisions, err := tuned.Classes.Classify(t.Context(), tuned.Model, constant[0])
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.5, 0.5}, decisions[0].Probabilities, 1e-9)

	_, err = auto.Classifier(t.Context(), quick, empty, labels)
	require.ErrorContains(t, err, "no row")
}
