package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

type forecastVerb struct {
	*console
	table                        tableFlags
	model                        modelFlags
	cluster                      coordinatorFlags
	modelPath, future, out, plot string
	options                      pipeline.ForecastOptions
	json                         bool
}

func forecastCommand(c *console) *cobra.Command {
	v := &forecastVerb{console: c}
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
	v.model.register(cmd, "the number of `rows` to forecast")
	v.model.registerTuning(seasonHelp)
	registerLevels(cmd, &v.options.Levels, nil, "add prediction intervals at these `percentages`, such as 80,95")
	cmd.Flags().StringVar(&v.modelPath, "model", "", "a `file` from 'tarn fit'")
	cmd.Flags().StringVar(&v.future, "future", "", "a `file` with the drivers of the rows to forecast")
	cmd.Flags().StringVarP(&v.out, "out", "o", "", "write the forecast to this `file` (default: standard output)")
	cmd.Flags().StringVar(&v.plot, "plot", "", plotHelp)
	cmd.Flags().BoolVar(&v.json, "json", false, "print JSON, with each series' notices and fall-backs")
	v.cluster.register(cmd)
	_ = cmd.MarkFlagRequired("horizon")
	return cmd
}

func (v *forecastVerb) run(ctx context.Context, path string) error {
	v.options.Horizon = v.model.options.Horizon
	inputs := []string{path, v.modelPath, v.future, v.model.options.SpecName}
	if err := errors.Join(checkReport(v.out, v.json), checkPlot(v.plot), v.options.Check(), v.checkOutputs(inputs, v.out, v.plot)); err != nil {
		return err
	}
	saved, err := v.prepare()
	if err != nil {
		return err
	}
	run, err := v.chooseRunner(ctx, path)
	if err != nil {
		return err
	}
	table, err := v.table.read(ctx, v.console, path, schemaOf(saved))
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	if v.future != "" && table.Schema.Drivers == nil {
		return usagef("--future gives the future of drivers, and there are none; name them with --drivers")
	}
	if v.future != "" {
		reading, _ := v.table.resolve(nil) // reading DATA has checked the flags
		if v.options.Future, err = readTable(ctx, v.console, v.future, futureOptions(reading, table)); err != nil {
			return err
		}
		defer v.options.Future.Close() //nolint:errcheck // Its files are temporary.
	}

	began := time.Now()
	forecast, err := v.forecast(saved, table, run)
	if err != nil {
		return err
	}
	if saved == nil {
		var fits []pipeline.Reports
		for _, s := range forecast.Series {
			fits = append(fits, s.Fits...)
		}
		v.summariseFits(&v.model, &table.Schema, fits, began)
	} else {
		v.note("forecast %s with %s on %v", phrase.Count(v.options.Horizon, "row"), v.modelPath, &v.model.device)
	}
	v.summariseForecast(forecast)
	drawn := slices.IndexFunc(forecast.Series, func(s pipeline.SeriesForecast) bool { return s.Fits != nil })
	if err := v.plotForecast(ctx, v.plot, path, table, drawn, forecast.Series[drawn]); err != nil {
		return err
	}
	if v.json {
		return v.write(ctx, v.out, func(w io.Writer) error { return writeJSON(w, describeForecast(forecast)) })
	}
	return v.writeTable(ctx, v.out, forecast.Write)
}

// prepare returns the saved model, or nil if one is to be fitted to each series.
func (v *forecastVerb) prepare() (*pipeline.Model, error) {
	if v.modelPath == "" {
		return nil, cmp.Or(v.model.resolve(), v.checkFloor(v.model.options.Tunes()))
	}
	v.options.Floor = v.model.options.Floor
	v.options.MinHistory = given(v.model.cmd, "washout", &v.model.washout)
	m, err := v.model.loadForecaster(v.modelPath, "washout")
	if err != nil {
		return nil, err
	}
	if len(v.options.Levels) > 0 && !m.HasIntervals() {
		return nil, fmt.Errorf("%s: %w; 'tarn fit' saves them, unless given --no-intervals", v.modelPath, pipeline.ErrNoIntervals)
	}
	return m, v.checkFloor(isTuned(m))
}

func (v *forecastVerb) checkFloor(tuned bool) error {
	if v.model.options.Floor != "" && !tuned && v.options.Levels == nil {
		return usagef("--floor has no effect, since only the intervals of a named model have one; leave it out")
	}
	return nil
}

func (v *forecastVerb) forecast(saved *pipeline.Model, table *series.Table, run jobRunner) (*pipeline.Forecast, error) {
	bar := v.progress("forecasting")
	defer bar.stop()
	v.options.Progress = bar.follow()
	job, err := newJob(saved, table, v.model.options, v.options)
	if err != nil {
		return nil, err
	}
	return run(job)
}

// newJob forecasts with the saved model, unless that is nil.
func newJob(saved *pipeline.Model, table *series.Table, fit pipeline.Options, o pipeline.ForecastOptions) (*pipeline.Job, error) {
	if saved != nil {
		return saved.NewJob(table, o)
	}
	return pipeline.NewJob(table, fit, o)
}

func schemaOf(saved *pipeline.Model) *series.Schema {
	if saved == nil {
		return nil
	}
	return saved.Schema
}

// futureOptions returns how to read --future: in DATA's spelling, but not its layout.
func futureOptions(o series.Options, table *series.Table) series.Options {
	o.Schema, o.ID, o.Time, o.Ignore, o.HeaderLine, o.Sheet = table.Schema.OfDrivers(), "", nil, nil, 0, ""
	return o
}
