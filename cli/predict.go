package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

type predictVerb struct {
	*console
	table                tableFlags
	modelPath, out, plot string
	floor                pipeline.Floor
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
	registerFloor(cmd, &v.floor)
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
	if err := errors.Join(v.floor.Check(), checkTable(v.out), checkPlot(v.plot), v.checkOutputs([]string{path, v.modelPath}, v.out, v.plot)); err != nil {
		return err
	}
	m, err := pipeline.Load(v.modelPath)
	if err != nil {
		return err
	}
	if m.Classes != nil && v.plot != "" {
		return usagef("--plot draws estimates, and %s is a classifier", v.modelPath)
	}
	if v.floor != "" && (m.Task() != pipeline.Forecaster || m.Graphs()[0].Tuning == nil) {
		return usagef("--floor has no effect, since only a tuned forecaster's estimates have one; leave it out")
	}
	m = m.WithFloor(v.floor)
	if path == standard {
		return v.streamCSV(v.out, func(w *series.Writer) error { return v.stream(ctx, m, w) })
	}
	return v.writeCSV(ctx, v.out, func(w *series.Writer) error {
		table, err := v.table.read(ctx, v.console, path, m.Schema)
		if err != nil {
			return err
		}
		defer table.Close() //nolint:errcheck // Its files are temporary.
		return v.answer(ctx, m, path, rowSource{&table.Schema, table.TimeName(), table.Rows(ctx)}, w)
	})
}

// stream answers standard input. The answers so far go out before every read.
func (v *predictVerb) stream(ctx context.Context, m *pipeline.Model, w *series.Writer) error {
	options, err := v.table.resolve(m.Schema)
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

func (v *predictVerb) answer(ctx context.Context, m *pipeline.Model, path string, in rowSource, w *series.Writer) error {
	p, err := m.NewPredictor(in.schema)
	if err != nil {
		return err
	}
	header, notices := p.Header(in.timeName)
	v.noteEach(notices)
	if m.Classes != nil {
		return v.classify(p, path, in, header, w)
	}
	var drawn recent
	var drawnID string
	texts := make([]string, 2)
	err = stepEach(p, path, in, func(row *series.Row, estimate []float64) error {
		if header != nil { // it waits for the first answer, and so does a stream's file
			if err := w.Write(header, nil); err != nil {
				return err
			}
			header = nil
		}
		if v.plot != "" && row.Series == 0 {
			drawnID = row.ID
			drawn.add(p.Truth(row), estimate)
		}
		texts[0], texts[1] = row.ID, row.Time
		return w.Write(in.withoutEmptyID(texts), estimate)
	})
	if err := cmp.Or(err, p.Err()); err != nil {
		return err
	}
	v.noteFirst(p.Notices())
	for c, tally := range p.Errors[:min(len(p.Errors), 8)] {
		if tally.Count > 0 {
			v.note("%s: RMSE %.4g and MAE %.4g over %s", p.Columns[c], tally.RMSE(), tally.MAE(), phrase.Count(tally.Count, "row"))
		}
	}
	if v.plot == "" {
		return nil
	}
	return v.savePlot(ctx, v.plot, drawn.figure(plotTitle(path, drawnID), p.Columns))
}

// withoutEmptyID drops the first text, which is an id, if the table has no such column.
func (in rowSource) withoutEmptyID(texts []string) []string {
	if in.schema.ID == "" {
		return texts[1:]
	}
	return texts
}

// stepEach hands visit every row with its estimate.
func stepEach(p *pipeline.Predictor, path string, in rowSource, visit func(*series.Row, []float64) error) error {
	empty := true
	for row, err := range in.rows {
		var estimate []float64
		if err == nil {
			estimate, err = p.Step(row)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", inputName(path), err)
		}
		if err := visit(row, estimate); err != nil {
			return err
		}
		empty = false
	}
	if empty {
		return fmt.Errorf("%s: there is no row with a value", inputName(path))
	}
	return nil
}

// classify labels each sequence once its last row is read. A stream that breaks
// off gets the labels of its rows so far.
func (v *predictVerb) classify(p *pipeline.Predictor, path string, in rowSource, header []string, w *series.Writer) error {
	broken := stepEach(p, path, in, func(*series.Row, []float64) error { return nil })
	labels, err := p.Labels()
	if err != nil || len(labels) == 0 {
		return cmp.Or(broken, err)
	}
	err = w.Write(header, nil)
	right, labelled := 0, 0
	var notices []string
	for _, l := range labels {
		if l.Cause != nil {
			notices = append(notices, l.Cause.Error())
		}
		err = cmp.Or(err, w.Write(in.withoutEmptyID([]string{l.ID, l.Label}), l.Probabilities))
		if l.Given != "" {
			labelled++
		}
		if l.Given == l.Label && l.Cause == nil {
			right++
		}
	}
	v.noteFirst(notices)
	if labelled > 0 {
		v.note("%d of %s match the table's (%.1f%%)", right, phrase.Count(labelled, "label"), 100*float64(right)/float64(labelled))
	}
	return cmp.Or(broken, err)
}
