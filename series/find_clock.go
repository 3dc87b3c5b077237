package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// findClock chooses the columns of the time axis. Without profiles, a numeric
// one must be named.
func (r *roles) findClock(profiles map[*sheet.Column]*guess.Profile) error {
	o := r.options
	names := o.Time
	if names == nil && o.Schema != nil && !slices.ContainsFunc(o.Schema.Time, r.lacks) {
		names = o.Schema.Time
	}
	r.schema.NoTime = o.NoTime
	if o.NoTime {
		columns := r.likelyClock(profiles)
		for _, c := range columns {
			r.taken[c], r.ignoredClock = "ignored", &clock{columns: columns}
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
		return r.isFree(c) && (model == nil || model.Time != nil || model.NoTime || !model.had(c.Name))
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

var eitherOrder = "could have the day or the month first; give " + optDateOrder.Is(DayFirst) + " or " + optDateOrder.Is(MonthFirst)

// settleDateOrder decides about dates that all fit both orders: by a schema, or
// because only one order spaces them evenly, as with the first of each month.
func (t *Table) settleDateOrder(ctx context.Context) error {
	r := t.roles
	c := r.clock.columns[0]
	if c.Kind != sheet.Dated {
		return nil
	}
	d := c.Dates
	if d.Other != "" && d.DoubtLine > 0 {
		var even []DateOrder
		for _, order := range []DateOrder{DayFirst, MonthFirst} {
			if order == MonthFirst {
				d.Swapped = math.MaxInt
			}
			stamps, err := t.firstStamps(ctx, nil)
			if err != nil {
				return err
			}
			if calendar.IsEven(stamps) {
				even = append(even, order)
			}
		}
		if model := r.options.Schema; len(even) != 1 && model != nil && model.DateOrder != "" && model.DateOrder != YearFirst {
			even = []DateOrder{model.DateOrder}
		}
		if len(even) != 1 {
			return c.ErrorAt(d.DoubtLine, d.DoubtCell, eitherOrder)
		}
		if d.Order = even[0]; d.Order == DayFirst {
			d.Swapped = 0
		}
		r.Notice("dates such as %s are read as %s", phrase.Quote(d.DoubtCell), optDateOrder.Is(d.Order))
	}
	r.schema.DateOrder = d.Order
	return nil
}

// yearMayLead reports whether the dates are like 24-01-31, in no given order.
func (r *roles) yearMayLead() bool {
	c := r.clock.columns[0]
	return c.Kind == sheet.Dated && r.options.DateOrder == "" && (c.Dates.Layout == "2 1 06" || c.Dates.Layout == "1 2 06")
}

// findDirection notices rows that come newest first, in a table whose stamps are
// otherwise ignored. If many rows turn back and others do not, it is an error.
func (r *roles) findDirection(ctx context.Context, rows *store.Rows) error {
	stamps := r.ignoredClock
	if r.options.AnySpacing {
		stamps = cmp.Or(r.clock, stamps)
	}
	if stamps == nil {
		return nil
	}
	lasts, rises, falls := map[int]lastStamp{}, 0, 0
	err := rows.Each(ctx, func(row []float64) error {
		i, err := r.seriesOf(row)
		before := lasts[i]
		now := before
		if _, bad := stamps.read(row, &now); bad == nil && now.falling {
			falls++
		} else if before.started && now.last.Instant() > before.last.Instant() {
			rises++
		}
		lasts[i] = now
		return err
	})
	r.newestFirst = falls > 0 && rises == 0
	name := stamps.columns[0].Name
	if err == nil && !r.newestFirst && 4*falls > rises+4 {
		return fmt.Errorf("%s rises in %s and falls in %d, so the order of the rows is in doubt; sort them, or give %s to keep the file's order",
			phrase.Quote(name), phrase.Count(rises, "row"), falls, guess.OptIgnore.Is([]string{name}))
	}
	return err
}
