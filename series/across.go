package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/guess"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/sheet"
	"github.com/tarn-rc/tarn/series/internal/store"
)

// The columns of a table with a sequence in each row, once it is turned.
const (
	acrossID    = "row"
	acrossValue = "value"
)

var errNoSequences = fmt.Errorf("%s %w without sequences; name the column that tells them apart with %s, or give each row one, in columns such as t1, t2, t3",
	optLabel, ErrNoEffect, guess.OptID)

var digits = regexp.MustCompile(`\d+`)

// stepsAcross returns the columns along which each row is a sequence, or nil if the
// sequences run down the table. Rows are sequences if they have several labels, no two
// share an id, and the columns to read are numbered alike, as t1, t2, t3 are. A schema
// settles it for a later table.
func (r *roles) stepsAcross(ctx context.Context, rows *store.Rows) ([]*sheet.Column, error) {
	const fewest = 3
	o := r.options
	free := slices.DeleteFunc(slices.Clone(r.Columns), func(c *sheet.Column) bool { return r.taken[c] != "" })
	if o.Schema != nil {
		return r.stepsUnderSchema(free)
	}
	if r.label == nil || len(r.label.Texts) < 2 || r.id != nil && len(r.id.Texts) < rows.Rows || o.Drivers != nil || o.Time != nil || len(free) < fewest {
		return nil, nil
	}
	pattern := func(c *sheet.Column) string { return digits.ReplaceAllString(c.Name, "\n") }
	named := free
	if o.Columns != nil {
		named = slices.DeleteFunc(slices.Clone(free), func(c *sheet.Column) bool { return !r.wanted[c] })
	}
	var steps, others []*sheet.Column
	for _, c := range named {
		if pattern(c) == pattern(named[len(named)/2]) && digits.MatchString(c.Name) && (c.Kind != sheet.Textual || !c.Unnamed) {
			steps = append(steps, c)
		} else {
			others = append(others, c)
		}
	}
	if len(steps) < fewest || o.Columns != nil && (others != nil || len(steps) < len(o.Columns)) {
		return nil, nil
	}
	for _, c := range others {
		if ok, err := namesRows(ctx, c, rows); !ok {
			return nil, err
		}
		r.Notice("ignored %s (a name for each row)", phrase.Quote(c.Name))
	}
	r.Notice("each row is a sequence, from %s to %s", phrase.Quote(steps[0].Name), phrase.Quote(steps[len(steps)-1].Name))
	return steps, nil
}

// stepsUnderSchema takes the model's steps, and any further ones that are numbered alike.
func (r *roles) stepsUnderSchema(free []*sheet.Column) ([]*sheet.Column, error) {
	model := r.options.Schema
	if len(model.Across) == 0 {
		return nil, nil
	}
	pattern := digits.ReplaceAllString(model.Across[0], "\n")
	if r.id != nil && len(free) == 1 && r.lacks(acrossValue) { // these sequences run down the table
		free[0].Name, r.byName[acrossValue], r.wanted[free[0]] = acrossValue, free, true
		return nil, nil
	}
	steps := slices.DeleteFunc(free, func(c *sheet.Column) bool {
		return !hasName(model.Across, c.Name) && (model.had(c.Name) || !parse.SameName(digits.ReplaceAllString(c.Name, "\n"), pattern))
	})
	if len(steps) == 0 && r.lacks(acrossValue) {
		return nil, fmt.Errorf("the model reads a sequence from each row, in columns such as %s; the table has %s", phrase.Quote(model.Across[0]), phrase.QuoteAll(r.schema.Header))
	}
	return steps, nil
}

// namesRows reports whether a column is empty, or has a different text or whole number in each row.
func namesRows(ctx context.Context, c *sheet.Column, rows *store.Rows) (bool, error) {
	if c.Kind == sheet.Empty || c.Kind == sheet.Dated {
		return c.Kind == sheet.Empty, nil
	}
	seen, distinct := map[float64]bool{}, true
	err := rows.Each(ctx, func(row []float64) error {
		v := row[c.Slot]
		if c.Kind == sheet.Textual && int(v) >= c.Limit { // later texts are not told apart
			return nil
		}
		if distinct = !seen[v] && v == math.Trunc(v); !distinct {
			return store.ErrEnough
		}
		seen[v] = true
		return nil
	})
	return distinct && err == nil, err
}

// turn replaces the parsed rows, each of which is a sequence, with a row for each
// step. Gaps at the end of a row only pad it, and are left out.
func (t *Table) turn(ctx context.Context, steps []*sheet.Column) error {
	wide, r := t.parsed, t.roles
	defer wide.Close() //nolint:errcheck // Its files are temporary.
	t.parsed = &store.Rows{Width: 4}
	var names []string
	for _, c := range steps {
		if _, err := r.takeValue(c.Name, "a step"); err != nil && c.Kind != sheet.Empty {
			return err
		}
		names = append(names, c.Name)
	}
	if err := r.stray(r.values); err != nil {
		return err
	}
	ids := &sheet.Column{Name: acrossID, Kind: sheet.Textual}
	var long []float64
	err := wide.Each(ctx, func(row []float64) error {
		id, err := r.seriesOf(row)
		if r.id == nil {
			id, ids.Texts = len(ids.Texts), append(ids.Texts, strconv.Itoa(len(ids.Texts)+1))
		}
		label, end := math.NaN(), len(steps)
		if r.label != nil {
			label = row[r.label.Slot]
		}
		for end > 1 && math.IsNaN(row[steps[end-1].Slot]) {
			end--
		}
		long = long[:0]
		for _, c := range steps[:end] {
			long = append(long, row[lineSlot], float64(id), label, row[c.Slot])
		}
		return cmp.Or(err, t.parsed.Append(long))
	})
	if err != nil {
		return err
	}
	r.id = cmp.Or(r.id, ids)
	r.values = []*sheet.Column{{Name: acrossValue, Kind: sheet.Numeric, Slot: 3}}
	r.id.Slot, r.schema.ID, r.schema.Columns, r.schema.Across = 1, r.id.Name, []string{acrossValue}, names
	if r.label != nil {
		r.label.Slot = 2
	}
	return nil
}
