package auto

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
)

// CalibrationRows is how many of the latest rows [Calibrate] uses.
const CalibrationRows = 50_000

// Calibrate finds the intervals of any forecaster, by fitting it again without
// one block of the tables at a time and forecasting through that block. The
// blocks precede the last quarter, on which a penalty may have been chosen. Of
// the options, Horizon, Effort, Seasons, Likely, Drivers and Signed apply; of the trainer's,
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
	d.signed = t.Signed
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
func (b backtest) spreads(byFold []residuals, season int) []Spread {
	// However wide the table, the numbers must fit in a model file's manifest.
	list, most := make([]Spread, b.width), min(max(250_000/b.width, 10), 5000)
	horizon := slices.MaxFunc(b.folds, func(f, g *fold) int { return f.horizon - g.horizon }).horizon
	for c := range list {
		s := Spread{Stride: 1 + max(horizon-1, 0)/most, Lag: 1, NonNegative: b.columns[c].least >= 0 && !b.signed}
		s.Independent = max(1, 2*b.independentWindows()) // a forecast's first errors say little of its last
		s.Transform = b.errorScale(byFold, c)
		if 4*season <= b.longest() {
			s.Lag = max(season, 1)
		}
		typical := b.meanChange(c, s.Lag, s.Transform)
		s.Floor = floorShare * typical
		if typical == 0 {
			s.Floor = 1
		}
		const steadyRows = 72 // the mean of fewer changes is mostly noise
		s.Rows, s.LeastRows = min(max(b.longest()/5, 2*s.Lag, steadyRows), 1000+s.Lag), min(b.longest()-s.Lag, steadyRows)
		var errs [][]float64 // by lead
		b.each(byFold, func(w window, block graph.Block) {
			table := b.tables[w.Sequence]
			volatility := s.volatility(linalg.View(table, 0, 0, w.Start, table.Cols), c)
			if b.columns[c].isIntermittent() { // a run of zeros is no sign of calm
				volatility = max(volatility, s.volatility(table, c))
			}
			for lead := range block.Rows {
				k := lead / s.Stride
				if len(errs) == k {
					errs = append(errs, nil)
				}
				truth := linalg.Row(table, w.Start+lead)[c]
				if e := s.Transform.distance(truth, truth-block.Row(lead)[c]); known(e) {
					errs[k] = append(errs[k], e/volatility)
				}
			}
			mean := b.columns[c].mean
			s.Lost = max(s.Lost, s.Transform.distance(mean, mean+w.scale[c])/volatility)
		})
		s.Size, s.Ratios = summarise(errs, min(most, 399))
		s.shrinkRatios(min(most, 399))
		if typical > 0 {
			s.floorAtRandomWalk(b.meanChange(c, 1, s.Transform) / typical)
		}
		list[c] = s
	}
	return list
}

// errorScale returns the transform under which a column's errors are the most likely,
// if they follow Laplace's law. A model of logarithms or roots keeps a transform unless
// the data speaks against it, and another takes one only on clear evidence. The logarithm
// is for errors well below the level, since larger ones would give a huge upper limit.
func (b backtest) errorScale(byFold []residuals, column int) Transform {
	// The errors of intermittent counts are their spikes, whatever the level.
	if b.signed || b.columns[column].least < 0 || b.columns[column].isIntermittent() {
		return ""
	}
	var plain, root, log, logLevel, count, worstLog float64
	floor := b.columns[column].leastPositive / 10
	b.each(byFold, func(w window, block graph.Block) {
		for lead := range block.Rows {
			truth := linalg.Row(b.tables[w.Sequence], w.Start+lead)[column]
			if forecast := truth - block.Row(lead)[column]; known(forecast) {
				level := max(forecast, floor)
				e := math.Abs(truth - forecast)
				plain, root, log = plain+e, root+e/math.Sqrt(level), log+e/level
				logLevel, count, worstLog = logLevel+math.Log(level), count+1, max(worstLog, Log.distance(truth, level))
			}
		}
	})
	// Each cost is for one error. One that grows as a power of the level pays for that power.
	cost := func(sum, power float64) float64 { return math.Log(sum) + power*logLevel/count }
	logOdds := -3.0
	if b.transformed {
		logOdds = 1
	}
	best, least := Transform(""), cost(plain, 0)+logOdds/float64(b.rows)
	if cost(root, 0.5) < least {
		best, least = Sqrt, cost(root, 0.5)
	}
	if cost(log, 1) < least && worstLog < 0.5 {
		best = Log
	}
	return best
}

// shrinkRatios moves the Ratios towards those of Student's law with five degrees of
// freedom, since a few errors seldom show a tail. It keeps that many.
func (s *Spread) shrinkRatios(kept int) {
	if len(s.Ratios) == 0 {
		return
	}
	const meanSize, lawErrors = 0.949, 20 // the law's mean size, and the errors that it counts as
	weight := lawErrors / (lawErrors + s.Independent)
	law, ratios := distuv.StudentsT{Sigma: 1 / meanSize, Nu: 5}, make([]float64, min(max(len(s.Ratios), 99), kept))
	for k := range ratios {
		share := float64(k+1) / float64(len(ratios)+1)
		seen := s.Ratios[(k+1)*len(s.Ratios)/(len(ratios)+1)]
		ratios[k] = rounded((1-weight)*seen + weight*law.Quantile(0.5+share/2))
	}
	s.Ratios = ratios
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
