package auto

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/validation"
)

// backtest is folds over the rows before those on which settings are chosen, so
// its errors owe nothing to that choice. Each fold is fitted to all other rows.
type backtest struct {
	*dataset
	folds        []*fold
	skipDiverged bool // as in [scorer]
	transformed  bool // the model is of logarithms or roots, at least in part
}

// defaultHorizon is how far ahead a backtest goes if no horizon is given.
const defaultHorizon = 1000

// newBacktest starts its first fold after the washout, where the data is long enough.
func newBacktest(d *dataset, washout, horizon, steps int) backtest {
	rows := d.longest()
	from := min(max(float64(washout+1)/float64(rows), 0.25), 0.55)
	horizon, middle := min(cmp.Or(horizon, defaultHorizon), rows), (from+tuningCut)/2
	return backtest{dataset: d, folds: []*fold{
		newFold(d, from, middle).withForecasts(horizon, steps),
		newFold(d, middle, tuningCut).withForecasts(horizon, steps),
	}}
}

// newRolling returns one fold with origins all through each sequence, for a model
// that needs no fit and reads that many rows back. The last forecasts are cut short.
func newRolling(d *dataset, lookback, horizon, steps int) backtest {
	first := max(lookback*3/2, 2)
	if first > d.longest()*3/4 {
		first = max(min(lookback, d.longest()-1), 1)
	}
	f := &fold{dataset: d, horizon: min(cmp.Or(horizon, defaultHorizon), max((d.longest()-first)*3/4, 1))}
	stride := 1 + d.rows*f.horizon/max(2*steps, minWindows*f.horizon)
	for lookback > 1 && stride > 1 && lookback%stride == 0 { // origins should fall all through a season
		stride++
	}
	skip := 0
	for i, table := range d.tables {
		scale, origin := d.deviations(table), table.Rows-1-skip
		var windows []window
		for ; origin >= first; origin -= stride {
			windows = append(windows, window{validation.NewWindow(i, origin, min(origin+f.horizon, table.Rows)), scale})
		}
		slices.Reverse(windows)
		f.windows, skip = append(f.windows, windows...), (first-1-origin)%stride
	}
	return backtest{dataset: d, folds: []*fold{f}}
}

// independentWindows is [fold.independentWindows] over all of the folds.
func (b backtest) independentWindows() (count float64) {
	for _, f := range b.folds {
		count += f.independentWindows()
	}
	return count
}

// run returns the residuals in each fold of the model that fit makes for it.
func (b backtest) run(ctx context.Context, fit func(*fold) (*graph.Model, error)) ([]residuals, error) {
	list := make([]residuals, len(b.folds))
	for k, f := range b.folds {
		if len(f.windows) == 0 {
			continue
		}
		model, err := fit(f)
		if err != nil {
			return nil, err
		}
		if list[k], err = (&scorer{fold: f, skipDiverged: b.skipDiverged}).residuals(ctx, model); err != nil {
			return nil, err
		}
	}
	return list, nil
}

// each visits every window with its residuals.
func (b backtest) each(byFold []residuals, visit func(window, graph.Block)) {
	for k, list := range byFold {
		for i, block := range list {
			visit(b.folds[k].windows[i], block)
		}
	}
}

// meanError is the mean absolute error, in deviations of the columns.
func (b backtest) meanError(byFold []residuals) float64 {
	sum, count := 0.0, 0.0
	b.each(byFold, func(w window, block graph.Block) {
		for i, residual := range block.Data {
			if known(residual) {
				sum, count = sum+math.Abs(residual)/w.scale[i%b.width], count+1
			}
		}
	})
	return sum / max(count, 1)
}

// loss is [fold.loss] over all of the folds, up to a horizon. It is 1 if there
// is nothing to score.
func (b backtest) loss(byFold []residuals, horizon int) float64 {
	pooled := &fold{dataset: b.dataset, horizon: max(horizon, 1)}
	var list residuals
	b.each(byFold, func(w window, block graph.Block) {
		pooled.windows, list = append(pooled.windows, w), append(list, block.Resized(min(block.Rows, horizon)))
	})
	if loss := pooled.loss(list); !math.IsInf(loss, 1) {
		return loss
	}
	return 1
}
