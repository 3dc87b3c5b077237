package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCoupledReservoirsForecast(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	var miss float64
	_, err := fmt.Sscanf(out.String(), "NRMSE over 300 steps: %g", &miss)
	require.NoError(t, err)
	require.Less(t, miss, 0.05)
}
