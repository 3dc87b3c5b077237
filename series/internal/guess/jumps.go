package guess

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// JumpTest tests whether a column is an id by its effect: the values jump where it
// changes, and move little from one row to the next that has the same id.
type JumpTest struct {
	id     *Profile
	values []*sheet.Column
	// latest has the last row's values under each id, and before is the last row's id.
	latest         map[float64][]float64
	before         float64
	across, within []meanMove // the size of those two kinds of move, by value
	returns        int        // how often an id came back after another
}

type meanMove struct{ sum, count float64 }

func (m *meanMove) add(move float64) {
	if !math.IsNaN(move) {
		m.sum, m.count = m.sum+math.Abs(move), m.count+1
	}
}

// JumpTest returns the test of this column against the first few values, or nil if it
// cannot be an id. Beside a time axis, where such a column is more often a state
// such as a holiday, it must have an id's name.
func (p *Profile) JumpTest(values []*sheet.Column, timed bool) *JumpTest {
	if !p.single || p.known || p.isCycle() || !p.whole && p.Kind != sheet.Textual || timed && !p.namesSource() {
		return nil
	}
	j := &JumpTest{id: p, latest: map[float64][]float64{}, before: math.NaN()}
	for _, c := range values {
		if c != nil && c != p.Column && c.Kind == sheet.Numeric && len(j.values) < 8 {
			j.values = append(j.values, c)
		}
	}
	j.across, j.within = make([]meanMove, len(j.values)), make([]meanMove, len(j.values))
	return j
}

// sourceName names what may be an id, though it may also be a reading.
var sourceName = regexp.MustCompile(`(?i)^(?:shop|sku|site|sensor|device|meter|machine|channel|city|region|country|location|ticker|symbol)$`)

func (p *Profile) namesSource() bool {
	return IDName.MatchString(p.Name) || sourceName.MatchString(p.Name)
}

// Add takes a parsed row, and reports whether more could matter.
func (j *JumpTest) Add(row []float64) bool {
	id := row[j.id.Slot]
	if math.IsNaN(id) {
		return j.values != nil
	}
	own, before := j.latest[id], j.latest[j.before]
	if own == nil {
		own = slices.Repeat([]float64{math.NaN()}, len(j.values))
		j.latest[id] = own
	} else if id != j.before {
		j.returns++
	}
	for i, c := range j.values {
		if id != j.before && before != nil {
			j.across[i].add(row[c.Slot] - before[i])
		}
		j.within[i].add(row[c.Slot] - own[i])
		own[i] = row[c.Slot]
	}
	j.before = id
	return j.values != nil && j.returns < 2000 && len(j.latest) < 20_000
}

// Check returns an error if the column is likely to be an id. Numbers without an id's
// name are often a count or a flag on which the values depend, so they must be
// few and positive, and show far more.
func (j *JumpTest) Check() error {
	ratio := 3.0
	if j.id.Kind != sheet.Textual && !j.id.namesSource() {
		ratio = 10
		if _, flag := j.latest[0]; j.returns > 0 && (flag || len(j.latest) > 20) {
			return nil
		}
	}
	for i, c := range j.values {
		across, within := j.across[i], j.within[i]
		if within.count >= float64(max(4*len(j.latest), 12)) && within.sum > 0 && across.sum/across.count > ratio*within.sum/within.count {
			return fmt.Errorf("%s jumps wherever the column %s changes, as if the table held several series; give %s, or %s to read them as one",
				phrase.Quote(c.Name), phrase.Quote(j.id.Name), OptID.Is(j.id.Name), OptIgnore.Is([]string{j.id.Name}))
		}
	}
	return nil
}
