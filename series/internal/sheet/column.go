package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/records"
)

// Kind is what the cells of a column hold.
type Kind int

// The kinds of a column.
const (
	Empty Kind = iota // so far
	Numeric
	Dated
	Textual
)

// MaxTexts bounds the distinct values remembered of a text column.
const MaxTexts = MaxSeries + 1

// Column turns the cells of one column into numbers: a value, a date's wall
// time, or the index of a text. A gap is NaN.
type Column struct {
	Name    string
	Unnamed bool
	Index   int // among the cells of a record
	Kind    Kind
	// Slot is its place in a parsed row. A date's offset follows it.
	Slot   int
	Filled int
	// Stray is the first cell that is not of its kind. It is an error once the
	// Column is given a role.
	Stray *CellError
	// words are the first of those that are no numbers, and refused counts them all.
	words   []*CellError
	refused int

	Dates *parse.DateReader
	// Guessed says that only their digits show its numbers to be dates.
	Guessed bool
	// Repeats says that some neighbouring cells of the sample are equal, and
	// Constant that all are.
	Repeats, Constant bool

	Texts     []string
	Codes     map[string]int
	Limit     int // on the texts remembered; later ones all have that index
	FirstText CellError
	asked     bool // a role makes it text
	last      int
}

// parse writes a cell into its slot of a row.
func (c *Column) parse(s *Reader, cell string, line int, row []float64) {
	if c.Kind == Textual {
		row[c.Slot] = c.code(cell, line)
		return
	}
	if c.Kind == Dated && cell != "" && parse.IsDigit(cell[0]) && s.Options.Gaps == nil {
		if t, ok := c.Dates.Read(cell, line); ok {
			row[c.Slot], row[c.Slot+1] = t.Wall, t.Offset
			c.Filled++
			return
		}
	}
	cell, row[c.Slot] = parse.Tidy(cell), math.NaN()
	if s.Options.IsGap(cell) {
		return
	}
	c.Filled++
	if c.Kind == Dated {
		t, ok := c.Dates.Read(parse.Respell(cell), line)
		row[c.Slot], row[c.Slot+1] = t.Wall, t.Offset
		if !ok {
			row[c.Slot] = math.NaN()
			c.refuse(line, cell, "is not a date like the others")
		}
		return
	}
	if s.decimal == 0 {
		mark, ambiguous := parse.DecimalOf(cell)
		if usual := s.Options.UsualDecimal; ambiguous && usual != 0 {
			mark = usual
		} else if ambiguous && strings.Contains(cell, ".") && s.separator != ';' {
			mark = '.'
		} else if ambiguous {
			c.Kind = Numeric
			c.refuse(line, cell, eitherMark)
		}
		s.decimal = mark
	}
	switch v, ok := parse.Number(cell, max(s.decimal, ',')); {
	case ok && slices.Contains(s.gapValues, v):
		c.Filled--
	case ok:
		c.Kind, row[c.Slot] = Numeric, v
	case c.Kind == Empty:
		c.Kind, row[c.Slot] = Textual, c.code(cell, line)
	default:
		c.refuse(line, cell, notNumber(cell))
		if len(c.words) < mostWords {
			c.words = append(c.words, c.ErrorAt(line, cell, notNumber(cell)))
		}
	}
}

func notNumber(cell string) string {
	if v, _ := strconv.ParseFloat(cell, 64); math.IsInf(v, 0) {
		return "is not a finite number"
	}
	return "is not a number; correct it or, if it marks a gap, give it with " + OptGaps.String()
}

// ErrorAt returns the error for one of the column's cells.
func (c *Column) ErrorAt(line int, cell, cause string) *CellError {
	return &CellError{line, c.Name, strings.Clone(cell), cause}
}

func (c *Column) refuse(line int, cell, cause string) {
	c.refused++
	if c.Stray == nil {
		c.Stray = c.ErrorAt(line, cell, cause)
	}
}

// mostWords bounds the stray cells that are remembered of a column.
const mostWords = 10_000

