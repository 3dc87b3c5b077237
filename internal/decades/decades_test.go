package decades

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// ridgeWalk searches ridge on directions with these eigenvalues, each of which holds
// as much of the target, and as much noise as is given.
func ridgeWalk(t *testing.T, noise float64, eigenvalues ...float64) (best float64, tried []float64) {
	t.Helper()
	least := math.Inf(1)
	require.NoError(t, Search{Least: -30, Most: 0, Best: func() float64 { return best }, Try: func(exponent float64) (Trial, error) {
		penalty, trial := Power(exponent), Trial{Error: noise}
		for _, e := range eigenvalues {
			trial.Error += penalty * penalty / (e + penalty) / (e + penalty)
			trial.Condition = max(trial.Condition, math.Sqrt((1+penalty)/(e+penalty)))
		}
		if tried = append(tried, penalty); trial.Error < least/1.02 {
			best, least = penalty, trial.Error
		}
		return trial, nil
	}}.Run(1))
	return best, tried
}

func TestTheWalkEndsOnlyWhenNothingIsLeftToGain(t *testing.T) {
	_, tried := ridgeWalk(t, 0.1, 1, 1e-3)
	require.Equal(t, []float64{1, 1e-2, 1e-4, 1e-6, 1e-8, 1e-7, 1e-5}, tried)

	best, _ := ridgeWalk(t, 0.1, 1, 1e-20)
	require.Less(t, best, 1e-20, "a faint feature, after a long plateau")
	best, _ = ridgeWalk(t, 0, 1)
	require.Less(t, best, 1e-28, "exact data")
}

func TestTheWalkGoesPastEitherEndOfItsStart(t *testing.T) {
	for best, want := range map[float64][]float64{-9: {-2, -4, -7, -10}, 1: {-2, -4, 1, 3}, -3: {-2, -4}} {
		var tried []float64
		require.NoError(t, Search{Least: -10, Most: 3, Start: []float64{-2, -4}, Try: func(exponent float64) (Trial, error) {
			tried = append(tried, exponent)
			return Trial{Error: math.Abs(exponent - best)}, nil
		}}.Run())
		require.Equal(t, want, tried)
	}
}
