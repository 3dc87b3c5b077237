package cli

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"time"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto/anomaly"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/viz/plots"
)

type detectVerb struct {
	*console
	table            tableFlags
	state, out, plot string

	detector           *pipeline.Detector
	rows, alarms, seen int
	drawn              alarmPlot
}

func detectCommand(c *console) *cobra.Command {
	v := &detectVerb{console: c}
	cmd := &cobra.Command{
		Use:   "detect DATA",
		Short: "Flag the rows that are unlike those before them",
		Long: "Score each row from the earlier rows of its series alone. A score above 1 is unusual, and anomaly is 1 where such an episode begins.\n" +
			"With - as DATA, each row is answered before the next is read.",
		Example: "  tarn detect cpu.csv --plot alarms.svg\n  sensors | tarn detect - --id sensor --state sensors.tarn",
		Args:    oneArgument(dataArgument),
		RunE:    func(cmd *cobra.Command, args []string) error { return v.run(cmd.Context(), args[0]) },
	}
	v.table.register(cmd)
	_ = cmd.Flags().MarkHidden("drivers")
	cmd.Flags().StringVar(&v.state, "state", "", "go on from what this `file` has learnt, if it exists, and save to it at the end")
	cmd.Flags().StringVarP(&v.out, "out", "o", "", "write the scores to this `file` (default: standard output)")
	cmd.Flags().StringVar(&v.plot, "plot", "", plotHelp)
	return cmd
}

func (v *detectVerb) run(ctx context.Context, path string) error {
	if err := errors.Join(checkTable(v.out), checkName(v.state, modelFormat), checkPlot(v.plot), v.checkOutputs([]string{path}, v.out, v.plot, v.state)); err != nil {
		return err
	}
	if v.table.options.Drivers != nil || v.state != "" && isStdout(v.state) {
		return usagef("detect takes no --drivers, and its --state must be a file")
	}
	options, err := v.resume()
	if err != nil {
		return err
	}
	err = v.answerRows(ctx, path, v.out, options, v.answer)
	if v.seen > 0 {
		v.note("passed over %s that %s has already seen", phrase.Count(v.seen, "row"), v.state)
	}
	// A file can be read again, but what a broken stream has taught must be kept.
	if v.rows == 0 || err != nil && path != standard {
		return err
	}
	v.note("%s in %s", phrase.Count(v.alarms, "alarm"), phrase.Count(v.rows, "row"))
	if v.state != "" {
		err = errors.Join(err, v.detector.Save(v.state))
	}
	if v.plot != "" {
		err = errors.Join(err, v.savePlot(context.WithoutCancel(ctx), v.plot, v.drawn.figure(path)))
	}
	return err
}

// resume loads the saved detector, if there is one, and returns the options to read with.
func (v *detectVerb) resume() (o series.Options, err error) {
	if o, err = v.table.resolve(nil); err == nil && v.state != "" {
		v.detector, err = pipeline.LoadDetector(v.state)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return o, err
	}
	return pipeline.DetectorOptions(o, v.detector)
}

func (v *detectVerb) answer(in rowSource, w series.RowWriter) (err error) {
	if v.detector == nil {
		if v.detector, err = pipeline.NewDetector(in.schema); err != nil {
			return err
		}
	}
	header, notices := v.detector.Header(in.schema, in.timeName)
	v.noteEach(notices)
	v.drawn.names, v.drawn.timeName = in.schema.Columns, in.timeName
	write := in.answerWriter(w, header)
	err = in.each(func(row *series.Row) error {
		found, err := v.detector.Step(row)
		if errors.Is(err, pipeline.ErrSeen) {
			v.seen++
			return nil
		} else if err != nil {
			return err
		}
		if v.plot != "" {
			v.drawn.add(row, found)
		}
		answer := []float64{math.Round(1e4*found.Score) / 1e4, 0}
		if found.Alarm {
			answer[1] = 1
			v.alarms++
		}
		v.rows++
		return write(row, answer)
	})
	if err == nil && v.rows == 0 { // nothing was new
		return w.Header(header, -1)
	}
	return err
}

// alarmPlot keeps the latest rows of the first series.
type alarmPlot struct {
	names        []string
	timeName, id string
	dated        bool
	rows         int
	x, values    []float64
	found        []anomaly.Detection
}

func (p *alarmPlot) add(row *series.Row, found anomaly.Detection) {
	const most = 50_000
	if p.rows > 0 && row.ID != p.id {
		return
	}
	p.id, p.dated, p.rows = row.ID, row.Dated, p.rows+1
	x := row.Instant
	if math.IsNaN(x) {
		x = float64(p.rows)
	}
	p.x, p.values, p.found = append(p.x, x), append(p.values, row.Values...), append(p.found, found)
	if p.rows > most {
		p.x, p.values, p.found = p.x[1:], p.values[len(row.Values):], p.found[1:]
	}
}

func (p *alarmPlot) figure(path string) plots.Alarms {
	f := plots.Alarms{Title: plotTitle(path, p.id), Names: p.names, XLabel: p.timeName, Values: mat.NewDense(len(p.x), len(p.names), p.values)}
	for r, found := range p.found {
		f.Scores = append(f.Scores, found.Score)
		if found.Alarm {
			f.Alarms = append(f.Alarms, r)
		}
		if p.dated {
			f.Times = append(f.Times, time.UnixMicro(int64(1e6*p.x[r])).UTC())
		} else {
			f.X = append(f.X, p.x[r])
		}
	}
	return f
}
