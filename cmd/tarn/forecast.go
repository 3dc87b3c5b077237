package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

type forecastVerb struct {
	*console
	table                        tableFlags
	trainer                      trainer
	cluster                      coordinatorFlags
	modelPath, future, out, plot string
	levels                       levels
}

func forecastCommand(c *console) *cobra.Command { return (&forecastVerb{console: c}).command() }

func (v *forecastVerb) command() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forecast DATA --horizon H",
		Short: "Continue a series",
		Long:  "Continue each series of a table. With --model, DATA is its history; otherwise a model is fitted to each series first.\nWith no --factory or --spec, one is tuned.",
		Example: "  tarn forecast sales.csv --horizon 30 --level 80,95 --plot sales.svg\n" +
			"  tarn forecast sales.csv --factory ott_esn --set reservoir_size=300 --horizon 30\n" +
			"  tarn forecast recent.csv --model sales.tarn --horizon 30 --out next.csv",
		Args: oneArgument(dataArgument),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	v.trainer.register(cmd, "the number of `rows` to forecast")
	v.trainer.device.register(cmd)
	v.trainer.tuning.register(cmd, seasonHelp)
	v.levels.register(cmd, nil, "add prediction intervals at these `percentages`, such as 80,95")
	cmd.Flags().StringVar(&v.modelPath, "model", "", "a `file` from 'tarn fit'")
	cmd.Flags().StringVar(&v.future, "future", "", "a `file` with the drivers of the rows to forecast")
	cmd.Flags().StringVarP(&v.out, "out", "o", "", "write the forecast to this `file` (default: standard output)")
	cmd.Flags().StringVar(&v.plot, "plot", "", plotHelp)
	v.cluster.register(cmd)
	_ = cmd.MarkFlagRequired("horizon")
	return cmd
}

func (v *forecastVerb) run(ctx context.Context, path string) error {
	if err := errors.Join(checkTable(v.out), checkPlot(v.plot), v.levels.check(), v.checkOutputs([]string{path, v.modelPath, v.future, v.trainer.spec}, v.out, v.plot)); err != nil {
		return err
	}
	spread, err := v.spread(ctx, path)
	if err != nil {
		return err
	}
	job, err := v.load(ctx, path)
	if err != nil {
		return err
	}
	table, began := job.table, time.Now()
	defer table.Close() //nolint:errcheck // Its files are temporary.
	forecasts, fitted := make([]prediction, len(table.Series)), make([]*model, len(table.Series))
	err = spread(job, func(i int, r forecastResult) {
		forecasts[i], fitted[i] = r.prediction, &model{schema: &table.Schema, report: r.Report, tuning: r.Tuning}
	})
	if err != nil {
		return err
	}
	if job.saved.graph == nil {
		v.trainer.summarise(v.console, fitted, began)
	} else {
		v.note("forecast %s with %s on %v", phrase.Count(v.trainer.horizon, "row"), v.modelPath, &v.trainer.device)
	}
	if first := table.Series[0]; v.plot != "" {
		if err := v.plotForecast(ctx, v.plot, path, table, first.Observed, forecasts[0]); err != nil {
			return err
		}
	}
	return v.writeCSV(ctx, v.out, func(w *series.Writer) error { return v.writeForecasts(w, table, forecasts) })
}

// forecastJob is all that was read, here or on a worker.
type forecastJob struct {
	saved   *model
	table   *series.Table
	drivers []mat.Matrix
}

// forecastResult is one series' forecast. A worker returns it as JSON.
type forecastResult struct {
	prediction
	Report *trainers.Report
	Tuning *auto.Report
}

// load reads the files. The caller closes the table.
func (v *forecastVerb) load(ctx context.Context, path string) (job forecastJob, err error) {
	if job.saved, err = v.prepare(); err != nil {
		return job, err
	}
	if job.table, err = v.table.read(ctx, v.console, path, job.saved.schema); err != nil {
		return job, err
	}
	if job.drivers, err = v.futureDrivers(ctx, job.table); err != nil {
		err = errors.Join(err, job.table.Close())
	}
	return job, err
}

func (v *forecastVerb) forecastSeries(ctx context.Context, job forecastJob, i int, bar *progress) (r forecastResult, err error) {
	m, schema, past := job.saved, &job.table.Schema, span{Series: job.table.Series[i], rows: job.table.Series[i].Observed}
	if past.rows == 0 {
		return r, errNoValues
	}
	if m.graph == nil {
		if m, err = v.trainer.fit(ctx, schema, []span{past}, bar); err == nil && len(v.levels) > 0 {
			err = v.trainer.calibrate(ctx, m, []span{past})
		}
		if err != nil {
			return r, err
		}
	}
	r.Report, r.Tuning = m.report, m.tuning
	r.prediction, err = m.forecast(ctx, schema, past, v.trainer.horizon, job.drivers[i], v.levels)
	return r, err
}

