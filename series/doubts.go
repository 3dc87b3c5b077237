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

// checkJumps refuses a column at whose changes the values jump, as they do at an id's.
func (r *roles) checkJumps(ctx context.Context, rows *store.Rows, free []*guess.Profile) error {
	var suspects []*guess.JumpTest
	for _, p := range free {
		if test := p.JumpTest(r.values, r.clock != nil); test != nil && len(suspects) < 16 {
			suspects = append(suspects, test)
		}
	}
	open := slices.Clone(suspects)
	err := rows.Each(ctx, func(row []float64) error {
		open = slices.DeleteFunc(open, func(test *guess.JumpTest) bool { return !test.Add(row) })
		if len(open) == 0 {
			return store.ErrEnough
		}
		return nil
	})
	for _, test := range suspects {
		err = cmp.Or(err, test.Check())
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
	for i := range t.roles.values {
		if _, err := t.code(i); err != nil {
			return err
		}
	}
	return nil
}

// code returns a likely code among the ith values with the error that asks about it, or no error.
func (t *Table) code(i int) (float64, error) {
	c, schema := t.roles.values[i], &t.roles.schema
	isDriver := i >= len(schema.Columns) && i < len(schema.Columns)+len(schema.Drivers)
	code, count := t.extremes[i].Code(isDriver)
	if count == 0 || c.Kind != sheet.Numeric || schema.NoCodes {
		return 0, nil
	}
	text := strconv.FormatFloat(code, 'f', -1, 64)
	return code, fmt.Errorf("the column %s has %s in %s, far from its other values; give %s if that marks a gap, or %s if it is data",
		phrase.Quote(c.Name), text, phrase.Count(count, "row"), sheet.OptGaps.Is([]string{text}), optNoCodes.Is(true))
}

// isBatch reports whether there are so many series that a doubtful cell should not stop them all.
func (r *roles) isBatch() bool { return r.id != nil && len(r.id.Texts) >= 10 }

// blameSeries gives an error to each series of a batch that has a word or a likely code
// among its values. The extremes are then those of the other series.
func (t *Table) blameSeries(ctx context.Context) error {
	r := t.roles
	if !r.isBatch() {
		return nil
	}
	type code struct {
		slot  int
		value float64
		err   error
	}
	var codes []code
	words := map[int]error{} // by line
	for i, c := range r.values {
		if c == nil {
			continue
		}
		if value, err := t.code(i); err != nil {
			codes = append(codes, code{c.Slot, value, err})
		}
		for _, word := range c.Words() {
			words[word.Line] = word
		}
	}
	if len(codes)+len(words) == 0 {
		return nil
	}
	err := t.parsed.Each(ctx, func(row []float64) error {
		i, err := r.seriesOf(row)
		s := t.Series[i]
		s.Err = cmp.Or(s.Err, words[int(row[0])])
		for _, code := range codes {
			if s.Err == nil && row[code.slot] == code.value {
				s.Err = code.err
			}
		}
		return err
	})
	return cmp.Or(err, t.recountExtremes(ctx))
}

// recountExtremes finds the extremes of the series that have no error.
func (t *Table) recountExtremes(ctx context.Context) error {
	clear(t.extremes)
	values := make([]float64, len(t.extremes))
	return t.parsed.Each(ctx, func(row []float64) error {
		if i, err := t.roles.seriesOf(row); err != nil || t.Series[i].Err != nil {
			return err
		}
		err := t.roles.pick(values, row)
		for c, v := range values {
			if !math.IsNaN(v) {
				t.extremes[c].Add(v)
			}
		}
		return err
	})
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
