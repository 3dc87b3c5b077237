package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series/systems"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/viz"
	"github.com/tarn-rc/tarn/viz/plots"
)

const verbHorizon = 5

var (
	tinyTable  = verbTable{1, 20, 1, "csv"}
	usualTable = verbTable{1, 2000, 3, "csv"}
	longTable  = verbTable{1, 2_000_000, 3, "csv"}
	wideTable  = verbTable{1, 2000, 500, "csv"}
	manyTable  = verbTable{10_000, 50, 1, "csv"}
)

// verbJobs lists the jobs, whose files are in a folder.
func verbJobs(dir string) (jobs []verbJob) {
	for _, t := range []verbTable{tinyTable, {1, 200_000, 3, "csv"}, longTable, {1, 2_000_000, 3, "dated"}, {1, 2_000_000, 3, "npy"}, {1, 50_000, 3, "xlsx"}, wideTable, manyTable} {
		jobs = append(jobs, namedVerbs{dir, t, 37}.jobs()...)
	}
	return slices.Concat(jobs, namedVerbs{dir, usualTable, 6001}.jobs(), tuningVerbs(), dataFreeVerbs(dir))
}

// namedVerbs are the jobs of a classic_esn on one table.
type namedVerbs struct {
	dir   string
	table verbTable
	units int
}

func (v namedVerbs) jobs() []verbJob {
	data := "DATA"
	if v.table.series > 1 {
		data += " --id id"
	}
	model := fmt.Sprintf(" --factory classic_esn --set reservoir_size=%d --set readout_alpha=1", v.units)
	ahead := fmt.Sprint(" --horizon ", verbHorizon)
	fit := "fit " + data + model + ahead + " --scale shared --out m.tarn"
	job := func(name, setup, line string, api func(context.Context, []mat.Matrix) error) verbJob {
		return verbJob{fmt.Sprintf("%s/%d-units", name, v.units), v.table, setup, line, api}
	}
	jobs := []verbJob{job("forecast", "", "forecast "+data+model+ahead, v.forecast)}
	if v.table.form == "npy" || v.table.form == "xlsx" {
		return jobs
	}
	jobs = append(jobs, job("fit", "", fit, v.fit),
		job("forecast-model", fit, "forecast DATA --model m.tarn"+ahead, v.saved(func(ctx context.Context, m *graph.Model, tables []mat.Matrix) error {
			_, err := m.ForecastBatch(ctx, tables, verbHorizon)
			return err
		})),
		job("predict", fit, "predict DATA --model m.tarn", v.saved(observeAll)),
		job("predict-pipe", fit, "predict - --model m.tarn", v.saved(observeAll)),
		job("backtest", "", "backtest "+data+model+ahead+" --origins 2 --season 2", v.backtest))
	if v.table.series > 1 {
		classify := fmt.Sprint("fit ", data, " --label class --factory classifier --set readout_alpha=1 --out m.tarn --set reservoir_size=", v.units)
		return append(jobs, job("fit-classifier", "", classify, v.fitClassifier), job("predict-classifier", classify, "predict DATA --model m.tarn", v.saved(observeAll)))
	}
	if v.table.cols > 1 {
		jobs = append(jobs, job("fit-map", "", "fit DATA --targets v0 --out m.tarn"+model, v.fitMap))
	}
	if v.table.rows > usualTable.rows {
		return jobs
	}
	for _, format := range []plots.Format{plots.SVG, plots.PNG} {
		jobs = append(jobs, job("plot-"+string(format), fit, "forecast DATA --model m.tarn --horizon 100 --plot p."+string(format),
			v.saved(func(ctx context.Context, m *graph.Model, tables []mat.Matrix) error {
				future, err := m.Forecast(ctx, tables[0], 100)
				return errors.Join(err, plots.Write(io.Discard, format, plots.Forecast{History: tables[0], Forecast: future}))
			})))
	}
	return append(jobs, job("inspect", fit, "inspect m.tarn", v.saved(func(context.Context, *graph.Model, []mat.Matrix) error { return nil })))
}

func observeAll(ctx context.Context, m *graph.Model, tables []mat.Matrix) error {
	_, err := m.ObserveBatch(ctx, tables)
	return err
}

