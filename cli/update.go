package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
)

type updateVerb struct {
	*console
	table          tableFlags
	modelPath, out string
	json           bool
}

func updateCommand(c *console) *cobra.Command {
	v := &updateVerb{console: c}
	cmd := &cobra.Command{
		Use:   "update DATA --model FILE --out FILE",
		Short: "Refit a saved model to a table, keeping its choices",
		Long: "Fit a saved model's readouts and intervals to DATA, which takes the place of the earlier rows, so give it all that the model should know.\n" +
			"The reservoirs, the tuned recipes and the penalties stay. A model from 'fit --separate' gains a part for each new id.",
		Example: "  tarn update sales.csv --model sales.tarn --out sales.tarn",
		Args:    oneArgument(dataArgument),
		RunE:    func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	v.table.registerTargets(cmd)
	flags := cmd.Flags()
	flags.StringVar(&v.modelPath, "model", "", "a `file` from 'tarn fit'")
	flags.StringVarP(&v.out, "out", "o", "", "the model `file` to write, which may be that of --model")
	flags.BoolVar(&v.json, "json", false, "print what 'tarn inspect --json' would")
	_ = cmd.MarkFlagRequired("model")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func (v *updateVerb) run(ctx context.Context, path string) error {
	if isStdout(v.out) {
		return usagef("--out must name a file")
	}
	if err := errors.Join(checkName(v.out, modelFormat), v.checkOutputs([]string{path}, v.out)); err != nil {
		return err
	}
	saved, err := pipeline.Load(v.modelPath)
	if err != nil {
		return err
	}
	if o := v.table.options; saved.Schema != nil && (o.Targets != nil || o.Label != "") {
		return usagef("--targets and --label do not go with --model, which remembers its own")
	}
	table, err := v.table.read(ctx, v.console, path, saved.Schema)
	if err != nil {
		return err
	}
	defer table.Close() //nolint:errcheck // Its files are temporary.
	began, bar := time.Now(), v.progress("updating")
	m, err := saved.Update(ctx, table, bar.follow())
	bar.stop()
	if err != nil {
		return err
	}
	v.note("updated %s in %v; it holds %s", v.modelPath, time.Since(began).Round(time.Millisecond), phrase.Count(len(m.Graphs()), "model"))
	v.summariseModel(m)
	if err := v.saveModel(ctx, v.out, m); err != nil || !v.json {
		return err
	}
	return writeJSON(v.console.out, inspect(m))
}
