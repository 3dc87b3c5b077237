package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// clock reads the time stamp of a row from one column or several: a number; a
// Unix time; a date, perhaps with a time of day, or an hour and so on, beside it; or the parts of a date.
type clock struct {
	columns []*sheet.Column
	zone    *time.Location
	unix    bool
	ticks   float64 // to the second, as the size of the first Unix time shows
}

// findClock chooses the columns of the time axis. Without profiles, a numeric
// one must be named.
func (r *roles) findClock(profiles map[*sheet.Column]*guess.Profile) error {
	o := r.options
	names := o.Time
	if names == nil && o.Schema != nil && !slices.ContainsFunc(o.Schema.Time, r.lacks) {
		names = o.Schema.Time
	}
	if r.schema.NoTime = o.NoTime; o.NoTime {
		for _, c := range r.likelyClock(profiles) {
			r.taken[c] = "ignored"
		}
		return nil
	}
	if names == nil {
		for _, c := range r.likelyClock(profiles) {
			names = append(names, c.Name)
			if p := profiles[c]; (c.Guessed || p != nil && p.IsUnixAxis()) && !parse.IsTimeName(c.Name) {
				r.Notice("%s is read as the time; if it is data, name it in %s", phrase.Quote(c.Name), optColumns)
			}
		}
	}
	if names == nil {
		return r.checkNoClock()
	}
	r.clock = &clock{zone: o.Zone}
	for _, name := range names {
		c, err := r.take(name, "the time")
		if err != nil {
			return err
		}
		if c.Kind == sheet.Textual && len(r.clock.columns) != 1 {
			return notDate(c)
		}
		r.clock.columns, r.schema.Time = append(r.clock.columns, c), append(r.schema.Time, c.Name)
	}
	if first := r.clock.columns[0]; len(names) > len(guess.DateParts) || first.Kind == sheet.Dated && len(names) > 4 {
		return fmt.Errorf("the time columns are %s; want a date, a date and a time, or year, month, day and so on", phrase.QuoteAll(names))
	}
	if first := r.clock.columns[0]; len(names) == 1 && first.Kind != sheet.Dated {
		if o.Schema != nil && o.Schema.Step != nil {
			r.clock.unix = o.Schema.Step.Unit != Number
		} else if p := profiles[first]; p != nil {
			r.clock.unix = p.Strides.Regular()
		}
	}
	return nil
}

func notDate(c *sheet.Column) error {
	return c.ErrorAt(c.FirstText.Line, c.FirstText.Cell, "is not a known spelling of a date; write it as 2024-01-31, or give "+optNoTime.Is(true))
}

// checkNoClock refuses dates that cannot be read, since the rows might be out
// of order or have gaps.
func (r *roles) checkNoClock() error {
	for _, c := range r.Columns {
		if cell := c.FirstText.Cell; c.Kind == sheet.Textual && r.isFree(c) &&
			(parse.IsTimeName(c.Name) && parse.CountDigits(cell) > 1 || c.Index == 0 && len(c.Texts) > 1 && guess.OddDate.MatchString(cell)) {
			return notDate(c)
		}
	}
	if s := r.options.Schema; s != nil && s.Step != nil {
		r.Notice("there is no time column, so the rows are taken to be %v apart", s.Step)
	}
	return nil
}

