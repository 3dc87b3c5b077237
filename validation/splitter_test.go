package validation_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/validation"
)

type windows = []validation.Window

var window = validation.NewWindow

func TestSplittersMakeTheirFolds(t *testing.T) {
	class := func(label float64) validation.Extent { return validation.Extent{Rows: 5, Label: []float64{label}} }
	for name, c := range map[string]struct {
		splitter  validation.Splitter
		sequences []validation.Extent
		want      validation.Folds
	}{
		"a tail is stretched, and a short sequence only trains": {
			validation.Tail{Folds: 2, Share: 0.2, MinRows: 15}, []validation.Extent{{Rows: 100}, {Rows: 40}},
			validation.Folds{
				{Train: windows{window(0, 0, 70), window(1, 0, 40)}, Test: windows{window(0, 70, 85)}},
				{Train: windows{window(0, 0, 85), window(1, 0, 40)}, Test: windows{window(0, 85, 100)}},
			},
		},
		"blocks train on both sides": {
			validation.Blocks{0, 0.5, 1}, []validation.Extent{{Rows: 10}},
			validation.Folds{
				{Train: windows{window(0, 0, 1), window(0, 5, 10)}, Test: windows{window(0, 1, 5)}},
				{Train: windows{window(0, 0, 5)}, Test: windows{window(0, 5, 10)}},
			},
		},
		"each fold tests on each class": {
			validation.Stratified{Folds: 2}, []validation.Extent{class(1), {}, class(0), class(1), class(0)},
			validation.Folds{
				{Train: windows{window(4, 0, 5), window(3, 0, 5)}, Test: windows{window(2, 0, 5), window(0, 0, 5)}},
				{Train: windows{window(2, 0, 5), window(0, 0, 5)}, Test: windows{window(4, 0, 5), window(3, 0, 5)}},
			},
		},
	} {
		folds, err := validation.Split(c.splitter, c.sequences)
		require.NoError(t, err, name)
		assert.Equal(t, c.want, folds, name)
	}
}

func TestBadFoldsAreRefused(t *testing.T) {
	train := windows{window(0, 0, 6)}
	for message, splitter := range map[string]validation.Splitter{
		"no splitter":         nil,
		"no folds":            validation.Folds{},
		"want some of each":   validation.Folds{{Train: train}},
		"outside the data":    validation.Folds{{Train: train, Test: windows{window(0, 6, 11)}}},
		"of sequence 1":       validation.Folds{{Train: train, Test: windows{window(1, 6, 10)}}},
		"also trained on":     validation.Folds{{Train: train, Test: windows{window(0, 5, 10)}}},
		"a share between":     validation.Tail{Folds: 2, Share: math.NaN()},
		"increasing":          validation.Blocks{0.5, 0.2},
		"a sequence for each": validation.Stratified{Folds: 2},
	} {
		_, err := validation.Split(splitter, []validation.Extent{{Rows: 10}})
		assert.ErrorContains(t, err, message)
	}
}

func TestWindowsAreSpreadEvenly(t *testing.T) {
	for spacing, want := range map[validation.Spacing][]int{
		{Length: 5, Count: 3}:                  {10, 13, 15},
		{Length: 5, Count: 3, FromStart: true}: {10, 12, 15},
		{Length: 5, Count: 1}:                  {15},
		{Length: 5, Count: 1, FromStart: true}: {10},
		{Length: 9, Count: 4}:                  {10, 11},
		{Length: 11, Count: 1}:                 nil,
	} {
		var origins []int
		for _, w := range spacing.Windows(window(0, 10, 20)) {
			assert.Equal(t, spacing.Length, w.Len())
			origins = append(origins, w.Start)
		}
		assert.Equal(t, want, origins, spacing)
	}
}

func TestScalesLeaveGapsOut(t *testing.T) {
	gap := math.NaN()
	means, deviations := validation.Scales(mat.NewDense(2, 2, []float64{1, gap, gap, gap}), mat.NewDense(1, 2, []float64{5, gap}))
	assert.Equal(t, []float64{3, 2}, []float64{means[0], deviations[0]})
	assert.True(t, math.IsNaN(deviations[1]))
}
