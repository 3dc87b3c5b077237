package series

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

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
// array or an Excel workbook. The caller must close it.
func Read(ctx context.Context, in io.Reader, options Options) (_ *Table, err error) {
	if options, err = options.underSchema(); err != nil {
		return nil, err
	}
	s, t := &sheet.Reader{Options: options.forSheet(false)}, &Table{}
	defer func() {
		if err = errors.Join(err, s.Close()); err != nil {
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
	if err := r.decide(ctx, t.parsed); err != nil {
		return nil, err
	}
	if err := t.arrange(ctx); err != nil {
		return nil, err
	}
	t.Schema = r.schema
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
		if c.Reconsider(); c.Filled == 0 && c.Kind == sheet.Numeric {
			c.Kind = sheet.Empty
		}
	}
	profiles, err := r.profiles(ctx, rows)
	if err != nil {
		return err
	}
	if err := r.findClock(profiles); err != nil {
		return err
	}
	echoes, err := r.unixCopiesOfDate(ctx, rows, profiles)
	if err != nil {
		return err
	}
	counters := map[*sheet.Column]bool{}
	values := slices.DeleteFunc(slices.Clone(r.Columns), func(c *sheet.Column) bool {
		return c.Kind != sheet.Numeric || !r.wanted[c] && (profiles[c] == nil || profiles[c].IsCounter())
	})
	for _, c := range r.Columns {
		counters[c] = r.clock != nil && r.clock.hasDates() && guess.IsCalendar(c) || slices.Contains(echoes, c)
		if p := profiles[c]; p != nil && r.isFree(c) {
			valued := len(values) > 1 || len(values) == 1 && values[0] != c
			if err := p.CheckOneSeries(r.clock != nil, valued); err != nil {
				return err
			}
			counters[c] = counters[c] || p.IsCounter()
		}
	}
	if err := r.assign(counters); err != nil {
		return err
	}
	r.explain(counters)
	if err := r.stray(); err != nil {
		return err
	}
	return r.checkTotals(ctx, rows)
}

// checkTotals refuses a last row that is the sum of the others and has no
// label to say so. With a time axis, it would lack a stamp.
func (r *roles) checkTotals(ctx context.Context, rows *store.Rows) error {
	const fewest = 5
	if r.clock != nil || rows.Rows < fewest || rows.File != nil {
		return nil
	}
	columns := slices.DeleteFunc(slices.Clone(r.values), func(c *sheet.Column) bool { return c == nil || c.Kind != sheet.Numeric })
	sums, totals, line := make([]float64, len(columns)), 0, 0
	err := rows.Each(ctx, func(row []float64) error {
		total, zero := true, true
		for i, c := range columns {
			if v := row[c.Slot]; !math.IsNaN(v) {
				total, zero = total && math.Abs(v-sums[i]) <= 1e-9*math.Abs(v), zero && v == 0
				sums[i] += v
			}
		}
		if line = 0; total && !zero {
			totals, line = totals+1, int(row[0])
		}
		return nil
	})
	if err == nil && line > 0 && totals == 1 && r.varies(rows, columns) {
		return fmt.Errorf("line %d is the sum of the rows above it; remove that row of totals", line)
	}
	return err
}

// varies reports whether the last row exceeds twice any other in some column,
// which tells a total from a coincidence among a few small counts.
func (r *roles) varies(rows *store.Rows, columns []*sheet.Column) bool {
	last := rows.Values[(rows.Rows-1)*rows.Width:]
	return slices.ContainsFunc(columns, func(c *sheet.Column) bool {
		for i := range rows.Rows - 1 {
			if 2*math.Abs(rows.Values[i*rows.Width+c.Slot]) > math.Abs(last[c.Slot]) {
				return false
			}
		}
		return true
	})
}
