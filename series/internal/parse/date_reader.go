package parse

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/series/internal/calendar"
)

// DateReader reads the cells of one column, all in one layout.
type DateReader struct {
	Layout string
	// Other is the month-first twin of the layout while every date has fitted both.
	Other string
	Order DateOrder // once it is known
	// Swapped is the line before which the dates were read in the wrong order.
	Swapped int
	// DoubtLine and DoubtCell are the first cell that has two meanings.
	DoubtLine int
	DoubtCell string

	From1904 bool // a count of days starts then

	clock  string // the layout that last fitted
	Format calendar.Format

	lastDate string
	lastDay  float64
	days     map[string]float64 // of the dates so far, which each series of a long table repeats
}

// NewDateReader returns a reader for the layout that most cells fit, or nil.
func NewDateReader(name string, cells []string, order DateOrder) *DateReader {
	layouts := slices.Concat(dateLayouts, []string{calendar.ClockOnly})
	if !slices.ContainsFunc(cells, LooksLikeDate) {
		layouts = nil
	}
	var numeric []string
	if IsTimeName(name) || name == "" {
		numeric = numericDateLayouts(name, cells)
	}
	best, most := "", len(cells)/2
	for _, layout := range slices.Concat(numeric, layouts) {
		fits := 0
		for _, cell := range cells {
			date, clock := splitClock(cell)
			_, ok := Date(layout, date)
			if twin := monthFirst(layout); !ok && twin != "" {
				_, ok = Date(twin, date)
			}
			if ok && (clock == "" || LooksLikeDate(cell) || IsDigit(clock[0])) && (LooksLikeDate(date) || layout == calendar.ClockOnly || slices.Contains(numeric, layout)) {
				fits++
			}
		}
		if fits > most {
			best, most = layout, fits
		}
	}
	if best == "" {
		return nil
	}
	if order == YearFirst && best == "2 1 06" {
		return &DateReader{Layout: "06 1 2", Order: order, clock: clockLayouts[0], Format: formatOf(best, cells[0])}
	}
	d := &DateReader{Layout: best, Other: monthFirst(best), clock: clockLayouts[0], Format: formatOf(best, cells[0])}
	if order == "" && strings.Count(cells[0], ".") >= 2 {
		order = DayFirst // nobody writes the month first with dots
	}
	if d.Other != "" && order != "" && order != YearFirst {
		d.Settle(order)
	}
	return d
}

// numericDateLayouts returns the layouts of dates that look like numbers, if
// every cell is in a likely range for one.
func numericDateLayouts(name string, cells []string) []string {
	within := func(low, high float64) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool {
			v, err := strconv.ParseFloat(cell, 64)
			return err == nil && (v < low || v >= high)
		})
	}
	fit := func(layout string) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { _, ok := Date(layout, cell); return !ok && IsNumber(cell) })
	}
	if strings.EqualFold(name, "week") && within(1800_00, 2100_00) && fit(calendar.WeekLayout) {
		return []string{calendar.WeekLayout}
	}
	if calendarName.MatchString(name) && within(1800, 2100) && fit(dottedMonth) {
		return []string{dottedMonth}
	}
	for _, layout := range []string{"200601", "20060102", "2006010215", "200601021504", "20060102150405"} {
		scale := math.Pow10(len(layout) - 4)
		if within(1800*scale, 2100*scale) && (name != "" || len(layout) == 8) && fit(layout) {
			return []string{layout}
		}
	}
	if calendarName.MatchString(name) && within(10_000, 80_000) {
		return []string{serialLayout}
	}
	return nil
}

func monthFirst(layout string) string {
	if year, ok := strings.CutPrefix(layout, "2 1 "); ok {
		return "1 2 " + year
	}
	return ""
}

// Settle fixes whether the day or the month comes first.
func (d *DateReader) Settle(order DateOrder) {
	if order == MonthFirst {
		d.Layout = d.Other
	}
	d.Other, d.Order, d.lastDate, d.days = "", order, "", nil
}

// Read returns the stamp in a tidy cell. Its offset is NaN if it gives none.
func (d *DateReader) Read(cell string, line int) (calendar.Stamp, bool) {
	date, clock := splitClock(cell)
	if date != d.lastDate || date == "" {
		day, ok := d.days[date]
		if !ok {
			if day, ok = d.readDay(date, cell, line); !ok {
				return calendar.Stamp{}, false
			}
		}
		d.lastDate, d.lastDay = date, day
	}
	if clock == "" {
		return calendar.At(d.lastDay), true
	}
	s, ok := d.readClock(clock)
	s.Wall += d.lastDay
	return s, ok
}