// prepare returns the saved model, which is empty if one is to be fitted.
func (v *forecastVerb) prepare() (*model, error) {
	if v.modelPath == "" {
		return &model{}, v.trainer.prepare("")
	}
	if err := errors.Join(v.trainer.check(), v.trainer.withModel("choose-penalty", "effort", "season")); err != nil {
		return nil, err
	}
	m, err := loadModel(v.modelPath)
	if err != nil {
		return nil, err
	}
	if m.graph = m.graph.On(v.trainer.device.backend); !m.forecasts() {
		return nil, fmt.Errorf("%s is not a forecaster; use 'tarn predict'", v.modelPath)
	}
	if len(v.levels) > 0 && m.intervals == nil {
		return nil, fmt.Errorf("%s: %w", v.modelPath, errNoIntervals)
	}
	if v.trainer.cmd.Flags().Changed("washout") {
		m.history.Rows = v.trainer.washout
	}
	return m, nil
}

// futureDrivers returns each series' drivers over the horizon, or nil for each.
func (v *forecastVerb) futureDrivers(ctx context.Context, table *series.Table) ([]mat.Matrix, error) {
	drivers := make([]mat.Matrix, len(table.Series))
	if table.Schema.Drivers == nil {
		if v.future != "" {
			return nil, usagef("--future gives the future of drivers, and there are none; name them with --drivers")
		}
		return drivers, nil
	}
	var future *series.Table
	if v.future != "" {
		options, _ := v.table.resolve(nil)
		options.Schema, options.ID, options.Time, options.Ignore, options.HeaderLine, options.Sheet = table.Schema.OfDrivers(), "", nil, nil, 0, ""
		var err error
		if future, err = readTable(ctx, v.console, v.future, options); err != nil {
			return nil, err
		}
		defer future.Close() //nolint:errcheck // Its files are temporary.
	}
	return drivers, eachSeries(ctx, v.console, table, "reading drivers", func(i int, _ *progress) (err error) {
		drivers[i], err = table.Series[i].Future(v.trainer.horizon, future)
		return err
	})
}

// forecast continues the first rows of a series, in the series' own units.
func (m *model) forecast(ctx context.Context, schema *series.Schema, past span, horizon int, drivers mat.Matrix, wanted levels) (none prediction, _ error) {
	g, err := m.forTable(schema)
	if err != nil {
		return none, err
	}
	if past.rows < m.history.Rows {
		return none, fmt.Errorf("the history has %s, too short to synchronise the model, which needs %d", phrase.Count(past.rows, "row"), m.history.Rows)
	}
	if m.history.Scale == scaleEach {
		if past.scale, err = past.Scale(past.rows); err != nil {
			return none, err
		}
	}
	if m.tuning != nil { // it was fitted to no more
		if past.first, err = past.startOfLatest(m.tuning.Effort.Rows(), schema.InputWidth()); err != nil {
			return none, err
		}
	}
	state := g.NewState()
	for block, err := range past.blocks() {
		if err == nil {
			_, err = g.Observe(ctx, block, graph.Advance(state))
		}
		if err != nil {
			return none, fmt.Errorf("in the history: %w", err)
		}
	}
	options := []graph.Option{graph.From(state)}
	if drivers != nil {
		options = append(options, graph.Drivers(drivers))
	}
	rows, err := g.Forecast(ctx, nil, horizon, options...)
	if diverged, ok := errors.AsType[*graph.DivergenceError](err); ok {
		return none, fmt.Errorf("the forecast ran away at row %d of %d: %w", diverged.Step-state.Step+1, horizon, err)
	}
	if err != nil {
		return none, err
	}
	return m.surround(past, rows, wanted)
}

func (v *forecastVerb) writeForecasts(w *series.Writer, table *series.Table, forecasts []prediction) error {
	schema := &table.Schema
	err := w.Write(v.header(schema, table.TimeName(), schema.Columns, v.levels.names(schema.Columns)), nil)
	var values []float64
	for i, s := range table.Series {
		for r := 0; err == nil && r < forecasts[i].Rows.RawMatrix().Rows; r++ {
			values = forecasts[i].appendRow(values[:0], r)
			err = w.Write(withID(schema, s.ID, s.Time(timeRow(table, s.Observed, r))), values)
		}
	}
	return err
}

// timeRow returns the row whose time a row of a forecast shows. Without a time
// step, steps count from the origin.
func timeRow(table *series.Table, origin, ahead int) int {
	if table.Schema.Step == nil {
		return ahead
	}
	return origin + ahead
}
