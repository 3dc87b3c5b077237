package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// sampleStamps is how many stamps the step is judged from.
const sampleStamps = 100_000

// findStep sets the schema's step, and where in the month each series falls.
func (t *Table) findStep(ctx context.Context) error {
	r := t.roles
	if err := t.settleDateOrder(ctx); err != nil {
		return err
	}
	stamps, err := t.firstStamps(ctx)
	if err != nil {
		return err
	}
	step := calendar.Infer(stamps, r.clock.hasDates())
	if step != nil && step.Unit == Number && calendar.IsPacked(stamps[0], step.Size) {
		return fmt.Errorf("the numbers in %s jump at every hundred, like the digits of a date or a clock; write them as 2024-01-31 or 09:30, or give %s", phrase.Quote(r.clock.name()), optNoTime.Is(true))
	}
	if step != nil && step.Unit == Months && step.Size == 12 && r.yearMayLead() {
		return fmt.Errorf("the dates in %s could be years apart, or days apart with the year first; give %s, mdy or ymd", phrase.Quote(r.clock.name()), optDateOrder.Is(DayFirst))
	}
	if model := r.options.Schema; model != nil && model.Step != nil {
		if unit := model.Step.Unit; (unit == Days || unit == Months) && step != nil && step.Unit == Seconds && step.Size >= calendar.ShortestDay {
			step = calendar.CalendarStep(stamps, slices.Concat(stamps...)) // 25 hours are a day, if the model says so
		}
		if step != nil && !step.SameAs(model.Step) {
			return fmt.Errorf("its time step is %v, and the model's is %v", step, model.Step)
		}
		step = model.Step
	}
	if first := slices.Concat(stamps...)[0].Wall; !r.clock.hasDates() && first > 30_000 && first < 60_000 {
		r.Notice("%s is continued as a number; if it holds spreadsheet dates, name it date", phrase.Quote(r.clock.name()))
	}
	if r.schema.Step = step; step != nil && step.Unit == Months {
		shared := calendar.AnchorOf(slices.Concat(stamps...))
		for i, s := range t.Series {
			if s.anchor = shared; len(stamps[i]) > 1 {
				s.anchor = calendar.AnchorOf(stamps[i])
			}
		}
	}
	return nil
}

// snapLastStamps moves a series' last stamp into step with the two before it, so
// that one early or late row does not shift a whole forecast. Daily stamps are
// left, since in UTC they move for good when the clocks change.
func (t *Table) snapLastStamps() error {
	step := t.roles.schema.Step
	if step == nil || step.Unit == Months || step.Unit == Days && step.Size == 1 {
		return nil
	}
	var buffer []float64
	for _, s := range t.Series {
		if s.Len < 3 {
			continue
		}
		rows, err := t.rows.Read(s.start+s.Len-3, s.start+s.Len-1, &buffer)
		if err != nil {
			return err
		}
		next := rows[t.rows.Width:]
		a, b := calendar.Stamp{Wall: rows[wallSlot], Offset: rows[offsetSlot]}, calendar.Stamp{Wall: next[wallSlot], Offset: next[offsetSlot]}
		inStep := func(a, b calendar.Stamp) bool { return math.Abs(step.Position(b)-step.Position(a)-1) < 1e-6 }
		if rows[lineSlot] != 0 && next[lineSlot] != 0 && inStep(a, b) && !inStep(b, s.last) && cmp.Compare(b.Offset, s.last.Offset) == 0 {
			s.last = step.After(b, 1, s.anchor, t.roles.clock.zone)
		}
	}
	return nil
}

// firstStamps returns the sorted stamps of each series at the top of the table.
func (t *Table) firstStamps(ctx context.Context) ([][]calendar.Stamp, error) {
	stamps, trails, total := make([][]calendar.Stamp, len(t.Series)), make([]lastStamp, len(t.Series)), 0
	err := t.parsed.Each(ctx, func(row []float64) error {
		i, err := t.roles.seriesOf(row)
		if err != nil {
			return err
		}
		s, err := t.roles.clock.read(row, &trails[i])
		if stamps[i], total = append(stamps[i], s), total+1; err == nil && total == sampleStamps {
			return store.ErrEnough
		}
		return err
	})
	for _, list := range stamps {
		slices.SortFunc(list, calendar.ByInstant)
	}
	return stamps, err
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
			stamps, err := t.firstStamps(ctx)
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

// walker follows the rows of one series along the time axis.
type walker struct {
	lastStamp
	index int // of the latest row, in steps from the first
}

// advance returns a row's stamp, and moves the index to it.
func (w *walker) advance(r *roles, row []float64) (calendar.Stamp, error) {
	before := w.lastStamp
	if r.clock == nil {
		if w.started {
			w.index++
		}
		w.started = true
		return calendar.Stamp{}, nil
	}
	s, err := r.clock.read(row, &w.lastStamp)
	if err != nil || r.schema.Step == nil {
		return s, err
	}
	if !before.started {
		before.last = s
	}
	n, ok := r.schema.Step.Between(before.last, s)
	if w.index += n; !ok {
		return s, r.stampError(row, s, fmt.Sprintf("is not a whole number of steps (%v) from %s; resample the table, or give %s to take the rows as evenly spaced",
			r.schema.Step, r.clock.format().Text(before.last), optNoTime.Is(true)))
	}
	return s, nil
}

// yearMayLead reports whether the dates are like 24-01-31, in no given order.
func (r *roles) yearMayLead() bool {
	c := r.clock.columns[0]
	return c.Kind == sheet.Dated && r.options.DateOrder == "" && (c.Dates.Layout == "2 1 06" || c.Dates.Layout == "1 2 06")
}

func (r *roles) stampError(row []float64, s calendar.Stamp, cause string) error {
	if r.yearMayLead() {
		cause += " (a year of two digits is taken as 1940 to 2039, and as last unless " + optDateOrder.String() + " is ymd)"
	}
	return &CellError{Line: int(row[0]), Column: r.clock.name(), Cell: r.clock.format().Text(s), Cause: cause}
}

// repeated is the error for a time stamp that an earlier line has.
func (r *roles) repeated(row []float64, s calendar.Stamp, earlier int) error {
	cause := fmt.Sprint("repeats the time stamp of line ", earlier)
	hour := calendar.WallTime(s.Wall).Hour()
	if at := slices.IndexFunc(r.Columns, func(c *sheet.Column) bool {
		return r.taken[c] == "" && len(c.Texts) > 1 || r.taken[c] != "the id" && guess.IDName.MatchString(c.Name)
	}); at >= 0 && r.id == nil {
		cause += "; if the table holds several series, give " + guess.OptID.Is(r.Columns[at].Name)
	} else if r.clock.zone == nil && r.clock.format().Clock && hour >= 1 && hour <= 3 {
		cause += "; if the clocks went back, give " + optZone.String()
	} else if r.id == nil {
		cause += fmt.Sprintf("; give %s if a column tells several series apart, or %s to take the rows as they come", guess.OptID, optNoTime.Is(true))
	}
	return r.stampError(row, s, cause)
}
