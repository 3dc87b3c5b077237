package auto

import (
	"cmp"
	"context"
	"math"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/decades"
	"github.com/tarn-rc/tarn/trainers"
)

// candidate is a recipe to try, with the powers of ten to try first as its penalty.
type candidate struct {
	Recipe
	powers []float64
}

// trial is a recipe with its best penalty, and how it did on a fold.
type trial struct {
	Recipe
	loss      float64 // infinite if it failed
	firstLoss float64 // a forecaster's loss at the first lead alone
	model     *graph.Model
}

func byLoss(a, b trial) int { return cmp.Compare(a.loss, b.loss) }

// mostPower is the power of ten at which a penalty on each row silences a readout.
const mostPower = 3

func (d *dataset) fitOptions(r Recipe) trainers.Options {
	washout := max(r.lookback()-1, 0)
	if r.Reservoir.Units > 0 {
		washout = max(washout, d.washout())
	}
	options := trainers.Options{Washout: &washout}
	if r.Effects != nil {
		options.Keep = []string{effectsPart}
	}
	return options
}

// try fits a candidate once, and searches its penalty.
func (f *fold) try(ctx context.Context, c candidate) trial {
	best, e := trial{Recipe: c.Recipe, loss: math.Inf(1)}, &scorer{fold: f}
	// score keeps a model if it is the best so far, and returns its loss.
	score := func(model *graph.Model, penalty float64) float64 {
		all, err := e.residuals(ctx, model)
		if err != nil {
			return math.Inf(1)
		}
		loss := f.loss(all)
		if loss < best.loss {
			best.Penalty, best.loss, best.firstLoss, best.model = penalty, loss, f.loss(all.upTo(1)), model
		}
		return loss
	}
	model, err := c.build(f.dataset)
	if err != nil {
		return best
	}
	if c.Baseline > 0 {
		score(model, 0)
		return best
	}
	path, err := trainers.NewPath(ctx, model, c.withMirror(f.training(c.Open)), f.fitOptions(c.Recipe))
	if err != nil {
		return best
	}
	defer path.Close()
	least, _, err := path.Penalties()
	if err != nil {
		return best
	}
	c.searchPenalty(max(math.Log10(3*least/f.alpha(1)), -40), func(power float64) float64 {
		model, err := path.At(ctx, f.alpha(math.Pow(10, power)))
		if err != nil {
			return math.Inf(1)
		}
		return score(model, math.Pow(10, power))
	})
	return best
}

// searchPenalty calls loss at the candidate's powers of ten, and at others beyond
// them while that pays.
func (c candidate) searchPenalty(leastPower float64, loss func(power float64) float64) {
	try := func(power float64) (decades.Trial, error) { return decades.Trial{Error: loss(power)}, nil }
	_ = decades.Search{Least: leastPower, Most: mostPower, Start: c.powers, Try: try}.Run() // try never fails
}
