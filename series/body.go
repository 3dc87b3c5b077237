package series

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
)

// maxFooter is the most lines that a footer can have.
const maxFooter = 100

// body parses the records below the header. It holds back those that could be
// a footer, until more data shows that they are not.
type body struct {
	*sheet
	queue  []record // to read before asking for more
	more   func(*record) error
	latest record
	held   []record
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
			if at := slices.IndexFunc(b.held, func(r record) bool { return len(r.filled()) > 0 || r.err != nil }); at >= 0 && errors.Is(err, io.EOF) {
				b.notice("skipped the footer, from line %d: %s", b.held[at].line, b.held[at].text())
			}
			return err
		}
		if b.released > 0 {
			b.released--
			if len(r.filled()) == 0 && r.err == nil && b.has(dated) {
				continue
			}
			b.started = true
			return b.parse(*r, row)
		}
		if len(b.held) == 0 && r.blanks == 0 && !b.afterBlank && b.parseClean(r, row) {
			b.started = true
			return nil
		}
		b.sort(*r)
	}
}

// sort skips a record, holds it back, or releases it with those before it.
func (b *body) sort(r record) {
	blank := len(r.cells) <= 1 && r.cell(0) == "" && r.err == nil
	if b.blanks += r.blanks; len(r.cells) == 0 && blank { // a workbook's empty row
		b.blanks++
	}
	if blank && (len(b.columns) > 1 || len(r.cells) == 0 || r.cells[0] != "") || r.isComment() && !b.isRow(r) {
		b.afterBlank = b.afterBlank || blank || r.afterBlank()
		return
	}
	blanks := b.blanks
	if b.afterBlank {
		r.blanks = max(r.blanks, 1)
	}
	b.blanks, b.afterBlank = 0, false
	r.cells, r.numbers = slices.Clone(r.cells), nil
	footer := b.couldBeFooter(r)
	// A spreadsheet's unused rows can run on for ever.
	if b.held = append(b.held, r); footer && (len(b.held) <= maxFooter || len(r.filled()) == 0) {
		return
	}
	if blanks > 0 && len(b.columns) == 1 && b.started {
		b.held = slices.Insert(b.held, len(b.held)-1, b.emptyLines(r.line, blanks)...)
	}
	b.queue, b.released, b.held = append(b.held, b.queue...), len(b.held), nil
}

// emptyLines returns the records for some empty lines above a line, in a table
// of one column. A spreadsheet saves an empty cell so, and people space rows so.
func (b *body) emptyLines(line, n int) []record {
	switch choice := b.options.EmptyLines; {
	case choice == EmptyIsGap:
		return slices.Repeat([]record{{line: line - 1, cells: []string{""}}}, n)
	case choice == SkipEmpty || b.spaced:
		return nil
	}
	return []record{{err: fmt.Errorf("the empty line above line %d could be a gap or only spacing; give %s or %s",
		line, optEmptyLines.Is(EmptyIsGap), optEmptyLines.Is(SkipEmpty))}}
}

func (b *body) has(k kind) bool {
	return slices.ContainsFunc(b.columns, func(c *column) bool { return c.kind == k })
}

// isRow reports whether a record has a date or, in a table without dates,
// numbers and nothing else where they belong.
func (b *body) isRow(r record) bool {
	numbers, others := 0, 0
	for _, c := range b.columns {
		switch cell := r.cell(c.index); {
		case c.kind == dated && (looksLikeDate(cell) || isNumber(cell)):
			return true
		case c.kind == numeric && isNumber(cell):
			numbers++
		case c.kind == dated || c.kind == numeric && !b.options.isGap(cell):
			others++
		}
	}
	return numbers > 0 && others == 0
}

var totalLabel = regexp.MustCompile(`(?i)^(?:(?:grand |sub)?totals?|sum|summe|gesamt|totale|somme|average|mean|合计|合計)\s*:?$`)

func (b *body) couldBeFooter(r record) bool {
	cells := r.filled()
	if len(cells) == 0 {
		if r.err != nil {
			return len(b.held) > 0 || r.afterBlank()
		}
		return len(b.columns) > 1 && !b.live
	}
	if at := slices.IndexFunc(cells, totalLabel.MatchString); at >= 0 && (!b.has(dated) || !b.isRow(r)) {
		// A label that comes twice is the id of a series.
		known := func(c *column) bool { _, ok := c.codes[cells[at]]; return ok }
		return !slices.ContainsFunc(b.columns, known) &&
			!slices.ContainsFunc(b.held, func(held record) bool { return slices.Contains(held.filled(), cells[at]) })
	}
	if b.isRow(r) || !slices.ContainsFunc(cells, func(cell string) bool { return !b.options.isGap(cell) }) {
		return false
	}
	if slices.ContainsFunc(b.columns, func(c *column) bool { _, known := c.codes[r.cell(c.index)]; return known }) {
		return false
	}
	words := hasLetters.MatchString(cells[0]) || strings.Trim(cells[0], "-=_*`") == ""
	return words && (len(b.held) > 0 || r.afterBlank() || cells[0] == "```" || len(cells) == 1 && len(b.columns) > 1 && r.cell(0) != "")
}

// parseClean parses a record unless it is odd enough to need sorting. The
// numbers come first, since they leave no trace if it is.
func (b *body) parseClean(r *record, row []float64) bool {
	if len(r.cells) != len(b.columns) || b.options.Gaps != nil {
		return false
	}
	numbers := 0
	for i, c := range b.columns {
		cell, ok := r.cells[i], false
		switch {
		case c.kind == numeric && cell != "":
			if row[c.slot], ok = r.number(i, b.decimal); !ok {
				return false
			}
			numbers++
		case c.kind == dated && (cell == "" || !isDigit(cell[0])), c.kind == empty && cell != "":
			return false
		case c.kind == textual && !c.knows(cell) && (i == 0 && r.isComment() || len(cell) < 16 && totalLabel.MatchString(strings.TrimSpace(cell))):
			return false
		}
	}
	if numbers == 0 {
		return false
	}
	row[0] = float64(r.line)
	for i, c := range b.columns {
		if c.kind == numeric && r.cells[i] != "" {
			c.filled++
		} else {
			c.parse(b.sheet, r.cells[i], r.line, row)
		}
	}
	return true
}

func (b *body) parse(r record, row []float64) error {
	if r.err != nil {
		return r.err
	}
	if err := b.checkWidth(r); err != nil {
		return err
	}
	row[0] = float64(r.line)
	for _, c := range b.columns {
		cell := ""
		if c.index < len(r.cells) {
			cell = r.cells[c.index]
		}
		c.parse(b.sheet, cell, r.line, row)
	}
	return nil
}

// checkWidth refuses a row with cells beyond the columns, or one cut short
// before a column of data.
func (b *body) checkWidth(r record) error {
	short := b.separator != 0 && len(r.cells) < len(b.columns) &&
		slices.ContainsFunc(b.columns[len(r.cells):], func(c *column) bool { return c.kind == numeric || c.kind == dated })
	long := len(r.cells) > len(b.columns) && len(record{cells: r.cells[len(b.columns):]}.filled()) > 0
	if short || long {
		return fmt.Errorf("line %d has %s, and the table has %s: %s", r.line, phrase.Count(len(r.cells), "cell"), phrase.Count(len(b.columns), "column"), r.text())
	}
	return nil
}
