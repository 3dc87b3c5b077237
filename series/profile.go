package series

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// profile is how a column's values follow each other within each series.
type profile struct {
	*column
	previous []float64 // by series
	start    float64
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
}

func (r *roles) newProfile(c *column) *profile {
	number := c.kind == numeric
	p := &profile{column: c, counts: number, rises: number, falls: number, whole: number, seen: map[float64]bool{}}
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
		return p.rises || p.falls || p.turns.open()
	}
	p.whole = p.whole && v == math.Trunc(v)
	if len(p.previous) == 0 {
		p.start = v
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
	return p.counts || p.rises || p.falls || p.blocks || p.turns.open()
}

// turns finds values that come round in a fixed order: a, b, c, a, b, c.
type turns struct {
	next         map[float64]float64 // what last followed each value
	kept, broken int                 // how often the same followed it again, and how often not
	live         bool                // more rows may come
}

// open reports whether more rows could matter.
func (t *turns) open() bool {
	const enough = 10_000
	return t != nil && t.kept+t.broken < enough && len(t.next) < maxTexts
}

func (t *turns) add(before, v float64) {
	switch last, ok := t.next[before]; {
	case v == before:
		t.broken++
	case ok && v == last:
		t.kept++
	case ok:
		t.broken++
	}
	t.next[before] = v
}

// taken allows for absent rows and series that end early. Categories drawn at
// random keep their turn a quarter of the time or less.
func (t *turns) taken() bool {
	return t != nil && (t.kept >= 20 && t.kept >= 2*t.broken || !t.live && t.kept > 1 && t.broken == 0)
}

// cycleName is a name for a place in a cycle of time.
var cycleName = regexp.MustCompile(`(?i)day|dow|doy|week|month|quarter|season|hour|hod|minute|second|period|phase|^(?:h|hr|hh|mm|dd|mon|qtr)$`)

// isCycle reports whether a column's values come round because time does.
func (p *profile) isCycle() bool {
	return cycleName.MatchString(p.name) || len(p.texts) > 1 && !slices.ContainsFunc(p.texts, func(text string) bool {
		return monthNumber(text) == 0 && !slices.Contains(fillers, strings.ToLower(text))
	})
}

// isOrdered reports whether the values run one way, with few repeats.
func (p *profile) isOrdered() bool { return (p.rises || p.falls) && 2*p.longRuns < p.changes }

func (p *profile) isCounter() bool {
	return p.changes > 0 && (p.counts || p.whole && p.isOrdered() && (counterName.MatchString(p.name) || p.isIndex))
}

// glues returns an error if the column shows that the table holds several series.
// Those that take turns on a time axis show by their repeated stamps. A counter
// is the data itself, unless the table has other values.
func (p *profile) glues(timed, valued bool) error {
	runs := p.changes > 0 && 2*p.longRuns > p.changes+1
	switch {
	case p.blocks && runs:
	case !timed && (p.isID && p.recurs || p.turns.taken() && !p.isCycle()):
		return fmt.Errorf("the column %s has values that take turns, as if the table held several series; give --id %[1]s, or --ignore %[1]s to read them as one",
			quote(p.name))
	case !timed && (p.isStep && p.rises && runs || p.counts && !p.rises && p.single && (p.isStep || valued && !p.isCycle())):
		return fmt.Errorf("the column %s counts steps and repeats them, as if the table held several series; give --id with the column that tells them apart, or --ignore %[1]s to read them as one",
			quote(p.name))
	default:
		return nil
	}
	return fmt.Errorf("the column %s has %d values that each fill one block of rows, as if the table held that many series; give --id %[1]s, or --ignore %[1]s to read them as one",
		quote(p.name), p.changes+1)
}
