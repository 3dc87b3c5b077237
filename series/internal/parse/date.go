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
