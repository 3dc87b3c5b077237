// Package guess weighs the evidence that a column is a time axis, a counter or an id.
package guess

import (
	"math"
	"regexp"
	"strings"

	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// Profile is how a column's values follow each other within each series.
type Profile struct {
	*sheet.Column
	known          bool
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
	Changes, longRuns    int
	run                  int
	seen                 map[float64]bool
	rotation             *rotation // nil unless it could be an id
	Strides              strides
}

// NewProfile starts a profile. hasID says that another column tells the series
// apart, and known that a saved model was fitted beside this one.
func NewProfile(s *sheet.Reader, c *sheet.Column, hasID, known bool) *Profile {
	number := c.Kind == sheet.Numeric
	p := &Profile{Column: c, known: known, counts: number, rises: number, falls: number, whole: number, seen: map[float64]bool{}}
	p.isIndex = c.Index == 0 && c.Unnamed && s.Named
	p.blocks = !hasID && (!number || IDName.MatchString(c.Name))
	if p.blocks {
		p.rotation = &rotation{next: map[float64]float64{}, live: s.Options.Live}
	}
	p.blocks = p.blocks && (!s.Options.Live || IDName.MatchString(c.Name)) // a stream's first rows are often alike
	p.isID = p.blocks && IDName.MatchString(c.Name) && (!number || strings.HasSuffix(strings.ToLower(c.Name), "id"))
	p.single, p.isStep = !hasID, !hasID && stepName.MatchString(c.Name)
	return p
}

// Add takes the next value of a series, and reports whether more could matter.
func (p *Profile) Add(series int, v float64) bool {
	// A spreadsheet's merged cell has its text in the first row alone.
	if math.IsNaN(v) && p.blocks && len(p.previous) > 0 && (p.Index == 0 || p.isID || p.run > 0) {
		v = p.previous[series]
	}
	if math.IsNaN(v) {
		// A time axis with an empty cell is still one, and the cell an error.
		p.counts, p.blocks = false, false
		return p.rises || p.falls || p.rotation.undecided() || p.Strides.undecided()
	}
	p.whole = p.whole && v == math.Trunc(v)
	if len(p.previous) == 0 {
		p.start, p.highest, p.Strides = v, v, newStrides(p.Name, v)
	}
	for series >= len(p.previous) {
		p.previous = append(p.previous, math.NaN())
	}
	before := p.previous[series]
	p.previous[series] = v
	if !math.IsNaN(before) {
		p.counts = p.counts && p.whole && (v == before+1 || v == p.start && p.run == 0 && before > v+1)
		p.rises, p.falls = p.rises && v >= before, p.falls && v <= before
		if p.rotation.undecided() && (p.Kind != sheet.Textual || int(max(v, before)) < p.Limit) {
			p.rotation.add(before, v)
		}
		p.highest = max(p.highest, v)
		if p.Strides.undecided() {
			p.Strides.add(v - before)
		}
		if v != before {
			p.Changes, p.run = p.Changes+1, 0
		} else if p.run++; p.run == 1 {
			p.longRuns++
		}
	}
	if p.blocks && v != before {
		p.recurs, p.seen[v] = p.seen[v], true
		p.blocks = !p.recurs && len(p.seen) <= sheet.MaxTexts
	}
	return p.counts || p.rises || p.falls || p.blocks || p.rotation.undecided() || p.Strides.undecided()
}

// IsOrdered reports whether the values run one way, with few repeats.
func (p *Profile) IsOrdered() bool { return (p.rises || p.falls) && 2*p.longRuns < p.Changes }

// IsCounter reports whether the column only numbers the rows.
func (p *Profile) IsCounter() bool {
	return p.Changes > 0 && (p.counts || p.whole && p.IsOrdered() && (counterName.MatchString(p.Name) || p.isIndex))
}

var (
	// IDName matches the names of columns that usually tell series apart.
	IDName      = regexp.MustCompile(`(?i)^(?:id|series|sequence|seq|item|unit|subject|run|trial|episode|store|station|.*[_ ]id)$`)
	stepName    = regexp.MustCompile(`(?i)^(?:step|sample|frame)$`)
	counterName = regexp.MustCompile(`(?i)^(?:index|idx|id|row|no\.?|nr\.?|#|step|sample|frame|unnamed: 0)$`)
)
