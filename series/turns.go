package series

import (
	"regexp"
	"slices"
	"strings"
)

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

var (
	nameWords = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	// cycleWord names a place in a cycle of time that is no part of a date.
	cycleWord = regexp.MustCompile(`(?i)^(?:(?:week|w)day|wochentag|[a-z]+of(?:day|week|month|year)|dow|doy|hod|h|season|period|phase)$`)
	cycleText = regexp.MustCompile(`(?i)^(?:q[1-4]|[ap]m)$`)
)

// isCycleWord reports whether a word of a name is a part of a year, a week or a day.
func isCycleWord(word string) bool {
	return cycleWord.MatchString(word) || periodLayouts[strings.ToLower(word)] != "" ||
		slices.ContainsFunc(dateParts[1:], func(part datePart) bool { return part.name.MatchString(word) })
}

// isCycle reports whether a column's values come round because time does.
func (p *profile) isCycle() bool {
	switch {
	case p.kind == textual && !slices.ContainsFunc(p.texts, func(text string) bool {
		return monthNumber(text) == 0 && !slices.Contains(fillers, strings.ToLower(text)) && !cycleText.MatchString(text)
	}):
		return true
	case p.unnamed: // a count of weekdays, months or hours
		return p.counts && p.start <= 1 && slices.Contains([]float64{7, 12, 24}, p.highest-p.start+1)
	}
	return slices.ContainsFunc(nameWords.FindAllString(p.name, -1), isCycleWord)
}
