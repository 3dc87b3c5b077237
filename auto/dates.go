package auto

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// The calendar's columns, which follow the drivers in a table that is [Options.Dated].
const (
	hourColumn = iota
	weekdayColumn
	yearColumn
	holidayColumn
	// CalendarWidth is their number.
	CalendarWidth
)

// CalendarRow sets the calendar's columns for a time on its own clock: the hour from 0
// to 24, the weekday from 0 for Sunday, the share of the year that has passed, and 1 on
// a holiday.
func CalendarRow(dst []float64, t time.Time, holiday bool) {
	hours, minutes, seconds := t.Clock()
	hour := float64(hours) + float64(60*minutes+seconds)/3600
	days := time.Date(t.Year(), time.December, 31, 0, 0, 0, 0, time.UTC).YearDay()
	dst[hourColumn], dst[weekdayColumn] = hour, float64(t.Weekday())
	dst[yearColumn], dst[holidayColumn] = (float64(t.YearDay()-1)+hour/24)/float64(days), 0
	if holiday {
		dst[holidayColumn] = 1
	}
}

// newForecastData is [newDataset] for a forecaster, whose tables may end in the calendar's columns.
func newForecastData(tables []mat.Matrix, drivers int, dated bool) (*dataset, error) {
	if !dated {
		return newDataset(tables, drivers, false)
	}
	d, err := newDataset(tables, drivers+CalendarWidth, false)
	if err == nil {
		d.drivers, d.driverColumns = drivers, d.driverColumns[:drivers]
	}
	return d, err
}

// calendarWidth is the number of the calendar's columns in the tables.
func (d *dataset) calendarWidth() int { return d.tables[0].Cols - d.width - d.drivers }

// undated returns the data without the calendar's columns.
func (d dataset) undated() *dataset {
	d.tables = slices.Clone(d.tables)
	for i, table := range d.tables {
		d.tables[i] = linalg.View(table, 0, 0, table.Rows, d.width+d.drivers)
	}
	return &d
}

// calendarValues counts the distinct values in a column of the calendar, up to a limit.
func (d *dataset) calendarValues(column, limit int) int {
	if d.calendarWidth() == 0 {
		return 0
	}
	seen := map[float64]bool{}
	for _, table := range d.tables {
		for r := 0; r < table.Rows && len(seen) < limit; r++ {
			seen[linalg.Row(table, r)[d.width+d.drivers+column]] = true
		}
	}
	return len(seen)
}

func (d *dataset) hasHolidays() bool { return d.calendarValues(holidayColumn, 2) > 1 }

// years returns the time that the rows of a table span, or 0 if they are not dated.
func (d *dataset) years(table linalg.Matrix) (years float64) {
	column := d.width + d.drivers + yearColumn
	for r := 1; r < table.Rows && column < table.Cols; r++ {
		change := linalg.Row(table, r)[column] - linalg.Row(table, r-1)[column]
		years += change - math.Round(change)
	}
	return years
}

// mostYears returns the longest time that one of the tables spans.
func (d *dataset) mostYears() (years float64) {
	for _, table := range d.tables {
		years = max(years, d.years(table))
	}
	return years
}

// minYears is the least time from which a yearly shape is learned and then tested.
const minYears = 1.9

// withYears returns that many of the latest rows, or up to three times as many if only
// those show each part of the year twice.
func (d *dataset) withYears(rows int) *dataset {
	for factor := 1; factor <= 3 && d.calendarWidth() > 0; factor++ {
		if recent := d.recent(factor * rows); recent.mostYears() >= minYears {
			return recent
		}
	}
	return d.recent(rows)
}
