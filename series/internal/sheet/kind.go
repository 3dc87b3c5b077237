package sheet

import (
	"math"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/series/internal/parse"
)

// Reconsider finds a numeric column that looked like text at the top of the
// file, and one that never had a value.
func (c *Column) Reconsider() {
	if c.Filled == 0 && c.Kind == Numeric {
		c.Kind = Empty
	}
	if c.Kind != Textual || c.forcedText {
		return
	}
	numbers := 0
	for _, text := range c.Texts {
		if parse.IsNumber(text) {
			numbers++
		}
	}
	if 2*numbers > len(c.Texts) && !parse.IsNumber(c.FirstText.Cell) {
		c.Kind, c.Stray = Numeric, &c.FirstText
	}
}

// inferKind gives a column the kind of most of some tidy cells, gaps left out. One
// stray spelling counts once, however often it comes.
func (c *Column) inferKind(cells []string, o *Options) {
	if len(cells) == 0 {
		c.Kind = Empty
		return
	}
	runs := slices.Compact(slices.Clone(cells))
	c.Repeats, c.Constant = len(runs) < len(cells), len(runs) == 1
	const enough = 20 // to try every layout of a date on
	var spread []string
	for i := range min(len(cells), enough) {
		spread = append(spread, parse.Respell(cells[i*len(cells)/min(len(cells), enough)]))
	}
	numbers, others := 0, map[string]bool{}
	var large []float64 // enough to be a date's digits
	for _, cell := range cells {
		if v, ok := parse.Plain(cell, '.'); ok && v > 1e7 {
			large = append(large, v)
		}
		if parse.IsNumber(cell) {
			numbers++
		} else {
			others[cell] = true
		}
	}
	c.Kind = Textual
	if numbers >= len(others) {
		c.Kind = Numeric
	}
	name := c.Name
	if c.Unnamed && c.Index == 0 {
		name = ""
	}
	guessed := false
	if c.Kind == Numeric && len(large) == numbers && !parse.IsTimeName(name) && (crossesHundreds(large) || o.IsTime(c.Name)) {
		name, guessed = "time", name != "" && !o.IsTime(c.Name)
	}
	if c.Kind == Textual || parse.IsTimeName(name) || name == "" {
		if c.Dates = parse.NewDateReader(name, spread, o.DateOrder); c.Dates != nil && (c.Kind == Textual || !isSpelled(c.Dates.Layout) && !o.IsNumeric(c.Name)) {
			c.Kind, c.Guessed = Dated, guessed
		}
		if c.Kind == Dated && c.Dates.Layout == "Jan 06" && countsDays(runs) {
			c.Kind = Textual
		}
	}
}

// crossesHundreds reports whether ten or more numbers mostly run one way, and pass a
// hundred. If they are all like 20240131 too, that is no chance.
func crossesHundreds(values []float64) bool {
	up, down := 0, 0
	for i := 1; i < len(values); i++ {
		if values[i] > values[i-1] {
			up++
		} else if values[i] < values[i-1] {
			down++
		}
	}
	return max(up, down) >= max(10, 3*min(up, down)) && math.Floor(slices.Min(values)/100) != math.Floor(slices.Max(values)/100)
}

// countsDays reports whether dates such as Jan-02 mostly stay in their month
// from row to row, so that the number may be a day rather than a year.
func countsDays(dates []string) bool {
	same := 0
	for i := 1; i < len(dates); i++ {
		if strings.TrimRight(dates[i], "0123456789") == strings.TrimRight(dates[i-1], "0123456789") {
			same++
		}
	}
	return 2*same >= len(dates)
}

// isSpelled reports whether dates in a layout have separators, unlike numbers.
func isSpelled(layout string) bool { return strings.Contains(layout, " ") }
