package solvers

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Softmax is the predictor of [Logistic].
type Softmax struct {
	scores  *Linear
	targets int
}

// Scores returns W and b. With two classes they have one row, the log odds of
// the second. With more they have a row for each, and b sums to zero.
func (s *Softmax) Scores() *Linear { return s.scores }

// Dims implements [Predictor].
func (s *Softmax) Dims() (features, targets int) { return s.scores.features, s.targets }

// Weights implements [Predictor].
func (s *Softmax) Weights() map[string]mat.Matrix { return s.scores.Weights() }

// Kernel implements [Predictor].
func (s *Softmax) Kernel() func(y, x []float64) {
	score := s.scores.Kernel()
	return func(y, x []float64) {
		rows := len(y) / s.targets
		score(y[:rows*freeScores(s.targets)], x)
		// Backwards, because two probabilities take the room of one score.
		for r := rows - 1; r >= 0; r-- {
			row := y[r*s.targets:][:s.targets]
			if s.targets > 2 {
				softmax(row)
			} else {
				pair := [2]float64{0, y[r]}
				softmax(pair[:])
				copy(row, pair[2-s.targets:])
			}
		}
	}
}

// softmax turns scores z into probabilities.
func softmax(z []float64) {
	top := floats.MaxIdx(z)
	most, others := z[top], 0.0
	for k, v := range z {
		z[k] = math.Exp(v - most)
		if k != top {
			others += z[k]
		}
	}
	for k := range z {
		z[k] /= 1 + others
	}
}