func (r *roles) likelyClock(profiles map[*sheet.Column]*guess.Profile) []*sheet.Column {
	model := r.options.Schema
	isOpen := func(c *sheet.Column) bool { // a model with no axis has passed over the columns that it saw
		return r.isFree(c) && (model == nil || model.Time != nil || !model.had(c.Name))
	}
	first := func(test func(*sheet.Column) bool) []*sheet.Column {
		if at := slices.IndexFunc(r.Columns, func(c *sheet.Column) bool { return test(c) && isOpen(c) }); at >= 0 {
			return []*sheet.Column{r.Columns[at]}
		}
		return nil
	}
	part := func(i int) []*sheet.Column {
		return first(func(c *sheet.Column) bool {
			return guess.DateParts[i].Name.MatchString(c.Name) && (c.Kind == sheet.Numeric || i == 1 && c.Kind == sheet.Textual)
		})
	}
	isDate := func(c *sheet.Column) bool { return c.Kind == sheet.Dated && c.Dates.Layout != calendar.ClockOnly }
	times := first(func(c *sheet.Column) bool { return c.Kind == sheet.Dated && !isDate(c) })
	var date []*sheet.Column
	for _, test := range []func(*sheet.Column) bool{
		func(c *sheet.Column) bool { return parse.IsTimeName(c.Name) && !c.Constant }, // not the date of the export
		func(c *sheet.Column) bool { return parse.IsTimeName(c.Name) },
		func(*sheet.Column) bool { return true },
	} {
		if date == nil {
			date = first(func(c *sheet.Column) bool { return isDate(c) && !c.Guessed && test(c) })
		}
	}
	parts := func(from int) (list []*sheet.Column) {
		for i := from; i < len(guess.DateParts) && len(list) == i-from; i++ {
			list = append(list, part(i)...)
		}
		return list
	}
	switch {
	case date != nil && times != nil && !date[0].Dates.Format.Clock:
		return append(date, times...)
	case date != nil && date[0].Repeats && !date[0].Dates.Format.Clock:
		return append(date, parts(3)...)
	case date != nil:
		return date
	}
	if date = parts(0); len(date) == 1 {
		date = append(date, first(func(c *sheet.Column) bool {
			return guess.PeriodLayouts[strings.ToLower(c.Name)] != "" && c.Kind != sheet.Empty
		})...)
	}
	if len(date) > 1 {
		return date
	}
	if times != nil {
		return times
	}
	others := slices.ContainsFunc(r.Columns, func(c *sheet.Column) bool { return c.Kind == sheet.Numeric && !parse.IsTimeName(c.Name) })
	if named := first(func(c *sheet.Column) bool {
		p := profiles[c]
		return others && c.Kind == sheet.Numeric && p != nil && (parse.IsTimeName(c.Name) && p.IsOrdered() || guess.AxisName.MatchString(c.Name) && p.Changes > 0)
	}); named != nil {
		return named
	}
	return first(func(c *sheet.Column) bool {
		return (c.Guessed || profiles[c] != nil && profiles[c].IsUnixAxis()) &&
			slices.ContainsFunc(r.Columns, func(other *sheet.Column) bool {
				return other != c && (other.Kind == sheet.Numeric || other.Kind == sheet.Empty)
			})
	})
}

// name is the heading of the time column in results.
func (k *clock) name() string {
	if len(k.columns) > 1 && k.columns[0].Kind != sheet.Dated {
		return "date"
	}
	if k.columns[0].Unnamed {
		return "time"
	}
	return k.columns[0].Name
}

func (k *clock) hasDates() bool {
	return len(k.columns) > 1 || k.columns[0].Kind == sheet.Dated || k.unix
}

// format returns how to write the stamps, given the cells read so far.
func (k *clock) format() calendar.Format {
	f := calendar.Format{Date: time.DateOnly, Between: " ", Clock: len(k.columns) > 3, Seconds: true}
	switch first := k.columns[0]; {
	case first.Kind == sheet.Dated:
		if f = first.Dates.Format; len(k.columns) > 1 {
			f.Clock, f.Seconds = true, k.columns[1].Kind != sheet.Dated || k.columns[1].Dates.Format.Seconds
			f.Offset = k.columns[1].Kind == sheet.Dated && k.columns[1].Dates.Format.Offset
		}
	case len(k.columns) == 1:
		return calendar.Format{Ticks: k.ticks}
	case len(k.columns) == 2:
		f.Date = cmp.Or(guess.PeriodLayouts[strings.ToLower(k.columns[1].Name)], "2006-01")
	}
	return f
}

// lastStamp is the latest stamp of a series, and which way its stamps run.
type lastStamp struct {
	last             calendar.Stamp
	started, falling bool
}

// read returns the stamp of a parsed row, and moves its series' trail on.
func (k *clock) read(row []float64, t *lastStamp) (calendar.Stamp, error) {
	s, err := k.combine(row)
	if err != nil {
		return s, err
	}
	if first := k.columns[0]; first.Kind == sheet.Dated && first.Dates.Layout == calendar.ClockOnly && t.started {
		s.Wall += calendar.SecondsPerDay * math.Round((t.last.Wall-s.Wall)/calendar.SecondsPerDay) // past midnight
	}
	switch {
	case k.zone == nil || !k.hasDates():
	case !math.IsNaN(s.Offset):
		s = calendar.AtInstant(k.zone, s.Instant())
	default:
		// The hour that comes twice is told apart by the order of the rows.
		early, late := calendar.AtWall(k.zone, s.Wall)
		if s = early; t.started && (t.falling && late.Instant() < t.last.Instant() || !t.falling && early.Instant() <= t.last.Instant()) {
			s = late
		}
	}
	*t = lastStamp{s, true, t.started && s.Instant() < t.last.Instant()}
	return s, nil
}

