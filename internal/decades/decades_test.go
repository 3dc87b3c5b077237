package decades

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"
)

// walk searches ridge on directions with these eigenvalues, each of which holds
// as much of the target, and as much noise as is given.
func walk(t *testing.T, noise float64, eigenvalues ...float64) (best float64, tried []float64) {
	t.Helper()
	least := math.Inf(1)
	require.NoError(t, Search{Low: 1e-30, High: 1, Best: func() float64 { return best }, Try: func(penalty float64) (Trial, error) {
		trial := Trial{Error: noise}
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
	_, tried := walk(t, 0.1, 1, 1e-3)
	require.Equal(t, []float64{1, 1e-2, 1e-4, 1e-6, 1e-8, 1e-7, 1e-5}, tried)

	best, _ := walk(t, 0.1, 1, 1e-20)
	require.Less(t, best, 1e-20, "a faint feature, after a long plateau")
	best, _ = walk(t, 0, 1)
	require.Less(t, best, 1e-28, "exact data")
}
