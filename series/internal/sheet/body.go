package sheet

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/records"
)

// maxFooter is the most lines that a footer can have.
const maxFooter = 100

// body parses the records below the header. It holds back those that could be
// a footer, until more data shows that they are not.
type body struct {
	*Reader
	queue  []records.Record // to read before asking for more
	more   func(*records.Record) error
	latest records.Record
	held   []records.Record
	// released is how many of the queue were held back, and are data after all.
	released int
	// blanks counts the empty lines since the last row, and afterBlank includes
	// lines of spaces. spaced says that every row of the sample follows one.
	blanks                      int
	afterBlank, spaced, started bool
}

func (b *body) next(row []float64) error {
	for r := &b.latest; ; {
		var err error
		if len(b.queue) > 0 {
			*r, b.queue = b.queue[0], b.queue[1:]
		} else if err = b.more(r); err != nil {
			if at := slices.IndexFunc(b.held, func(r records.Record) bool { return len(r.Filled()) > 0 || r.Err != nil }); at >= 0 && errors.Is(err, io.EOF) {
				b.Notice("skipped the footer, from line %d: %s", b.held[at].Line, b.held[at].Text())
			}
			return err
		}
		if b.released > 0 {
			b.released--
			if len(r.Filled()) == 0 && r.Err == nil && b.has(Dated) {
				continue
			}
			b.started = true
			return b.parse(*r, row)
		}
		if len(b.held) == 0 && r.Blanks == 0 && !b.afterBlank && b.parseClean(r, row) {
			b.started = true
			return nil
		}
		b.route(*r)
	}
}

// route skips a record, holds it back, or releases it with those before it.
func (b *body) route(r records.Record) {
	blank := len(r.Cells) <= 1 && r.Cell(0) == "" && r.Err == nil
	b.blanks += r.Blanks
	if len(r.Cells) == 0 && blank { // a workbook's empty row
		b.blanks++
	}
	if blank && (len(b.Columns) > 1 || len(r.Cells) == 0 || r.Cells[0] != "") || r.IsComment() && !b.isRow(r) {
		b.afterBlank = b.afterBlank || blank || r.AfterBlank()
		return
	}
	blanks := b.blanks
	if b.afterBlank {
		r.Blanks = max(r.Blanks, 1)
	}
	b.blanks, b.afterBlank = 0, false
	r.Cells, r.Numbers = slices.Clone(r.Cells), nil
	footer := b.couldBeFooter(r)
	// A spreadsheet's unused rows can run on for ever.
	if b.held = append(b.held, r); footer && (len(b.held) <= maxFooter || len(r.Filled()) == 0) {
		return
	}
	if blanks > 0 && len(b.Columns) == 1 && b.started {
		b.held = slices.Insert(b.held, len(b.held)-1, b.emptyLines(r.Line, blanks)...)
	}
	b.queue, b.released, b.held = append(b.held, b.queue...), len(b.held), nil
}

// emptyLines returns the records for some empty lines above a line, in a table
// of one column. A spreadsheet saves an empty cell so, and people space rows so.
func (b *body) emptyLines(line, n int) []records.Record {
	switch choice := b.Options.EmptyLines; {
	case choice == EmptyIsGap:
		return slices.Repeat([]records.Record{{Line: line - 1, Cells: []string{""}}}, n)
	case choice == SkipEmpty || b.spaced:
		return nil
	}
	return []records.Record{{Err: fmt.Errorf("the empty line above line %d could be a gap or only spacing; give %s or %s",
		line, OptEmptyLines.Is(EmptyIsGap), OptEmptyLines.Is(SkipEmpty))}}
}

func (b *body) has(k Kind) bool {
	return slices.ContainsFunc(b.Columns, func(c *Column) bool { return c.Kind == k })
}

// isRow reports whether a record has a date or, in a table without dates,
// numbers and nothing else where they belong.
func (b *body) isRow(r records.Record) bool {
	numbers, others := 0, 0
	for _, c := range b.Columns {
		switch cell := r.Cell(c.Index); {
		case c.Kind == Dated && (parse.LooksLikeDate(cell) || parse.IsNumber(cell)):
			return true
		case c.Kind == Numeric && parse.IsNumber(cell):
			numbers++
		case c.Kind == Dated || c.Kind == Numeric && !b.Options.IsGap(cell):
			others++
		}
	}
	return numbers > 0 && others == 0
}

