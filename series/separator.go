package series

import (
	"slices"
	"strings"
)

// oneColumn is a separator that does not occur in text.
const oneColumn = '\x1f'

// chooseSeparator returns the separator that leaves the most digits in cells
// that are numbers or dates, in the last lines of a sample.
func chooseSeparator(head []string, decimal rune) rune {
	const enough = 50
	first, size := len(head), 0
	for ; first > max(len(head)-enough, 0) && size < bufferBytes; first-- {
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
	for r := new(record); next(r) == nil; {
		before := digits
		for _, cell := range r.filled() {
			// Without other columns, "1 234" is two numbers.
			if isNumber(cell) && (separator != oneColumn || !strings.Contains(cell, " ")) || looksLikeDate(cell) {
				digits += countDigits(cell)
			}
		}
		if n := len(r.cells); digits > before {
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
	for r := new(record); next(r) == nil; {
		if len(r.cells) == width && !slices.ContainsFunc(r.filled(), isData) {
			return true
		}
	}
	return false
}
