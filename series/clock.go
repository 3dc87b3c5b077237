package series

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

var (
	timeName = regexp.MustCompile(`(?i)^(?:t|ts|ds|dt|time|timestamp|datetime|date|datum|fecha|zeit|epoch|period|year|jahr|quarter|month|week|day|hour|minute|sec(?:ond)?s?|elapsed)$|^(?:time|timestamp|date|t)[ _]*[(\[]|^(?:time|timestamp)_(?:s|ms|us|ns|sec|utc)$|[_ ](?:date|time|timestamp)$|^date[_ ]|^unix`)
	// axisName is a time's name that no measurement has. T is a temperature.
	axisName = regexp.MustCompile(`^t$|(?i)^(?:time|timestamp|datetime|date|year)(?:$|[ _]*[(\[]|_(?:s|ms|us|ns|sec|utc)$)`)
	// oddDate is a day, a month's name and a year, or else a year and more numbers.
	oddDate      = regexp.MustCompile(`^(?:\pL+\W+){0,2}\d\d?\W+[\pL\d: ]+\W+[12]\d{3}\b|^(?:19|20)\d\d\D{1,2}\d\d?\D{1,2}\d`)
	calendarName = regexp.MustCompile(`(?i)date|datum|fecha|month`)
)

func isTimeName(name string) bool { return timeName.MatchString(name) }

// datePart is a part of a date that can have a column of its own, and its range.
type datePart struct {
	name      *regexp.Regexp
	low, high float64
}

var dateParts = [...]datePart{
	{regexp.MustCompile(`(?i)^(?:year|yr|yyyy|jahr|ann[ée]e|a[ñn]o)$`), 1, 9999},
	{regexp.MustCompile(`(?i)^(?:month|mon?|mm|monat|mois|m[eê]s)$`), 1, 12},
	{regexp.MustCompile(`(?i)^(?:day|dy|dd|tag|jour|d[ií]a)$`), 1, 31},
	{regexp.MustCompile(`(?i)^(?:hour|hr|hh|stunde|heure|hora)$`), 0, 24},
	{regexp.MustCompile(`(?i)^minute$`), 0, 59},
	{regexp.MustCompile(`(?i)^second$`), 0, 60},
}

// periodLayouts gives, by a column's name, the layouts of a year's parts that
// are not months.
var periodLayouts = map[string]string{"quarter": quarterLayout, "qtr": quarterLayout, "week": weekLayout}

// isCalendar reports whether a column only repeats what a date says.
func isCalendar(c *column) bool {
	return slices.Contains([]string{"year", "quarter", "month", "week", "day", "weekday", "hour", "minute"}, strings.ToLower(c.name))
}

// clock reads the time stamp of a row from one column or several: a number; a
// Unix time; a date, perhaps with a time of day, or an hour and so on, beside it; or the parts of a date.
type clock struct {
	columns []*column
	zone    *time.Location
	unix    bool
	ticks   float64 // to the second, as the size of the first Unix time shows
}

// findClock chooses the columns of the time axis. Without profiles, a numeric
// one must be named.
func (r *roles) findClock(profiles map[*column]*profile) error {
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
			names = append(names, c.name)
			if p := profiles[c]; (c.guessed || p != nil && p.isUnixAxis()) && !isTimeName(c.name) {
				r.notice("%s is read as the time; if it is data, name it in %s", quote(c.name), optColumns)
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
		if c.kind == textual && len(r.clock.columns) != 1 {
			return notDate(c)
		}
		r.clock.columns, r.schema.Time = append(r.clock.columns, c), append(r.schema.Time, c.name)
	}
	if first := r.clock.columns[0]; len(names) > len(dateParts) || first.kind == dated && len(names) > 4 {
		return fmt.Errorf("the time columns are %s; want a date, a date and a time, or year, month, day and so on", quoteAll(names))
	}
	if first := r.clock.columns[0]; len(names) == 1 && first.kind != dated {
		if o.Schema != nil && o.Schema.Step != nil {
			r.clock.unix = o.Schema.Step.Unit != Number
		} else if p := profiles[first]; p != nil {
			r.clock.unix = p.beat.kept()
		}
	}
	return nil
}

