package auto

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes"
)

// Smoothing is the settings of a [nodes.ExponentialSmoothing].
type Smoothing struct {
	LevelRate      float64 `json:"level_rate"`
	TrendRate      float64 `json:"trend_rate,omitempty"`
	Damping        float64 `json:"damping,omitempty"`
	Drift          float64 `json:"drift,omitempty"`
	Period         int     `json:"period"`
	SeasonRate     float64 `json:"season_rate,omitempty"`
	SeasonPrior    float64 `json:"season_prior,omitempty"`
	Multiplicative bool    `json:"multiplicative,omitempty"`
}

func (s Smoothing) node() nodes.ExponentialSmoothing {
	return nodes.ExponentialSmoothing{LevelRate: &s.LevelRate, TrendRate: s.TrendRate, Damping: &s.Damping, Drift: s.Drift,
		Period: s.Period, SeasonRate: s.SeasonRate, SeasonPrior: s.SeasonPrior, Multiplicative: s.Multiplicative}
}

// String describes the settings in a phrase.
func (s Smoothing) String() string {
	parts := []string{fmt.Sprintf("level rate %.2g", s.LevelRate)}
	if s.TrendRate > 0 {
		parts = append(parts, fmt.Sprintf("a trend damped by %.2g", s.Damping))
	}
	if s.Drift > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% of the long-run slope", 100*s.Drift))
	}
	switch {
	case s.Period > 1 && s.Multiplicative:
		parts = append(parts, fmt.Sprintf("a season of %d rows as a factor", s.Period))
	case s.Period > 1:
		parts = append(parts, fmt.Sprintf("a season of %d rows", s.Period))
	}
	return "exponential smoothing (" + strings.Join(parts, ", ") + ")"
}

// rate is a setting of a [Smoothing], with values that are all plausible before any data is seen.
type rate struct {
	of     func(*Smoothing) *float64
	values []float64
}

var (
	levelRate   = rate{func(s *Smoothing) *float64 { return &s.LevelRate }, []float64{0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1}}
	trendRate   = rate{func(s *Smoothing) *float64 { return &s.TrendRate }, []float64{0.02, 0.05, 0.1, 0.2, 0.35, 0.5}}
	damping     = rate{func(s *Smoothing) *float64 { return &s.Damping }, []float64{0.8, 0.85, 0.9, 0.95, 0.98}}
	drift       = rate{func(s *Smoothing) *float64 { return &s.Drift }, []float64{0, 0.25, 0.5, 0.75, 1}}
	seasonRate  = rate{func(s *Smoothing) *float64 { return &s.SeasonRate }, []float64{0.02, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8}}
	seasonPrior = rate{func(s *Smoothing) *float64 { return &s.SeasonPrior }, []float64{0, 0.1, 0.3, 1, 3, 10, 100}}
)

// smoothingRecipes returns three kinds of exponential smoothing, with rates that
// suit the data. They differ in the trend, which a short series cannot settle: as
// much of the long-run slope as the data supports, all of it, or a damped recent trend.
func smoothingRecipes(d *dataset, periods []int) []Recipe {
	var transform Transform
	if all := d.transforms(0); len(all) > 1 {
		transform = all[1]
	}
	plain, transformed := newSmoothingSample(d, "", periods), newSmoothingSample(d, transform, periods)
	start := plain.chooseSeason(periods, d.isPositive())
	if d.isIntermittent() {
		level := plain.tuneIntermittent(start, 1-d.columns[0].zeros)
		slow := level
		slow.LevelRate /= 2
		return []Recipe{{Smoothing: &level}, {Smoothing: &slow}, {Smoothing: new(transformed.tune(level, levelRate)), Transform: transform}}
	}
	partial := plain.tune(start, levelRate, drift)
	full, damped := partial, partial
	full.Drift = 1
	damped.TrendRate, damped.Damping, damped.Drift = 0.1, 0.8, 0.5
	damped.Multiplicative = partial.Multiplicative && transform == ""
	return []Recipe{
		{Smoothing: &partial},
		{Smoothing: new(plain.tune(full, levelRate))},
		{Smoothing: new(transformed.tune(damped, levelRate, trendRate, damping)), Transform: transform},
	}
}

// smoothingSample is the values on which rates are compared.
type smoothingSample struct {
	columns [][]float64
	first   int // the first row that is scored, once every season has come round
	// Scratch, as long as the longest column.
	estimates []float64
}

func newSmoothingSample(d *dataset, transform Transform, periods []int) *smoothingSample {
	const rows, maxColumns = 2000, 16
	s := &smoothingSample{first: slices.Max(periods)}
	d = d.recent(max(rows, 4*s.first))
	all := len(d.tables) * d.width
	for k := range min(all, maxColumns) {
		at := k * all / min(all, maxColumns)
		column := mat.Col(nil, at%d.width, linalg.Dense(d.tables[at/d.width]))
		for r, v := range column {
			column[r] = transform.apply(v)
		}
		s.columns = append(s.columns, column)
	}
	s.estimates = make([]float64, d.longest())
	return s
}

