package series

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// cell returns a tidy cell, which is empty past the end of the row.
func (r record) cell(i int) string {
	if i < len(r.cells) {
		return tidy(r.cells[i])
	}
	return ""
}

// filled returns the cells that are not empty.
func (r record) filled() (cells []string) {
	for i := range r.cells {
		if cell := r.cell(i); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

func (r record) isComment() bool {
	return len(r.cells) > 0 && strings.HasPrefix(r.cells[0], "#") && !spreadsheetError.MatchString(r.cells[0])
}

func (r record) text() string { return quote(strings.Join(r.filled(), " ")) }

var (
	spreadsheetError = regexp.MustCompile(`^#(?:[A-Z/0]+[!?]|N/A|##+|\d.*)$`)
	unitCell         = regexp.MustCompile(`^(?:[(\[].*[)\]]|[^\pL\d]*|\pL{0,3}[/°%²³µ]\S*|(?i:units?|[kmc]?[gmswvaj]|[kmg]wh?|k?hz|[hk]?pa|usd|eur|gbp|pcs|deg ?[cf]|ppm|sec|min))$`)
	// spoiltNumber is a number with something before it, unlike the name "x2".
	spoiltNumber = regexp.MustCompile(`^\PL*\d|^#|\d[.,]\d|^\p{Ll}+ \d+$`)
)

// layout is where in a sample the table starts.
type layout struct {
	options *Options
	sample  []record
	width   int
	typed   []int // the columns of numbers or dates
}

// findTable returns the header, if there is one, and the index of the first
// row of data in the sample.
func findTable(src *source, o *Options) (header *record, first, width int, err error) {
	l := layout{options: o, sample: src.sample}
	if err := l.measure(); err != nil {
		if at := slices.IndexFunc(l.sample, l.namesTextDriver); at >= 0 && l.width == 0 {
			return &l.sample[at], at + 1, len(l.sample[at].cells), nil
		}
		return nil, 0, 0, err
	}
	if o.HeaderLine > 0 {
		at := slices.IndexFunc(l.sample, func(r record) bool { return r.line == o.HeaderLine })
		if at < 0 {
			return nil, 0, 0, fmt.Errorf("line %d is empty or too far down to be the header", o.HeaderLine)
		}
		return &l.sample[at], at + 1, l.width, l.sample[at].err
	}
	first = slices.IndexFunc(l.sample, func(r record) bool { good, bad := l.fit(r); return good > 0 && bad == 0 })
	if first < 0 {
		first = len(l.sample)
	}
	first = l.aboveRepeats(first)
	if first == 0 && l.isNumbered() {
		first = 1
	}
	for first > 0 && l.isData(first-1) {
		first--
	}
	if at := l.header(first); at >= 0 {
		header, err = &l.sample[at], l.checkLoneName(at)
	}
	return header, first, l.width, err
}

// namesTextDriver reports whether a row heads a table of future drivers, which
// need not have a single number.
func (l *layout) namesTextDriver(r record) bool {
	schema := l.options.Schema
	return schema != nil && schema.Columns == nil && slices.ContainsFunc(r.filled(), l.options.isText)
}

// aboveRepeats moves the first row up to any that has data, and otherwise only
// texts that another such row has too: ids, say, of which later ones are numbers.
func (l *layout) aboveRepeats(first int) int {
	seen := map[string]int{}
	for at, r := range l.sample[:first] {
		var texts []string
		for _, i := range l.typed {
			if cell := r.cell(i); !isData(cell) && !l.options.isGap(cell) {
				texts = append(texts, cell)
			}
		}
		if good, _ := l.fit(r); good > 0 {
			key := strings.Join(texts, "\n")
			if earlier, ok := seen[key]; ok {
				return earlier
			}
			seen[key] = at
		}
	}
	return first
}

// checkLoneName refuses two lines of text atop a table of one column: either
// could be its name.
func (l *layout) checkLoneName(at int) error {
	if l.width > 1 || at == 0 || l.sample[at].afterBlank() {
		return nil
	}
	above, name := l.sample[at-1], l.sample[at]
	if first, _ := utf8.DecodeRuneInString(above.cell(0)); !unicode.IsLetter(first) || above.line+1 < name.line || strings.ContainsAny(above.cell(0), "=:") {
		return nil
	}
	return fmt.Errorf("line %d: %s could be the column's name, or a stray cell below the name %s; correct it, or give %s",
		name.line, name.text(), above.text(), optHeaderLine.Is(name.line))
}

// measure finds the usual width of the rows that hold data, and which of their
// columns do.
func (l *layout) measure() error {
	var rows []record
	counts, cells := map[int]int{}, 0
	for _, r := range slices.Backward(l.sample) {
		if !r.isComment() && len(rows) < 50 && cells < 10_000 && slices.ContainsFunc(r.filled(), isData) {
			rows, cells = append(rows, r), cells+len(r.cells)
			if counts[len(r.cells)]++; counts[len(r.cells)] > counts[l.width] {
				l.width = len(r.cells)
			}
		}
	}
	if len(rows) == 0 {
		if at := slices.IndexFunc(l.sample, func(r record) bool { return r.err != nil }); at >= 0 {
			return l.sample[at].err
		}
		if len(l.sample) == 0 {
			return errors.New("it is empty")
		}
		if last := l.sample[len(l.sample)-1].line; last >= sampleLines {
			return fmt.Errorf("it has no rows of numbers in its first %d lines, where a table must start", last)
		}
		return fmt.Errorf("it has no rows of numbers; it starts with %s", l.sample[0].text())
	}
	if l.width > MaxColumns {
		return tooWide(l.width)
	}
	for i := range l.width {
		balance, seen := 0, false
		for _, r := range rows {
			if cell := r.cell(i); isData(cell) {
				balance, seen = balance+1, true
			} else if !l.options.isGap(cell) {
				balance--
			}
		}
		if seen && balance >= 0 {
			l.typed = append(l.typed, i)
		}
	}
	return nil
}

func isData(cell string) bool { return isNumber(cell) || looksLikeDate(cell) }

// fit counts a row's cells that are data where data belongs, and those that are not.
func (l *layout) fit(r record) (good, bad int) {
	if r.isComment() || len(r.cells) < l.width && len(r.filled()) < 2 && l.width > 1 {
		return 0, 1
	}
	for _, i := range l.typed {
		if cell := r.cell(i); isData(cell) {
			good++
		} else if !l.options.isGap(cell) {
			bad++
		}
	}
	return good, bad
}

// isNumbered reports whether the first row is 0,1,2…, as pandas names columns,
// above rows that are not whole numbers.
func (l *layout) isNumbered() bool {
	names := l.sample[0].filled()
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	whole := func(r record) bool { return !strings.ContainsAny(strings.Join(r.cells, ""), ".,") }
	return (len(names) > 2 || l.sample[0].cell(0) == "") && len(l.sample) > 2 && !slices.ContainsFunc(l.sample[1:], whole)
}

// isData reports whether a row above the first clean one is data all the same:
// one of gaps, or one with a stray cell.
func (l *layout) isData(at int) bool {
	r := l.sample[at]
	if r.err != nil {
		return at > 0 && l.isFull(l.sample[at-1])
	}
	good, bad := l.fit(r)
	if r.isComment() || len(r.cells) < l.width || at == 0 && bad == 0 && good > 0 {
		return false
	}
	if bad == 0 {
		return good > 0 || len(r.filled()) > 0 || at > 0 && !r.afterBlank() && l.isFull(l.sample[at-1])
	}
	below := at > 0 && !r.afterBlank() && l.isFull(l.sample[at-1])
	spoilt := 0
	for i := range l.width {
		cell := r.cell(i)
		switch _, typed := slices.BinarySearch(l.typed, i); {
		case !typed:
			later := l.sample[at+1:]
			if !below { // with no header above, only the next row counts
				later = later[:min(len(later), 1)]
			}
			if cell != "" && slices.ContainsFunc(later, func(r record) bool { return r.cell(i) == cell }) {
				return true
			}
		case !isData(cell) && spoiltNumber.MatchString(cell):
			spoilt++
		}
	}
	if below {
		return good > 0 || spoilt == bad
	}
	return spoilt == bad && good > 0 || good > 0 && looksLikeDate(r.cell(0)) || l.width == 1 && spoilt == bad && !hasLetters.MatchString(r.cell(0))
}

var hasLetters = regexp.MustCompile(`\pL`)

// isFull reports whether a row has enough cells to name the columns. The first
// may have no name, or no cell at all.
func (l *layout) isFull(r record) bool {
	return len(r.filled()) > 0 && len(r.cells) >= l.width-1 && len(r.filled()) >= len(l.typed)-1 && (len(r.cells) > 1 || l.width <= 2)
}

// header returns the index of the row of names among those above the data, or
// -1: the one with the most distinct cells, and of those the last that is not
// a row of units.
func (l *layout) header(first int) int {
	best, most := -1, 0
	for at := first - 1; at >= max(first-4, 0); at-- {
		r := &l.sample[at]
		if r.isComment() {
			if r.cells[0] = strings.TrimLeft(r.cells[0], "# "); r.cells[0] == "" && len(r.cells) > l.width {
				r.cells = r.cells[1:]
			}
			if len(r.cells) != l.width || strings.Contains(r.cells[0], ":") {
				continue
			}
		}
		names := slices.Compact(slices.Sorted(slices.Values(r.filled())))
		score := 2 * min(len(names), l.width)
		if !slices.ContainsFunc(names, func(name string) bool { return !unitCell.MatchString(name) }) {
			score--
		}
		if len(r.filled()) > l.width && at < first-1 {
			continue
		}
		if l.isFull(*r) && score > most {
			best, most = at, score
		}
	}
	return best
}
