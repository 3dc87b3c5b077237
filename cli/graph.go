package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/viz"
)

type graphVerb struct {
	*console
	model          modelFlags
	modelPath, out string
}

func graphCommand(c *console) *cobra.Command {
	v := &graphVerb{console: c}
	cmd := &cobra.Command{
		Use:   "graph --out FILE",
		Short: "Draw a model's graph",
		Long:  "Draw the graph of --model, --factory or --spec. Without data, the widths are feedback_size (1 unless set) and output_size (the same unless set).",
		Example: "  tarn graph --factory power_augmented --set feedback_size=3 --set output_size=3 --out graph.svg\n" +
			"  tarn graph --model sales.tarn --out sales.png",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("graph takes no argument; give %s with --model, --factory or --spec", args[0])
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return v.run(cmd.Context()) },
	}
	v.model.registerDesign(cmd)
	cmd.Flags().StringVar(&v.modelPath, "model", "", "a model `file`")
	cmd.Flags().StringVarP(&v.out, "out", "o", "", "the .svg, .png or .dot `file` to write, or - for DOT on standard output")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

var drawings = map[string]func(io.Writer, *graph.Model) error{".svg": viz.SVG, ".png": viz.PNG, ".dot": viz.DOT, standard: viz.DOT}

func (v *graphVerb) run(ctx context.Context) error {
	draw := drawings[strings.ToLower(cmp.Or(filepath.Ext(v.out), v.out))]
	if draw == nil {
		return usagef("--out is %q; its name must end in .svg, .png or .dot", v.out)
	}
	if err := v.checkOutputs([]string{v.modelPath, v.model.options.SpecName}, v.out); err != nil {
		return err
	}
	g, err := v.graph()
	if err != nil {
		return err
	}
	return v.write(ctx, v.out, func(w io.Writer) error { return draw(w, g) })
}

func (v *graphVerb) graph() (*graph.Model, error) {
	if v.modelPath != "" {
		m, err := v.model.load(v.modelPath)
		if err != nil {
			return nil, err
		}
		if m.Parts != nil {
			v.note("%s holds %d models, and this is the first", v.modelPath, len(m.Parts))
		}
		return m.Graphs()[0].Graph, nil
	}
	if err := v.model.resolve(); err != nil {
		return nil, err
	}
	return v.model.options.Graph()
}
