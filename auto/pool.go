package auto

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// Pool is one readout fitted to many series, each in units of its own typical
// change (Montero-Manso and Hyndman, 2021). It learns what no short series could
// show alone, such as how long trends last. Goroutines may share it.
type Pool struct {
	settings Pooled
	readout  graph.Node
}

// Pooled describes the readout of a [Pool].
type Pooled struct {
	Series int `json:"series"`
	// Period and Multiplicative are those of the smoothing that it reads.
	Period         int  `json:"period"`
	Multiplicative bool `json:"multiplicative,omitempty"`
}

// [NewPool] needs MinPoolSeries. It reads the latest PoolRows of an even sample of MaxPoolSeries.
const (
	MinPoolSeries = 10
	MaxPoolSeries = 400
	PoolRows      = 500
)

const pooledNode = "pooled"

// NewPool fits a pool to some tables, in which every column but the drivers counts
// as a series. It returns nil if too few of them vary. Of the options, Seasons,
// Likely, Drivers and Dated apply.
func NewPool(ctx context.Context, options Options, tables ...mat.Matrix) (*Pool, error) {
	options, _, err := options.resolve()
	if err != nil {
		return nil, err
	}
	known := options.Drivers
	if options.Dated {
		known += CalendarWidth
	}
	sample := poolSample(tables, known)
	if len(sample) < MinPoolSeries {
		return nil, nil
	}
	all := merged(sample)
	settings := Pooled{Period: cmp.Or(newCalendar(all, options).short, 1)}
	if len(options.Seasons) == 0 && options.Likely%settings.Period == 0 {
		settings.Period = max(settings.Period, options.Likely)
	}
	positive := slices.DeleteFunc(slices.Clone(sample), func(d *dataset) bool { return !d.isPositive() })
	settings.Multiplicative = settings.Period > 1 && 2*len(positive) > len(sample)
	washout := max(settings.Period*3/2, slices.Max(settings.lags()))

	var sequences trainers.Sequences
	rows := 0
	for _, d := range sample {
		if settings.suits(d) && d.rows > washout+1 {
			var scaled mat.Dense
			scaled.Scale(1/d.typicalChange(settings.Period), linalg.Dense(d.tables[0]))
			sequences, rows = append(sequences, trainers.Sequence{Inputs: &scaled}), rows+d.rows-washout-1
		}
	}
	const rowsPerLag, penalty = 20, 0.01
	if settings.Series = len(sequences); settings.Series < MinPoolSeries || rows < rowsPerLag*len(settings.lags()) {
		return nil, nil
	}
	readout := nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(rounded(penalty * float64(rows)))}, DivergenceLimit: new(1e100)}
	w := wiring{Graph: graph.New(0)}
	x := w.Add(inputNode, nodes.Input{Width: 1})
	y := w.pooled(settings, readout, x)
	w.Feed(y, x)
	w.Output(y)
	model, err := w.Compile()
	if err == nil {
		model, _, err = trainers.Fit(ctx, model, sequences, trainers.Options{Washout: &washout})
	}
	if err != nil { // as when gaps leave no row; each series is still forecast by itself
		return nil, ctx.Err()
	}
	return poolOf(model, pooledNode, settings)
}

// poolOf returns the pool whose readout is a node of a model.
func poolOf(model *graph.Model, name string, settings Pooled) (*Pool, error) {
	readout, err := model.Node(name)
	if err != nil {
		return nil, fmt.Errorf("auto: the pooled readout: %w", err)
	}
	return &Pool{settings, readout}, nil
}

// poolSample returns the series to pool, without those that are constant or cannot be used.
func poolSample(tables []mat.Matrix, drivers int) (sample []*dataset) {
	var columns []linalg.Matrix
	for _, table := range tables {
		raw := linalg.Raw(table)
		rows := min(raw.Rows, PoolRows)
		for c := 0; c < raw.Cols-drivers && rows > 0; c++ {
			columns = append(columns, linalg.View(raw, raw.Rows-rows, c, rows, 1))
		}
	}
	count := min(len(columns), MaxPoolSeries)
	for k := range count {
		d, err := newDataset([]mat.Matrix{mat.DenseCopyOf(linalg.Dense(columns[k*len(columns)/count]))}, 0, false)
		if err == nil && d.typicalChange(1) > 0 {
			sample = append(sample, d)
		}
	}
	return sample
}

// merged returns some series of one column as one dataset, without summaries.
func merged(list []*dataset) *dataset {
	all := &dataset{width: 1}
	for _, d := range list {
		all.tables, all.rows = append(all.tables, d.tables...), all.rows+d.rows
	}
	return all
}

// suits reports whether the pooled readout can estimate some data.
func (p Pooled) suits(d *dataset) bool {
	return d.width == 1 && d.longest() > p.Period && (d.isPositive() || !p.Multiplicative) && d.typicalChange(1) > 0
}

// lags are those of the changes that the readout sees.
func (p Pooled) lags() []int {
	if p.Period == 1 {
		return upTo(3)
	}
	return upTo(min(p.Period+1, 25), p.Period-1)
}

// typicalChange is the mean size of the first column's change over a period. It
// is not far below that over a row, or a regular season would swamp a pool.
func (d *dataset) typicalChange(period int) float64 {
	return max(d.meanChange(0, period, ""), d.meanChange(0, 1, "")/10)
}

// pooledMember adds the data's pooled readout, between nodes that change the units.
func (w wiring) pooledMember(x graph.Ref) graph.Ref {
	pool := w.data.pool
	unit := cmp.Or(w.data.typicalChange(pool.settings.Period), 1)
	x = w.Add("in_changes", nodes.Add{Weights: []float64{1 / unit}}, x)
	return w.Add("in_units", nodes.Add{Weights: []float64{unit}}, w.pooled(pool.settings, pool.readout, x))
}

// pooled adds a readout that corrects one exponential smoothing. It sees the latest
// changes, and the changes that this, a slow and a fast smoothing expect.
func (w wiring) pooled(p Pooled, readout graph.Node, x graph.Ref) graph.Ref {
	less := nodes.Add{Weights: []float64{1, -1}}
	features := []graph.Ref{w.lagged("changes", w.Add("change", less, x, w.lagged("before", x, 2)), p.lags()...)}
	var estimates []graph.Ref
	for k, s := range []Smoothing{
		{LevelRate: 0.5, Drift: 0.5, SeasonRate: 0.2},
		{LevelRate: 0.15, Drift: 1, SeasonPrior: 3},
		{LevelRate: 0.8, TrendRate: 0.2, Damping: 0.9, SeasonRate: 0.4},
	} {
		s.Period, s.Multiplicative = p.Period, p.Multiplicative
		estimates = append(estimates, w.Add(fmt.Sprint("smoothing_", k+1), s.node(), x))
		features = append(features, w.Add(fmt.Sprint("expected_", k+1), less, estimates[k], x))
	}
	return w.Add("level", nodes.Add{}, estimates[0], w.Add(pooledNode, readout, w.Add("features", nodes.Concatenate{}, features...)))
}
