package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
)

func init() { Register("exponential_smoothing", ExponentialSmoothing{}) }

// ExponentialSmoothing estimates the next row of each column from a level, a
// damped trend (Gardner and McKenzie, 1985), a long-run slope and a season. It is
// a small linear reservoir whose rates are settings. With z[t] the nth value, less
// its season:
//
//	next  = level + damping·trend + drift·slope
//	error = z[t] - next
//	level = next + max(level_rate, 1/n)·error
//	trend = damping·trend + level_rate·max(trend_rate, 1/(n+1))·error
//
// The slope is that of the least-squares line through z so far. A drift of 0.5
// with no trend is the Theta method (Hyndman and Billah, 2003).
//
// The season is the running mean of each row's departure from the mean of the
// period around it, as in a classical decomposition. Unlike Holt and Winters', it
// needs no fitted start, so a sequence may begin anywhere. Until a whole period has
// passed, the estimate is the last value.
type ExponentialSmoothing struct {
	LevelRate *float64 `setting:"level_rate" default:"0.3" min:"0" max:"1" show:"true" help:"the share of an error that moves the level"`
	TrendRate float64  `setting:"trend_rate" default:"0" min:"0" max:"1" show:"true" help:"the share of that move that goes into the trend; at 0 there is no trend"`
	Damping   *float64 `setting:"damping" default:"0.9" min:"0" max:"1" help:"the share of the trend that lasts to the next row"`
	Drift     float64  `setting:"drift" default:"0" min:"0" max:"1" show:"true" help:"the share of the long-run slope that is carried on"`

	Period      int     `setting:"period" default:"1" min:"1" max:"16777216" show:"true" help:"rows in a season; 1 means none"`
	SeasonRate  float64 `setting:"season_rate" default:"0" min:"0" max:"1" help:"the least weight of the newest period; at 0 all weigh the same"`
	SeasonPrior float64 `setting:"season_prior" default:"0" min:"0" help:"flat periods that count as already seen, which shrink a noisy season"`
	// Multiplicative suits positive values. Others leave the season as it is.
	Multiplicative bool `setting:"multiplicative" help:"the season is a factor, and not a term"`
}

// A column's share of the state is these values, the last period's rows, and the
// season. Row t has slot t mod period in both.
const (
	smoothedLevel = iota
	smoothedTrend
	smoothedMean   // of z
	smoothedMoment // Σ (t - mean of t)·(z - mean of z)
	smoothedSum    // of the last period's rows
	smoothedValues
)

// slopePrior is added to Σ (t - mean of t)², to shrink the slope of the first few rows.
const slopePrior = 10

// Build implements [graph.Node].
func (n ExponentialSmoothing) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	values := smoothedValues + 2*n.Period
	return statefulTransform{transform{width, func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		for c := range width {
			state, t := s.Values[c*values:][:values], s.Step
			for i := c; i < len(out.Data); i, t = i+width, t+1 {
				out.Data[i] = n.step(state, t, in[0].Data[i])
			}
		}
		return nil
	}}, values * width}, memory.Check("the seasons", float64(values)*float64(width))
}

// step takes a column's row t, and returns its estimate of the next.
func (n *ExponentialSmoothing) step(state []float64, t int64, x float64) float64 {
	if n.Period == 1 {
		return n.updateLevel(state, float64(t+1), x)
	}
	period := int64(n.Period)
	rows, season := state[smoothedValues:][:period], state[smoothedValues+period:]
	slot := t % period
	oldest := rows[slot]
	rows[slot] = x
	state[smoothedSum] += x - oldest
	mean := state[smoothedSum] / float64(period)

	z := mean
	switch {
	case t < period-1:
		return x
	case t == period-1:
		for k, row := range rows {
			season[k] = n.departure(row, mean, 0) / (1 + n.SeasonPrior)
		}
	default:
		z = x - season[slot]
		if n.Multiplicative {
			z = x / (1 + season[slot])
		}
		if period%2 == 0 { // a window of period+1 rows, whose ends count by half, has a middle row
			mean -= (x - oldest) / float64(2*period)
		}
		middle := t - period/2
		k, periods := middle%period, float64(middle/period+1)
		departure := n.departure(rows[k], mean, season[k])
		if periods == 1 { // this mean is centred, so it replaces the first period's
			season[k] = departure / (1 + n.SeasonPrior)
		} else {
			season[k] += max(n.SeasonRate, 1/(periods+n.SeasonPrior)) * (departure - season[k])
		}
	}
	next := n.updateLevel(state, float64(t-period+2), z)
	if n.Multiplicative {
		return next * (1 + season[(slot+1)%period])
	}
	return next + season[(slot+1)%period]
}

// departure returns how far a row lies from a mean, or else what is usual.
func (n *ExponentialSmoothing) departure(row, mean, usual float64) float64 {
	const leastFactor = 1e-3 // since rows are divided by it
	switch {
	case !n.Multiplicative:
		return row - mean
	case row > 0 && mean > 0:
		return max(row/mean, leastFactor) - 1
	}
	return usual
}

// updateLevel takes z, the count-th value without its season, and estimates the next.
func (n *ExponentialSmoothing) updateLevel(state []float64, count, z float64) float64 {
	level, trend := state[smoothedLevel], *n.Damping*state[smoothedTrend]
	slope := func(count float64) float64 {
		return state[smoothedMoment] / (count*(count*count-1)/12 + slopePrior)
	}
	next := level + trend + n.Drift*slope(count-1)
	level = next + max(*n.LevelRate, 1/count)*(z-next)
	if n.TrendRate > 0 && count > 1 {
		trend += *n.LevelRate * max(n.TrendRate, 1/(count+1)) * (z - next)
	}
	state[smoothedMoment] += (count - 1) / 2 * (z - state[smoothedMean])
	state[smoothedMean] += (z - state[smoothedMean]) / count
	state[smoothedLevel], state[smoothedTrend] = level, trend
	return level + *n.Damping*trend + n.Drift*slope(count)
}