// Words returns the stray cells of a numeric column, which were read as gaps. It
// returns nil if there are too many, or if more than those cells is in doubt.
func (c *Column) Words() []*CellError {
	if len(c.words) < c.refused {
		return nil
	}
	return c.words
}

// knows reports whether a cell is a text seen before, and makes it the last.
func (c *Column) knows(cell string) bool {
	if c.last < len(c.Texts) && cell == c.Texts[c.last] {
		return true
	}
	code, known := c.Codes[cell]
	if known {
		c.last = code
	}
	return known
}

func (c *Column) code(cell string, line int) float64 {
	if !c.knows(cell) {
		if cell = parse.Tidy(cell); cell == "" {
			return math.NaN()
		}
		if !c.knows(cell) {
			c.last = c.remember(strings.Clone(cell), line)
		}
	}
	c.Filled++
	return float64(c.last)
}

func (c *Column) remember(text string, line int) int {
	if c.Codes == nil {
		c.Codes, c.FirstText = map[string]int{}, CellError{line, c.Name, text, notNumber(text)}
	}
	if len(c.Texts) == c.Limit {
		return c.Limit
	}
	c.Codes[text], c.Texts = len(c.Texts), append(c.Texts, text)
	return len(c.Texts) - 1
}

// Text returns the column's cell in a parsed row, which is no gap.
func (c *Column) Text(row []float64) string {
	v := row[c.Slot]
	if c.Kind != Textual {
		return strconv.FormatFloat(v, 'f', -1, 64)
	} else if int(v) < len(c.Texts) {
		return c.Texts[int(v)]
	}
	return "…"
}

// Reconsider finds a numeric column that looked like text at the top of the
// file, and one that never had a value.
func (c *Column) Reconsider() {
	if c.Filled == 0 && c.Kind == Numeric {
		c.Kind = Empty
	}
	if c.Kind != Textual || c.asked {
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
	if c.Kind == Numeric && len(large) == numbers && !parse.IsTimeName(name) && (rollsOver(large) || o.IsTime(c.Name)) {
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

var eitherMark = "could have a decimal mark or a thousands mark; give " + OptDecimal.Is('.') + " or " + OptDecimal.Is(',')

// chooseDecimal returns the decimal mark of the numeric columns, or 0 if the
// sample has only whole numbers.
func chooseDecimal(columns []*Column, rows []records.Record, separator, usual rune) (rune, error) {
	votes := map[rune]int{}
	var doubt *CellError
	besideWhole := false // a doubtful column also has numbers without a mark
	for _, c := range columns {
		whole, doubtful := false, false
		for i := 0; c.Kind == Numeric && i < len(rows) && votes['.']+votes[','] < 200; i++ {
			cell := rows[i].Cell(c.Index)
			mark, ambiguous := parse.DecimalOf(cell)
			votes[mark]++
			whole = whole || mark == 0 && !ambiguous && parse.IsNumber(cell)
			doubtful = doubtful || ambiguous
			if ambiguous && (doubt == nil || strings.Contains(doubt.Cell, ".") && strings.Contains(cell, ",")) {
				doubt = &CellError{rows[i].Line, c.Name, cell, eitherMark}
			}
		}
		besideWhole = besideWhole || whole && doubtful
	}
	usualPoint := separator == ',' || separator == ' '
	switch {
	case votes[','] > votes['.']:
		return ',', nil
	case votes['.'] > 0:
		return '.', nil
	case doubt == nil:
		return 0, nil
	case usual != 0:
		return usual, nil
	case strings.Contains(doubt.Cell, ".") && (usualPoint || !besideWhole && separator != ';'), separator == ',' && besideWhole:
		return '.', nil
	}
	return 0, doubt
}

// CellError is a cell that cannot be read.
type CellError struct {
	Line         int
	Column, Cell string
	Cause        string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("line %d, column %s: %s %s", e.Line, phrase.Quote(e.Column), phrase.Quote(e.Cell), e.Cause)
}
