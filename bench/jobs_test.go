package main

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// table is the size of some data: series of equal length.
type table struct{ series, rows, channels int }

func (t table) String() string {
	return fmt.Sprintf("%dx%d-rows-%d-channels", t.series, t.rows, t.channels)
}

// values returns the series. Each channel is a stretch of one Lorenz coordinate.
func (t table) values() (list []mat.Matrix) {
	const period = 30000
	orbit := lorenz(period)
	for s := range t.series {
		m := mat.NewDense(t.rows, t.channels, nil)
		m.Apply(func(r, c int, _ float64) float64 { return orbit.At((s*t.rows+r+c/3*170)%period, c%3) }, m)
		list = append(list, m)
	}
	return list
}

// csv returns the table as a file with a time column and, for several series, an id.
func (t table) csv(tb testing.TB) []byte {
	var file bytes.Buffer
	out, header := series.NewWriter(&file), []string{"id", "time"}
	first := 2 - min(t.series, 2) // column
	for c := range t.channels {
		header = append(header, fmt.Sprint("v", c))
	}
	require.NoError(tb, out.Write(header[first:], nil))
	for s, m := range t.values() {
		for r := range t.rows {
			texts := []string{fmt.Sprint("s", s), time.Unix(1e9+60*int64(r), 0).UTC().Format(time.DateTime)}
			require.NoError(tb, out.Write(texts[first:], mat.Row(nil, r, m)))
		}
	}
	require.NoError(tb, out.Flush())
	return file.Bytes()
}

// libraryJobs are what a Go program does with a fitted model and its data.
var libraryJobs = []struct {
	name string
	run  func(ctx context.Context, model *graph.Model, data []mat.Matrix) error
}{
	{"fit", func(ctx context.Context, model *graph.Model, data []mat.Matrix) error {
		_, _, err := trainers.Fit(ctx, model, trainers.Series(data...), trainers.Options{})
		return err
	}},
	{"choose-penalty", func(ctx context.Context, model *graph.Model, data []mat.Matrix) error {
		_, _, err := trainers.Fit(ctx, model, trainers.Series(data...), trainers.Options{ChoosePenalty: true})
		return err
	}},
	{"forecast", func(ctx context.Context, model *graph.Model, data []mat.Matrix) error {
		_, err := model.ForecastBatch(ctx, data, 10)
		return err
	}},
}

func fitted(tb testing.TB, units int, t table) *graph.Model {
	g := graph.New(1)
	u := g.Add("input", nodes.Input{Width: t.channels})
	g.Feed(g.Add("output", nodes.Readout{Width: t.channels}, g.Add("reservoir", reservoir(units, 10), u)), u)
	model, err := g.Compile()
	require.NoError(tb, err)
	model, err = train(tb.Context(), model, table{1, 1000, t.channels}.values()[0])
	require.NoError(tb, err)
	return model
}

// BenchmarkLibrary times the Go API on tables that are long, wide or many, and
// with a large reservoir.
func BenchmarkLibrary(b *testing.B) {
	for _, size := range []struct {
		units int
		table
	}{{37, table{1, 2_000_000, 3}}, {601, table{1, 2000, 500}}, {37, table{10_000, 50, 1}}, {6001, table{1, 3000, 3}}} {
		for _, job := range libraryJobs {
			b.Run(fmt.Sprintf("%s/%d-units-%v", job.name, size.units, size.table), func(b *testing.B) {
				model, data := fitted(b, size.units, size.table), size.values()
				for b.Loop() {
					require.NoError(b, job.run(b.Context(), model, data))
				}
			})
		}
	}
}
