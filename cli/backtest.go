package cli

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

type backtestVerb struct {
	*console
	table                tableFlags
	model                modelFlags
	options              pipeline.BacktestOptions
	modelPath, out, plot string
	json                 bool
}

func backtestCommand(c *console) *cobra.Command {
	v := &backtestVerb{console: c}
	cmd := &cobra.Command{
		Use:     "backtest DATA --horizon H",
		Short:   "Score forecasts from past origins against simple baselines",
		Long:    "Forecast from several past origins, fitting only on what precedes each, and score the forecasts beside the last value (naive) and the last season (seasonal_naive).",
		Example: "  tarn backtest sales.csv --horizon 30 --origins 10\n  tarn backtest later.csv --model sales.tarn --horizon 30 --rows --out rows.csv",
		Args:    oneArgument(dataArgument),
		RunE:    func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	v.model.register(cmd, "the number of `rows` in each forecast")
	flags := cmd.Flags()
	flags.IntVar(&v.options.Origins, "origins", 5, "the `number` of forecasts of each series")
	v.model.registerTuning("`rows` in each cycle; the baseline takes the first (default: from the time step, or detected)")
	registerLevels(cmd, &v.options.Levels, []float64{80, 95}, "report the coverage of prediction intervals at these `percentages` (default: 80,95)")
	flags.StringVar(&v.modelPath, "model", "", "score this `file` from 'tarn fit' as it is, on the rows after those that it was fitted to")
	flags.BoolVar(&v.options.Rows, "rows", false, "write each forecast beside its truth, in place of the scores")
	flags.StringVarP(&v.out, "out", "o", "", "write the scores to this `file` (default: standard output)")
	flags.StringVar(&v.plot, "plot", "", plotHelp)
	flags.BoolVar(&v.json, "json", false, "print JSON, with each series' origins and scores")
	_ = cmd.MarkFlagRequired("horizon")
	return cmd
}

func (v *backtestVerb) run(ctx context.Context, path string) error {
	v.options.Horizon = v.model.options.Horizon
	if v.options.Origins < 1 {
		return usagef("--origins must be at least 1")
	}
	if v.json && v.options.Rows {
		return usagef("--rows writes a table, and does not go with --json")
	}
	inputs := []string{path, v.modelPath, v.model.options.SpecName}
	if err := errors.Join(checkReport(v.out, v.json), checkPlot(v.plot), v.checkOutputs(inputs, v.out, v.plot), v.options.Check()); err != nil {
		return err
	}
	saved, err := v.prepare()
	if err != nil {
		return err
	}
	table, err := v.table.read(ctx, v.console, path, schemaOf(saved))
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	began := time.Now()
	report, err := v.backtest(ctx, saved, table)
	if err != nil {
		return err
	}
	if saved == nil {
		var fits []pipeline.Reports
		for _, s := range report.Series {
			fits = append(fits, s.Fits...)
		}
		v.summariseFits(&v.model, &table.Schema, fits, began)
	}
	v.summarise(report, table)
	drawn := slices.IndexFunc(report.Series, func(s pipeline.SeriesBacktest) bool { return s.Scores != nil })
	if err := v.plotForecast(ctx, v.plot, path, table, drawn, report.Series[drawn].Last); err != nil {
		return err
	}
	switch {
	case v.json:
		for i, s := range report.Series {
			report.Series[i].Notices = asFlags(s.Notices)
		}
		return v.write(ctx, v.out, func(w io.Writer) error { return writeJSON(w, report) })
	case v.options.Rows:
		return v.writeTable(ctx, v.out, report.WriteRows)
	}
	return v.writeTable(ctx, v.out, report.Write)
}

// prepare returns the saved model, or nil if one is to be fitted at each origin.
func (v *backtestVerb) prepare() (*pipeline.Model, error) {
	if v.modelPath == "" {
		return nil, v.model.resolve()
	}
	if seasons := v.model.options.Seasons; seasons != nil {
		if len(seasons) > 1 || !(seasons[0] >= 1 && seasons[0] <= pipeline.MaxHorizon) {
			return nil, usagef("with --model, --season is the baseline's; want one number from 1 to %d", pipeline.MaxHorizon)
		}
		v.options.Season = int(math.Round(seasons[0]))
	}
	return v.model.loadForecaster(v.modelPath, "season")
}

func (v *backtestVerb) backtest(ctx context.Context, saved *pipeline.Model, table *series.Table) (*pipeline.BacktestReport, error) {
	bar := v.progress("backtesting")
	defer bar.stop()
	v.options.Progress = bar.follow()
	if saved != nil {
		return saved.Backtest(ctx, table, v.options)
	}
	return pipeline.Backtest(ctx, table, v.model.options, v.options)
}

func (v *backtestVerb) summarise(report *pipeline.BacktestReport, table *series.Table) {
	if first := report.Series[0]; len(report.Series) == 1 {
		v.note("%s from %s %s to %s; the season is %s", phrase.Count(len(first.Origins), "origin"), table.TimeName(),
			first.Origins[0], first.Origins[len(first.Origins)-1], phrase.Count(first.Season, "row"))
	}
	var unscored, notices []string
	for _, s := range report.Series {
		if s.Scores == nil {
			unscored = append(unscored, s.ID)
		}
		notices = append(notices, aboutSeries(s.ID, s.Notices)...)
	}
	v.noteEach(report.Notices)
	v.noteFirst(notices)
	if unscored != nil {
		v.note("%d of %d series could not be scored: %s", len(unscored), len(report.Series), phrase.QuoteAll(unscored))
	}
	for _, s := range report.Scores {
		if scored := len(report.Series) - len(unscored); s.Series < scored {
			v.note("the %s row of %s is a mean over only %d of the %d series", s.Method, s.Column, s.Series, scored)
		}
	}
	if lost := report.Lost(); lost != nil && !v.model.options.Tunes() {
		v.note("a baseline did better for %s; without --factory or --spec, a model is tuned to the data", phrase.List(lost))
	}
}
