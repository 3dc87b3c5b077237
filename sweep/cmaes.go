package sweep

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/c-bata/goptuna/cmaes"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
)

func init() { RegisterSampler("cmaes", CMAES{}) }

// CMAES is the covariance matrix adaptation evolution strategy. It suits
// studies of some hundreds of trials over ranges. It starts at the centre of
// the space, and starts again elsewhere whenever it has converged.
type CMAES struct {
	Sigma      float64 `setting:"sigma" default:"0.25" above:"0" max:"1" help:"the first step, as a share of each range"`
	Population int     `setting:"population" min:"4" max:"10000" help:"trials in a generation; 4 + 3 ln(parameters), and at least 8, if unset"`
}

// Adaptive implements [Sampler].
func (CMAES) Adaptive() bool { return true }

// Start implements [Sampler].
func (c CMAES) Start(space Space, _ int, seed graph.Seed) (Search, error) {
	if c.Population == 0 {
		c.Population = max(8, 4+int(3*math.Log(float64(len(space)))))
	}
	s := &cmaesSearch{settings: c, dimensions: len(space), rng: seed.Rand("cmaes"), asked: map[string]bool{}, bestLoss: math.Inf(1)}
	if err := s.restart(slices.Repeat([]float64{0.5}, len(space))); err != nil {
		return nil, fmt.Errorf("sweep: cmaes: %w", err)
	}
	return s, nil
}

type cmaesSearch struct {
	settings   CMAES
	dimensions int
	rng        *rand.Rand
	optimizer  *cmaes.Optimizer
	generation []*cmaes.Solution
	asked      map[string]bool // the points that are not told yet
	bestLoss   float64         // the best loss so far
}

func (s *cmaesSearch) restart(mean Point) (err error) {
	s.optimizer, err = cmaes.NewOptimizer(mean, s.settings.Sigma,
		cmaes.OptimizerOptionBounds(mat.NewDense(s.dimensions, 2, slices.Repeat([]float64{0, 1}, s.dimensions))),
		cmaes.OptimizerOptionPopulationSize(s.settings.Population),
		cmaes.OptimizerOptionSeed(s.rng.Int64()))
	return err
}

func (s *cmaesSearch) Ask() Point {
	point, err := s.optimizer.Ask()
	if err != nil || slices.ContainsFunc(point, math.IsNaN) {
		point = randomPoint(s.dimensions, s.rng)
	}
	s.asked[fmt.Sprint(point)] = true
	return point
}

// Tell takes only its own points into a generation, since the update assumes that
// they came from its distribution. It starts again from another's that is the best yet.
func (s *cmaesSearch) Tell(point Point, loss float64) {
	own, best := s.asked[fmt.Sprint(point)], loss < s.bestLoss
	delete(s.asked, fmt.Sprint(point))
	s.bestLoss = min(s.bestLoss, nanAsWorst(loss))
	if !own {
		if best {
			_, s.generation = s.restart(slices.Clone(point)), nil // Start accepted the same settings
		}
		return
	}
	s.generation = append(s.generation, &cmaes.Solution{Params: slices.Clone(point), Value: nanAsWorst(loss)})
	if len(s.generation) < s.settings.Population {
		return
	}
	if err := s.optimizer.Tell(s.generation); err != nil || s.optimizer.ShouldStop() {
		_ = s.restart(randomPoint(s.dimensions, s.rng)) // Start accepted the same settings
	}
	s.generation = nil
}

// nanAsWorst turns NaN into +Inf, the loss of a failed trial.
func nanAsWorst(loss float64) float64 {
	if math.IsNaN(loss) {
		return math.Inf(1)
	}
	return loss
}