// chooseSeason returns the most likely period and kind of season.
func (s *smoothingSample) chooseSeason(periods []int, positive bool) (best Smoothing) {
	// Seasons of positive values mostly grow with them, so a term must be this much more likely than a factor.
	const logOdds = 3
	least := math.Inf(1)
	for k, period := range periods {
		for _, multiplicative := range slices.Compact([]bool{positive && period > 1, false}) {
			candidate := s.tune(Smoothing{LevelRate: 0.5, Drift: 0.5, Period: period, Multiplicative: multiplicative}, levelRate)
			cost := s.cost(candidate)
			if multiplicative {
				cost -= logOdds
			}
			if cost < least || k == 0 && best.Period == 0 {
				best, least = candidate, cost
			}
		}
	}
	return best
}

// tuneIntermittent returns settings for counts of which only that share are not zero.
// A few spikes would make a trend or a season by chance. So there is no trend, and a
// season needs strong evidence, of which the zeros give none.
func (s *smoothingSample) tuneIntermittent(start Smoothing, share float64) Smoothing {
	const logOdds = 5
	start.Drift = 0
	seasonal, flat := s.tune(start, levelRate), s.tune(Smoothing{Period: 1}, levelRate)
	if share*(s.cost(flat)-s.cost(seasonal)) > logOdds {
		return seasonal
	}
	return flat
}

// tune sets the season's rates and some others, each in turn to its mean when
// its values are weighed by their likelihood. Unlike the most likely value, that
// stays moderate when the rows are few.
func (s *smoothingSample) tune(settings Smoothing, rates ...rate) Smoothing {
	if settings.Period > 1 {
		rates = append([]rate{seasonPrior, seasonRate}, rates...)
	}
	const shift = 0.1 // the mean is geometric, of values plus this
	for _, r := range slices.Repeat(rates, min(len(rates), 2)) {
		setting, likelihoods := r.of(&settings), make([]float64, len(r.values))
		for k, value := range r.values {
			*setting = value
			likelihoods[k] = -s.cost(settings)
		}
		total, mean := floats.LogSumExp(likelihoods), 0.0
		for k, value := range r.values {
			mean += math.Exp(likelihoods[k]-total) * math.Log(value+shift)
		}
		*setting = math.Round(1000*(math.Exp(mean)-shift)) / 1000
	}
	return settings
}

// cost is the negative log likelihood of the one-step errors, if each column's are normal.
func (s *smoothingSample) cost(settings Smoothing) (cost float64) {
	for _, column := range s.columns {
		estimates := settings.estimate(s.estimates, column)
		sum, count := 0.0, 0.0
		for r := s.first; r < len(column); r++ {
			if e := column[r] - estimates[r-1]; known(e) {
				sum, count = sum+e*e, count+1
			}
		}
		cost += count / 2 * math.Log(min(max(sum, 1e-300), 1e300))
	}
	return cost
}

// estimate fills dst with the estimate, after each row of a column, of the next.
// It bridges a gap with its own estimate, as a forecast does, and gives NaN until
// the first value.
func (s Smoothing) estimate(dst, column []float64) []float64 {
	op, _ := s.node().Build([]graph.Port{{Width: 1}}, 0) // the tuner's settings are valid
	kernel, state, in := op.Kernel(), &graph.NodeState{Values: op.Init()}, make([]graph.Block, 1)
	for r := 0; r < len(column); {
		rows := column[r:]
		if gap := slices.IndexFunc(rows, math.IsNaN); gap >= 0 {
			rows = rows[:gap]
		}
		if len(rows) == 0 && state.Step == 0 {
			dst[r] = math.NaN()
			r++
			continue
		}
		if len(rows) == 0 {
			rows = dst[r-1 : r]
		}
		in[0] = graph.Block{Rows: len(rows), Cols: 1, Data: rows}
		_ = kernel(state, in, graph.Block{Rows: len(rows), Cols: 1, Data: dst[r:][:len(rows)]}) // it never fails
		r, state.Step = r+len(rows), state.Step+int64(len(rows))
	}
	return dst[:len(column)]
}

// smoothingPeriods returns the seasons that exponential smoothing may take. It
// needs only one whole period and a few rows, far less than detection does.
func smoothingPeriods(d *dataset, c calendar, o Options) []int {
	periods := []int{c.short}
	if len(o.Seasons) == 0 {
		periods = append(periods, o.Likely)
	}
	if 3*c.long <= d.longest() {
		periods = append(periods, c.long)
	}
	periods = slices.DeleteFunc(periods, func(period int) bool { return period < 2 || period+2 > d.longest() })
	if len(periods) == 0 {
		return []int{1}
	}
	return slices.Compact(slices.Sorted(slices.Values(periods)))
}
