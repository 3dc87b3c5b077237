package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// These checks stop a table that could be read in two ways, and name the option that settles it.

// checkLevels refuses a column that sorts the values into separate levels, as an id does.
func (r *roles) checkLevels(ctx context.Context, rows *store.Rows, free []*guess.Profile) error {
	var suspects []*guess.Levels
	for _, p := range free {
		if l := p.Levels(r.values, r.clock != nil); l != nil && len(suspects) < 16 {
			suspects = append(suspects, l)
		}
	}
	open := slices.Clone(suspects)
	err := rows.Each(ctx, func(row []float64) error {
		open = slices.DeleteFunc(open, func(l *guess.Levels) bool { return !l.Add(row) })
		if len(open) == 0 {
			return store.ErrEnough
		}
		return nil
	})
	for _, l := range suspects {
		err = cmp.Or(err, l.Check())
	}
	return err
}

// checkTotals refuses a last row that is the sum of the others and has no label
// to say so. With a time axis, it would lack a stamp. To be no coincidence among
// small counts, it must be over twice any other row in some column.
func (r *roles) checkTotals(rows *store.Rows) error {
	const fewest = 5
	if r.clock != nil || rows.Rows < fewest || rows.File != nil {
		return nil
	}
	above, last := rows.Values[:(rows.Rows-1)*rows.Width], rows.Values[(rows.Rows-1)*rows.Width:]
	towers := false
	for _, c := range r.values {
		if c == nil || c.Kind != sheet.Numeric || math.IsNaN(last[c.Slot]) {
			continue
		}
		sum, largest, total := 0.0, 0.0, last[c.Slot]
		for i := c.Slot; i < len(above); i += rows.Width {
			if v := above[i]; !math.IsNaN(v) {
				sum, largest = sum+v, max(largest, math.Abs(v))
			}
		}
		if math.Abs(total-sum) > 1e-9*math.Abs(total) {
			return nil
		}
		towers = towers || total != 0 && 2*largest < math.Abs(total)
	}
	if !towers {
		return nil
	}
	return fmt.Errorf("line %d is the sum of the rows above it; remove that row of totals", int(last[0]))
}

// checkCodes refuses a value that is likely to be a code for a gap.
func (t *Table) checkCodes() error {
	for i, c := range t.roles.values {
		isDriver := i >= len(t.Schema.Columns) && i < len(t.Schema.Columns)+len(t.Schema.Drivers)
		if code, count := t.extremes[i].Code(isDriver); count > 0 && c.Kind == sheet.Numeric && !t.Schema.NoCodes {
			text := strconv.FormatFloat(code, 'f', -1, 64)
			return fmt.Errorf("the column %s has %s in %s, far from its other values; give %s if that marks a gap, or %s if it is data",
				phrase.Quote(c.Name), text, phrase.Count(count, "row"), sheet.OptGaps.Is([]string{text}), optNoCodes.Is(true))
		}
	}
	return nil
}

// checkAbsent refuses many absent stamps among small counts that are never zero.
func (t *Table) checkAbsent() error {
	absent, rows := 0, 0
	for _, s := range t.Series {
		absent, rows = absent+s.Absent, rows+s.Len
	}
	for i, name := range t.Schema.Columns {
		if t.Schema.Absent == "" && absent > 2 && 50*absent > rows && t.extremes[i].CountsFromOne() {
			return fmt.Errorf("%d of %d time stamps are absent, and %s has small counts but never 0; give %s if nothing was counted then, or %s if it is unknown",
				absent, rows, phrase.Quote(name), optAbsent.Is(AbsentIsZero), optAbsent.Is(AbsentIsGap))
		}
	}
	return nil
}
