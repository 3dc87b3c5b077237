package series

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

// profile is how a column's values follow each other within each series.
type profile struct {
	*column
	model          *Schema   // nil without one
	previous       []float64 // by series
	start, highest float64
	// isIndex says that it comes first and lacks a name, as a data frame's index does.
	isIndex bool
	// Each of these holds until a row shows otherwise.
	counts, rises, falls, whole, blocks bool
	// isID says that it has an id's name, and isStep a step counter's, in a table
	// read as one series. recurs says that a value came back after its block.
	isID, isStep, recurs bool
	single               bool // the table is read as one series
	changes, longRuns    int
	run                  int
	seen                 map[float64]bool
	turns                *turns // nil unless it could be an id
	beat                 beat
}

func (r *roles) newProfile(c *column) *profile {
	number := c.kind == numeric
	p := &profile{column: c, model: r.options.Schema, counts: number, rises: number, falls: number, whole: number, seen: map[float64]bool{}}
	p.isIndex = c.index == 0 && c.unnamed && r.named
	p.blocks = r.id == nil && (!number || idName.MatchString(c.name))
	if p.blocks {
		p.turns = &turns{next: map[float64]float64{}, live: r.live}
	}
	p.blocks = p.blocks && (!r.live || idName.MatchString(c.name)) // a stream's first rows are often alike
	p.isID = p.blocks && idName.MatchString(c.name) && (!number || strings.HasSuffix(strings.ToLower(c.name), "id"))
	p.single, p.isStep = r.id == nil, r.id == nil && stepName.MatchString(c.name)
	return p
}

// profiles examines the columns that have no role yet.
func (r *roles) profiles(ctx context.Context, rows *store) (map[*column]*profile, error) {
	all := map[*column]*profile{}
	var open []*profile
	for _, c := range r.columns {
		if r.taken[c] == "" && (c.kind == numeric || c.kind == textual) {
			p := r.newProfile(c)
			all[c], open = p, append(open, p)
		}
	}
	err := rows.each(ctx, func(row []float64) error {
		series, err := r.seriesOf(row)
		if err != nil {
			return err
		}
		if open = slices.DeleteFunc(open, func(p *profile) bool { return !p.add(series, row[p.slot]) }); len(open) == 0 {
			return errEnough
		}
		return nil
	})
	return all, err
}

// seriesOf returns the index of a row's series.
func (r *roles) seriesOf(row []float64) (int, error) {
	switch {
	case r.id == nil:
		return 0, nil
	case math.IsNaN(row[r.id.slot]):
		return 0, &CellError{int(row[0]), r.id.name, "", "is no id; every row needs one"}
	case row[r.id.slot] >= MaxSeries:
		return 0, fmt.Errorf("line %d: there are more series than the limit of %d", int(row[0]), MaxSeries)
	}
	return int(row[r.id.slot]), nil
}

// add takes the next value of a series, and reports whether more could matter.
func (p *profile) add(series int, v float64) bool {
	// A spreadsheet's merged cell has its text in the first row alone.
	if math.IsNaN(v) && p.blocks && len(p.previous) > 0 && (p.index == 0 || p.isID || p.run > 0) {
		v = p.previous[series]
	}
	if math.IsNaN(v) {
		// A time axis with an empty cell is still one, and the cell an error.
		p.counts, p.blocks = false, false
		return p.rises || p.falls || p.turns.open() || p.beat.open()
	}
	p.whole = p.whole && v == math.Trunc(v)
	if len(p.previous) == 0 {
		p.start, p.highest, p.beat = v, v, newBeat(p.name, v)
	}
	for series >= len(p.previous) {
		p.previous = append(p.previous, math.NaN())
	}
	before := p.previous[series]
	if p.previous[series] = v; !math.IsNaN(before) {
		p.counts = p.counts && p.whole && (v == before+1 || v == p.start && p.run == 0 && before > v+1)
		p.rises, p.falls = p.rises && v >= before, p.falls && v <= before
		if p.turns.open() && (p.kind != textual || int(max(v, before)) < p.limit) {
			p.turns.add(before, v)
		}
		if p.highest = max(p.highest, v); p.beat.open() {
			p.beat.add(v - before)
		}
		if v != before {
			p.changes, p.run = p.changes+1, 0
		} else if p.run++; p.run == 1 {
			p.longRuns++
		}
	}
	if p.blocks && v != before {
		p.recurs, p.seen[v] = p.seen[v], true
		p.blocks = !p.recurs && len(p.seen) <= maxTexts
	}
	return p.counts || p.rises || p.falls || p.blocks || p.turns.open() || p.beat.open()
}

// isOrdered reports whether the values run one way, with few repeats.
func (p *profile) isOrdered() bool { return (p.rises || p.falls) && 2*p.longRuns < p.changes }

func (p *profile) isCounter() bool {
	return p.changes > 0 && (p.counts || p.whole && p.isOrdered() && (counterName.MatchString(p.name) || p.isIndex))
}
