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
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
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

	table  *Table
	start  int
	last   calendar.Stamp
	anchor calendar.MonthDay
}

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
	var buffer []float64
	for top := from; top < to; top += t.rows.BlockRows() {
		block, err := t.rows.Read(s.start+top, s.start+min(top+t.rows.BlockRows(), to), &buffer)
		if err != nil {
			return nil, err
		}
		for r := top - from; len(block) > 0; r, block = r+1, block[t.rows.Width:] {
			dst := values.RawRowView(r)
			t.Schema.expand(dst, block[t.lead:t.rows.Width])
			for c := 0; block[lineSlot] == 0 && c < width; c++ {
				dst[c] = math.NaN()
			}
		}
	}
	return values, nil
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
func (s *Series) stampAt(row int) (calendar.Stamp, bool) {
	t := s.table
	if t.roles.clock == nil || t.Schema.Step == nil {
		return calendar.Stamp{Wall: float64(row + 1)}, false
	}
	return t.Schema.Step.After(s.last, row-(s.Len-1), s.anchor, t.roles.clock.zone), true
}

// Time returns the time stamp of a row, which may lie past the end. Without a
// time axis, it is the row's number from 1.
func (s *Series) Time(row int) string {
	if at, ok := s.stampAt(row); ok {
		return s.table.format.Text(at)
	}
	return strconv.Itoa(row + 1)
}

// Position is [Series.Time] as a number, for plots. If it is a date, that is
// seconds from 1970 on the table's own clock.
func (s *Series) Position(row int) (x float64, date bool) {
	at, ok := s.stampAt(row)
	return at.Wall, ok && s.table.roles.clock.hasDates()
}

// Row is one row of a file. It is valid until the next is read.
type Row struct {
	Line int
	// Series counts from 0 in the order of first appearance.
	Series    int
	ID, Label string
	// Time is the row's stamp or, without a time axis, its number in its series.
	Time string
	// Absent is the number of time stamps that its series lacks just before it.
	Absent int
	// Values are laid out as the [Schema] says.
	Values []float64
}

// Rows yields the rows that the file has. Each series comes in time order, and
// they take turns as they do in the file.
func (t *Table) Rows(ctx context.Context) iter.Seq2[*Row, error] {
	type cursor struct {
		next          int
		block, buffer []float64
	}
	return func(yield func(*Row, error) bool) {
		cursors, width := make([]cursor, len(t.Series)), t.rows.Width
		ahead := min(max(store.StoreValues/width/len(t.Series), 1), t.rows.BlockRows())
		row := &Row{Values: make([]float64, t.Schema.Width())}
		err := t.parsed.Each(ctx, func(parsed []float64) (err error) {
			row.Series, _ = t.roles.seriesOf(parsed)
			s, c := t.Series[row.Series], &cursors[row.Series]
			var stored []float64
			for row.Absent = -1; stored == nil || stored[lineSlot] == 0; row.Absent++ {
				if len(c.block) == 0 {
					if c.block, err = t.rows.Read(s.start+c.next, s.start+min(c.next+ahead, s.Len), &c.buffer); err != nil {
						return err
					}
				}
				stored, c.block, c.next = c.block[:width], c.block[width:], c.next+1
			}
			row.Line, row.ID, row.Label = int(stored[lineSlot]), s.ID, s.Label
			if row.Time = strconv.Itoa(c.next); t.roles.clock != nil {
				row.Time = t.format.Text(calendar.Stamp{Wall: stored[wallSlot], Offset: stored[offsetSlot]})
			}
			if t.Schema.expand(row.Values, stored[t.lead:]); !yield(row, nil) {
				return store.ErrEnough
			}
			return nil
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

// Future returns the drivers of the rows that follow a series' last
// observation. They come from a table read with [Schema.OfDrivers] or, if that
// is nil, from the series' own trailing rows.
func (s *Series) Future(horizon int, future *Table) (*mat.Dense, error) {
	schema := &s.table.Schema
	source, from, skip := s, s.Observed, len(schema.Columns)
	if future != nil {
		at, found := 0, true
		if id := future.roles.id; id != nil {
			at, found = id.Codes[s.ID]
		}
		if !found {
			return nil, fmt.Errorf("the future drivers have no rows for %s", phrase.Quote(s.ID))
		}
		source, from, skip = future.Series[at], 0, 0
		if len(s.table.Series) > 1 && future.Schema.ID == "" && future.roles.clock == nil && source.Len > horizon {
			return nil, fmt.Errorf("the future drivers have %d rows for a horizon of %d, and no column %s to say which are whose", source.Len, horizon, phrase.Quote(schema.ID))
		}
		if first, dated := s.stampAt(s.Observed); dated && future.roles.clock != nil {
			back, ok := schema.Step.Between(first, source.last)
			if from = source.Len - 1 - back; !ok || from < 0 {
				return nil, fmt.Errorf("the future drivers start at %s, and the forecast at %s", source.Time(0), s.Time(s.Observed))
			}
		}
	}
	if have := max(source.Len-from, 0); have < horizon {
		return nil, fmt.Errorf("a horizon of %d needs the drivers of that many future rows, and there are %d; give them with %s, or as last rows whose other cells are empty", horizon, have, optFuture)
	}
	rows, err := source.Values(from, from+horizon)
	if err != nil {
		return nil, err
	}
	drivers := mat.DenseCopyOf(rows.Slice(0, horizon, skip, skip+schema.DriverWidth()))
	for r := range horizon {
		values := drivers.RawRowView(r)
		for _, driver := range schema.Drivers {
			if math.IsNaN(values[0]) {
				return nil, fmt.Errorf("the driver %s has no value for future row %d (%s)", phrase.Quote(driver.Name), r+1, s.Time(s.Observed+r))
			}
			values = values[max(len(driver.Categories), 1):]
		}
	}
	return drivers, nil
}

// OfDrivers returns the schema of a table of future drivers.
func (s *Schema) OfDrivers() *Schema {
	future := *s
	future.Columns, future.Targets, future.Header = nil, nil, nil
	return &future
}