var totalLabel = regexp.MustCompile(`(?i)^(?:(?:grand |sub)?totals?|sum|summe|gesamt|totale|somme|average|mean|合计|合計)\s*:?$`)

func (b *body) couldBeFooter(r records.Record) bool {
	cells := r.Filled()
	if len(cells) == 0 {
		if r.Err != nil {
			return len(b.held) > 0 || r.AfterBlank()
		}
		return len(b.Columns) > 1 && !b.Options.Live
	}
	if at := slices.IndexFunc(cells, totalLabel.MatchString); at >= 0 && (!b.has(Dated) || !b.isRow(r)) {
		// A label that comes twice is the id of a series.
		known := func(c *Column) bool { _, ok := c.Codes[cells[at]]; return ok }
		return !slices.ContainsFunc(b.Columns, known) &&
			!slices.ContainsFunc(b.held, func(held records.Record) bool { return slices.Contains(held.Filled(), cells[at]) })
	}
	if b.isRow(r) || !slices.ContainsFunc(cells, func(cell string) bool { return !b.Options.IsGap(cell) }) {
		return false
	}
	if slices.ContainsFunc(b.Columns, func(c *Column) bool { _, known := c.Codes[r.Cell(c.Index)]; return known }) {
		return false
	}
	words := records.HasLetters.MatchString(cells[0]) || strings.Trim(cells[0], "-=_*`") == ""
	return words && (len(b.held) > 0 || r.AfterBlank() || cells[0] == "```" || len(cells) == 1 && len(b.Columns) > 1 && r.Cell(0) != "")
}

// parseClean is the fast path. It parses an ordinary record, and reports false for one
// that [body.route] must look at. It parses the numbers first, since they change nothing
// if it then gives up.
func (b *body) parseClean(r *records.Record, row []float64) bool {
	if len(r.Cells) != len(b.Columns) || b.Options.Gaps != nil {
		return false
	}
	numbers := 0
	for i, c := range b.Columns {
		cell, ok := r.Cells[i], false
		switch {
		case c.Kind == Numeric && cell != "":
			if row[c.Slot], ok = r.Number(i, b.decimal); !ok {
				return false
			}
			numbers++
		case c.Kind == Dated && (cell == "" || !parse.IsDigit(cell[0])), c.Kind == Empty && cell != "":
			return false
		case c.Kind == Textual && !c.lookUp(cell) && (i == 0 && r.IsComment() || len(cell) < 16 && totalLabel.MatchString(strings.TrimSpace(cell))):
			return false
		}
	}
	if numbers == 0 {
		return false
	}
	row[0] = float64(r.Line)
	for i, c := range b.Columns {
		if c.Kind == Numeric && r.Cells[i] != "" {
			c.Filled++
		} else {
			c.parse(b.Reader, r.Cells[i], r.Line, row)
		}
	}
	return true
}

func (b *body) parse(r records.Record, row []float64) error {
	if r.Err != nil {
		return r.Err
	}
	if err := b.checkWidth(r); err != nil {
		return err
	}
	row[0] = float64(r.Line)
	for _, c := range b.Columns {
		cell := ""
		if c.Index < len(r.Cells) {
			cell = r.Cells[c.Index]
		}
		c.parse(b.Reader, cell, r.Line, row)
	}
	return nil
}

// checkWidth refuses a row with cells beyond the columns, or one cut short
// before a column of data.
func (b *body) checkWidth(r records.Record) error {
	short := b.separator != 0 && len(r.Cells) < len(b.Columns) &&
		slices.ContainsFunc(b.Columns[len(r.Cells):], func(c *Column) bool { return c.Kind == Numeric || c.Kind == Dated })
	long := len(r.Cells) > len(b.Columns) && len(records.Record{Cells: r.Cells[len(b.Columns):]}.Filled()) > 0
	if short || long {
		return fmt.Errorf("line %d has %s, and the table has %s: %s", r.Line, phrase.Count(len(r.Cells), "cell"), phrase.Count(len(b.Columns), "column"), r.Text())
	}
	return nil
}