func notDate(c *column) error {
	return &CellError{c.firstText.Line, c.name, c.firstText.Cell, "is not a known spelling of a date; write it as 2024-01-31, or give " + optNoTime.Is(true)}
}

// checkNoClock refuses dates that cannot be read, since the rows might be out
// of order or have gaps.
func (r *roles) checkNoClock() error {
	for _, c := range r.columns {
		if cell := c.firstText.Cell; c.kind == textual && r.isFree(c) &&
			(isTimeName(c.name) && countDigits(cell) > 1 || c.index == 0 && len(c.texts) > 1 && oddDate.MatchString(cell)) {
			return notDate(c)
		}
	}
	if s := r.options.Schema; s != nil && s.Step != nil {
		r.notice("there is no time column, so the rows are taken to be %v apart", s.Step)
	}
	return nil
}

func (r *roles) likelyClock(profiles map[*column]*profile) []*column {
	model := r.options.Schema
	isOpen := func(c *column) bool { // a model with no axis has passed over the columns that it saw
		return r.isFree(c) && (model == nil || model.Time != nil || !model.had(c.name))
	}
	first := func(test func(*column) bool) []*column {
		if at := slices.IndexFunc(r.columns, func(c *column) bool { return test(c) && isOpen(c) }); at >= 0 {
			return []*column{r.columns[at]}
		}
		return nil
	}
	part := func(i int) []*column {
		return first(func(c *column) bool {
			return dateParts[i].name.MatchString(c.name) && (c.kind == numeric || i == 1 && c.kind == textual)
		})
	}
	isDate := func(c *column) bool { return c.kind == dated && c.dates.layout != clockOnly }
	times := first(func(c *column) bool { return c.kind == dated && !isDate(c) })
	var date []*column
	for _, test := range []func(*column) bool{
		func(c *column) bool { return isTimeName(c.name) && !c.constant }, // not the date of the export
		func(c *column) bool { return isTimeName(c.name) },
		func(*column) bool { return true },
	} {
		if date == nil {
			date = first(func(c *column) bool { return isDate(c) && !c.guessed && test(c) })
		}
	}
	parts := func(from int) (list []*column) {
		for i := from; i < len(dateParts) && len(list) == i-from; i++ {
			list = append(list, part(i)...)
		}
		return list
	}
	switch {
	case date != nil && times != nil && !date[0].dates.format.clock:
		return append(date, times...)
	case date != nil && date[0].repeats && !date[0].dates.format.clock:
		return append(date, parts(3)...)
	case date != nil:
		return date
	}
	if date = parts(0); len(date) == 1 {
		date = append(date, first(func(c *column) bool { return periodLayouts[strings.ToLower(c.name)] != "" && c.kind != empty })...)
	}
	if len(date) > 1 {
		return date
	}
	if times != nil {
		return times
	}
	others := slices.ContainsFunc(r.columns, func(c *column) bool { return c.kind == numeric && !isTimeName(c.name) })
	if named := first(func(c *column) bool {
		p := profiles[c]
		return others && c.kind == numeric && p != nil && (isTimeName(c.name) && p.isOrdered() || axisName.MatchString(c.name) && p.changes > 0)
	}); named != nil {
		return named
	}
	return first(func(c *column) bool {
		return (c.guessed || profiles[c] != nil && profiles[c].isUnixAxis()) &&
			slices.ContainsFunc(r.columns, func(other *column) bool { return other != c && (other.kind == numeric || other.kind == empty) })
	})
}

// name is the heading of the time column in results.
func (k *clock) name() string {
	if len(k.columns) > 1 && k.columns[0].kind != dated {
		return "date"
	}
	if k.columns[0].unnamed {
		return "time"
	}
	return k.columns[0].name
}

func (k *clock) hasDates() bool {
	return len(k.columns) > 1 || k.columns[0].kind == dated || k.unix
}

