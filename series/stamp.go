package series

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// stamp is a point on a time axis. For a date, wall is the seconds from 1970 on
// the clock that was written down, and offset how far that clock is ahead of
// UTC, or NaN if that is unknown. For a numeric axis, wall is the number.
type stamp struct{ wall, offset float64 }

// instant is the stamp on a clock that never changes.
func (s stamp) instant() float64 {
	if math.IsNaN(s.offset) {
		return s.wall
	}
	return s.wall - s.offset
}

// wallTime returns a time whose fields are those of a wall clock, to the microsecond.
func wallTime(wall float64) time.Time {
	whole := math.Floor(wall)
	return time.Unix(int64(whole), 1000*int64(math.Round(1e6*(wall-whole)))).UTC()
}

func offsetAt(zone *time.Location, instant float64) float64 {
	_, offset := wallTime(instant).In(zone).Zone()
	return float64(offset)
}

// atInstant returns the stamp that a zone's clocks show at an instant.
func atInstant(zone *time.Location, instant float64) stamp {
	offset := offsetAt(zone, instant)
	return stamp{instant + offset, offset}
}

// atWall returns the first and last time that a zone's clocks show wall. They
// differ in the hour that comes twice in autumn.
func atWall(zone *time.Location, wall float64) (early, late stamp) {
	early, late = stamp{wall, offsetAt(zone, wall-secondsPerDay)}, stamp{wall, offsetAt(zone, wall+secondsPerDay)}
	if offsetAt(zone, early.instant()) != early.offset {
		return late, late
	}
	if offsetAt(zone, late.instant()) != late.offset {
		return early, early
	}
	return early, late
}

// stampFormat writes stamps in ISO 8601, in as much detail as the table had.
type stampFormat struct {
	date                   string // a layout, or empty for a numeric axis
	between                string // the date and the clock
	clock, seconds, offset bool
	ticks                  float64 // to the second, if they are to stay Unix times
}

func formatOf(layout, cell string) stampFormat {
	f := stampFormat{date: time.DateOnly, between: " "}
	switch layout {
	case quarterLayout, weekLayout, clockOnly:
		f.date = layout
	case "2006 1", "1 2006", "2006 M 1", "Jan 2006", "2006 Jan", "Jan 06", "200601", dottedMonth:
		f.date = "2006-01"
	}
	if date, clock := splitClock(cell); clock != "" && cell[len(date)] == 'T' {
		f.between = "T"
	}
	return f
}

func (f stampFormat) text(s stamp) string {
	if f.ticks > 0 {
		whole, part := math.Modf(s.instant())
		return strconv.FormatFloat(whole*f.ticks+math.Round(1e6*part)*f.ticks/1e6, 'f', -1, 64)
	}
	if f.date == "" {
		return strconv.FormatFloat(s.wall, 'f', -1, 64)
	}
	t := wallTime(s.wall)
	switch f.date {
	case quarterLayout:
		return fmt.Sprintf("%d-Q%d", t.Year(), (t.Month()+2)/3)
	case weekLayout:
		year, week := t.ISOWeek()
		return fmt.Sprintf("%d-W%02d", year, week)
	}
	layout := f.date
	if f.clock || math.Mod(s.wall, secondsPerDay) != 0 {
		if layout += f.between + "15:04"; f.seconds || !f.clock || math.Mod(s.wall, 60) != 0 {
			layout += ":05.999999"
		}
		if f.offset && !math.IsNaN(s.offset) {
			t, layout = wallTime(s.instant()).In(time.FixedZone("", int(s.offset))), layout+"Z07:00"
		}
	}
	return t.Format(strings.TrimPrefix(layout, clockOnly+f.between))
}
