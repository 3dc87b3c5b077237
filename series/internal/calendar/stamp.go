// Package calendar finds the step of a time axis, and continues it.
package calendar

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// SecondsPerDay is the length of a day on the wall clock.
const SecondsPerDay = 86400

// Layouts of a date beside those of package time.
const (
	QuarterLayout = "quarter"
	WeekLayout    = "week"
	ClockOnly     = "clock"
)

// Stamp is a point on a time axis. For a date, wall is the seconds from 1970 on
// the clock that was written down, and offset how far that clock is ahead of
// UTC, or NaN if that is unknown. For a numeric axis, wall is the number.
type Stamp struct{ Wall, Offset float64 }

// At returns a stamp whose offset is unknown.
func At(wall float64) Stamp { return Stamp{wall, math.NaN()} }

// Instant is the stamp on a clock that never changes.
func (s Stamp) Instant() float64 {
	if math.IsNaN(s.Offset) {
		return s.Wall
	}
	return s.Wall - s.Offset
}

// WallTime returns a time whose fields are those of a wall clock, to the microsecond.
func WallTime(wall float64) time.Time {
	whole := math.Floor(wall)
	return time.Unix(int64(whole), 1000*int64(math.Round(1e6*(wall-whole)))).UTC()
}

func midnight(wall float64) float64 { return math.Floor(wall/SecondsPerDay) * SecondsPerDay }

func offsetAt(zone *time.Location, instant float64) float64 {
	_, offset := WallTime(instant).In(zone).Zone()
	return float64(offset)
}

// AtInstant returns the stamp that a zone's clocks show at an instant.
func AtInstant(zone *time.Location, instant float64) Stamp {
	offset := offsetAt(zone, instant)
	return Stamp{instant + offset, offset}
}

// AtWall returns the first and last time that a zone's clocks show wall. They
// differ in the hour that comes twice in autumn.
func AtWall(zone *time.Location, wall float64) (early, late Stamp) {
	early, late = Stamp{wall, offsetAt(zone, wall-SecondsPerDay)}, Stamp{wall, offsetAt(zone, wall+SecondsPerDay)}
	if offsetAt(zone, early.Instant()) != early.Offset {
		return late, late
	}
	if offsetAt(zone, late.Instant()) != late.Offset {
		return early, early
	}
	return early, late
}

// Format writes stamps in ISO 8601, in as much detail as the table had.
type Format struct {
	Date                   string // a layout, or empty for a numeric axis
	Between                string // the date and the clock
	Clock, Seconds, Offset bool
	Ticks                  float64 // to the second, if they are to stay Unix times
}

// Text writes a stamp.
func (f Format) Text(s Stamp) string {
	if f.Ticks > 0 {
		whole, part := math.Modf(s.Instant())
		return strconv.FormatFloat(whole*f.Ticks+math.Round(1e6*part)*f.Ticks/1e6, 'f', -1, 64)
	}
	if f.Date == "" {
		return strconv.FormatFloat(s.Wall, 'f', -1, 64)
	}
	t := WallTime(s.Wall)
	switch f.Date {
	case QuarterLayout:
		return fmt.Sprintf("%d-Q%d", t.Year(), (t.Month()+2)/3)
	case WeekLayout:
		year, week := t.ISOWeek()
		return fmt.Sprintf("%d-W%02d", year, week)
	}
	layout := f.Date
	if f.Clock || math.Mod(s.Wall, SecondsPerDay) != 0 {
		layout += f.Between + "15:04"
		if f.Seconds || !f.Clock || math.Mod(s.Wall, 60) != 0 {
			layout += ":05.999999"
		}
		if f.Offset && !math.IsNaN(s.Offset) {
			t, layout = WallTime(s.Instant()).In(time.FixedZone("", int(s.Offset))), layout+"Z07:00"
		}
	}
	return t.Format(strings.TrimPrefix(layout, ClockOnly+f.Between))
}