func (k *clock) combine(row []float64) (calendar.Stamp, error) {
	for _, c := range k.columns {
		if math.IsNaN(row[c.Slot]) {
			return calendar.Stamp{}, c.ErrorAt(int(row[0]), "", "is no time stamp; every row needs one")
		}
	}
	first := k.columns[0]
	s := calendar.At(row[first.Slot])
	if first.Kind != sheet.Dated {
		if len(k.columns) > 1 {
			return k.fromParts(row)
		}
		if k.unix {
			if k.ticks == 0 {
				k.ticks = max(guess.TicksOf(s.Wall), 1)
			}
			s = calendar.Stamp{Wall: s.Wall / k.ticks, Offset: 0}
		}
		return s, nil
	}
	if s.Offset = row[first.Slot+1]; int(row[0]) < first.Dates.Swapped {
		s.Wall = parse.SwapDayAndMonth(s.Wall)
	}
	for i, c := range k.columns[1:] {
		if c.Kind == sheet.Dated {
			s = calendar.Stamp{Wall: s.Wall + row[c.Slot], Offset: row[c.Slot+1]}
		} else {
			s.Wall += [...]float64{3600, 60, 1}[i] * row[c.Slot]
		}
	}
	return s, nil
}

func (k *clock) fromParts(row []float64) (calendar.Stamp, error) {
	impossible := func(c *sheet.Column) error {
		return c.ErrorAt(int(row[0]), c.Text(row), "is not a possible part of a date")
	}
	if period := k.columns[1]; guess.PeriodLayouts[strings.ToLower(period.Name)] != "" {
		layout := guess.PeriodLayouts[strings.ToLower(period.Name)]
		t, ok := parse.Date(layout, k.columns[0].Text(row)+strings.ToUpper(layout[:1])+strings.TrimLeft(period.Text(row), "QWqw"))
		if !ok {
			return calendar.Stamp{}, impossible(period)
		}
		return calendar.At(float64(t.Unix())), nil
	}
	parts := [len(guess.DateParts)]int{1, 1, 1}
	for i, c := range k.columns {
		v := row[c.Slot]
		if c.Kind == sheet.Textual {
			v = float64(parse.MonthNumber(strings.TrimSuffix(c.Text(row), ".")))
		}
		parts[i] = int(v)
		lastDay := i != 2 || time.Date(parts[0], time.Month(parts[1]), parts[2], 0, 0, 0, 0, time.UTC).Day() == parts[2]
		if v != math.Trunc(v) || v < guess.DateParts[i].Low || v > guess.DateParts[i].High || !lastDay {
			return calendar.Stamp{}, impossible(c)
		}
	}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, time.UTC)
	return calendar.At(float64(t.Unix())), nil
}

// unixCopiesOfDate returns the columns of Unix times that agree with the date of every row.
func (r *roles) unixCopiesOfDate(ctx context.Context, rows *store.Rows, profiles map[*sheet.Column]*guess.Profile) ([]*sheet.Column, error) {
	const slack = calendar.SecondsPerDay + 14*3600 // a date may lack its time of day, and its zone
	found := slices.DeleteFunc(slices.Clone(r.Columns), func(c *sheet.Column) bool {
		return r.clock == nil || !r.clock.hasDates() || !r.isFree(c) || profiles[c] == nil || profiles[c].Strides.Ticks == 0
	})
	err := rows.Each(ctx, func(row []float64) error {
		if len(found) == 0 {
			return store.ErrEnough
		}
		if date, err := r.clock.combine(row); err == nil { // a bad stamp is refused later
			twin := date.Wall
			if first := r.clock.columns[0]; first.Kind == sheet.Dated && first.Dates.Other != "" {
				twin = parse.SwapDayAndMonth(twin)
			}
			found = slices.DeleteFunc(found, func(c *sheet.Column) bool {
				seconds := row[c.Slot] / profiles[c].Strides.Ticks
				return min(math.Abs(seconds-date.Wall), math.Abs(seconds-twin)) > slack
			})
		}
		return nil
	})
	return found, err
}
