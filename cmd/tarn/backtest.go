package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/metrics"
	"github.com/tarn-rc/tarn/series"
)

type backtestVerb struct {
	*console
	table     tableFlags
	trainer   trainer
	origins   int
	levels    levels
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
	v.trainer.register(cmd, "the number of `rows` in each forecast")
	v.trainer.device.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&v.origins, "origins", 5, "the `number` of forecasts of each series")
	v.trainer.tuning.register(cmd, "`rows` in each cycle; the baseline takes the first (default: from the time step, or detected)")
	v.levels.register(cmd, []float64{80, 95}, "report the coverage of prediction intervals at these `percentages` (default: 80,95)")
	flags.StringVarP(&v.out, "out", "o", "", "write the scores to this `file` (default: standard output)")
	flags.StringVar(&v.plot, "plot", "", plotHelp)
	flags.BoolVar(&v.json, "json", false, "print JSON, with each series' origins and scores")
	_ = cmd.MarkFlagRequired("horizon")
	return cmd
}

func (v *backtestVerb) run(ctx context.Context, path string) error {
	if v.origins < 1 {
		return usagef("--origins must be at least 1")
	}
	if err := errors.Join(checkTable(v.out), checkPlot(v.plot), v.levels.check(), v.checkOutputs([]string{path, v.trainer.spec}, v.out, v.plot), v.trainer.prepare("")); err != nil {
		return err
	}
	table, err := v.table.read(ctx, v.console, path, nil)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	began := time.Now()
	results := make([]seriesBacktest, len(table.Series))
	err = eachSeries(ctx, v.console, table, "backtesting", func(i int, bar *progress) (err error) {
		results[i], err = v.backtest(ctx, &table.Schema, table.Series[i], bar)
		return err
	})
	if err != nil {
		return err
	}
	var fitted []*model
	for _, result := range results {
		fitted = append(fitted, result.fitted...)
	}
	v.trainer.summarise(v.console, fitted, began)
	first, last := results[0], len(results[0].Origins)-1
	if len(results) == 1 {
		v.note("%s from %s %s to %s; the season is %s", phrase.Count(last+1, "origin"), table.TimeName(),
			table.Series[0].Time(first.Origins[0]), table.Series[0].Time(first.Origins[last]), phrase.Count(first.Season, "row"))
	}
	if v.plot != "" {
		if err := v.plotForecast(ctx, v.plot, path, table, first.Origins[last], first.last); err != nil {
			return err
		}
	}
	report := newBacktestReport(table, results, v.trainer.horizon, v.levels)
	if lost := report.lost(); lost != nil && !v.trainer.tunes() {
		v.note("a baseline did better for %s; without --factory or --spec, a model is tuned to the data", phrase.List(lost))
	}
	if v.json {
		return v.write(ctx, v.out, func(w io.Writer) error { return writeJSON(w, report) })
	}
	return v.writeCSV(ctx, v.out, report.write)
}

// seriesBacktest is the backtest of one series.
type seriesBacktest struct {
	*metrics.BacktestResult
	fitted  []*model
	last    prediction
	covered [][]coverage // by column and level
}

// backtest tunes and calibrates at the first origin, and fits afresh at each.
func (v *backtestVerb) backtest(ctx context.Context, schema *series.Schema, s *series.Series, bar *progress) (result seriesBacktest, _ error) {
	rows, err := s.Values(0, s.Observed)
	if err != nil {
		return result, err
	}
	b := metrics.Backtest{Horizon: v.trainer.horizon, Origins: v.origins, Drivers: schema.DriverWidth()}
	if seasons := v.trainer.tuning.seasons; len(seasons) > 0 {
		b.Season = int(math.Round(seasons[0]))
	} else if season := schema.Step.Season(); season > 1 && 2*season < s.Observed {
		b.Season = season
	}
	for range schema.Columns {
		result.covered = append(result.covered, make([]coverage, len(v.levels)))
	}
	var m *model
	done := 0
	result.BacktestResult, err = b.Run(ctx, rows, func(ctx context.Context, origin int, drivers mat.Matrix) (_ *mat.Dense, err error) {
		bar.set(done, v.origins)
		past := span{Series: s, rows: origin}
		if m, err = v.fit(ctx, schema, past, m); err == nil {
			if done++; done == 1 || m.tuning == nil {
				result.fitted = append(result.fitted, m.reports())
			}
			wanted := v.levels
			if m.intervals == nil || !m.intervals.Measured() {
				wanted = nil
			}
			result.last, err = m.forecast(ctx, schema, past, b.Horizon, drivers, wanted)
		}
		if err != nil {
			return nil, fmt.Errorf("from origin %s: %w", s.Time(origin), err)
		}
		result.last.cover(result.covered, rows.Slice(origin, origin+b.Horizon, 0, len(schema.Columns)))
		return result.last.Rows.Dense, nil
	})
	return result, err
}

// fit returns the model for an origin, given that of the one before or nil.
func (v *backtestVerb) fit(ctx context.Context, schema *series.Schema, past span, before *model) (*model, error) {
	if before != nil && before.tuning != nil {
		return before.refit(ctx, past)
	}
	m, err := v.trainer.fit(ctx, schema, []span{past}, nil)
	if err != nil {
		return nil, err
	}
	if before != nil {
		m.intervals = before.intervals
		return m, nil
	}
	return m, v.trainer.offerIntervals(ctx, v.console, m, []span{past})
}
