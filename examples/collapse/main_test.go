package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCollapseIsPredictedOnlyPastTheCrisis(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	require.Equal(t, 4, strings.Count(out.String(), "\n"))
	for line := range strings.Lines(out.String()) {
		var capacity float64
		var predicted, actual int
		_, err := fmt.Sscanf(line, "capacity %f: %d of 20 forecasts collapse, and %d true runs", &capacity, &predicted, &actual)
		require.NoError(t, err)
		if capacity < 1 {
			require.Zero(t, predicted+actual)
		} else {
			require.Greater(t, min(predicted, actual), 14)
		}
	}
}