func (v namedVerbs) saved(use func(context.Context, *graph.Model, []mat.Matrix) error) func(context.Context, []mat.Matrix) error {
	return func(ctx context.Context, tables []mat.Matrix) error {
		m, err := modelfile.Load(filepath.Join(v.dir, "m.tarn"))
		if err != nil {
			return err
		}
		return use(ctx, m, tables)
	}
}

func (v namedVerbs) build(inputs, outputs int) (*graph.Model, error) {
	return factories.ClassicESN{Base: factories.Base{FeedbackSize: inputs, OutputSize: outputs, ReadoutAlpha: new(1.0)}, Reservoir: nodes.ESNLayer{Units: v.units}}.Build(1)
}

func fitAndForecast(ctx context.Context, m *graph.Model, history mat.Matrix) (*mat.Dense, error) {
	m, _, err := trainers.Fit(ctx, m, trainers.Series(history), trainers.Options{})
	if err != nil {
		return nil, err
	}
	return m.Forecast(ctx, history, verbHorizon)
}

func (v namedVerbs) forecast(ctx context.Context, tables []mat.Matrix) error {
	m, err := v.build(v.table.cols, v.table.cols)
	for i := 0; err == nil && i < len(tables); i++ {
		_, err = fitAndForecast(ctx, m, tables[i])
	}
	return err
}

func (v namedVerbs) backtest(ctx context.Context, tables []mat.Matrix) error {
	m, err := v.build(v.table.cols, v.table.cols)
	for i := 0; err == nil && i < len(tables); i++ {
		calibrated := false
		_, err = metrics.Backtest{Horizon: verbHorizon, Origins: 2, Season: 2}.Run(ctx, tables[i], func(ctx context.Context, origin int, _ mat.Matrix) (*mat.Dense, error) {
			history := tables[i].(*mat.Dense).Slice(0, origin, 0, v.table.cols)
			if !calibrated {
				if _, err := auto.Calibrate(ctx, m, auto.Options{Horizon: verbHorizon}, trainers.Options{}, history); err != nil {
					return nil, err
				}
			}
			calibrated = true
			return fitAndForecast(ctx, m, history)
		})
	}
	return err
}

func (v namedVerbs) fitAndSave(ctx context.Context, m *graph.Model, data trainers.Sequences) error {
	m, _, err := trainers.Fit(ctx, m, data, trainers.Options{})
	if err != nil {
		return err
	}
	return modelfile.Save(filepath.Join(v.dir, "api.tarn"), m)
}

func (v namedVerbs) fit(ctx context.Context, tables []mat.Matrix) error {
	m, err := v.build(v.table.cols, v.table.cols)
	if err != nil {
		return err
	}
	_, err = auto.Calibrate(ctx, m, auto.Options{Horizon: verbHorizon}, trainers.Options{}, tables...)
	return errors.Join(err, v.fitAndSave(ctx, m, trainers.Series(tables...)))
}

func (v namedVerbs) fitMap(ctx context.Context, tables []mat.Matrix) error {
	m, err := v.build(v.table.cols-1, 1)
	if err != nil {
		return err
	}
	rows := tables[0].(*mat.Dense)
	return v.fitAndSave(ctx, m, trainers.Sequences{{
		Inputs: rows.Slice(0, v.table.rows, 1, v.table.cols), Targets: map[string]mat.Matrix{"output": rows.Slice(0, v.table.rows, 0, 1)},
	}})
}

func (v namedVerbs) fitClassifier(ctx context.Context, tables []mat.Matrix) error {
	m, err := factories.Classifier{InputSize: v.table.cols, Classes: 3, ReadoutAlpha: new(1.0), Reservoir: nodes.ESNLayer{Units: v.units}}.Build(1)
	if err != nil {
		return err
	}
	var data trainers.Sequences
	for i, table := range tables {
		target := mat.NewDense(1, 3, nil)
		target.Set(0, i%3, 1)
		data = append(data, trainers.Sequence{Inputs: table, Targets: map[string]mat.Matrix{"output": target}})
	}
	return v.fitAndSave(ctx, m, data)
}

