package series

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"strconv"

	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// maxAbsent is the longest run of absent time stamps in a stream.
const maxAbsent = 1_000_000

// Stream reads a table as it arrives, and never waits for a row beyond the one
// that it returns. Each series must come in time order.
type Stream struct {
	Schema Schema

	roles  *roles
	series []streamSeries
	ids    []*guess.Profile // text columns that may turn out to tell series apart
}

// streamSeries follows one series of a stream.
type streamSeries struct {
	walker
	line        int
	stride, run int // the latest distance between rows, and how often it has come
}

// NewStream reads the header and the first row. The caller must close it.
func NewStream(in io.Reader, options Options) (_ *Stream, err error) {
	if options, err = options.underSchema(); err != nil {
		return nil, err
	}
	if options.Schema != nil && options.Schema.Across != nil {
		return nil, errors.New("the model reads a sequence from each row, which a stream cannot give; read the table whole")
	}
	s := &sheet.Reader{Options: options.forSheet(true)}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.Open(in); err != nil {
		return nil, err
	}
	r, err := newRoles(s, &options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.findClock(nil), r.checkEffect()); err != nil {
		return nil, err
	}
	if err := r.assign(nil); err != nil {
		return nil, err
	}
	if model := options.Schema; model != nil && r.clock != nil {
		r.schema.Step, r.schema.Steps = model.Step, model.Steps
		if c := r.clock.columns[0]; c.Kind == sheet.Dated && c.Dates.Other != "" && model.DateOrder != "" && model.DateOrder != YearFirst {
			c.Dates.Settle(model.DateOrder)
		}
	}
	stream := &Stream{Schema: r.schema, roles: r}
	for _, c := range r.Columns {
		if c.Kind == sheet.Textual && r.isFree(c) && r.clock == nil && r.id == nil {
			stream.ids = append(stream.ids, guess.NewProfile(s, c, false, options.Schema.had(c.Name)))
		}
	}
	return stream, nil
}

// Close releases what the stream holds. It does not close its reader.
func (s *Stream) Close() error {
	s.roles.Close()
	return nil
}

// TimeName is as [Table.TimeName].
func (s *Stream) TimeName() string { return s.roles.timeName() }

// Notices say what has been skipped so far.
func (s *Stream) Notices() []string { return s.roles.Notices }

// Rows yields the rows until the input ends or one cannot be read.
func (s *Stream) Rows() iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		r := s.roles
		parsed, picked := make([]float64, r.Width), make([]float64, len(r.values))
		row := &Row{Values: make([]float64, s.Schema.Width())}
		for {
			err := r.Next(parsed)
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				err = s.fill(row, parsed, picked)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

func (s *Stream) fill(row *Row, parsed, picked []float64) (err error) {
	r := s.roles
	if err := r.stray(r.values); err != nil {
		return err
	}
	for _, p := range s.ids {
		p.Add(0, parsed[p.Slot])
		if err := p.CheckOneSeries(false, true); err != nil {
			return err
		}
	}
	if row.Series, err = r.seriesOf(parsed); err != nil {
		return err
	}
	row.Line = int(parsed[0])
	if r.id != nil {
		row.ID = r.id.Texts[row.Series]
	}
	if row.Series == len(s.series) {
		s.series = append(s.series, streamSeries{})
	}
	if err := s.follow(&s.series[row.Series], row, parsed); err != nil {
		return err
	}
	var labelled Series
	if err := errors.Join(r.readLabel(&labelled, parsed), r.pick(picked, parsed)); err != nil {
		return err
	}
	row.Label = labelled.Label
	s.Schema.expand(row.Values, picked)
	return nil
}

// follow sets a row's time and the number of stamps absent before it.
func (s *Stream) follow(w *streamSeries, row *Row, parsed []float64) error {
	r, before := s.roles, *w
	own := cmp.Or(r.schema.Steps[row.ID], r.schema.Step)
	step := own
	if own.MeetsClockChanges() { // a stream answers both rows of an hour that comes twice
		step = &Step{Unit: Seconds, Size: step.Size}
	}
	err := w.advance(r, step, parsed)
	now := w.last
	if r.ignoredClock != nil && w.index < 2 {
		if _, bad := r.ignoredClock.read(parsed, &w.lastStamp); bad == nil && w.index == 1 && w.falling {
			return fmt.Errorf("line %d is earlier than the row before it; a stream must be in time order", row.Line)
		}
	}
	if err != nil || r.clock == nil {
		row.Time, row.Instant = strconv.Itoa(w.index+1), math.NaN()
		return err
	}
	if c := r.clock.columns[0]; c.Kind == sheet.Dated && c.Dates.Other != "" && c.Dates.DoubtLine > 0 {
		return c.ErrorAt(c.Dates.DoubtLine, c.Dates.DoubtCell, eitherOrder)
	}
	stride := w.index - before.index
	if stride != w.stride {
		w.stride, w.run = stride, 0
	}
	w.line, w.run, row.Time, row.Absent = row.Line, w.run+1, r.clock.format().Text(now), max(stride-1, 0)
	row.Instant, row.Dated = now.Instant(), r.clock.hasDates()
	row.place = r.placeOf(now, own)
	if before.started && own.MeetsClockChanges() { // as in a table, the hour that the clocks skip is absent
		row.Absent = max(int(math.Round((now.Wall-before.last.Wall)/own.Size))-1, 0)
	}
	const suspicious = 3 // equal strides from the start
	switch {
	case !before.started, r.options.AnySpacing:
	case w.falling:
		return r.stampError(row.Line, now, fmt.Sprintf("is earlier than line %d; a stream must be in time order", before.line))
	case now.Instant() == before.last.Instant():
		return r.repeated(row.Line, now, before.line)
	case stride == 0 && step != nil:
		return r.stampError(row.Line, now, fmt.Sprintf("is less than a step after line %d, and the model's time step is %v", before.line, step))
	case stride > maxAbsent || stride > 1 && w.run == suspicious && w.index == suspicious*stride:
		return r.stampError(row.Line, now, fmt.Sprintf("is %d steps after the row before it, and the model's time step is %v", stride, step))
	}
	return nil
}
