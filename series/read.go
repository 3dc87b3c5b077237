package series

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// Format is a further kind of file, which supplies rows of cells.
type Format struct {
	// Match recognises a file by its first bytes, after any gzip is undone.
	Match func(start []byte) bool
	// Rows yields the names of the columns and then each row, which it may reuse.
	// Numbers have a decimal point, dates are in ISO 8601, and a gap is empty.
	Rows func(io.Reader) iter.Seq2[[]string, error]
	// ID and Label are for a format that holds sequences. They name the columns that
	// have those roles unless the options say otherwise.
	ID, Label string
}

var formats []sheet.Format

// RegisterFormat lets [Read] and [NewStream] read a format. Call it from an init function.
func RegisterFormat(f Format) { formats = append(formats, sheet.Format(f)) }

// ReadFile is [Read] for the file at a path.
func ReadFile(ctx context.Context, path string, options Options) (*Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	table, err := Read(ctx, file, options)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

// Read reads a whole table: delimited text (which may be gzipped), a NumPy
// array, an Excel workbook or a .ts file of sequences. The caller must close it.
func Read(ctx context.Context, in io.Reader, options Options) (_ *Table, err error) {
	if options, err = options.underSchema(); err != nil {
		return nil, err
	}
	s, t := &sheet.Reader{Options: options.forSheet(false)}, &Table{}
	defer func() {
		s.Close()
		if err != nil {
			_ = t.Close()
		}
	}()
	if err := s.Open(in); err != nil {
		return nil, err
	}
	r, err := newRoles(s, &options)
	if err != nil {
		return nil, err
	}
	t.parsed, t.roles = &store.Rows{Width: s.Width}, r
	if err := readAll(ctx, s, t.parsed); err != nil {
		return nil, err
	}
	steps, err := r.stepsAcross(ctx, t.parsed)
	switch {
	case err != nil:
	case len(steps) > 0:
		err = t.turn(ctx, steps)
	case options.Schema == nil && r.id == nil && r.label != nil && len(r.label.Texts) > 1:
		err = errNoSequences
	default:
		err = r.decide(ctx, t.parsed)
	}
	if err != nil {
		return nil, err
	}
	if err := t.arrange(ctx); err != nil {
		return nil, err
	}
	t.Schema = r.schema
	if s.Format.ID == "" { // a format for sequences has its own mark for a gap
		if err := cmp.Or(t.checkCodes(), t.checkAbsent()); err != nil {
			return nil, err
		}
	}
	t.keepLastGaps()
	t.Notices = s.Notices
	return t, nil
}

func readAll(ctx context.Context, s *sheet.Reader, rows *store.Rows) error {
	block := make([]float64, rows.BlockRows()*s.Width)
	for filled := 0; ; filled += s.Width {
		if filled == len(block) {
			if err := errors.Join(rows.Append(block), ctx.Err()); err != nil {
				return err
			}
			filled = 0
		}
		if err := s.Next(block[filled : filled+s.Width]); errors.Is(err, io.EOF) {
			if filled+rows.Rows == 0 {
				return errors.New("it has no rows of data")
			}
			return rows.Append(block[:filled])
		} else if err != nil {
			return err
		}
	}
}

// decide gives the columns their roles, once all of the rows are known.
func (r *roles) decide(ctx context.Context, rows *store.Rows) error {
	for _, c := range r.Columns {
		c.Reconsider()
	}
	profiles, err := r.profiles(ctx, rows)
	if err != nil {
		return err
	}
	if err := cmp.Or(r.findClock(profiles), r.checkEffect()); err != nil {
		return err
	}
	copies, err := r.unixCopiesOfDate(ctx, rows, profiles)
	if err != nil {
		return err
	}
	var free []*guess.Profile
	counters := map[*sheet.Column]bool{}
	values := slices.DeleteFunc(slices.Clone(r.Columns), func(c *sheet.Column) bool {
		return c.Kind != sheet.Numeric || !r.wanted[c] && (profiles[c] == nil || profiles[c].IsCounter())
	})
	for _, c := range r.Columns {
		counters[c] = r.clock != nil && r.clock.hasDates() && guess.IsCalendar(c) || slices.Contains(copies, c)
		if p := profiles[c]; p != nil && r.isFree(c) {
			valued := len(values) > 1 || len(values) == 1 && values[0] != c
			if err := p.CheckOneSeries(r.clock != nil, valued); err != nil {
				return err
			}
			counters[c], free = counters[c] || p.IsCounter(), append(free, p)
		}
	}
	if err := r.assign(counters); err != nil {
		return err
	}
	r.explain(counters)
	// In a batch, a word among the numbers spoils only its own series.
	strict := slices.DeleteFunc(slices.Clone(r.values), func(c *sheet.Column) bool { return c != nil && r.isBatch() && c.Words() != nil })
	if err := r.stray(strict); err != nil {
		return err
	}
	return cmp.Or(r.checkJumps(ctx, rows, free), r.checkTotals(rows), r.findDirection(ctx, rows))
}

// keepLastGaps leaves the empty rows at the end of a series in its history,
// unless they hold future drivers or time stamps show where a forecast starts.
func (t *Table) keepLastGaps() {
	r := t.roles
	var early []string
	for _, s := range t.Series {
		switch {
		case s.Observed == 0 || s.Observed == s.Len || r.schema.Drivers != nil || r.schema.Targets != nil || r.label != nil:
		case r.clock == nil:
			s.Observed = s.Len
		case r.id == nil:
			early = append(early, s.Time(s.Observed))
		default:
			early = append(early, s.Time(s.Observed)+" in "+phrase.Quote(s.ID))
		}
	}
	if early != nil {
		r.Notice("there are no values from %s on, so the forecast starts there", phrase.List(early))
	}
}