func tuningVerbs() (jobs []verbJob) {
	tune := func(effort auto.Effort, t verbTable, id string) {
		jobs = append(jobs, verbJob{"auto/" + string(effort), t, "", fmt.Sprint("forecast DATA --horizon ", verbHorizon, " --effort ", effort, id),
			func(ctx context.Context, tables []mat.Matrix) error {
				for _, table := range tables {
					latest := table.(*mat.Dense).Slice(max(t.rows-effort.Rows(), 0), t.rows, 0, t.cols)
					tuned, err := auto.Forecaster(ctx, auto.Options{Horizon: verbHorizon, Effort: effort, Seed: 1}, latest)
					if err == nil {
						_, err = tuned.Model.Forecast(ctx, latest, verbHorizon)
					}
					if err != nil {
						return err
					}
				}
				return nil
			}})
	}
	for _, effort := range []auto.Effort{auto.Quick, auto.Normal, auto.Thorough} {
		tune(effort, tinyTable, "")
		tune(effort, usualTable, "")
	}
	tune(auto.Quick, longTable, "")
	tune(auto.Quick, wideTable, "")
	tune(auto.Quick, verbTable{200, 50, 1, "csv"}, " --id id")
	for _, trials := range []int{50, 500} {
		line := fmt.Sprint("sweep DATA --factory classic_esn --set reservoir_size=37 --set readout_alpha=1 --param leak_rate=0.1:1 --sampler halton --horizon 20 --trials ", trials)
		api := func(ctx context.Context, tables []mat.Matrix) error {
			_, err := sweep.Study{
				Recipe: sweep.Recipe{Factory: "classic_esn", Set: sweep.Params{{Name: "reservoir_size", Value: "37"}, {Name: "readout_alpha", Value: "1"}}},
				Space:  sweep.Space{{Name: "leak_rate", Low: 0.1, High: 1}}, Sampler: sweep.Halton{}, Trials: trials,
				Data: trainers.Series(tables...), Scoring: sweep.Scoring{Horizon: 20},
			}.Run(ctx)
			return err
		}
		jobs = append(jobs, verbJob{fmt.Sprintf("sweep/%d-trials", trials), usualTable, "", line, api},
			verbJob{fmt.Sprintf("worker/%d-trials", trials), usualTable, "", line + " --listen ADDRESS & worker --server nats://ADDRESS", api})
	}
	return jobs
}

func dataFreeVerbs(dir string) []verbJob {
	jobs := []verbJob{{name: "list", line: "list", api: func(context.Context, []mat.Matrix) error { return nil }}}
	for _, name := range systems.Names() {
		jobs = append(jobs, verbJob{name: "generate/" + name, line: "generate --steps 20000 " + name, api: func(context.Context, []mat.Matrix) error {
			system, err := systems.New(name)
			if err == nil {
				_, err = systems.Generate(system, 20_000)
			}
			return err
		}})
	}
	for _, size := range []int{20, 200} {
		var text strings.Builder
		text.WriteString("feeds: [{from: output, to: n0}]\nnodes:\n  n0: {type: input, width: 1}\n")
		for i := 1; i < size-1; i++ {
			fmt.Fprintf(&text, "  n%d: {type: esn_layer, units: 10, inputs: n%d}\n", i, i-1)
		}
		fmt.Fprintf(&text, "  output: {type: readout, width: 1, inputs: n%d}\n", size-2)
		path := filepath.Join(dir, fmt.Sprint(size, ".yaml"))
		unwritten := os.WriteFile(path, []byte(text.String()), 0o600)
		for _, format := range []string{"dot", "svg", "png"} {
			jobs = append(jobs, verbJob{name: fmt.Sprintf("graph-%s/%d-nodes", format, size), line: fmt.Sprintf("graph --spec %d.yaml --out g.%s", size, format),
				api: func(context.Context, []mat.Matrix) error {
					spec, err := modelfile.LoadSpec(path)
					if err = errors.Join(unwritten, err); err != nil {
						return err
					}
					m, err := spec.Build(1)
					return errors.Join(err, viz.Save(filepath.Join(dir, "api."+format), m))
				}})
		}
	}
	return jobs
}
