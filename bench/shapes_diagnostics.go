package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
)

func diagnosticShapes() (list []shape) {
	for _, l := range []layout{{1, 37, 10, 3, 1, 10_000}, {1, 601, 10, 3, 1, 10_000}, {1, 6001, 10, 3, 1, 1100}, {1, 601, 10, 500, 1, 1100}} {
		// The state and 3 copies are stepped. Each copy is displaced, compared and
		// scaled, and twice measured and moved along the one before it, on average.
		lyapunov := 4*l.steppedLimit() + float64(l.rows*l.units)*3*(3+4)*perDense
		list = append(list,
			l.shape("lyapunov", lyapunov, true, func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
				_, err := metrics.Lyapunov{Transient: new(50)}.Conditional(ctx, model, tables[0])
				return err
			}),
			l.shape("spectrum", lyapunov, true, func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
				_, err := metrics.Lyapunov{Steps: l.rows - 100, Transient: new(50)}.Spectrum(ctx, model, tables[0].(*mat.Dense).Slice(0, 200, 0, l.channels))
				return err
			}),
			l.shape("echo", 11*l.runLimit(), true, func(ctx context.Context, model *graph.Model, tables []mat.Matrix) error {
				_, err := metrics.EchoStateIndex{}.Measure(ctx, model, tables[0])
				return err
			}))
	}
	for _, l := range []layout{{1, 37, 10, 1, 1, 10_000}, {1, 37, 10, 1, 1, 2_000_000}, {1, 601, 10, 1, 1, 10_000}} {
		list = append(list, capacityShape(l))
	}
	for _, size := range [][2]int{{200, 2}, {2_000_000, 2}, {4000, 500}} {
		list = append(list, scoreShapes(size[0], size[1])...)
	}
	return list
}

// capacityShape counts, for each of four fifths of the rows, 2n² flops of QR and
// 4n for each of 2n lags, and for each of the rest 2n for each lag.
func capacityShape(l layout) shape {
	flops := float64(l.rows*l.units*l.units) * (0.8*(2+8) + 0.2*4)
	return shape{"capacity/" + l.String(), l.runLimit() + flops*perFlop, func(ctx context.Context) (func() error, error) {
		model, err := alone(reservoir(l.units, l.connections), 1)
		return func() error { _, _, err := metrics.MemoryCapacity{Rows: l.rows}.Measure(ctx, model); return err }, err
	}}
}

// scoreShapes need only read their tables, except for the search for seasons.
func scoreShapes(rows, cols int) (list []shape) {
	read := perValue * float64(rows*cols)
	add := func(name string, limit nanoseconds, do func(ctx context.Context, truth, estimate *mat.Dense) error) {
		list = append(list, shape{fmt.Sprintf("score/%s/%dx%d", name, rows, cols), limit, func(ctx context.Context) (func() error, error) {
			truth, estimate := uniform(rows, cols), uniform(rows, cols)
			estimate.Scale(1.01, estimate)
			return func() error { return do(ctx, truth, estimate) }, nil
		}})
	}
	for _, name := range metrics.Names() {
		metric, _ := metrics.New(name)
		add(name, 2*read, func(_ context.Context, truth, estimate *mat.Dense) error {
			_, err := metric.Score(truth, estimate)
			return err
		})
	}
	add("saturation", read, func(_ context.Context, states, _ *mat.Dense) error {
		_, err := metrics.Saturation(states, 0.9)
		return err
	})
	add("backtest", read, func(ctx context.Context, truth, estimate *mat.Dense) error {
		_, err := metrics.Backtest{Horizon: 10, Season: 7}.Run(ctx, truth, func(context.Context, int, mat.Matrix) (*mat.Dense, error) {
			return estimate.Slice(0, 10, 0, cols).(*mat.Dense), nil
		})
		return err
	})
	// Two real transforms for each column and two back, padded to twice the rows.
	// Each of their log₂ n stages reads and writes n values in the cache.
	n := 2 * float64(min(rows, 20_000))
	add("seasons", float64(2*min(cols, 16)+2)*2*n*math.Log2(n)*perDense, func(_ context.Context, table, _ *mat.Dense) error {
		metrics.DetectSeasons(table)
		return nil
	})
	return list
}
