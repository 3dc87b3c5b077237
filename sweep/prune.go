package sweep

import "slices"

// pruner holds, for each fit of a trial but the last, the mean losses up to that fit. It
// has one for every trial that got so far, in sorted order.
type pruner [][]float64

// minTrialsToPrune is the fewest trials whose median may prune another.
const minTrialsToPrune = 5

func (p *pruner) add(t Trial, goal Goal, scoring Scoring) {
	scores, sum := slices.Concat(t.Scores...), 0.0
	for step, score := range scores[:min(len(scores), scoring.Seeds*scoring.Folds-1)] {
		if step == len(*p) {
			*p = append(*p, nil)
		}
		sum += score
		loss := goal.loss(sum / float64(step+1))
		i, _ := slices.BinarySearch((*p)[step], loss)
		(*p)[step] = slices.Insert((*p)[step], i, loss)
	}
}

// thresholds returns, for each fit that enough trials have reached, the median loss. A trial
// that is worse is pruned.
func (p pruner) thresholds() (medians []float64) {
	for _, losses := range p {
		if len(losses) >= minTrialsToPrune {
			medians = append(medians, losses[len(losses)/2])
		}
	}
	return medians
}
