package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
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
	step := inferStep(stamps, r.clock.hasDates())
	if step != nil && step.Unit == Number && isPacked(stamps[0], step.Size) {
		return fmt.Errorf("the numbers in %s jump at every hundred, like the digits of a date or a clock; write them as 2024-01-31 or 09:30, or give %s", quote(r.clock.name()), optNoTime.Is(true))
	}
	if step != nil && step.Unit == Months && step.Size == 12 && r.yearMayLead() {
		return fmt.Errorf("the dates in %s could be years apart, or days apart with the year first; give %s, mdy or ymd", quote(r.clock.name()), optDateOrder.Is(DayFirst))
	}
	if model := r.options.Schema; model != nil && model.Step != nil {
		if unit := model.Step.Unit; (unit == Days || unit == Months) && step != nil && step.Unit == Seconds && step.Size >= shortestDay {
			step = calendarStep(stamps, slices.Concat(stamps...)) // 25 hours are a day, if the model says so
		}
		if step != nil && !step.sameAs(model.Step) {
			return fmt.Errorf("its time step is %v, and the model's is %v", step, model.Step)
		}
		step = model.Step
	}
	if first := slices.Concat(stamps...)[0].wall; !r.clock.hasDates() && first > 30_000 && first < 60_000 {
		r.notice("%s is continued as a number; if it holds spreadsheet dates, name it date", quote(r.clock.name()))
	}
	if r.schema.Step = step; step != nil && step.Unit == Months {
		shared := anchorOf(slices.Concat(stamps...))
		for i, s := range t.Series {
			if s.anchor = shared; len(stamps[i]) > 1 {
				s.anchor = anchorOf(stamps[i])
			}
		}
	}
	return nil
}

// isPacked reports whether sorted numbers skip ahead to each new hundred, as
// 0958, 0959, 1000 do.
func isPacked(stamps []stamp, size float64) bool {
	jumps := 0
	for i := 1; i < len(stamps); i++ {
		if a, b := stamps[i-1].wall, stamps[i].wall; math.Floor(a/100) != math.Floor(b/100) {
			if jumps++; b-a < size+40 {
				return false
			}
		}
	}
	return jumps > 1
}

// steadyEnds moves a series' last stamp onto the beat of the two before it, so
// that one early or late row does not shift a whole forecast. Daily stamps are
// left, since in UTC they move for good when the clocks change.
func (t *Table) steadyEnds() error {
	step := t.roles.schema.Step
	if step == nil || step.Unit == Months || step.Unit == Days && step.Size == 1 {
		return nil
	}
	var buffer []float64
	for _, s := range t.Series {
		if s.Len < 3 {
			continue
		}
		rows, err := t.rows.read(s.start+s.Len-3, s.start+s.Len-1, &buffer)
		if err != nil {
			return err
		}
		next := rows[t.rows.width:]
		a, b := stamp{rows[wallSlot], rows[offsetSlot]}, stamp{next[wallSlot], next[offsetSlot]}
		onBeat := func(a, b stamp) bool { return math.Abs(step.position(b)-step.position(a)-1) < 1e-6 }
		if rows[lineSlot] != 0 && next[lineSlot] != 0 && onBeat(a, b) && !onBeat(b, s.last) && cmp.Compare(b.offset, s.last.offset) == 0 {
			s.last = step.after(b, 1, s.anchor, t.roles.clock.zone)
		}
	}
	return nil
}

// firstStamps returns the sorted stamps of each series at the top of the table.
func (t *Table) firstStamps(ctx context.Context) ([][]stamp, error) {
	stamps, trails, total := make([][]stamp, len(t.Series)), make([]trail, len(t.Series)), 0
	err := t.parsed.each(ctx, func(row []float64) error {
		i, err := t.roles.seriesOf(row)
		if err != nil {
			return err
		}
		s, err := t.roles.clock.read(row, &trails[i])
		if stamps[i], total = append(stamps[i], s), total+1; err == nil && total == sampleStamps {
			return errEnough
		}
		return err
	})
	for _, list := range stamps {
		slices.SortFunc(list, byInstant)
	}
	return stamps, err
}

var eitherOrder = "could have the day or the month first; give " + optDateOrder.Is(DayFirst) + " or " + optDateOrder.Is(MonthFirst)

