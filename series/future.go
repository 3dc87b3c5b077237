package series

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/calendar"
)

// Ahead returns, for each of the next time stamps, the row of a forecast that has
// its values, where row 0 follows the last observation. The rows count up, except
// that a change of the clocks in the table's Zone skips or repeats an hour of them.
// It refuses to enter a month in which the series has never had a value.
func (s *Series) Ahead(horizon int) ([]int, error) {
	if err := memory.Check("the forecast", float64(horizon)); err != nil {
		return nil, err
	}
	unseen, err := s.unseenMonths()
	rows := make([]int, horizon)
	for k := 0; k < horizon && err == nil; k++ {
		rows[k] = k
		if unseen == [13]bool{} && !s.Step.MeetsClockChanges() {
			continue
		}
		var at calendar.Stamp
		at, rows[k] = s.stampAhead(k)
		if month := calendar.WallTime(at.Wall).Month(); unseen[month] {
			err = fmt.Errorf("row %d of the forecast is %s, and the history never has a value in %v; shorten the horizon, or give %s if absent rows were zeros",
				k+1, s.TimeAhead(k), month, optAbsent.Is(AbsentIsZero))
		}
	}
	return rows, err
}

// TimeAhead returns one of the next time stamps, from 0. Without a step, it is k+1.
func (s *Series) TimeAhead(k int) string {
	if s.Step == nil {
		return strconv.Itoa(k + 1)
	}
	at, _ := s.stampAhead(k)
	return s.table.format.Text(at)
}

func (s *Series) stampAhead(k int) (at calendar.Stamp, row int) {
	origin := cmp.Or(s.Observed, s.Len) // an empty series goes on after its rows
	if !s.Step.MeetsClockChanges() {
		return s.stampAt(origin + k), k
	}
	last := s.stampAt(origin - 1)
	at = calendar.AtInstant(s.table.roles.clock.zone, last.Instant()+float64(k+1)*s.Step.Size)
	return at, max(int(math.Round((at.Wall-last.Wall)/s.Step.Size))-1, 0)
}

// unseenMonths marks the months that the history passes in two years or more without a value.
func (s *Series) unseenMonths() (unseen [13]bool, _ error) {
	if s.Step == nil || s.Step.Unit == Number || s.Absent+s.Empty == 0 {
		return unseen, nil
	}
	var seen [13]bool
	var firstYear [13]int
	for row := 0; row < s.Observed; row += 1 + s.Observed/20_000 {
		at := s.stampAt(row)
		year, month, _ := calendar.WallTime(at.Wall).Date()
		if seen[month] {
			continue
		}
		values, err := s.Values(row, row+1)
		if err != nil {
			return unseen, err
		}
		seen[month] = slices.ContainsFunc(values.RawRowView(0)[:len(s.Lifetimes)], func(v float64) bool { return !math.IsNaN(v) })
		firstYear[month] = cmp.Or(firstYear[month], year)
		unseen[month] = !seen[month] && year > firstYear[month]
	}
	return unseen, nil
}

// Future returns the drivers of the rows that follow a series' last
// observation. They come from a table read with [Schema.OfDrivers] or, if that
// is nil, from the series' own trailing rows.
func (s *Series) Future(horizon int, future *Table) (*mat.Dense, error) {
	schema := &s.table.Schema
	source, from, skip := s, s.Observed, len(schema.Columns)
	if future != nil {
		at, found := 0, true
		if id := future.roles.id; id != nil {
			at, found = id.Codes[s.ID]
		}
		if !found {
			return nil, fmt.Errorf("the future drivers have no rows for %s", phrase.Quote(s.ID))
		}
		source, from, skip = future.Series[at], 0, 0
		if len(s.table.Series) > 1 && future.Schema.ID == "" && future.roles.clock == nil && source.Len > horizon {
			return nil, fmt.Errorf("the future drivers have %d rows for a horizon of %d, and no column %s to say which are whose", source.Len, horizon, phrase.Quote(schema.ID))
		}
		if s.Step != nil && future.roles.clock != nil {
			back, ok := s.Step.Between(s.stampAt(s.Observed), source.last)
			if from = source.Len - 1 - back; !ok || from < 0 {
				return nil, fmt.Errorf("the future drivers start at %s, and the forecast at %s", source.Time(0), s.Time(s.Observed))
			}
		}
	}
	if have := max(source.Len-from, 0); have < horizon {
		return nil, fmt.Errorf("a horizon of %d needs the drivers of that many future rows, and there are %d; give them with %s, or as last rows whose other cells are empty", horizon, have, optFuture)
	}
	rows, err := source.Values(from, from+horizon)
	if err != nil {
		return nil, err
	}
	drivers := mat.DenseCopyOf(rows.Slice(0, horizon, skip, skip+schema.DriverWidth()))
	for r := horizon - 1; r > 0 && s.Step.MeetsClockChanges(); r-- {
		if at := s.stampAt(s.Observed + r - 1); calendar.AtInstant(s.table.roles.clock.zone, at.Instant()).Wall != at.Wall {
			drivers.SetRow(r-1, drivers.RawRowView(r)) // the clocks skip that row
		}
	}
	for r := range horizon {
		values := drivers.RawRowView(r)
		for _, driver := range schema.Drivers {
			if math.IsNaN(values[0]) {
				return nil, fmt.Errorf("the driver %s has no value for future row %d (%s)", phrase.Quote(driver.Name), r+1, s.Time(s.Observed+r))
			}
			values = values[max(len(driver.Categories), 1):]
		}
	}
	return drivers, nil
}

// OfDrivers returns the schema of a table of future drivers.
func (s *Schema) OfDrivers() *Schema {
	future := *s
	future.Columns, future.Targets, future.Header = nil, nil, nil
	return &future
}
