package main

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

type predictVerb struct {
	*console
	table                tableFlags
	modelPath, out, plot string
}

func predictCommand(c *console) *cobra.Command {
	v := &predictVerb{console: c}
	cmd := &cobra.Command{
		Use:   "predict DATA --model FILE",
		Short: "Estimate each row, or label each sequence",
		Long: "Run a model in open loop. A forecaster estimates each row before seeing it, and a classifier labels each sequence.\n" +
			"With - as DATA, each row is answered before the next is read.",
		Example: "  tarn predict motor.csv --model torque.tarn --out torque.csv\n  sensor | tarn predict - --model sensor.tarn",
		Args:    oneArgument(dataArgument),
		RunE:    func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	cmd.Flags().StringVar(&v.modelPath, "model", "", "a `file` from 'tarn fit'")
	cmd.Flags().StringVarP(&v.out, "out", "o", "", "write the estimates to this `file` (default: standard output)")
	cmd.Flags().StringVar(&v.plot, "plot", "", plotHelp)
	_ = cmd.MarkFlagRequired("model")
	return cmd
}

// rowSource is a table or a stream.
type rowSource struct {
	schema   *series.Schema
	timeName string
	rows     iter.Seq2[*series.Row, error]
}

func (v *predictVerb) run(ctx context.Context, path string) error {
	if err := errors.Join(checkTable(v.out), checkPlot(v.plot), v.checkOutputs([]string{path, v.modelPath}, v.out, v.plot)); err != nil {
		return err
	}
	m, err := loadModel(v.modelPath)
	if err != nil {
		return err
	}
	if m.classes != nil && v.plot != "" {
		return usagef("--plot draws estimates, and %s is a classifier", v.modelPath)
	}
	return v.writeCSV(ctx, v.out, func(w *series.Writer) error {
		if path == standard {
			return v.stream(ctx, m, w)
		}
		table, err := v.table.read(ctx, v.console, path, m.schema)
		if err != nil {
			return err
		}
		defer table.Close() //nolint:errcheck // Its files are temporary.
		return v.answer(ctx, m, path, rowSource{&table.Schema, table.TimeName(), table.Rows(ctx)}, w)
	})
}

// stream answers standard input. The answers so far go out before every read.
func (v *predictVerb) stream(ctx context.Context, m *model, w *series.Writer) error {
	options, err := v.table.resolve(m.schema)
	if err != nil {
		return err
	}
	in := v.stdin(ctx)
	defer in.Close() //nolint:errcheck // It was only read.
	stream, err := series.NewStream(&watchedReader{Reader: in, before: func(int) error { return w.Flush() }}, options)
	if err != nil {
		return fmt.Errorf("%s: %w", inputName(standard), err)
	}
	defer stream.Close() //nolint:errcheck // Its files are temporary.
	told := len(stream.Notices())
	v.notices(standard, stream.Notices())
	err = v.answer(ctx, m, standard, rowSource{&stream.Schema, stream.TimeName(), stream.Rows()}, w)
	v.notices(standard, stream.Notices()[told:])
	return err
}

func (v *predictVerb) answer(ctx context.Context, m *model, path string, in rowSource, w *series.Writer) error {
	p, err := newPredictor(m, in.schema)
	if err != nil {
		return err
	}
	if m.classes != nil {
		return v.classify(p, path, in, w)
	}
	if err := w.Write(v.header(in.schema, in.timeName, p.names[:len(p.errors)], p.names[len(p.errors):]), nil); err != nil {
		return err
	}
	var drawn recent
	texts := make([]string, 0, 2)
	err = p.each(path, in.rows, func(row *series.Row, estimate []float64) error {
		if v.plot != "" && row.Series == 0 {
			drawn.add(p.truth(row), estimate)
		}
		if texts = texts[:0]; in.schema.ID != "" {
			texts = append(texts, row.ID)
		}
		return w.Write(append(texts, row.Time), estimate)
	})
	if err != nil {
		return err
	}
	for c, tally := range p.errors[:min(len(p.errors), 8)] {
		if tally.Count > 0 {
			v.note("%s: RMSE %.4g and MAE %.4g over %s", p.names[c], tally.RMSE(), tally.MAE(), phrase.Count(tally.Count, "row"))
		}
	}
	if v.plot == "" {
		return nil
	}
	return v.savePlot(ctx, v.plot, drawn.figure(plotTitle(path, p.tracks[0].id), p.names))
}

// classify labels each sequence by the scores at its last row.
func (v *predictVerb) classify(p *predictor, path string, in rowSource, w *series.Writer) error {
	if err := p.each(path, in.rows, func(*series.Row, []float64) error { return nil }); err != nil {
		return err
	}
	if err := w.Write(v.header(in.schema, "label", nil, p.classes), nil); err != nil {
		return err
	}
	right, labelled := 0, 0
	for _, t := range p.tracks {
		decision, err := p.classes.Decide(t.estimate)
		if err != nil {
			return fmt.Errorf("sequence %q cannot be classified, since some column never has a value", t.id)
		}
		if err := w.Write(withID(in.schema, t.id, decision.Label), decision.Probabilities); err != nil {
			return err
		}
		if t.label != "" {
			labelled++
		}
		if t.label == decision.Label {
			right++
		}
	}
	if labelled > 0 {
		v.note("%d of %s match the table's (%.1f%%)", right, phrase.Count(labelled, "label"), 100*float64(right)/float64(labelled))
	}
	return nil
}