// readDay parses a cell's date, and learns from it whether the day comes first.
func (d *DateReader) readDay(date, cell string, line int) (float64, bool) {
	t, ok := Date(d.Layout, date)
	if d.From1904 && d.Layout == serialLayout {
		t = t.AddDate(0, 0, daysTo1904)
	}
	if d.Other != "" {
		switch twin, fits := Date(d.Other, date); {
		case ok && !fits:
			d.Settle(DayFirst)
		case fits && !ok:
			d.Settle(MonthFirst)
			t, ok, d.Swapped = twin, true, line
		case ok && d.DoubtLine == 0 && !twin.Equal(t):
			d.DoubtLine, d.DoubtCell = line, cell
		}
	}
	if d.days == nil {
		d.days = map[string]float64{}
	}
	if ok && len(d.days) < maxCachedDays {
		d.days[strings.Clone(date)] = float64(t.Unix())
	}
	return float64(t.Unix()), ok
}

const maxCachedDays = 40_000

func (d *DateReader) readClock(clock string) (calendar.Stamp, bool) {
	if seconds, ok := plainClock(clock); ok {
		d.Format.Clock, d.Format.Seconds = true, true
		return calendar.At(seconds), true
	}
	t, err := time.ParseInLocation(d.clock, clock, time.UTC)
	days := 0.0
	if err != nil {
		clock = strings.NewReplacer(" ", "", "UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z").Replace(strings.ToUpper(clock))
		clock = zoneName.ReplaceAllString(clock, "") // CST means three things
		if rest, ok := strings.CutPrefix(clock, "24:00"); ok {
			clock, days = "00:00"+rest, 1
		}
	}
	for i := 0; err != nil; i++ {
		if i == len(clockLayouts) {
			return calendar.Stamp{}, false
		}
		d.clock = clockLayouts[i]
		t, err = time.ParseInLocation(d.clock, clock, time.UTC)
	}
	hour, minute, second := t.Clock()
	s := calendar.At(days*calendar.SecondsPerDay + float64(3600*hour+60*minute+second) + float64(t.Nanosecond())/1e9)
	if strings.Contains(d.clock, "Z") {
		_, offset := t.Zone()
		s.Offset, d.Format.Offset = float64(offset), true
	}
	d.Format.Clock = true
	d.Format.Seconds = d.Format.Seconds || strings.Contains(d.clock, ":05")
	return s, true
}

var clockLayouts = []string{
	"15:04:05", "15:04", "15:04:05Z07:00", "15:04Z07:00", "15:04:05Z0700", "15:04Z0700", "15:04:05Z07", "15:04Z07",
	"3:04:05PM", "3:04PM", "3:04:05PMZ07:00", "3:04PMZ07:00",
}

var zoneName = regexp.MustCompile(`[A-Z]{2,3}T$`)

// plainClock reads hh:mm:ss, on which time.Parse would spend as long as the
// rest of a row takes.
func plainClock(clock string) (seconds float64, ok bool) {
	if len(clock) != 8 || clock[2] != ':' || clock[5] != ':' {
		return 0, false
	}
	for i := 0; i < 8; i += 3 {
		if !IsDigit(clock[i]) || clock[i] > '5' || !IsDigit(clock[i+1]) {
			return 0, false
		}
		seconds = 60*seconds + float64(10*(clock[i]-'0')+clock[i+1]-'0')
	}
	return seconds, seconds < calendar.SecondsPerDay
}

func formatOf(layout, cell string) calendar.Format {
	f := calendar.Format{Date: time.DateOnly, Between: " "}
	switch layout {
	case calendar.QuarterLayout, calendar.WeekLayout, calendar.ClockOnly:
		f.Date = layout
	case "2006 1", "1 2006", "2006 M 1", "Jan 2006", "2006 Jan", "Jan 06", "200601", dottedMonth:
		f.Date = "2006-01"
	}
	if date, clock := splitClock(cell); clock != "" && cell[len(date)] == 'T' {
		f.Between = "T"
	}
	return f
}
