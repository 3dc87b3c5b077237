package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/graph/graphtest"
)

func TestSmootherKeepsTheContracts(t *testing.T) { graphtest.Check(t, Smoother{}, 3) }

func TestPeakScalerKeepsTheContracts(t *testing.T) { graphtest.Check(t, PeakScaler{}, 3) }

func TestContinuesTheWave(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	require.Equal(t, "50 steps ahead: forecast 0.1551, truth 0.1551\n", out.String())
}
