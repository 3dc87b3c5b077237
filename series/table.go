package series

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// Table is one or more series with the same columns. Goroutines may share it.
type Table struct {
	Schema Schema
	// Series are in the order of their first rows.
	Series []*Series
	// Notices say what was skipped, ignored or reordered.
	Notices []string

	roles        *roles
	parsed, rows *store.Rows // as in the file, and as arranged
	lead         int         // slots before the values of an arranged row
	format       calendar.Format
	extremes     []guess.Extremes // of each value
}

// Close removes the table's temporary files, if it needed any.
func (t *Table) Close() error {
	if t.rows == t.parsed {
		return t.parsed.Close()
	}
	return errors.Join(t.parsed.Close(), t.rows.Close())
}

// TimeName returns the heading of the time column in results, which is "step"
// if there is no time axis.
func (t *Table) TimeName() string { return t.roles.timeName() }

func (r *roles) timeName() string {
	if r.clock == nil {
		return "step"
	}
	return r.clock.name()
}

// Series is the rows of one id, evenly spaced in time.
type Series struct {
	ID, Label string
	// Len is the number of rows, absent time stamps included. Observed leaves out
	// those at the end that have no value in any of the schema's Columns, if the
	// table has drivers or a time axis.
	Len, Observed int
	// Absent counts the time stamps that the file lacks, and Empty its empty cells.
	Absent, Empty int
	// Lifetimes has one for each of the schema's Columns.
	Lifetimes []Lifetime
	// Step is the table's, unless the series has its own. It is nil if there is none.
	Step *Step
	// Err says why the series has no rows, if its time stamps could not be laid out or,
	// in a batch of ten or more, it has a cell that is no number or looks like a code for a gap.
	Err error

	table *Table
	start int
	last  calendar.Stamp
	day   calendar.MonthDay
	// repeats are the arranged rows of an hour that came twice, whose places were taken.
	repeats [][]float64
}

// Lifetime is the rows from a column's first value up to, but not including, To.
// Both are 0 if it has no value in the series.
type Lifetime struct{ From, To int }

// Values returns the rows from one index up to another, laid out as the
// table's [Schema] says. A gap is NaN.
func (s *Series) Values(from, to int) (*mat.Dense, error) {
	t, width := s.table, s.table.Schema.Width()
	if from < 0 || from > to || to > s.Len {
		return nil, fmt.Errorf("series: rows %d to %d of a series with %d", from, to, s.Len)
	}
	if from == to {
		return &mat.Dense{}, nil
	}
	if err := memory.Check("the series", float64(to-from)*float64(width)); err != nil {
		return nil, err
	}
	values := mat.NewDense(to-from, width, nil)
	r := 0
	return values, t.rows.Range(context.Background(), s.start+from, s.start+to, func(row []float64) error {
		if row[lineSlot] == 0 {
			t.Schema.FillAbsent(values.RawRowView(r))
		} else {
			t.Schema.expand(values.RawRowView(r), row[t.lead:])
		}
		r++
		return nil
	})
}

// Blocks yields the first rows as [Series.Values] does, a few at a time.
func (s *Series) Blocks(rows int) iter.Seq2[*mat.Dense, error] {
	return func(yield func(*mat.Dense, error) bool) {
		size := max(4*store.BlockValues/s.table.Schema.Width(), 256)
		for from := 0; from < rows; from += size {
			if block, err := s.Values(from, min(from+size, rows)); !yield(block, err) || err != nil {
				return
			}
		}
	}
}

// stampAt returns the stamp of a row, as the step counts it from the last one.
func (s *Series) stampAt(row int) calendar.Stamp {
	return s.Step.After(s.last, row-(s.Len-1), s.day, s.table.roles.clock.zone)
}

// Time returns the time stamp of a row, which may lie past the end. Without a
// time axis, it is the row's number from 1.
func (s *Series) Time(row int) string {
	if s.Step == nil {
		return strconv.Itoa(row + 1)
	}
	return s.table.format.Text(s.stampAt(row))
}

// Position is [Series.Time] as a number, for plots. If it is a date, that is
// seconds from 1970 on the table's own clock.
func (s *Series) Position(row int) (x float64, date bool) {
	if s.Step == nil {
		return float64(row + 1), false
	}
	return s.stampAt(row).Wall, s.table.roles.clock.hasDates()
}

// Row is one row of a file. It is valid until the next is read.
type Row struct {
	Line int
	// Series counts from 0 in the order of first appearance.
	Series    int
	ID, Label string
	// Time is the row's stamp or, without a time axis, its number in its series.
	Time string
	// Instant is the stamp as a number, which for a date is seconds from 1970. It is
	// NaN without a time axis.
	Instant float64
	Dated   bool
	// Absent is the number of time stamps that its series lacks just before it.
	Absent int
	// Values are laid out as the [Schema] says.
	Values []float64

	place place
}

// Rows yields the rows that the file has. Each series comes in time order, and
// they take turns as they do in the file.
func (t *Table) Rows(ctx context.Context) iter.Seq2[*Row, error] {
	type cursor struct {
		next, repeats int
		block, buffer []float64
	}
	return func(yield func(*Row, error) bool) {
		cursors, width := make([]cursor, len(t.Series)), t.rows.Width
		ahead := min(max(store.StoreValues/width/len(t.Series), 1), t.rows.BlockRows())
		row := &Row{Values: make([]float64, t.Schema.Width())}
		err := t.parsed.Each(ctx, func(parsed []float64) (err error) {
			row.Series, _ = t.roles.seriesOf(parsed)
			s, c := t.Series[row.Series], &cursors[row.Series]
			if s.Len == 0 {
				return nil
			}
			for row.Absent = 0; c.next < s.Len; row.Absent++ {
				if len(c.block) == 0 {
					if c.block, err = t.rows.Read(s.start+c.next, s.start+min(c.next+ahead, s.Len), &c.buffer); err != nil {
						return err
					}
				}
				if c.block[lineSlot] != 0 {
					break
				}
				c.block, c.next = c.block[width:], c.next+1
			}
			stored, repeats := c.block, s.repeats[c.repeats:]
			if len(repeats) > 0 && (c.next == s.Len || stampOf(repeats[0]).Instant() < stampOf(stored).Instant()) {
				stored, c.repeats = repeats[0], c.repeats+1
			} else {
				c.block, c.next = c.block[width:], c.next+1
			}
			row.Line, row.ID, row.Label = int(stored[lineSlot]), s.ID, s.Label
			row.Time, row.Instant = strconv.Itoa(c.next), math.NaN()
			if k := t.roles.clock; k != nil {
				row.Time, row.Instant, row.Dated = t.format.Text(stampOf(stored)), stampOf(stored).Instant(), k.hasDates()
				row.place = t.roles.placeOf(stampOf(stored), s.Step)
			}
			t.Schema.expand(row.Values, stored[t.lead:width])
			if !yield(row, nil) {
				return store.ErrEnough
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}
