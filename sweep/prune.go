package sweep

import "slices"

// pruner holds, for each fit but a trial's last, the sorted mean losses up to
// that fit of the trials that reached it.
type pruner [][]float64

// quorum is the fewest trials whose median may prune another.
const quorum = 5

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

func (p pruner) bars() (medians []float64) {
	for _, losses := range p {
		if len(losses) >= quorum {
			medians = append(medians, losses[len(losses)/2])
		}
	}
	return medians
}
