package sheet

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/parse"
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
	// Stray is the first cell that is not of its kind. It is an error once the column is
	// given a role.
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

	Texts      []string
	Codes      map[string]int
	Limit      int // on the texts remembered; later ones all have that index
	FirstText  CellError
	forcedText bool // its role makes it text, whatever its cells hold
	last       int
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
		if len(c.words) < maxWords {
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

// maxWords bounds the stray cells that are remembered of a column.
const maxWords = 10_000

// Words returns the stray cells of a numeric column, which were read as gaps. It
// returns nil if there are too many, or if more than those cells is in doubt.
func (c *Column) Words() []*CellError {
	if len(c.words) < c.refused {
		return nil
	}
	return c.words
}

// lookUp reports whether a cell is a text seen before, and makes it the last.
func (c *Column) lookUp(cell string) bool {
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
	if !c.lookUp(cell) {
		if cell = parse.Tidy(cell); cell == "" {
			return math.NaN()
		}
		if !c.lookUp(cell) {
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

// CellError is a cell that cannot be read.
type CellError struct {
	Line         int
	Column, Cell string
	Cause        string
}

func (e *CellError) Error() string {
	return fmt.Sprintf("line %d, column %s: %s %s", e.Line, phrase.Quote(e.Column), phrase.Quote(e.Cell), e.Cause)
}
