package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

const (
	washout      = 200
	trainingRows = 3000 // of the models that forecast and run
	checkedRows  = 50
	tinyPenalty  = 1e-15 // below what a Gram matrix resolves, so the fit goes by QR
)

func init() {
	workloads = append(workloads,
		workload{"build-2000", esn{units: 2000, connections: 10}.build},
		workload{"fit-100", esn{units: 100, connections: 10, rows: 2000}.fit},
		workload{"fit-500-dense", esn{units: 500, connections: 500, rows: 5000}.fit},
		workload{"fit-1000", esn{units: 1000, connections: 100, rows: 5000}.fit},
		workload{"fit-4000", esn{units: 4000, connections: 10, rows: 20000}.fit},
		workload{"fit-2000-qr", esn{units: 2000, connections: 10, rows: 20000, penalty: new(tinyPenalty)}.fit},
		workload{"fit-300-long", esn{units: 300, connections: 10, rows: 500000}.fit},
		workload{"forecast-100", esn{units: 100, connections: 10, rows: 10000}.forecast},
		workload{"forecast-1000", esn{units: 1000, connections: 100, rows: 10000}.forecast},
		workload{"forecast-4000", esn{units: 4000, connections: 10, rows: 10000}.forecast},
		workload{"batch-500", esn{units: 500, connections: 10, rows: 200, sequences: 256}.batch},
	)
}

// esn is a reservoir with a ridge readout on its state, and how much it runs.
type esn struct {
	units, connections, rows, sequences int
	penalty                             *float64 // nil for the default
}

// reservoir is the layer of every workload.
func reservoir(units, connections int) nodes.ESNLayer {
	return nodes.ESNLayer{Units: units, Topology: weights.RandomSparse{Connections: connections}, SpectralRadius: new(0.9), LeakRate: new(0.3)}
}

func (e esn) compile() (*graph.Model, error) {
	g := graph.New(1)
	u := g.Add("input", nodes.Input{Width: 3})
	x := g.Add("reservoir", reservoir(e.units, e.connections), u)
	g.Feed(g.Add("output", nodes.Readout{Width: 3, Objective: solvers.Ridge{Alpha: e.penalty}}, x), u)
	return g.Compile()
}

func train(ctx context.Context, model *graph.Model, series mat.Matrix) (*graph.Model, error) {
	fitted, _, err := trainers.Fit(ctx, model.On(backend), trainers.Series(series), trainers.Options{Washout: new(washout)})
	return fitted, err
}

func (e esn) trained(ctx context.Context) (*graph.Model, *mat.Dense, error) {
	model, err := e.compile()
	if err != nil {
		return nil, nil, err
	}
	series := lorenz(washout + trainingRows + 1)
	model, err = train(ctx, model, series)
	return model, series, err
}

// head returns a copy of the first rows of m, row after row.
func head(m *mat.Dense, rows int) []float64 {
	return mat.DenseCopyOf(m.Slice(0, rows, 0, m.RawMatrix().Cols)).RawMatrix().Data
}

func (e esn) build(ctx context.Context) (job, error) {
	var model *graph.Model
	series := lorenz(checkedRows)
	return job{
		run: func() (err error) { model, err = e.compile(); return err },
		result: func() ([]float64, error) {
			tapped, err := model.Tap("reservoir")
			if err != nil {
				return nil, err
			}
			states, err := tapped.Run(ctx, series)
			if err != nil {
				return nil, err
			}
			return head(states, checkedRows), nil
		},
		tolerance: 1e-7,
	}, nil
}

func (e esn) fit(ctx context.Context) (job, error) {
	model, err := e.compile()
	series := lorenz(washout + e.rows + 1)
	var fitted *graph.Model
	return job{
		run: func() (err error) { fitted, err = train(ctx, model, series); return err },
		result: func() ([]float64, error) {
			future, err := fitted.Forecast(ctx, series.Slice(0, 2*washout, 0, 3), 10)
			if err != nil {
				return nil, err
			}
			return head(future, 10), nil
		},
		tolerance: 1e-4,
	}, err
}

func (e esn) forecast(ctx context.Context) (job, error) {
	model, series, err := e.trained(ctx)
	var future *mat.Dense
	return job{
		run: func() (err error) {
			future, err = model.On(backend).Forecast(ctx, series.Slice(0, washout, 0, 3), e.rows)
			return err
		},
		result:    func() ([]float64, error) { return head(future, checkedRows), nil }, // chaos parts the later rows
		tolerance: 1e-7,
	}, err
}

func (e esn) batch(ctx context.Context) (job, error) {
	model, series, err := e.trained(ctx)
	if err != nil {
		return job{}, err
	}
	tables := make([]mat.Matrix, e.sequences)
	for i := range tables {
		tables[i] = series.Slice(i, i+e.rows, 0, 3)
	}
	var results []*mat.Dense
	return job{
		run: func() (err error) { results, err = model.On(backend).RunBatch(ctx, tables); return err },
		result: func() (all []float64, _ error) {
			for _, result := range results {
				all = append(all, head(result, e.rows)...)
			}
			return all, nil
		},
		tolerance: 1e-9,
	}, nil
}
