package series

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/series/internal/calendar"
)

// A row's local time is what its clock showed: the stamp as it was written, or in the
// table's Zone if it has one. It is given as a time in UTC that has the same fields.

// place is where a row stands on an axis of dates. Its step is nil on any other axis.
type place struct {
	stamp calendar.Stamp
	step  *Step
	zone  *time.Location
}

func (r *roles) placeOf(stamp calendar.Stamp, step *Step) place {
	if r.clock == nil || !r.clock.hasDates() || step == nil || step.Unit != Seconds && step.Unit != Days || r.clock.isTimeOfDay() {
		return place{}
	}
	return place{stamp, step, r.clock.zone}
}

// after returns the local time some steps later.
func (p place) after(steps int) time.Time {
	return calendar.WallTime(p.step.After(p.stamp, steps, calendar.MonthDay{}, p.zone).Wall)
}

// LocalTime returns what the clock showed some steps before the row. It is false unless
// the row's series is [Series.Dated].
func (r *Row) LocalTime(back int) (time.Time, bool) {
	if r.place.step == nil {
		return time.Time{}, false
	}
	return r.place.after(-back), true
}

// Dated reports whether the rows have dates, and a step of seconds, days or weeks.
func (s *Series) Dated() bool { return s.table.roles.placeOf(s.last, s.Step).step != nil }

// LocalTimes returns what the clock showed at the rows from one index up to another, which
// may lie past the end. An absent stamp is counted back from the next row, as in a [Stream].
func (s *Series) LocalTimes(from, to int) ([]time.Time, error) {
	if !s.Dated() || from < 0 || from > to {
		return nil, errors.New("series: those rows have no dates")
	}
	times, row := make([]time.Time, 0, to-from), from
	fillTo := func(end int, stamp calendar.Stamp, stampRow int) {
		at := s.table.roles.placeOf(stamp, s.Step)
		for next := from + len(times); next < min(end, to); next++ {
			times = append(times, at.after(next-stampRow))
		}
	}
	// Absent rows at the end of the range need the row that follows them.
	for row < s.Len && len(times) < to-from {
		err := s.table.rows.Range(context.Background(), s.start+row, s.start+min(max(to, row+256), s.Len), func(stored []float64) error {
			if stored[lineSlot] != 0 {
				fillTo(row+1, stampOf(stored), row)
			}
			row++
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	fillTo(to, s.last, s.Len-1)
	return times, nil
}

// Holidays is the days off in some place. Model files hold it as JSON, so its keys never change.
type Holidays struct {
	Name string `json:"name"`
	// FirstYear and LastYear bound the years that the list covers.
	FirstYear int `json:"first_year"`
	LastYear  int `json:"last_year"`
	// Days count from 1 January 1970, and are in order.
	Days []int `json:"days"`
}

func dayOf(t time.Time) int {
	_, offset := t.Zone()
	return int(math.Floor(float64(t.Unix()+int64(offset)) / calendar.SecondsPerDay))
}

// Add makes a date a holiday.
func (h *Holidays) Add(date time.Time) {
	if at, found := slices.BinarySearch(h.Days, dayOf(date)); !found {
		h.Days = slices.Insert(h.Days, at, dayOf(date))
	}
}

// Has reports whether a time falls on a holiday, by its own clock. A nil list has none.
func (h *Holidays) Has(t time.Time) (bool, error) {
	if h == nil {
		return false, nil
	}
	if t.Year() < h.FirstYear || t.Year() > h.LastYear {
		return false, fmt.Errorf("the holidays of %s are known from %d to %d, and not in %d", h.Name, h.FirstYear, h.LastYear, t.Year())
	}
	_, found := slices.BinarySearch(h.Days, dayOf(t))
	return found, nil
}
