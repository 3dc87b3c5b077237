package records

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/series/internal/parse"
)

// split returns a function that reads one record after another.
func split(text io.Reader, separator rune) func(*Record) error {
	if separator == ' ' {
		text = tabsAsSpaces{text}
	}
	reader := csv.NewReader(bufio.NewReaderSize(text, BufferBytes))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' && separator != oneColumn
	end := 0 // the last line of the last record
	return func(r *Record) (err error) {
		if r.Cells, r.Err = reader.Read(); r.Err != nil {
			*r, end, err = badLine(r.Err, end)
			return err
		}
		last := len(r.Cells) - 1
		r.Line, _ = reader.FieldPos(0)
		r.Blanks = r.Line - end - 1
		end, _ = reader.FieldPos(last)
		end += strings.Count(r.Cells[last], "\n")
		if separator == ' ' && last > 0 && r.Cells[last] == "" {
			r.Cells = r.Cells[:last]
		}
		return nil
	}
}

// badLine returns a record that carries an error of one line, since that line
// may be a comment or a footer. Any other error ends the reading.
func badLine(err error, after int) (r Record, end int, _ error) {
	bad, ok := errors.AsType[*csv.ParseError](err)
	switch {
	case errors.Is(err, ErrLongLine):
		return r, after, fmt.Errorf("line %d: %w", after+1, err)
	case !ok:
		return r, after, err
	}
	err = fmt.Errorf("line %d: %w", bad.StartLine, bad.Err)
	if bad.Line > bad.StartLine { // an open quote has swallowed other rows
		return r, bad.Line, err
	}
	return Record{Line: bad.Line, Blanks: bad.Line - after - 1, Err: err}, bad.Line, nil
}

// tabsAsSpaces reads tabs as spaces.
type tabsAsSpaces struct{ io.Reader }

func (u tabsAsSpaces) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\t' {
			p[i] = ' '
		}
	}
	return n, err
}

// oneColumn is a separator that does not occur in text.
const oneColumn = '\x1f'

// chooseSeparator returns the separator that leaves the most digits in cells
// that are numbers or dates, in the last lines of a sample.
func chooseSeparator(head []string, decimal rune) rune {
	const enough = 50
	first, size := len(head), 0
	for ; first > max(len(head)-enough, 0) && size < BufferBytes; first-- {
		size += len(head[first-1])
	}
	top, bottom := strings.Join(head[:min(len(head), enough)], ""), strings.Join(head[first:], "")
	best, most, width := oneColumn, 0, 0
	for _, separator := range []rune{'\t', ';', '|', ',', oneColumn, ' '} {
		switch {
		case separator != oneColumn && !strings.ContainsRune(bottom, separator), separator == decimal && !strings.Contains(bottom, `"`):
		case separator == ' ' && width > 1 && hasHeader(top, best, width): // its spaces are within cells
		default:
			if digits, cells := score(bottom, separator); digits > most {
				best, most, width = separator, digits, cells
			}
		}
	}
	if at := strings.IndexAny(top, "\t;|,"); most == 0 && at >= 0 {
		return rune(top[at]) // of a table that is all text
	}
	return best
}

// score counts the digits in the cells that are data, and finds the usual width
// of their rows. A separator that splits few rows scores nothing.
func score(text string, separator rune) (digits, width int) {
	rows := map[int]int{}
	next := split(strings.NewReader(text), separator)
	for r := new(Record); next(r) == nil; {
		before := digits
		for _, cell := range r.Filled() {
			// Without other columns, "1 234" is two numbers.
			if parse.IsNumber(cell) && (separator != oneColumn || !strings.Contains(cell, " ")) || parse.LooksLikeDate(cell) {
				digits += parse.CountDigits(cell)
			}
		}
		n := len(r.Cells)
		if digits > before {
			if rows[n]++; rows[n] > rows[width] || rows[n] == rows[width] && n > width {
				width = n
			}
		}
	}
	if width == 1 && separator != oneColumn {
		return 0, 0
	}
	return digits, width
}

func hasHeader(text string, separator rune, width int) bool {
	next := split(strings.NewReader(text), separator)
	for r := new(Record); next(r) == nil; {
		if len(r.Cells) == width && !slices.ContainsFunc(r.Filled(), parse.IsData) {
			return true
		}
	}
	return false
}
