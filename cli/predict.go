package cli

import (
	"cmp"
	"context"
	"errors"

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
	levels               []float64
	taps                 []string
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
	registerLevels(cmd, &v.levels, nil, "add one-step bands at these `percentages`, such as 80,95")
	cmd.Flags().StringSliceVar(&v.taps, "tap", nil, "write the outputs of the nodes with these `names`, such as reservoir, in place of the estimates")
	cmd.MarkFlagsMutuallyExclusive("tap", "level")
	registerFloor(cmd, &v.floor)
	_ = cmd.MarkFlagRequired("model")
	return cmd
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
	if v.floor != "" && (m.Task() != pipeline.Forecaster || !isTuned(m)) {
		return usagef("--floor has no effect, since only a tuned forecaster's estimates have one; leave it out")
	}
	m = m.WithFloor(v.floor)
	options, err := v.table.resolve(m.Schema)
	if err != nil {
		return err
	}
	return v.answerRows(ctx, path, v.out, options, func(in rowSource, w series.RowWriter) error { return v.answer(ctx, m, in, w) })
}

func (v *predictVerb) answer(ctx context.Context, m *pipeline.Model, in rowSource, w series.RowWriter) error {
	p, err := m.NewPredictor(in.schema)
	if err == nil {
		err = cmp.Or(p.SetLevels(v.levels), p.Tap(v.taps...))
	}
	if err != nil {
		return err
	}
	header, notices := p.Header(in.timeName)
	v.noteEach(notices)
	if m.Classes != nil && v.taps == nil {
		return v.classify(p, in, header, w)
	}
	var drawn recent
	var drawnID string
	var answer []float64
	write := in.answerWriter(w, header)
	err = in.each(func(row *series.Row) error {
		estimate, err := p.Step(row)
		if err != nil {
			return err
		}
		if v.plot != "" && row.Series == 0 {
			drawnID = row.ID
			drawn.add(p.Truth(row), estimate)
		}
		if v.taps != nil {
			return write(row, p.Tapped(row.ID))
		}
		answer = append(append(answer[:0], estimate...), p.Bands(row.ID)...)
		return write(row, answer)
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
	return v.savePlot(ctx, v.plot, drawn.figure(plotTitle(in.path, drawnID), p.Columns))
}

// classify labels each sequence once its last row is read. A stream that breaks
// off gets the labels of its rows so far.
func (v *predictVerb) classify(p *pipeline.Predictor, in rowSource, header []string, w series.RowWriter) error {
	broken := in.each(p.Add)
	labels, err := p.Labels()
	if err != nil || len(labels) == 0 {
		return cmp.Or(broken, err)
	}
	err = w.Header(header, -1)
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
