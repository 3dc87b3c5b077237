package series

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/series/internal/calendar"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// clock reads the time stamp of a row from one column or several: a number; a
// Unix time; a date, perhaps with a time of day, or an hour and so on, beside it; or the parts of a date.
type clock struct {
	columns []*sheet.Column
	zone    *time.Location
	unix    bool
	ticks   float64 // to the second, as the size of the first Unix time shows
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

// isTimeOfDay reports whether the stamps have a time of day and no date.
func (k *clock) isTimeOfDay() bool {
	return k.columns[0].Kind == sheet.Dated && k.columns[0].Dates.Layout == calendar.ClockOnly
}

// format returns how to write the stamps, given the cells read so far.
func (k *clock) format() calendar.Format {
	f := calendar.Format{Date: time.DateOnly, Between: " ", Clock: len(k.columns) > 3, Seconds: true}
	switch first := k.columns[0]; {
	case first.Kind == sheet.Dated:
		f = first.Dates.Format
		if len(k.columns) > 1 {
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

// read returns the stamp of a parsed row, and moves its series' last stamp on.
func (k *clock) read(row []float64, t *lastStamp) (calendar.Stamp, error) {
	s, err := k.combine(row)
	if err != nil {
		return s, err
	}
	if k.isTimeOfDay() && t.started {
		s.Wall += calendar.SecondsPerDay * math.Round((t.last.Wall-s.Wall)/calendar.SecondsPerDay) // past midnight
	}
	switch {
	case k.zone == nil || !k.hasDates():
	case !math.IsNaN(s.Offset):
		s = calendar.AtInstant(k.zone, s.Instant())
	default:
		// The hour that comes twice is told apart by the order of the rows.
		early, late := calendar.AtWall(k.zone, s.Wall)
		s = early
		if t.started && (t.falling && late.Instant() < t.last.Instant() || !t.falling && early.Instant() <= t.last.Instant()) {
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
	s.Offset = row[first.Slot+1]
	if int(row[0]) < first.Dates.Swapped {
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

func (r *roles) stampError(line int, s calendar.Stamp, cause string) error {
	if r.yearMayLead() {
		cause += " (a year of two digits is taken as 1940 to 2039, and as last unless " + optDateOrder.String() + " is ymd)"
	}
	return &CellError{Line: line, Column: r.clock.name(), Cell: r.clock.format().Text(s), Cause: cause}
}

// repeated is the error for a time stamp that an earlier line has.
func (r *roles) repeated(line int, s calendar.Stamp, earlier int) error {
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
	return r.stampError(line, s, cause)
}

// walker follows the rows of one series along the time axis.
type walker struct {
	lastStamp
	position               float64
	index, lowest, highest int     // in steps from the series' first row in the file
	drift                  float64 // the sum of what rounding took from the strides
	uneven, disordered     bool
	behind                 int // rows whose stamps did not advance, under AnySpacing
	// The widest stride, and the row that it leads to.
	widest, widestLine int
	widestStamp        calendar.Stamp
}

// offStepError marks a stamp that spoils only its own series.
type offStepError struct{ error }

func (e offStepError) Unwrap() error { return e.error }

// advance moves the index to a row, and makes its stamp the last.
func (w *walker) advance(r *roles, step *Step, row []float64) error {
	before := w.lastStamp
	if r.clock == nil {
		if w.started && r.newestFirst {
			w.index--
		} else if w.started {
			w.index++
		}
		w.started = true
		return nil
	}
	now, err := r.clock.read(row, &w.lastStamp)
	if err == nil && r.options.AnySpacing {
		return w.takeNext(r, !before.started, int(row[0]))
	}
	if err != nil || step == nil {
		return err
	}
	position := step.Position(now)
	if !before.started {
		before.last, w.position = now, position
	}
	stride := position - w.position
	n, ok := step.Whole(stride)
	if !ok {
		return offStepError{r.stampError(int(row[0]), now, fmt.Sprintf("is not a whole number of steps (%v) from %s; resample the table, or give %s to take the rows as evenly spaced",
			step, r.clock.format().Text(before.last), optNoTime.Is(true)))}
	}
	w.position, w.index, w.drift = position, w.index+n, w.drift+stride-float64(n)
	w.uneven = w.uneven || before.started && math.Abs(math.Abs(stride)-1) > 0.02
	return nil
}

// takeNext moves the index by one, whatever the stamp. Clocks go back now and then,
// but where many rows repeat a time that has passed, they are of several series.
func (w *walker) takeNext(r *roles, first bool, line int) error {
	direction := 1
	if r.newestFirst {
		direction = -1
	}
	if !first {
		w.index += direction
	}
	if position := float64(direction) * w.last.Instant(); first || position > w.position {
		w.position = position
		return nil
	}
	w.behind++
	if w.behind <= 60+direction*w.index/20 {
		return nil
	}
	return r.stampError(line, w.last, fmt.Sprintf("is one of many that are no later than an earlier row's; give %s if a column tells several series apart, or %s to take the rows as they come",
		guess.OptID, optNoTime.Is(true)))
}
