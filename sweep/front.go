package sweep

import (
	"math"
	"slices"
)

// losses returns a number to minimise for each goal. A score that the trial lacks
// is worse than any.
func (r *Result) losses(t Trial) []float64 {
	goals := r.Goals()
	losses := slices.Repeat([]float64{math.Inf(1)}, len(goals))
	for k, g := range goals {
		switch score, ok := r.Score(t, g.Name); {
		case t.Status == Pruned: // its few folds cannot be compared with all
			losses[k] = math.MaxFloat64
		case t.Status == Complete && ok:
			losses[k] = g.loss(score)
		}
	}
	return losses
}

// Front returns the Pareto front, best first: the complete trials that no other
// beats on one goal without being worse on another.
func (r *Result) Front() (front []Trial) {
	var candidates []Trial
	losses := map[int][]float64{}
	for _, t := range r.Trials {
		if l := r.losses(t); t.Status == Complete && !slices.Contains(l, math.Inf(1)) {
			candidates, losses[t.Number] = append(candidates, t), l
		}
	}
	// In this order, a trial can be beaten only by an earlier one.
	slices.SortStableFunc(candidates, func(a, b Trial) int { return slices.Compare(losses[a.Number], losses[b.Number]) })
	for _, t := range candidates {
		if !slices.ContainsFunc(front, func(other Trial) bool { return dominates(losses[other.Number], losses[t.Number]) }) {
			front = append(front, t)
		}
	}
	return front
}

// OnFront is the front as a set of the trials' numbers.
func (r *Result) OnFront() map[int]bool {
	numbers := map[int]bool{}
	for _, t := range r.Front() {
		numbers[t.Number] = true
	}
	return numbers
}

func dominates(a, b []float64) bool {
	for k := range a {
		if a[k] > b[k] {
			return false
		}
	}
	return !slices.Equal(a, b)
}
