package sweep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// Median returns the median over the seeds of a complete trial's first score. One
// unlucky seed moves it less than it moves the mean.
func (t Trial) Median() float64 {
	seeds := slices.Sorted(slices.Values(t.SeedScores()))
	if len(seeds) == 0 {
		return math.NaN()
	}
	return seeds[(len(seeds)-1)/2]/2 + seeds[len(seeds)/2]/2
}

// Lead compares the winner with the next best trial.
type Lead struct {
	// RunnerUp is that trial's number.
	RunnerUp int `json:"runner_up"`
	// Margin is the distance between their scores.
	Margin float64 `json:"margin"`
	// Scatter is the sample standard deviation over the seeds, pooled over the two.
	Scatter float64 `json:"scatter"`
	// Clear says that the margin is larger than the scatter.
	Clear bool `json:"clear"`
}

// Lead says whether the winner is ahead by more than luck with the seeds could
// give. It is nil without two seeds and two complete trials.
func (r *Result) Lead() *Lead {
	ranked := r.Ranked()
	if r.Seeds < 2 || len(ranked) < 2 || ranked[1].Status != Complete {
		return nil
	}
	first, second := ranked[0], ranked[1]
	margin := math.Abs(first.Score - second.Score)
	scatter := math.Hypot(stat.StdDev(first.SeedScores(), nil), stat.StdDev(second.SeedScores(), nil)) / math.Sqrt2
	if math.IsInf(margin+scatter, 0) || math.IsNaN(scatter) {
		return nil
	}
	return &Lead{RunnerUp: second.Number, Margin: margin, Scatter: scatter, Clear: margin > scatter}
}
