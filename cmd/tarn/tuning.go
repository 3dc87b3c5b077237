package main

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

// tuningFlags steer automatic tuning, which takes the place of a named model.
type tuningFlags struct {
	effort  string
	seasons []float64
}

var efforts = []string{string(auto.Quick), string(auto.Normal), string(auto.Thorough)}

func (f *tuningFlags) register(cmd *cobra.Command, seasonHelp string) {
	cmd.Flags().StringVar(&f.effort, "effort", string(auto.Normal), "how much `work` tunes a model when none is named: "+strings.Join(efforts, ", "))
	cmd.Flags().Float64SliceVar(&f.seasons, "season", nil, seasonHelp)
	cmd.Flags().Lookup("season").DefValue = ""
	complete(cmd, "effort", efforts...)
}

const seasonHelp = "`rows` in each cycle, such as 24,168, or 1 for none (default: detected)"

// tunes reports whether the flags name no model.
func (t *trainer) tunes() bool { return t.factory == "" && t.spec == "" }

// checkTuning refuses the flags that would have no effect.
func (t *trainer) checkTuning() error {
	flags := t.cmd.Flags()
	switch {
	case flags.Changed("effort") && !t.tunes():
		return usagef("--effort is for automatic tuning, which a named model turns off")
	case flags.Changed("effort") && !slices.Contains(efforts, t.tuning.effort):
		return usagef("--effort is %q; want one of %s", t.tuning.effort, strings.Join(efforts, ", "))
	case slices.ContainsFunc(t.tuning.seasons, func(rows float64) bool { return !(rows >= 1 && rows <= maxHorizon) }):
		return usagef("--season must be at least 1 and at most %d", maxHorizon)
	}
	for _, name := range []string{"set", "washout", "choose-penalty"} {
		if flags.Changed(name) && t.tunes() {
			return usagef("--%s needs a model; name one with --factory or --spec", name)
		}
	}
	return nil
}

func (t *trainer) autoOptions(schema *series.Schema) auto.Options {
	return auto.Options{Horizon: t.horizon, Effort: auto.Effort(t.tuning.effort), Seasons: t.tuning.seasons,
		Likely: schema.Step.Season(), Drivers: schema.DriverWidth(), Seed: t.seed}
}

// collectLessOften suits thousands of small trials, which keep little and would
// otherwise spend a quarter of their time in the garbage collector.
var collectLessOften = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
})

// tune fills in a model by automatic tuning.
func (t *trainer) tune(ctx context.Context, m *model, spans []span, bar *progress) error {
	collectLessOften()
	options := t.autoOptions(m.schema)
	options.Progress = func(trials int) {
		const typical = 90
		bar.rename("tuning, " + phrase.Count(trials, "trial"))
		bar.set(trials, max(typical, trials+10))
	}
	most := options.Effort.Rows()
	if m.classes != nil {
		most = slices.MaxFunc(spans, func(a, b span) int { return a.rows - b.rows }).rows
	}
	tables, err := lastRows(spans, most)
	if err != nil {
		return err
	}
	var tuned *auto.Result
	switch first := m.schema.InputWidth(); {
	case m.classes != nil:
		var labels []string
		for _, s := range spans {
			labels = append(labels, s.Label)
		}
		tuned, err = auto.Classifier(ctx, options, tables, labels)
	case m.schema.Targets != nil:
		var inputs, targets []mat.Matrix
		for _, table := range tables {
			rows, width := table.Dims()
			inputs, targets = append(inputs, table.(*mat.Dense).Slice(0, rows, 0, first)), append(targets, table.(*mat.Dense).Slice(0, rows, first, width))
		}
		tuned, err = auto.Regressor(ctx, options, inputs, targets)
	default:
		tuned, err = auto.Forecaster(ctx, options, tables...)
	}
	if err == nil {
		m.adopt(tuned, spans)
	}
	return err
}

func (m *model) adopt(tuned *auto.Result, spans []span) {
	m.graph, m.report, m.tuning, m.intervals, m.start = tuned.Model, &tuned.Fit, &tuned.Report, tuned.Intervals, tuned.Start
	for _, s := range spans { // tuning was not shown the rows before its limit
		if m.classes == nil {
			m.tuning.Rows += max(s.rows-m.tuning.Effort.Rows(), 0)
		}
	}
}

// refit returns the model with the same choices and intervals, fitted to other rows.
func (m model) refit(ctx context.Context, past span) (*model, error) {
	tables, err := lastRows([]span{past}, m.tuning.Effort.Rows())
	if err != nil {
		return nil, err
	}
	tuned, err := (&auto.Result{Model: m.graph, Report: *m.tuning, Intervals: m.intervals}).Refit(ctx, tables...)
	if err == nil {
		m.adopt(tuned, []span{past})
	}
	return &m, err
}

// lastRows reads at most that many rows from the end of each span, as a model
// reads them.
func lastRows(spans []span, most int) (tables []mat.Matrix, _ error) {
	for _, s := range spans {
		rows, err := s.Values(max(s.rows-most, 0), s.rows)
		if err != nil {
			return nil, err
		}
		if s.scale != nil {
			series.EachRow(rows, s.scale.Apply)
		}
		tables = append(tables, rows)
	}
	return tables, nil
}

// summariseTuning says what was chosen or, of many models, how they did.
func summariseTuning(c *console, models []*model) {
	used, all := 0, 0
	for _, m := range models {
		used, all = used+m.report.Rows, all+m.tuning.Rows
	}
	if used < all {
		c.note("fitted the latest %d of %s, which is what --effort %s allows", used, phrase.Count(all, "row"), models[0].tuning.Effort)
	}
	if lines := describeTuning(models[0].tuning, models[0].schema); len(models) == 1 && len(lines) <= 8 {
		for _, line := range lines {
			c.note("%s", line)
		}
		if g := models[0].tuning.Groups[0]; len(lines) == 1 && !g.FellBack() {
			c.note("its best recipe: %v", g.Members[0])
		}
		return
	}
	var shares []float64
	groups, baselines := 0, 0
	for _, m := range models {
		for _, g := range m.tuning.Groups {
			if groups++; g.FellBack() {
				baselines++
			}
			if share, ok := g.Share(); ok {
				shares = append(shares, share)
			}
		}
	}
	text := fmt.Sprintf("%d of %d fell back to a baseline that no model beat", baselines, groups)
	if slices.Sort(shares); shares != nil {
		text += fmt.Sprintf("; the median backtest error is %.2g times the best baseline's", shares[len(shares)/2])
	}
	c.note("%s", text)
}

// describeTuning returns a line for each group.
func describeTuning(r *auto.Report, schema *series.Schema) (lines []string) {
	for _, g := range r.Groups {
		text := "chose "
		if len(r.Groups) > 1 && schema != nil && len(g.Columns) == 1 && uint(g.Columns[0]) < uint(len(schema.Columns)) {
			text = "for " + schema.Columns[g.Columns[0]] + ", chose "
		}
		switch text += g.String(); {
		case g.Baselines != nil || schema == nil:
		case schema.Label != "":
			text += fmt.Sprintf("; in cross-validation %.1f%% of labels were wrong", 100*g.Error)
		case schema.Targets != nil:
			if slices.ContainsFunc(g.Members, func(r auto.Recipe) bool { return !r.Open }) {
				text += " with its output fed back"
			}
			text += fmt.Sprintf("; its RMS error on the last quarter was %.2g deviations", g.Error)
		}
		lines = append(lines, text)
	}
	return lines
}
