package guess

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/sheet"
)

// The options that errors name.
var (
	OptID     = option.New("Options.ID", "--id")
	OptIgnore = option.New("Options.Ignore", "--ignore")
)

// CheckOneSeries returns an error if the column shows that the table holds several series.
// Those that take turns on a time axis show by their repeated stamps. A numeric
// column that comes round is the data itself, unless the table has other values.
func (p *Profile) CheckOneSeries(timed, valued bool) error {
	runs := p.Changes > 0 && 2*p.longRuns > p.Changes+1
	switch {
	case p.blocks && runs:
		return fmt.Errorf("the column %s has %d values that each fill one block of rows, as if the table held that many series; give %s, or %s to read them as one",
			phrase.Quote(p.Name), p.Changes+1, OptID.Is(p.Name), OptIgnore.Is([]string{p.Name}))
	case timed:
		return nil
	}
	restarts := p.single && p.counts && !p.rises
	// A model that was fitted beside the column took its rounds for a cycle.
	suspect := func() bool { return valued && !p.known && !p.isCycle() }
	switch {
	case p.isID && p.recurs, p.rotation.found() && (p.whole || p.Kind == sheet.Textual) && suspect():
		return fmt.Errorf("the column %s has values that take turns, as if the table held several series; give %s, or %s to read them as one",
			phrase.Quote(p.Name), OptID.Is(p.Name), OptIgnore.Is([]string{p.Name}))
	case p.isStep && (p.rises && runs || restarts), restarts && suspect():
		return fmt.Errorf("the column %s counts steps and repeats them, as if the table held several series; give %s with the column that tells them apart, or %s to read them as one",
			phrase.Quote(p.Name), OptID, OptIgnore.Is([]string{p.Name}))
	}
	return nil
}

// rotation finds values that come round in a fixed order: a, b, c, a, b, c.
type rotation struct {
	next         map[float64]float64 // what last followed each value
	kept, broken int                 // how often the same followed it again, and how often not
	live         bool                // more rows may come
}

// undecided reports whether more rows could matter.
func (t *rotation) undecided() bool {
	const enough = 10_000
	return t != nil && t.kept+t.broken < enough && len(t.next) < sheet.MaxTexts
}

func (t *rotation) add(before, v float64) {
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

// found reports whether the values come round in order. It allows for absent rows and
// series that end early. Categories drawn at random keep their turn a quarter of the time
// or less.
func (t *rotation) found() bool {
	return t != nil && (t.kept >= 20 && t.kept >= 2*t.broken || !t.live && t.kept > 1 && t.broken == 0)
}

var (
	nameWords = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	// cycleWord names a place in a cycle of time that is no part of a date.
	cycleWord = regexp.MustCompile(`(?i)^(?:(?:week|w)day|wochentag|[a-z]+of(?:day|week|month|year)|dow|doy|hod|h|season|period|phase)$`)
	cycleText = regexp.MustCompile(`(?i)^(?:q[1-4]|[ap]m)$`)
)

// isCycleWord reports whether a word of a name is a part of a year, a week or a day.
func isCycleWord(word string) bool {
	return cycleWord.MatchString(word) || PeriodLayouts[strings.ToLower(word)] != "" ||
		slices.ContainsFunc(DateParts[1:], func(part datePart) bool { return part.Name.MatchString(word) })
}

// isCycle reports whether a column's values come round because time does.
func (p *Profile) isCycle() bool {
	switch {
	case p.Kind == sheet.Textual && !slices.ContainsFunc(p.Texts, func(text string) bool {
		return parse.MonthNumber(text) == 0 && !slices.Contains(parse.Fillers, strings.ToLower(text)) && !cycleText.MatchString(text)
	}):
		return true
	case p.Unnamed: // a count of weekdays, months or hours
		return p.counts && p.start <= 1 && slices.Contains([]float64{7, 12, 24}, p.highest-p.start+1)
	}
	return slices.ContainsFunc(nameWords.FindAllString(p.Name, -1), isCycleWord)
}
