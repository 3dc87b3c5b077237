package guess

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// Levels tests whether a column is an id by its effect: the values jump where it
// changes, and move little from one row to the next that has the same id.
type Levels struct {
	id     *Profile
	values []*sheet.Column
	// latest has the last row's values under each id, and before is the last row's id.
	latest         map[float64][]float64
	before         float64
	across, within []mean // the size of those two kinds of move, by value
	returns        int    // how often an id came back after another
}

type mean struct{ sum, count float64 }

func (m *mean) add(move float64) {
	if !math.IsNaN(move) {
		m.sum, m.count = m.sum+math.Abs(move), m.count+1
	}
}

// Levels returns the test of this column against the first few values, or nil if it
// cannot be an id. Beside a time axis, where such a column is more often a state
// such as a holiday, it must have an id's name.
func (p *Profile) Levels(values []*sheet.Column, timed bool) *Levels {
	if !p.single || p.known || p.isCycle() || !p.whole && p.Kind != sheet.Textual || timed && !p.namesSource() {
		return nil
	}
	l := &Levels{id: p, latest: map[float64][]float64{}, before: math.NaN()}
	for _, c := range values {
		if c != nil && c != p.Column && c.Kind == sheet.Numeric && len(l.values) < 8 {
			l.values = append(l.values, c)
		}
	}
	l.across, l.within = make([]mean, len(l.values)), make([]mean, len(l.values))
	return l
}

// sourceName names what may be an id, though it may also be a reading.
var sourceName = regexp.MustCompile(`(?i)^(?:shop|sku|site|sensor|device|meter|machine|channel|city|region|country|location|ticker|symbol)$`)

func (p *Profile) namesSource() bool {
	return IDName.MatchString(p.Name) || sourceName.MatchString(p.Name)
}

// Add takes a parsed row, and reports whether more could matter.
func (l *Levels) Add(row []float64) bool {
	id := row[l.id.Slot]
	if math.IsNaN(id) {
		return l.values != nil
	}
	own, before := l.latest[id], l.latest[l.before]
	if own == nil {
		own = slices.Repeat([]float64{math.NaN()}, len(l.values))
		l.latest[id] = own
	} else if id != l.before {
		l.returns++
	}
	for i, c := range l.values {
		if id != l.before && before != nil {
			l.across[i].add(row[c.Slot] - before[i])
		}
		l.within[i].add(row[c.Slot] - own[i])
		own[i] = row[c.Slot]
	}
	l.before = id
	return l.values != nil && l.returns < 2000 && len(l.latest) < 20_000
}

// Check returns an error if the column is likely to be an id. Numbers without an id's
// name are often a count or a flag on which the values depend, so they must be
// few and positive, and show far more.
func (l *Levels) Check() error {
	ratio := 3.0
	if l.id.Kind != sheet.Textual && !l.id.namesSource() {
		ratio = 10
		if _, flag := l.latest[0]; l.returns > 0 && (flag || len(l.latest) > 20) {
			return nil
		}
	}
	for i, c := range l.values {
		across, within := l.across[i], l.within[i]
		if within.count >= float64(max(4*len(l.latest), 12)) && within.sum > 0 && across.sum/across.count > ratio*within.sum/within.count {
			return fmt.Errorf("%s jumps wherever the column %s changes, as if the table held several series; give %s, or %s to read them as one",
				phrase.Quote(c.Name), phrase.Quote(l.id.Name), OptID.Is(l.id.Name), OptIgnore.Is([]string{l.id.Name}))
		}
	}
	return nil
}
