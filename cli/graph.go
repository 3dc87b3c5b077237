package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/viz"
)

type graphVerb struct {
	*console
	model          modelFlags
	modelPath, out string
	options        viz.Options
}

func graphCommand(c *console) *cobra.Command {
	v := &graphVerb{console: c}
	cmd := &cobra.Command{
		Use:   "graph --out FILE",
		Short: "Draw a model's graph",
		Long:  "Draw the graph of --model, --factory or --spec. Without data, the widths are feedback_size (1 unless set) and output_size (the same unless set).",
		Example: "  tarn graph --factory power_augmented --set feedback_size=3 --set output_size=3 --out graph.svg\n" +
			"  tarn graph --model sales.tarn --direction LR --detail names --out sales.pdf",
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
	cmd.Flags().StringVarP(&v.out, "out", "o", "", "the .svg, .png, .pdf or .dot `file` to write, or - for DOT on standard output")
	cmd.Flags().StringVar((*string)(&v.options.Direction), "direction", string(viz.TopToBottom), "the `way` that rows flow: TB, from top to bottom, or LR")
	cmd.Flags().StringVar((*string)(&v.options.Detail), "detail", string(viz.KeySettings), "the `amount` said of each node: names, key or all")
	cmd.Flags().BoolVar(&v.options.Expand, "expand", false, "draw every copy of a repeated part or node")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func (v *graphVerb) run(ctx context.Context) error {
	name := v.out
	if isStdout(name) {
		name = ".dot"
	}
	draw, err := v.options.Drawer(name)
	if err != nil {
		return misuse(err)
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
