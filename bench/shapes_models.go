package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// layout is a forecaster of reservoirs side by side, and the tables that it gets.
type layout struct{ reservoirs, units, connections, channels, sequences, rows int }

func (l layout) String() string {
	return fmt.Sprintf("%dx%d-units-%d-links-%d-channels-%dx%d-rows", l.reservoirs, l.units, l.connections, l.channels, l.sequences, l.rows)
}

func (l layout) compile() (*graph.Model, error) {
	g := graph.New(1)
	u := g.Add("input", nodes.Input{Width: l.channels})
	states := make([]graph.Ref, l.reservoirs)
	for i := range states {
		states[i] = g.Add(fmt.Sprint("reservoir", i), reservoir(l.units, l.connections), u)
	}
	if len(states) > 1 {
		states[0] = g.Add("all", nodes.Concatenate{}, states...)
	}
	g.Feed(g.Add("output", nodes.Readout{Width: l.channels}, states[0]), u)
	return g.Compile()
}

func (l layout) table(rows int) *mat.Dense {
	if l.channels == 3 {
		return lorenz(rows)
	}
	var mixed mat.Dense // a forecast of noise would diverge
	mixed.Mul(lorenz(rows), uniform(3, l.channels))
	return &mixed
}

func (l layout) runLimit() nanoseconds { return l.openLimit(2) }

// openLimit counts so many products as wide as the table: that of the input
// and, unless the rows are only a history, that of the readout.
func (l layout) openLimit(products float64) nanoseconds {
	step, entry := stepLimit(l.units, l.connections, 0), perDense
	if l.channels > 16 { // the rows share the dense products
		entry = 2 * perFlop
	}
	if l.connections == l.units && l.sequences > 8 { // and so do the sequences
		step = stepLimit(l.units, 0, 0) + 2*perFlop*float64(l.units*l.units)
	}
	step += products * entry * float64(l.units*l.channels)
	return float64(l.rows) * max(float64(l.sequences*l.reservoirs)*step, perStep)
}

// steppedLimit is for rows that come one at a time, and so share no product.
func (l layout) steppedLimit() nanoseconds {
	return float64(l.sequences*l.rows) * max(float64(l.reservoirs)*stepLimit(l.units, l.connections, l.channels), perStep)
}

func (l layout) fitLimit() nanoseconds {
	return l.runLimit() + gramLimit(l.sequences*l.rows, l.reservoirs*l.units, l.channels)
}

// verb is something to do with a model and its tables.
type verb func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error

func (l layout) shape(name string, limit nanoseconds, fitted bool, do verb) shape {
	return shape{name + "/" + l.String(), limit, func(ctx context.Context) (func() error, error) {
		model, err := l.compile()
		if err == nil && fitted {
			model, err = train(ctx, model, l.table(1000))
		}
		tables := slices.Repeat([]mat.Matrix{l.table(l.rows)}, l.sequences)
		return func() error { return do(ctx, model, tables) }, err
	}}
}

func fitWith(options trainers.Options) verb {
	return func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
		_, _, err := trainers.Fit(ctx, model, trainers.Series(tables...), options)
		return err
	}
}

func runAll(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
	_, err := model.RunBatch(ctx, tables)
	return err
}

// forecastEach makes a call for each table, and goes as far again as the table.
func forecastEach(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
	for _, table := range tables {
		rows, _ := table.Dims()
		if _, err := model.Forecast(ctx, table, rows); err != nil {
			return err
		}
	}
	return nil
}

// inTurns does as a server does: it keeps a state for each table, and gives
// each its next row in turn.
func inTurns(model *graph.Model, tables []mat.Matrix, serve func(state *graph.State, row []float64) error) error {
	states := make([]*graph.State, len(tables))
	for i := range states {
		states[i] = model.NewState()
	}
	for r := range linalg.Rows(tables[0]) {
		for i, state := range states {
			if err := serve(state, tables[i].(*mat.Dense).RawRowView(r)); err != nil {
				return err
			}
		}
	}
	return nil
}

func stepInTurns(_ context.Context, model *graph.Model, tables []mat.Matrix) error {
	stepper, err := model.NewStepper()
	if err != nil {
		return err
	}
	out := make([]float64, model.OutputWidth())
	return inTurns(model, tables, func(state *graph.State, row []float64) error { return stepper.Step(state, row, out) })
}

// observeInTurns makes a whole call for each row.
func observeInTurns(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
	return inTurns(model, tables, func(state *graph.State, row []float64) error {
		_, err := model.Observe(ctx, mat.NewDense(1, len(row), row), graph.Advance(state))
		return err
	})
}

func modelShapes() (list []shape) {
	for _, l := range []layout{
		{1, 37, 10, 1, 1, 20}, {1, 37, 10, 3, 1, 200_000}, {1, 37, 10, 3, 1, 2_000_000}, {1, 6001, 10, 3, 1, 20}, {1, 6001, 10, 3, 1, 2000},
		{1, 601, 10, 500, 1, 2000}, {1, 37, 10, 3, 1000, 20}, {1, 37, 10, 3, 10_000, 20}, {1, 601, 601, 3, 64, 100},
		{1, 7, 3, 3, 1, 2000}, {20, 7, 3, 3, 1, 2000}, {200, 7, 3, 3, 1, 2000},
	} {
		list = append(list, l.shape("fit", l.fitLimit(), false, fitWith(trainers.Options{})), l.shape("run", l.runLimit(), true, runAll))
		if l.rows <= 200_000 && l.sequences <= 1000 {
			each := l // separate calls share nothing
			each.sequences = 1
			list = append(list, l.shape("forecast", float64(l.sequences)*each.openLimit(1)+l.steppedLimit(), true, forecastEach))
		}
	}
	for _, l := range []layout{{1, 37, 10, 3, 1000, 20}, {1, 601, 10, 500, 64, 20}} {
		list = append(list, l.shape("forecast-batch", l.openLimit(1)+l.runLimit(), true, func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
			_, err := model.ForecastBatch(ctx, tables, l.rows)
			return err
		}))
	}
	for _, l := range []layout{{1, 37, 10, 3, 100, 20}, {1, 601, 10, 500, 10, 20}, {1, 6001, 10, 3, 10, 20}, {200, 7, 3, 3, 10, 20}} {
		list = append(list, l.shape("step", l.steppedLimit(), true, stepInTurns), l.shape("request", l.steppedLimit(), true, observeInTurns))
	}
	l := layout{1, 6001, 10, 3, 1, 20}
	return append(list, l.shape("save", 3*10*6001*perValue, true, func(_ context.Context, model *graph.Model, _ []mat.Matrix) error {
		return (&modelfile.File{Model: model}).Write(io.Discard)
	}))
}
