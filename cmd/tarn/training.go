package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

const maxHorizon = 10_000_000

// trainer holds the flags of every verb that fits. Its fit method is the one
// place where a model is made from data.
type trainer struct {
	designFlags
	horizon, washout int
	choose           bool
	scale            string
	tuning           tuningFlags
	device           device

	design *design // nil for automatic tuning
	// Every series and origin of a table starts from the same unfitted model.
	once     sync.Once
	unfitted *graph.Model
	unbuilt  error
}

func (t *trainer) register(cmd *cobra.Command, horizonHelp string) {
	t.designFlags.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&t.horizon, "horizon", 0, horizonHelp)
	flags.IntVar(&t.washout, "washout", 0, "`rows` at the start of a series that only warm the state (default: a fifth, at most 200)")
	flags.BoolVar(&t.choose, "choose-penalty", false, "choose the penalty by validation (default: for a factory whose penalty is not set)")
}

// check refuses numbers out of range, and a device that is not there.
func (t *trainer) check() error {
	switch {
	case t.cmd.Flags().Changed("horizon") && (t.horizon < 1 || t.horizon > maxHorizon):
		return usagef("--horizon is %d; want 1 to %d", t.horizon, maxHorizon)
	case t.washout < 0:
		return usagef("--washout is %d; want 0 or more", t.washout)
	case !slices.Contains([]scaling{"", scaleEach, scaleShared}, scaling(t.scale)):
		return usagef("--scale is %q; want each or shared", t.scale)
	}
	return t.device.open()
}

// prepare checks the flags, before any data is read.
func (t *trainer) prepare(label string) (err error) {
	if t.tunes() && t.device.wanted() {
		return usagef("automatic tuning runs on the CPU; with --device %s, name a model with --factory or --spec", t.device.choice)
	}
	if err := cmp.Or(t.check(), t.checkTuning()); err != nil || t.tunes() {
		return err
	}
	if t.design, err = t.resolve(); err != nil {
		return err
	}
	switch d := t.design; {
	case d.classifies() && label == "":
		return usagef("%s makes classifiers; use it with 'tarn fit --label COLUMN'", d.name)
	case d.factory != nil && !d.classifies() && label != "":
		return usagef("%s does not classify; with --label, use --factory classifier", d.name)
	}
	return nil
}

// fit returns a model fitted to some series of one table.
func (t *trainer) fit(ctx context.Context, schema *series.Schema, spans []span, bar *progress) (*model, error) {
	m := &model{schema: schema}
	s, err := m.shape(spans)
	if err != nil {
		return nil, err
	}
	if s.feeds && !slices.ContainsFunc(spans, func(s span) bool { return s.rows > 1 }) {
		return nil, errors.New("one row is too few to fit a forecaster; rows are time and columns are channels")
	}
	if err := checkValues(schema, spans); err != nil {
		return nil, err
	}
	if m.history.Scale, err = t.scaleSpans(spans, s.feeds); err != nil {
		return nil, err
	}
	if t.tunes() {
		return m, t.tune(ctx, m, spans, bar)
	}
	if err := t.checkMemory(spans, s.Output, schema.Label != ""); err != nil {
		return nil, err
	}
	t.once.Do(func() { t.unfitted, t.unbuilt = t.design.build(s) })
	if m.graph = t.unfitted; t.unbuilt != nil {
		return nil, t.unbuilt
	}
	if s.feeds != m.forecasts() {
		return nil, usagef("%s must feed its output back to forecast, and must not with --targets or --label", t.design.name)
	}
	if _, err := m.forTable(schema); err != nil {
		return nil, err
	}
	options := trainers.Options{Horizon: t.horizon, ChoosePenalty: t.choosesPenalty(m.graph)}
	if t.cmd.Flags().Changed("washout") {
		options.Washout = &t.washout
	}
	if bar != nil {
		options.Progress = func(p trainers.Progress) {
			bar.rename("fitting, pass " + strconv.Itoa(p.Pass))
			bar.set(p.Done, p.Total)
		}
	}
	m.graph, m.report, err = trainers.Fit(ctx, m.graph.On(t.device.backend), source{m, spans}, options)
	return m, err
}

// shape returns the widths for some series, and finds a classifier's classes.
func (m *model) shape(spans []span) (shape, error) {
	schema := m.schema
	switch {
	case schema.Label != "":
		var labels []string
		for _, s := range spans {
			labels = append(labels, s.Label)
		}
		if m.classes = trainers.NewClasses(labels); len(m.classes) < 2 {
			return shape{}, fmt.Errorf("a classifier needs two labels or more, and the column %q has %d", schema.Label, len(m.classes))
		}
		return shape{Sizes: modelfile.Sizes{Feedback: schema.InputWidth(), Output: len(m.classes)}}, nil
	case schema.Targets != nil:
		return shape{Sizes: modelfile.Sizes{Feedback: schema.InputWidth(), Output: len(schema.Targets)}}, nil
	}
	return shape{modelfile.Sizes{Feedback: len(schema.Columns), Driver: schema.DriverWidth(), Output: len(schema.Columns)}, true}, nil
}

// scaleSpans gives each span its own scale, if that is asked for or needed.
func (t *trainer) scaleSpans(spans []span, forecasts bool) (_ scaling, err error) {
	asked := scaling(t.scale)
	if asked == scaleEach && !forecasts {
		return "", usagef("--scale each is for forecasters, not --targets or --label")
	}
	if asked == scaleShared || asked == "" && (len(spans) == 1 || !forecasts) {
		return scaleShared, nil
	}
	scales := make([]*series.Scale, len(spans))
	for i, s := range spans {
		if scales[i], err = s.Scale(s.rows); err != nil {
			return "", err
		}
	}
	if asked == "" && !series.LevelsDiffer(scales) {
		return scaleShared, nil
	}
	for i := range spans {
		spans[i].scale = scales[i]
	}
	return scaleEach, nil
}

// checkMemory refuses a ridge fit that is too large before the reservoir is
// drawn, which at such sizes takes seconds.
func (t *trainer) checkMemory(spans []span, targets int, pooled bool) error {
	units, _ := strconv.Atoi(t.design.given("reservoir_size"))
	if units == 0 || pooled || t.design.given("readout_objective") != "" {
		return nil
	}
	rows := 0
	for _, s := range spans {
		rows += max(s.rows-max(t.washout, min(s.rows/5, 200)), 0)
	}
	_, err := solvers.Begin(solvers.Ridge{}, solvers.Problem{Features: units, Targets: targets, Rows: rows})
	return err
}

// choosesPenalty reports whether the penalty is left to validation.
func (t *trainer) choosesPenalty(g *graph.Model) bool {
	if t.cmd.Flags().Changed("choose-penalty") {
		return t.choose
	}
	given := func(key string) bool { return t.design.given(key) != "" }
	if t.design.factory == nil || slices.ContainsFunc([]string{"readout_alpha", "readout_objective.alpha", "readout_objective.c", "readout_objective.choose"}, given) {
		return false
	}
	return !slices.ContainsFunc(g.Plan().Nodes, func(v graph.Vertex) bool {
		readout, ok := v.Settings.(nodes.Readout)
		return ok && !hasPenalty(readout.Objective)
	})
}

func hasPenalty(objective solvers.Objective) bool {
	solver, _ := solvers.Begin(objective, solvers.Problem{Features: 1, Targets: 2})
	if closer, ok := solver.(io.Closer); ok {
		defer closer.Close() //nolint:errcheck // It took no rows.
	}
	_, ok := solver.(solvers.Penalised)
	return ok
}

var errNoValues = errors.New("there is no row with a value")
