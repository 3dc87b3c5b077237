package parse

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/series/internal/calendar"
)

const (
	// firstShortYear starts the century of two-digit years. Tables are of the past.
	firstShortYear = 1940
	daysTo1904     = 1462 // in a spreadsheet's count from 1900
	// Layouts beside those of package time.
	serialLayout = "serial" // a spreadsheet's count of days
	dottedMonth  = "2006.01"
)

// dateLayouts are the spellings of a date once plainDate has dropped its
// punctuation. Those that start with a day or a month number are listed day first.
var dateLayouts = []string{
	"2006 1 2", "2 1 2006", "2 1 06", "2006 1", "1 2006", "2006 M 1",
	"2 Jan 2006", "2 Jan 06", "Jan 2 2006", "Jan 2 06", "2006 Jan 2", "Jan 2006", "2006 Jan", "Jan 06",
	calendar.QuarterLayout, calendar.WeekLayout,
}

var (
	dateWords = regexp.MustCompile(`\d+|\pL+`)
	dateShape = regexp.MustCompile(`^(?:\pL+\.?,? )?(?:\d{1,4}[-/.]\d\d?(?:[-/.]\d{1,4})?|\d\d?/\d{4}|` +
		`(?:\d{1,4}(?:st|nd|rd|th|\.)?[- /]?)?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?(?:[- /]?\d{1,4}(?:st|nd|rd|th)?)?(?:,? \d{4})?|` +
		`\d{4}[- ]?[QWM]\d\d?|Q\d[- /]\d{4}|\d{4}年\d\d?月(?:\d\d?日)?)?(?:[T ,_]*\d\d?:\d\d[\d:.]* ?(?i:[ap]m)? ?(?:[A-Z]{1,4}|[-+][\d:]+)?)?$`)
	// Fillers are the words of a date that do not change its value.
	Fillers = strings.Fields("mon tue wed thu fri sat sun monday tuesday wednesday thursday friday saturday sunday st nd rd th of t 年 月 日")
	months  = strings.Fields("january february march april may june july august september october november december")
)

// LooksLikeDate reports whether a cell has the shape of a date or a time of day.
func LooksLikeDate(cell string) bool { return CountDigits(cell) > 1 && dateShape.MatchString(cell) }

