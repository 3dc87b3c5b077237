package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// Search is a table made ready for a search over the settings of a factory or a
// spec. Its fields are what a sweep.Study needs.
type Search struct {
	Data trainers.Sequences
	// Widths are the settings that a study cannot tell from Data.
	Widths        []factories.Setting
	Seed          uint64
	ChoosePenalty bool
	// Notices say which rows no trial can learn from.
	Notices []string

	fitter *fitter
	model  *Model
	spans  []span
}

// NewSearch reads a table into memory. Searched has the choices of each setting to
// search, or one value from its range.
//
// Unscored says how many first rows of a series no trial is scored
// on, as sweep.Scoring.Unscored does: a series' own scale is taken from those alone.
func NewSearch(t *series.Table, o Options, searched []factories.Setting, unscored func(rows int) int) (*Search, error) {
	f, err := newFitter(o)
	if err != nil {
		return nil, err
	}
	if o.Tunes() {
		return nil, misusef("name the model to search with %v or %v", factoryOption, specOption)
	}
	s := &Search{Seed: f.design.seed, fitter: f, spans: wholeSeries(t)}
	s.spans = slices.DeleteFunc(s.spans, func(s span) bool { return s.rows == 0 })
	if len(s.spans) == 0 {
		return nil, errNoValues
	}
	if err := s.examine(&t.Schema, searched); err != nil {
		return nil, err
	}
	if err := s.checkRows(); err != nil {
		return nil, err
	}
	early := slices.Clone(s.spans)
	for i := range early {
		early[i].rows = unscored(early[i].rows)
	}
	if s.model.History.Scale, err = scaleSpans(early, o.Scale, s.model.forecasts()); err != nil {
		return nil, err
	}
	for i := range early {
		s.spans[i].scale = early[i].scale
	}
	s.Data, err = s.model.sequences(s.spans)
	return s, err
}

// checkRows names an input that costs the others some of their rows, since a search has
// one model for them all. It refuses one that costs nearly all of them.
func (s *Search) checkRows() error {
	m := s.model
	names := inputNames(m.Schema)
	lifetimes := make([]int, len(names))
	for _, span := range s.spans {
		for c, first := range span.starts(len(names)) {
			end := span.rows
			if m.forecasts() && c < len(span.Lifetimes) {
				end = min(end, span.Lifetimes[c].To)
			}
			lifetimes[c] += max(end-first, 0)
		}
	}
	least, most := slices.Min(lifetimes), slices.Max(lifetimes)
	if 10*least >= 9*most {
		return nil
	}
	text := fmt.Sprintf("the column %s covers only %d of the %s of %s, and a sweep learns only from rows that have both; %v or %v sweeps them apart",
		phrase.Quote(names[slices.Index(lifetimes, least)]), least, phrase.Count(most, "row"), phrase.Quote(names[slices.Index(lifetimes, most)]), columnsOption, ignoreOption)
	if 10*least < most {
		return errors.New(text)
	}
	s.Notices = []string{text}
	return nil
}

// examine builds one model of the search, to see that it suits the table.
func (s *Search) examine(schema *series.Schema, searched []factories.Setting) error {
	f := s.fitter
	m, shape, err := f.newModel(schema, s.spans)
	if err != nil {
		return err
	}
	d := f.design
	g, err := d.build(shape)
	if err != nil { // it may lack a setting that the search gives
		firsts := slices.CompactFunc(slices.Clone(searched), func(a, b factories.Setting) bool { return a.Key == b.Key })
		if d, err = d.with(firsts); err == nil {
			g, err = d.build(shape)
		}
	}
	if err != nil {
		return err
	}
	if err := f.install(m, g, shape); err != nil {
		return err
	}
	plan := g.Plan()
	if m.Classes != nil && !plan.Nodes[plan.Outputs[0]].Port.AtEnd {
		return misusef("a sweep with %v scores whole sequences, so %s must pool each one", labelOption, f.design.name)
	}
	if shape.Driver > 0 {
		s.Widths = append(s.Widths, factories.Setting{Key: "driver_size", Value: strconv.Itoa(shape.Driver)})
	}
	if f.design.spec != nil && len(plan.Outputs) > 1 {
		s.Widths = append(s.Widths, factories.Setting{Key: "output_size", Value: strconv.Itoa(shape.Output)})
	}
	s.model, s.ChoosePenalty = m, f.choosesPenalty(g)
	if s.ChoosePenalty && d.changesPenalty(g, shape, searched) {
		if f.ChoosePenalty != nil {
			return misusef("%v would overrule the search of the readout", chooseOption)
		}
		s.ChoosePenalty = false
	}
	return nil
}

// Fit returns the winner as [Fit] would have made it. The function fits the
// winning settings to all of the rows, as sweep.Study.Fit does. The table must
// still be open.
func (s *Search) Fit(ctx context.Context, fit func(trainers.Sequences) (*graph.Model, *trainers.Report, error)) (_ *Model, err error) {
	m, data, spans := *s.model, s.Data, slices.Clone(s.spans)
	if m.History.Scale == ScaleEach {
		if _, err = scaleSpans(spans, ScaleEach, true); err == nil {
			data, err = m.sequences(spans)
		}
	}
	if err == nil {
		m.Graph, m.Fit, err = fit(data)
	}
	if err != nil {
		return nil, err
	}
	return s.fitter.finish(ctx, &m, spans)
}

// sequences reads some spans into memory. A classifier gets one target for each.
func (m *Model) sequences(spans []span) (list trainers.Sequences, _ error) {
	for _, s := range spans {
		rows, err := s.last(s.rows)
		if err != nil {
			return nil, err
		}
		sequence, err := source{Model: m}.sequence(rows, s.Label)
		if err != nil {
			return nil, err
		}
		for name, target := range sequence.Targets {
			if row := mat.Row(nil, 0, target); m.Classes != nil {
				sequence.Targets[name] = mat.NewDense(1, len(row), row)
			}
		}
		list = append(list, sequence)
	}
	return list, nil
}
