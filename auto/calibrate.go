package auto

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
)

// CalibrationRows is how many of the latest rows [Calibrate] uses.
const CalibrationRows = 50_000

// Calibrate finds the intervals of any forecaster, by fitting it again without
// one block of the tables at a time and forecasting through that block. The
// blocks precede the last quarter, on which a penalty may have been chosen. Of
// the options, Horizon, Effort, Seasons, Likely and Drivers apply; of the trainer's,
// Washout and Keep.
func Calibrate(ctx context.Context, model *graph.Model, options Options, training trainers.Options, tables ...mat.Matrix) (*Intervals, error) {
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	d, err := newDataset(tables, t.Drivers, false)
	if err != nil {
		return nil, err
	}
	var fed []int
	if model != nil {
		fed, _ = model.Plan().Columns()
	}
	if len(fed) != d.width || slices.Max(fed) >= d.width || model.OutputWidth() != d.width {
		return nil, fmt.Errorf("auto: intervals need a forecaster whose outputs are the first %d columns", d.width)
	}
	d = d.recent(CalibrationRows)
	reach := 0
	if training.Washout != nil {
		reach = *training.Washout
	}
	test := newBacktest(d, reach, t.Horizon, t.steps)
	test.skipDiverged = true // a forecast that runs away is an error, and gets no interval
	missed, err := test.run(ctx, func(f *fold) (*graph.Model, error) {
		fitted, _, err := trainers.Fit(ctx, model, f.training(false), trainers.Options{Washout: training.Washout, Keep: training.Keep})
		return fitted, err
	})
	if err != nil {
		return nil, fmt.Errorf("auto: in the backtest for intervals: %w", err)
	}
	return &Intervals{test.spreads(missed, newCalendar(d, t.Options).short)}, nil
}

// spreads sums up the residuals of a backtest.
func (b backtest) spreads(missed []residuals, season int) []Spread {
	// However wide the table, the numbers must fit in a model file's manifest.
	list, most := make([]Spread, b.width), min(max(250_000/b.width, 10), 5000)
	stride := 1 + max(b.folds[0].horizon-1, b.folds[1].horizon-1, 0)/most
	for c := range list {
		s := Spread{Stride: stride, Lag: 1, Rows: math.MaxInt32, NonNegative: b.columns[c].least >= 0}
		if 4*season <= b.longest() {
			s.Lag = max(season, 1)
		}
		typical, change := 0.0, 0.0
		for _, table := range b.tables {
			typical += s.volatility(table, c) / float64(len(b.tables))
			change += Spread{Lag: 1, Rows: s.Rows}.volatility(table, c) / float64(len(b.tables))
		}
		s.Floor = floorShare * typical
		if typical == 0 {
			s.Floor = 1
		}
		s.Rows = min(max(b.longest()/5, 2*s.Lag, 12), 1000+s.Lag)
		var errs [][]float64 // by lead
		b.each(missed, func(w window, block graph.Block) {
			table := b.tables[w.Sequence]
			volatility := s.volatility(linalg.View(table, 0, 0, w.Start, table.Cols), c)
			for lead := range block.Rows {
				k := lead / stride
				if len(errs) == k {
					errs = append(errs, nil)
				}
				if residual := block.Row(lead)[c]; known(residual) {
					errs[k] = append(errs[k], math.Abs(residual)/volatility)
				}
			}
			s.Lost = max(s.Lost, w.scale[c]/volatility)
		})
		s.Size, s.Ratios = summarise(errs, min(most, 399))
		s.Independent = max(1, 2*(b.folds[0].independentWindows()+b.folds[1].independentWindows())) // a forecast's first errors say little of its last
		if typical > 0 {
			s.floorAtRandomWalk(change / typical)
		}
		list[c] = s
	}
	return list
}

// floorAtRandomWalk raises Size nearly to that of a random walk with that mean change, if such
// a walk could have given these errors. A few forecasts of one mostly look better
// than they are, and tuning keeps the model that looked best.
func (s *Spread) floorAtRandomWalk(change float64) {
	walk := make([]float64, len(s.Size))
	for k := range walk {
		walk[k] = rounded(change * math.Sqrt((float64(k)+0.5)*float64(s.Stride)+0.5))
	}
	// The logarithm of a mean of n absolute normal errors deviates by about 0.8/√n.
	luckiest := math.Exp(-2 * 0.8 / math.Sqrt(s.Independent))
	if len(walk) > 0 && s.Size[0] >= luckiest*walk[0] && floats.Sum(s.Size) >= luckiest*floats.Sum(walk) {
		for k := range walk {
			s.Size[k] = max(s.Size[k], rounded(0.85*walk[k])) // less than 1, since unlucky errors are not lowered
		}
	}
}

// summarise fits the mean error by a rising function of the lead, pooling
// neighbours that fall, and returns it with order statistics of the errors over it.
func summarise(errs [][]float64, kept int) (size, ratios []float64) {
	type pool struct {
		sum, count float64
		leads      int
	}
	var pools []pool
	for _, list := range errs {
		p := pool{count: float64(len(list)), leads: 1}
		for _, e := range list {
			p.sum += e
		}
		for n := len(pools); n > 0 && pools[n-1].sum*p.count >= p.sum*pools[n-1].count; n-- {
			p, pools = pool{p.sum + pools[n-1].sum, p.count + pools[n-1].count, p.leads + pools[n-1].leads}, pools[:n-1]
		}
		pools = append(pools, p)
	}
	var all []float64
	for _, p := range pools {
		for range p.leads {
			mean := p.sum / max(p.count, 1)
			for _, e := range errs[len(size)] {
				all = append(all, e/max(mean, math.SmallestNonzeroFloat64))
			}
			size = append(size, rounded(mean))
		}
	}
	slices.Sort(all)
	for k, n := 1, min(len(all), kept); k <= n; k++ {
		ratios = append(ratios, rounded(all[(k*(len(all)+1)+n)/(n+1)-1]))
	}
	return size, ratios
}
