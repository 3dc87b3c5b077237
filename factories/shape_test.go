package factories_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/trainers"
)

func TestAFactoryTakesTheShapeOfTheData(t *testing.T) {
	shape := factories.Shape{Feedback: 3, Driver: 1, Output: 2}
	esn, err := factories.WithShape(factories.OttESN{}, shape)
	require.NoError(t, err)
	require.Equal(t, factories.Base{FeedbackSize: 3, DriverSize: 1, OutputSize: 2, Feed: new(false)}, esn.(factories.OttESN).Base)
	require.Equal(t, shape, factories.WidthsOf(esn))
	require.False(t, factories.Classifies(esn))

	classifier, err := factories.WithShape(factories.Classifier{}, shape)
	require.NoError(t, err)
	require.Equal(t, factories.Classifier{InputSize: 3, Classes: 2}, classifier)
	require.True(t, factories.Classifies(classifier))

	_, err = factories.WithShape(factories.Classifier{Classes: 5}, shape)
	require.ErrorContains(t, err, "classes is 5, and the data has 2")
}

func TestAModelKnowsWhetherItsPenaltyWasGiven(t *testing.T) {
	for _, name := range []string{"classic_esn", "parallel_esn", "classifier"} {
		for _, c := range []struct {
			sets  []factories.Setting
			unset bool
		}{
			{nil, true},
			{[]factories.Setting{{Key: "readout_alpha", Value: "1e-6"}}, false},
			{[]factories.Setting{{Key: "readout_alpha", Value: "1e-3"}}, false},
			{[]factories.Setting{{Key: "readout_alpha", Value: "0"}}, false},
			{[]factories.Setting{{Key: "readout_objective", Value: "elastic_net"}}, true},
			{[]factories.Setting{{Key: "readout_objective", Value: "lasso"}, {Key: "readout_objective.alpha", Value: "1e-4"}}, false},
			{[]factories.Setting{{Key: "readout_objective", Value: "logistic"}}, true},
			{[]factories.Setting{{Key: "readout_objective", Value: "logistic"}, {Key: "readout_objective.c", Value: "1"}}, false},
			{[]factories.Setting{{Key: "readout_objective", Value: "ridge"}, {Key: "readout_objective.choose", Value: "cv"}}, false},
			{[]factories.Setting{{Key: "readout_objective", Value: "svr"}}, false},
		} {
			factory, err := factories.New(name, append(c.sets, factories.Setting{Key: "reservoir_size", Value: "12"})...)
			require.NoError(t, err)
			factory, err = factories.WithShape(factory, factories.Shape{Feedback: 2, Output: 2})
			require.NoError(t, err)
			model, err := factory.Build(1)
			require.NoError(t, err)
			require.Equal(t, c.unset, trainers.PenaltyUnset(model), "%s %v", name, c.sets)
		}
	}
}
