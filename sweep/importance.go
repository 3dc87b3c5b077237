package sweep

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Importance is how much of the difference between trials one parameter makes.
type Importance struct {
	Name string `json:"name"`
	// Share is from 0 to 1. A study's shares sum to 1.
	Share float64 `json:"share"`
}

// Importances returns each parameter's importance to the first score, in the order
// of the space. It is nil if there is one parameter, or if the trials are too few
// or too noisy to show a pattern.
//
// A Gaussian process learns the scores of up to 200 trials, of which the pruned and
// the diverged count as the worst. A parameter's importance is its total Sobol
// index: the mean square change in the prediction when it alone is drawn afresh.
// The mean is over the whole space, and not where the sampler happened to look.
func (r *Result) Importances() []Importance {
	const fewest, most, draws = 4, 200, 500
	rng := rand.New(rand.NewPCG(1, 2))
	trials := slices.DeleteFunc(slices.Clone(r.Trials), func(t Trial) bool { return t.Status == Failed || t.Status == TimedOut })
	if len(r.Space) < 2 || len(trials) < fewest {
		return nil
	}
	rng.Shuffle(len(trials), func(i, j int) { trials[i], trials[j] = trials[j], trials[i] })
	var points []Point
	var losses []float64
	for _, t := range trials[:min(len(trials), most)] {
		points, losses = append(points, r.Space.centre(t.Point)), append(losses, r.losses(t)[0])
	}
	process := fitGaussianProcess(r.Space.categories(), points, squash(losses))
	if process == nil {
		return nil
	}
	predict := func(point Point) float64 { return process.predict(r.Space.centre(point)) }
	changes, next := make([]float64, len(r.Space)), haltonSearch(len(r.Space), 1)
	for range draws {
		point := next()
		before := predict(point)
		for i, u := range point {
			point[i] = rng.Float64()
			change := predict(point) - before
			changes[i], point[i] = changes[i]+change*change, u
		}
	}
	var list []Importance
	for i := 0; i < len(changes) && floats.Sum(changes) > 0; i++ {
		list = append(list, Importance{r.Space[i].Name, changes[i] / floats.Sum(changes)})
	}
	return list
}

// squash maps losses smoothly onto 0 to 1, so that no outlier dominates. The best
// becomes 0, and the upper quartile of the rest a half.
func squash(losses []float64) []float64 {
	least := slices.Min(losses)
	rest := slices.DeleteFunc(slices.Sorted(slices.Values(losses)), func(loss float64) bool { return loss == least || loss >= math.MaxFloat64 })
	squashed := make([]float64, len(losses))
	for k, loss := range losses {
		switch {
		case loss >= math.MaxFloat64:
			squashed[k] = 1
		case loss > least:
			squashed[k] = 1 / (1 + (stat.Quantile(0.75, stat.Empirical, rest, nil)-least)/(loss-least))
		}
	}
	return squashed
}
