package series

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

type kind int

const (
	empty kind = iota // so far
	numeric
	dated
	textual
)

// maxTexts bounds the distinct values remembered of a text column.
const maxTexts = MaxSeries + 1

// column turns the cells of one column into numbers: a value, a date's wall
// time, or the index of a text. A gap is NaN.
type column struct {
	name    string
	unnamed bool
	index   int // among the cells of a record
	kind    kind
	// slot is its place in a parsed row. A date's offset follows it.
	slot   int
	filled int
	// stray is the first cell that is not of its kind. It is an error once the
	// column is given a role.
	stray *CellError

	dates *dateReader
	// guessed says that only their digits show its numbers to be dates.
	guessed bool
	// repeats says that some neighbouring cells of the sample are equal, and
	// constant that all are.
	repeats, constant bool

	texts     []string
	codes     map[string]int
	limit     int // on the texts remembered; later ones all have that index
	firstText CellError
	asked     bool // a role makes it text
	last      int
}

// parse writes a cell into its slot of a row.
func (c *column) parse(s *sheet, cell string, line int, row []float64) {
	if c.kind == textual {
		row[c.slot] = c.code(cell, line)
		return
	}
	if c.kind == dated && cell != "" && isDigit(cell[0]) && s.options.Gaps == nil {
		if t, ok := c.dates.read(cell, line); ok {
			row[c.slot], row[c.slot+1] = t.wall, t.offset
			c.filled++
			return
		}
	}
	cell, row[c.slot] = tidy(cell), math.NaN()
	if s.options.isGap(cell) {
		return
	}
	c.filled++
	if c.kind == dated {
		t, ok := c.dates.read(respell(cell), line)
		if row[c.slot], row[c.slot+1] = t.wall, t.offset; !ok {
			row[c.slot] = math.NaN()
			c.refuse(line, cell, "is not a date like the others")
		}
		return
	}
	if s.decimal == 0 {
		mark, ambiguous := decimalOf(cell)
		if usual := s.options.usualDecimal(); ambiguous && usual != 0 {
			mark = usual
		} else if ambiguous && strings.Contains(cell, ".") && s.separator != ';' {
			mark = '.'
		} else if ambiguous {
			c.kind = numeric
			c.refuse(line, cell, eitherMark)
		}
		s.decimal = mark
	}
	switch v, ok := parseNumber(cell, max(s.decimal, ',')); {
	case ok && slices.Contains(s.gapValues, v):
		c.filled--
	case ok:
		c.kind, row[c.slot] = numeric, v
	case c.kind == empty:
		c.kind, row[c.slot] = textual, c.code(cell, line)
	default:
		c.refuse(line, cell, notNumber(cell))
	}
}

func notNumber(cell string) string {
	if v, _ := strconv.ParseFloat(cell, 64); math.IsInf(v, 0) {
		return "is not a finite number"
	}
	return "is not a number; correct it or, if it marks a gap, give it with " + optGaps.String()
}

func (c *column) refuse(line int, cell, cause string) {
	if c.stray == nil {
		c.stray = &CellError{line, c.name, strings.Clone(cell), cause}
	}
}

// knows reports whether a cell is a text seen before, and makes it the last.
func (c *column) knows(cell string) bool {
	if c.last < len(c.texts) && cell == c.texts[c.last] {
		return true
	}
	code, known := c.codes[cell]
	if known {
		c.last = code
	}
	return known
}

func (c *column) code(cell string, line int) float64 {
	if !c.knows(cell) {
		if cell = tidy(cell); cell == "" {
			return math.NaN()
		}
		if !c.knows(cell) {
			c.last = c.remember(strings.Clone(cell), line)
		}
	}
	c.filled++
	return float64(c.last)
}

func (c *column) remember(text string, line int) int {
	if c.codes == nil {
		c.codes, c.firstText = map[string]int{}, CellError{line, c.name, text, notNumber(text)}
	}
	if len(c.texts) == c.limit {
		return c.limit
	}
	c.codes[text], c.texts = len(c.texts), append(c.texts, text)
	return len(c.texts) - 1
}

// text returns the column's cell in a parsed row, which is no gap.
func (c *column) text(row []float64) string {
	if v := row[c.slot]; c.kind != textual {
		return strconv.FormatFloat(v, 'f', -1, 64)
	} else if int(v) < len(c.texts) {
		return c.texts[int(v)]
	}
	return "…"
}

// reconsider finds a numeric column that looked like text at the top of the file.
func (c *column) reconsider() {
	if c.kind != textual || c.asked {
		return
	}
	numbers := 0
	for _, text := range c.texts {
		if isNumber(text) {
			numbers++
		}
	}
	if 2*numbers > len(c.texts) && !isNumber(c.firstText.Cell) {
		c.kind, c.stray = numeric, &c.firstText
	}
}

// judge gives a column the kind of most of some tidy cells, gaps left out. One
// stray spelling counts once, however often it comes.
func (c *column) judge(cells []string, o *Options) {
	if len(cells) == 0 {
		c.kind = empty
		return
	}
	runs := slices.Compact(slices.Clone(cells))
	c.repeats, c.constant = len(runs) < len(cells), len(runs) == 1
	const enough = 20 // to try every layout of a date on
	var spread []string
	for i := range min(len(cells), enough) {
		spread = append(spread, respell(cells[i*len(cells)/min(len(cells), enough)]))
	}
	numbers, others := 0, map[string]bool{}
	var large []float64 // enough to be a date's digits
	for _, cell := range cells {
		if v, ok := parsePlain(cell, '.'); ok && v > 1e7 {
			large = append(large, v)
		}
		if isNumber(cell) {
			numbers++
		} else {
			others[cell] = true
		}
	}
	if c.kind = textual; numbers >= len(others) {
		c.kind = numeric
	}
	name := c.name
	if c.unnamed && c.index == 0 {
		name = ""
	}
	guessed := false
	if c.kind == numeric && len(large) == numbers && !isTimeName(name) && (rollsOver(large) || o.isTime(c.name)) {
		name, guessed = "time", name != "" && !o.isTime(c.name)
	}
	if c.kind == textual || isTimeName(name) || name == "" {
		if c.dates = newDateReader(name, spread, o.dateOrder()); c.dates != nil && (c.kind == textual || !isSpelled(c.dates.layout) && !o.isNumeric(c.name)) {
			c.kind, c.guessed = dated, guessed
		}
		if c.kind == dated && c.dates.layout == "Jan 06" && countsDays(runs) {
			c.kind = textual
		}
	}
}

// rollsOver reports whether ten or more numbers mostly run one way, and pass a
// hundred. If they are all like 20240131 too, that is no chance.
func rollsOver(values []float64) bool {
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
