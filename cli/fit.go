package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/pipeline"
)

type fitVerb struct {
	*console
	table tableFlags
	model modelFlags
	out   string
	json  bool
}

func fitCommand(c *console) *cobra.Command {
	v := &fitVerb{console: c}
	cmd := &cobra.Command{
		Use:   "fit DATA --out FILE",
		Short: "Fit a model and save it",
		Long:  "Fit one model to all of a table's series: a forecaster, a map from the other columns to --targets, or a classifier of whole sequences by --label.\nWith no --factory or --spec, one is tuned.",
		Example: "  tarn fit sales.csv --horizon 30 --out sales.tarn\n" +
			"  tarn fit motor.csv --targets torque --factory classic_esn --out torque.tarn\n" +
			"  tarn fit words.csv --id take --label speaker --out speaker.tarn",
		Args: oneArgument(dataArgument),
		RunE: func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	v.table.registerTargets(cmd)
	v.model.register(cmd, "how many `rows` ahead matter to tuning, the penalty and the intervals (default: up to 100)")
	v.model.registerTuning(seasonHelp)
	v.model.registerScale()
	flags := cmd.Flags()
	flags.StringVarP(&v.out, "out", "o", "", "the model `file` to write")
	flags.BoolVar(&v.model.options.Separate, "separate", false, "give each series of --id a model of its own, all in one file")
	flags.BoolVar(&v.model.options.NoIntervals, "no-intervals", false, "fit a named forecaster once and not three times, and do without --level")
	flags.BoolVar(&v.json, "json", false, "print what 'tarn inspect --json' would")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func (v *fitVerb) run(ctx context.Context, path string) error {
	if v.out == "" || v.out == standard {
		return usagef("--out must name a file")
	}
	if err := errors.Join(checkName(v.out, modelFormat), v.checkOutputs([]string{path, v.model.options.SpecName}, v.out), v.model.resolve()); err != nil {
		return err
	}
	table, err := v.table.read(ctx, v.console, path, nil)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	began, bar := time.Now(), v.progress("fitting")
	v.model.options.Progress = bar.follow()
	m, err := pipeline.Fit(ctx, table, v.model.options)
	bar.stop()
	if err != nil {
		return err
	}
	v.summariseFits(&v.model, m.Schema, reportsOf(m), began)
	v.summariseModel(m)
	if err := v.saveModel(ctx, v.out, m); err != nil || !v.json {
		return err
	}
	return writeJSON(v.console.out, inspect(m))
}
