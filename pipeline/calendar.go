package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/series"
)

// ReadsCalendar reports whether the graph reads the columns of [auto.CalendarRow] after the
// drivers. They come from each row's local time and the model's Holidays, and are never scaled.
func (m *Model) ReadsCalendar() bool { return m.Tuning != nil && m.Tuning.ReadsCalendar() }

func (m *Model) calendarWidth() int {
	if m.ReadsCalendar() {
		return auto.CalendarWidth
	}
	return 0
}

var errUndated = errors.New("the model reads the calendar, and these rows have no dates; give them a column of dates, as the table that it was fitted to had")

func isDated(spans []span) bool {
	return !slices.ContainsFunc(spans, func(s span) bool { return !s.Dated() })
}

func calendarRow(dst []float64, t time.Time, holidays *series.Holidays) error {
	holiday, err := holidays.Has(t)
	auto.CalendarRow(dst, t, holiday)
	return err
}

// withCalendar returns that many rows of a series from the first, which may lie past its
// end, with the calendar's columns after the given values. Those may be nil.
func (s span) withCalendar(values *mat.Dense, first, count int, holidays *series.Holidays) (*mat.Dense, error) {
	if !s.Dated() {
		return nil, errUndated
	}
	if count == 0 {
		return values, nil
	}
	times, err := s.LocalTimes(first, first+count)
	width := 0
	if values != nil {
		_, width = values.Dims()
	}
	rows := mat.NewDense(count, width+auto.CalendarWidth, nil)
	if values != nil {
		rows.Copy(values)
	}
	for r := 0; err == nil && r < count; r++ {
		err = calendarRow(rows.RawRowView(r)[width:], times[r], holidays)
	}
	return rows, err
}

// withCalendar is [span.withCalendar] if the model reads the calendar, and otherwise returns the values.
func (m *Model) withCalendar(s span, values *mat.Dense, first, count int) (*mat.Dense, error) {
	if !m.ReadsCalendar() {
		return values, nil
	}
	return s.withCalendar(values, first, count, m.Holidays)
}

// calendarOf sets the calendar's columns some steps before a row, if the model reads them.
func (e *estimator) calendarOf(dst []float64, row *series.Row, back int) error {
	if len(e.in) == len(e.start)+len(e.pick) {
		return nil
	}
	return e.calendarBefore(dst, row, back)
}

// calendarBefore sets the calendar's columns at the time stamp that is back steps before a row.
func (m *Model) calendarBefore(dst []float64, row *series.Row, back int) error {
	t, dated := row.LocalTime(back)
	if !dated {
		return errUndated
	}
	return calendarRow(dst, t, m.Holidays)
}

// checkHolidays refuses holidays for rows that are not days or parts of a day.
func (o Options) checkHolidays(spans []span) error {
	const day = 24 * 60 * 60
	longStep := func(s span) bool { return s.Step.Size > day || s.Step.Unit == series.Days && s.Step.Size > 1 }
	if o.Holidays != nil && (!isDated(spans) || slices.ContainsFunc(spans, longStep)) {
		return misusef("%v needs rows with dates, and a step of a day or less", holidaysOption)
	}
	return nil
}

// keepHolidays takes back the outliers that fall on holidays, which are meant to be unusual.
func (s *span) keepHolidays(holidays *series.Holidays) (err error) {
	s.outliers = slices.DeleteFunc(s.outliers, func(o auto.Outlier) bool {
		if holidays == nil || !s.Dated() || err != nil {
			return false
		}
		var times []time.Time
		if times, err = s.LocalTimes(o.Row, o.Row+1); err != nil {
			return false
		}
		holiday, _ := holidays.Has(times[0]) // a year that the list lacks is refused when the row is read
		return holiday
	})
	return err
}

// noteUnusedHolidays says if the model was given holidays, and does without them.
func (m *Model) noteUnusedHolidays() {
	if m.Holidays != nil && m.Tuning != nil && !m.Tuning.ReadsHolidays() {
		m.Notices = append(m.Notices, fmt.Sprintf("the holidays of %s showed no effect on past forecasts, so the model does without them", m.Holidays.Name))
	}
}
