package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/series/systems"
)

type generateVerb struct {
	*console
	generator        systems.Generator
	steps, transient int
	sets             []string
	out              string
}

func generateCommand(c *console) *cobra.Command {
	v := &generateVerb{console: c}
	cmd := &cobra.Command{
		Use:       "generate SYSTEM --steps N",
		Short:     "Write a benchmark series",
		Long:      "Write a series of a dynamical system as CSV. 'tarn list systems' shows the systems and their settings.",
		Example:   "  tarn generate lorenz --steps 5000 --set rho=35 --out lorenz.csv",
		Args:      oneArgument("a system such as lorenz"),
		ValidArgs: systems.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("transient") {
				v.generator.Transient = &v.transient
			}
			return v.run(cmd.Context(), args[0])
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&v.steps, "steps", 0, "the number of `rows`")
	flags.StringArrayVar(&v.sets, "set", nil, "a setting as `key=value`; may be repeated")
	flags.IntVar(&v.transient, "transient", 0, "`rows` to discard first (default: the system's own)")
	flags.Uint64Var(&v.generator.Seed, "seed", defaultSeed, "the seed of a system's random drive or start")
	flags.StringVarP(&v.out, "out", "o", "", "write the series to this `file` (default: standard output)")
	_ = cmd.MarkFlagRequired("steps")
	return cmd
}

func (v *generateVerb) run(ctx context.Context, name string) error {
	if v.steps < 1 || v.transient < 0 {
		return usagef("--steps must be at least 1, and --transient at least 0")
	}
	sets, err := parseSets(v.sets)
	if err != nil {
		return err
	}
	system, err := systems.New(name)
	for i := 0; err == nil && i < len(sets); i++ {
		system, err = settings.Set(system, sets[i].Key, sets[i].Value)
	}
	if err != nil {
		return misuse(err)
	}
	if err := errors.Join(checkTable(v.out), v.checkOutputs(nil, v.out)); err != nil {
		return err
	}
	rows, err := v.generator.Generate(ctx, system, v.steps)
	if err != nil {
		return err
	}
	return v.writeTable(ctx, v.out, func(w series.RowWriter) error {
		err := w.Header(systems.Columns(system), -1)
		for r := 0; err == nil && r < v.steps; r++ {
			err = w.Write(nil, rows.RawRowView(r))
		}
		return err
	})
}