// settleDateOrder decides about dates that all fit both orders: by a schema, or
// because only one order spaces them evenly, as with the first of each month.
func (t *Table) settleDateOrder(ctx context.Context) error {
	r := t.roles
	c := r.clock.columns[0]
	if c.kind != dated {
		return nil
	}
	d := c.dates
	if d.other != "" && d.first.Line > 0 {
		var even []DateOrder
		for _, order := range []DateOrder{DayFirst, MonthFirst} {
			if order == MonthFirst {
				d.swapped = math.MaxInt
			}
			stamps, err := t.firstStamps(ctx)
			if err != nil {
				return err
			}
			if isEven(stamps) {
				even = append(even, order)
			}
		}
		if model := r.options.Schema; len(even) != 1 && model != nil && model.DateOrder != "" && model.DateOrder != YearFirst {
			even = []DateOrder{model.DateOrder}
		}
		if len(even) != 1 {
			return &CellError{d.first.Line, c.name, d.first.Cell, eitherOrder}
		}
		if d.order = even[0]; d.order == DayFirst {
			d.swapped = 0
		}
		r.notice("dates such as %s are read as %s", quote(d.first.Cell), optDateOrder.Is(d.order))
	}
	r.schema.DateOrder = d.order
	return nil
}

// isEven reports whether sorted dates fill nearly all of their axis.
func isEven(series [][]stamp) bool {
	step := inferStep(series, true)
	if step == nil || step.partial() {
		return false
	}
	rows, steps := 0, 0
	for _, stamps := range series {
		for i := 1; i < len(stamps); i++ {
			n, ok := step.between(stamps[i-1], stamps[i])
			if rows, steps = rows+1, steps+n; !ok {
				return false
			}
		}
	}
	return 10*rows >= 9*steps
}

// walker follows the rows of one series along the time axis.
type walker struct {
	trail
	index int // of the latest row, in steps from the first
}

// advance returns a row's stamp, and moves the index to it.
func (w *walker) advance(r *roles, row []float64) (stamp, error) {
	before := w.trail
	if r.clock == nil {
		if w.started {
			w.index++
		}
		w.started = true
		return stamp{}, nil
	}
	s, err := r.clock.read(row, &w.trail)
	if err != nil || r.schema.Step == nil {
		return s, err
	}
	if !before.started {
		before.last = s
	}
	n, ok := r.schema.Step.between(before.last, s)
	if w.index += n; !ok {
		return s, r.stampError(row, s, fmt.Sprintf("is not a whole number of steps (%v) from %s; resample the table, or give %s to take the rows as evenly spaced",
			r.schema.Step, r.clock.format().text(before.last), optNoTime.Is(true)))
	}
	return s, nil
}

// yearMayLead reports whether the dates are like 24-01-31, in no given order.
func (r *roles) yearMayLead() bool {
	c := r.clock.columns[0]
	return c.kind == dated && r.options.DateOrder == "" && (c.dates.layout == "2 1 06" || c.dates.layout == "1 2 06")
}

func (r *roles) stampError(row []float64, s stamp, cause string) error {
	if r.yearMayLead() {
		cause += " (a year of two digits is taken as 1940 to 2039, and as last unless " + optDateOrder.String() + " is ymd)"
	}
	return &CellError{int(row[0]), r.clock.name(), r.clock.format().text(s), cause}
}

// repeated is the error for a time stamp that an earlier line has.
func (r *roles) repeated(row []float64, s stamp, earlier int) error {
	cause := fmt.Sprint("repeats the time stamp of line ", earlier)
	hour := wallTime(s.wall).Hour()
	if at := slices.IndexFunc(r.columns, func(c *column) bool {
		return r.taken[c] == "" && len(c.texts) > 1 || r.taken[c] != "the id" && idName.MatchString(c.name)
	}); at >= 0 && r.id == nil {
		cause += "; if the table holds several series, give " + optID.Is(r.columns[at].name)
	} else if r.clock.zone == nil && r.clock.format().clock && hour >= 1 && hour <= 3 {
		cause += "; if the clocks went back, give " + optZone.String()
	} else if r.id == nil {
		cause += fmt.Sprintf("; give %s if a column tells several series apart, or %s to take the rows as they come", optID, optNoTime.Is(true))
	}
	return r.stampError(row, s, cause)
}
