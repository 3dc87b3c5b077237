package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
)

type backtestVerb struct {
	*console
	table     tableFlags
	model     modelFlags
	options   pipeline.BacktestOptions
	out, plot string
	json      bool
}

func backtestCommand(c *console) *cobra.Command {
	v := &backtestVerb{console: c}
	cmd := &cobra.Command{
		Use:     "backtest DATA --horizon H",
		Short:   "Score forecasts from past origins against simple baselines",
		Long:    "Forecast from several past origins, fitting only on what precedes each, and score the forecasts beside the last value (naive) and the last season (seasonal_naive).",
		Example: "  tarn backtest sales.csv --horizon 30 --origins 10",
		Args:    oneArgument(dataArgument),
		RunE:    func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	v.model.register(cmd, "the number of `rows` in each forecast")
	flags := cmd.Flags()
	flags.IntVar(&v.options.Origins, "origins", 5, "the `number` of forecasts of each series")
	v.model.registerTuning("`rows` in each cycle; the baseline takes the first (default: from the time step, or detected)")
	registerLevels(cmd, &v.options.Levels, []float64{80, 95}, "report the coverage of prediction intervals at these `percentages` (default: 80,95)")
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
	if err := errors.Join(checkReport(v.out, v.json), checkPlot(v.plot), v.checkOutputs([]string{path, v.model.options.SpecName}, v.out, v.plot), cmp.Or(v.options.Check(), v.model.resolve())); err != nil {
		return err
	}
	table, err := v.table.read(ctx, v.console, path, nil)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	began, bar := time.Now(), v.progress("backtesting")
	v.model.options.Progress = bar.follow()
	report, err := pipeline.Backtest(ctx, table, v.model.options, v.options)
	bar.stop()
	if err != nil {
		return err
	}
	var fits []pipeline.Reports
	for _, s := range report.Series {
		fits = append(fits, s.Fits...)
	}
	v.summariseFits(&v.model, &table.Schema, fits, began)
	first := report.Series[0]
	if origins := first.Origins; len(report.Series) == 1 {
		v.note("%s from %s %s to %s; the season is %s", phrase.Count(len(origins), "origin"), table.TimeName(),
			origins[0], origins[len(origins)-1], phrase.Count(first.Season, "row"))
	}
	if err := v.plotForecast(ctx, v.plot, path, table, first.Last); err != nil {
		return err
	}
	if lost := report.Lost(); lost != nil && !v.model.options.Tunes() {
		v.note("a baseline did better for %s; without --factory or --spec, a model is tuned to the data", phrase.List(lost))
	}
	if v.json {
		return v.write(ctx, v.out, func(w io.Writer) error { return writeJSON(w, report) })
	}
	return v.write(ctx, v.out, report.WriteCSV)
}