// format returns how to write the stamps, given the cells read so far.
func (k *clock) format() stampFormat {
	f := stampFormat{date: time.DateOnly, between: " ", clock: len(k.columns) > 3, seconds: true}
	switch first := k.columns[0]; {
	case first.kind == dated:
		if f = first.dates.format; len(k.columns) > 1 {
			f.clock, f.seconds = true, k.columns[1].kind != dated || k.columns[1].dates.format.seconds
			f.offset = k.columns[1].kind == dated && k.columns[1].dates.format.offset
		}
	case len(k.columns) == 1:
		return stampFormat{ticks: k.ticks}
	case len(k.columns) == 2:
		f.date = cmp.Or(periodLayouts[strings.ToLower(k.columns[1].name)], "2006-01")
	}
	return f
}

// trail is the latest stamp of a series, and which way its stamps run.
type trail struct {
	last             stamp
	started, falling bool
}

// read returns the stamp of a parsed row, and moves its series' trail on.
func (k *clock) read(row []float64, t *trail) (stamp, error) {
	s, err := k.combine(row)
	if err != nil {
		return s, err
	}
	if first := k.columns[0]; first.kind == dated && first.dates.layout == clockOnly && t.started {
		s.wall += secondsPerDay * math.Round((t.last.wall-s.wall)/secondsPerDay) // past midnight
	}
	switch {
	case k.zone == nil || !k.hasDates():
	case !math.IsNaN(s.offset):
		s = atInstant(k.zone, s.instant())
	default:
		// The hour that comes twice is told apart by the order of the rows.
		early, late := atWall(k.zone, s.wall)
		if s = early; t.started && (t.falling && late.instant() < t.last.instant() || !t.falling && early.instant() <= t.last.instant()) {
			s = late
		}
	}
	*t = trail{s, true, t.started && s.instant() < t.last.instant()}
	return s, nil
}

func (k *clock) combine(row []float64) (stamp, error) {
	for _, c := range k.columns {
		if math.IsNaN(row[c.slot]) {
			return stamp{}, &CellError{int(row[0]), c.name, "", "is no time stamp; every row needs one"}
		}
	}
	first := k.columns[0]
	s := stamp{row[first.slot], math.NaN()}
	if first.kind != dated {
		if len(k.columns) > 1 {
			return k.fromParts(row)
		}
		if k.unix {
			if k.ticks == 0 {
				k.ticks = max(ticksOf(s.wall), 1)
			}
			s = stamp{s.wall / k.ticks, 0}
		}
		return s, nil
	}
	if s.offset = row[first.slot+1]; int(row[0]) < first.dates.swapped {
		s.wall = swapDayAndMonth(s.wall)
	}
	for i, c := range k.columns[1:] {
		if c.kind == dated {
			s = stamp{s.wall + row[c.slot], row[c.slot+1]}
		} else {
			s.wall += [...]float64{3600, 60, 1}[i] * row[c.slot]
		}
	}
	return s, nil
}

func (k *clock) fromParts(row []float64) (stamp, error) {
	impossible := func(c *column) error {
		return &CellError{int(row[0]), c.name, c.text(row), "is not a possible part of a date"}
	}
	if period := k.columns[1]; periodLayouts[strings.ToLower(period.name)] != "" {
		layout := periodLayouts[strings.ToLower(period.name)]
		t, ok := parseDate(layout, k.columns[0].text(row)+strings.ToUpper(layout[:1])+strings.TrimLeft(period.text(row), "QWqw"))
		if !ok {
			return stamp{}, impossible(period)
		}
		return stamp{float64(t.Unix()), math.NaN()}, nil
	}
	parts := [len(dateParts)]int{1, 1, 1}
	for i, c := range k.columns {
		v := row[c.slot]
		if c.kind == textual {
			v = float64(monthNumber(strings.TrimSuffix(c.text(row), ".")))
		}
		parts[i] = int(v)
		lastDay := i != 2 || time.Date(parts[0], time.Month(parts[1]), parts[2], 0, 0, 0, 0, time.UTC).Day() == parts[2]
		if v != math.Trunc(v) || v < dateParts[i].low || v > dateParts[i].high || !lastDay {
			return stamp{}, impossible(c)
		}
	}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, time.UTC)
	return stamp{float64(t.Unix()), math.NaN()}, nil
}