// respellings move a time of day to the end of its cell, and give it colons.
var respellings = map[*regexp.Regexp]string{
	regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)([T_ ])(\d\d)(\d\d)(\d\d[\d.]*(?:Z|[-+][\d:]+)?)$`): "$1-$2-$3$4$5:$6:$7", // 20240131T093000Z
	regexp.MustCompile(`^(\d{4}-\d\d-\d\d[T ]\d\d)(Z|[-+][\d:]+)?$`):                                "$1:00$2",            // 2024-01-31T09
	regexp.MustCompile(`^(\pL+ \pL+) +(\d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$`):                  "$1 $2 $4 $3",        // Wed Jan 31 09:30:00 2024
	regexp.MustCompile(`^(\d.*:\d\d[\d.]*) ([-+]\d{4}) [A-Z]{3,5}$`):                                "$1$2",               // 09:30:00 +0100 CET
}

// Respell returns a cell in a spelling that a DateReader takes.
func Respell(cell string) string {
	for form, usual := range respellings { // no cell has two of the forms
		if form.MatchString(cell) {
			return form.ReplaceAllString(cell, usual)
		}
	}
	return cell
}

// MonthNumber returns 1 to 12 for a month's name or its abbreviation, or else 0.
func MonthNumber(word string) int {
	word = strings.ToLower(word)
	return 1 + slices.IndexFunc(months, func(month string) bool { return len(word) >= 3 && strings.HasPrefix(month, word) })
}

// plainDate returns the numbers and words of a date that matter, with a space between.
func plainDate(date string) string {
	var words []string
	for _, word := range dateWords.FindAllString(date, -1) {
		if month := MonthNumber(word); month > 0 {
			word = months[month-1][:3]
		}
		if !slices.Contains(Fillers, strings.ToLower(word)) {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

// SerialTime reads a spreadsheet's count of days, from 1900 or from 1904.
func SerialTime(cell string, from1904 bool) (time.Time, bool) {
	days, err := strconv.ParseFloat(cell, 64)
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	if from1904 {
		epoch = epoch.AddDate(0, 0, daysTo1904)
	} else if days < 61 { // spreadsheets take 1900 for a leap year
		epoch = epoch.AddDate(0, 0, 1)
	}
	whole, part := math.Modf(days)
	return epoch.AddDate(0, 0, int(whole)).Add(time.Duration(part * 24 * float64(time.Hour))), err == nil && days >= 0 && days < 3e6
}

// Date reads a date in one layout.
func Date(layout, date string) (time.Time, bool) {
	var year, part int
	switch layout {
	case calendar.ClockOnly:
		return time.Unix(0, 0).UTC(), date == ""
	case serialLayout:
		t, ok := SerialTime(date, false)
		return t.Round(time.Second), ok
	case calendar.QuarterLayout:
		_, err := fmt.Sscanf(plainDate(date)+"\n", "%d Q %d\n", &year, &part)
		if err != nil {
			_, err = fmt.Sscanf(plainDate(date)+"\n", "Q %d %d\n", &part, &year)
		}
		return time.Date(year, time.Month(3*part-2), 1, 0, 0, 0, 0, time.UTC), err == nil && part >= 1 && part <= 4
	case dottedMonth:
		t, err := time.Parse(layout, date)
		return t, err == nil
	case calendar.WeekLayout:
		if len(date) == 6 && CountDigits(date) == 6 {
			date = date[:4] + "W" + date[4:]
		}
		_, err := fmt.Sscanf(plainDate(date)+"\n", "%d W %d\n", &year, &part)
		fourth := time.Date(year, 1, 4, 0, 0, 0, 0, time.UTC) // always in week 1
		monday := fourth.AddDate(0, 0, 7*(part-1)-(int(fourth.Weekday())+6)%7)
		_, week := monday.ISOWeek()
		return monday, err == nil && week == part
	case "2006 1 2":
		if t, err := time.Parse(time.DateOnly, date); err == nil {
			return t, true
		}
	}
	t, err := time.Parse(layout, plainDate(date))
	if t.Year() >= firstShortYear+100 && !strings.Contains(layout, "2006") {
		t = t.AddDate(-100, 0, 0)
	}
	return t, err == nil
}

var clockLayouts = []string{
	"15:04:05", "15:04", "15:04:05Z07:00", "15:04Z07:00", "15:04:05Z0700", "15:04Z0700", "15:04:05Z07", "15:04Z07",
	"3:04:05PM", "3:04PM", "3:04:05PMZ07:00", "3:04PMZ07:00",
}

var zoneName = regexp.MustCompile(`[A-Z]{2,3}T$`)

// splitClock cuts a cell before its time of day, if it has one.
func splitClock(cell string) (date, clock string) {
	at := strings.IndexByte(cell, ':')
	if at < 0 {
		return cell, ""
	}
	for least := max(at-2, 0); at > least && IsDigit(cell[at-1]); {
		at--
	}
	return strings.TrimRight(cell[:at], "T ,_"), cell[at:]
}

// DateReader reads the cells of one column, all in one layout.
type DateReader struct {
	Layout string
	// Other is the month-first twin of the layout while every date has fitted both.
	Other string
	Order DateOrder // once it is known
	// Swapped is the line before which the dates were read in the wrong order.
	Swapped int
	// DoubtLine and doubtCell are the first cell that has two meanings.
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
	if ok && len(d.days) < mostDays {
		d.days[strings.Clone(date)] = float64(t.Unix())
	}
	return float64(t.Unix()), ok
}

const mostDays = 40_000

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

// SwapDayAndMonth returns a wall time as the other order of its date gives it.
func SwapDayAndMonth(wall float64) float64 {
	day := math.Floor(wall/calendar.SecondsPerDay) * calendar.SecondsPerDay
	t := calendar.WallTime(day)
	return float64(time.Date(t.Year(), time.Month(t.Day()), int(t.Month()), 0, 0, 0, 0, time.UTC).Unix()) + wall - day
}

var (
	timeName     = regexp.MustCompile(`(?i)^(?:t|ts|ds|dt|time|timestamp|datetime|date|datum|fecha|zeit|epoch|period|year|jahr|quarter|month|week|day|hour|minute|sec(?:ond)?s?|elapsed)$|^(?:time|timestamp|date|t)[ _]*[(\[]|^(?:time|timestamp)_(?:s|ms|us|ns|sec|utc)$|[_ ](?:date|time|timestamp)$|^date[_ ]|^unix`)
	calendarName = regexp.MustCompile(`(?i)date|datum|fecha|month`)
)

// IsTimeName reports whether a column of that name is likely to hold times.
func IsTimeName(name string) bool { return timeName.MatchString(name) }

// DateOrder says what comes first in a date.
type DateOrder string

// The orders of a date.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
	YearFirst  DateOrder = "ymd" // needed only for a year of two digits
)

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
