package records

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tarn-rc/tarn/series/internal/parse"
)

var (
	spreadsheetError = regexp.MustCompile(`^#(?:[A-Z/0]+[!?]|N/A|##+|\d.*)$`)
	unitCell         = regexp.MustCompile(`^(?:[(\[].*[)\]]|[^\pL\d]*|\pL{0,3}[/°%²³µ]\S*|(?i:units?|[kmc]?[gmswvaj]|[kmg]wh?|k?hz|[hk]?pa|usd|eur|gbp|pcs|deg ?[cf]|ppm|sec|min))$`)
	// damagedNumber is a number with something before it, unlike the name "x2".
	damagedNumber = regexp.MustCompile(`^\PL*\d|^#|\d[.,]\d|^\p{Ll}+ \d+$`)
)

// headerSearch finds where in a sample the table starts.
type headerSearch struct {
	options *Options
	sample  []Record
	width   int
	typed   []int // the columns of numbers or dates
}

// FindTable returns the header, if there is one, and the index of the first
// row of data in the sample.
func FindTable(src *Source, o *Options) (header *Record, first, width int, err error) {
	h := headerSearch{options: o, sample: src.Sample}
	if err := h.measure(); err != nil {
		if at := slices.IndexFunc(h.sample, h.namesTextDriver); at >= 0 && h.width == 0 {
			return &h.sample[at], at + 1, len(h.sample[at].Cells), nil
		}
		return nil, 0, 0, err
	}
	if o.HeaderLine > 0 {
		at := slices.IndexFunc(h.sample, func(r Record) bool { return r.Line == o.HeaderLine })
		if at < 0 {
			return nil, 0, 0, fmt.Errorf("line %d is empty or too far down to be the header", o.HeaderLine)
		}
		return &h.sample[at], at + 1, h.width, h.sample[at].Err
	}
	first = slices.IndexFunc(h.sample, func(r Record) bool { good, bad := h.countData(r); return good > 0 && bad == 0 })
	if first < 0 {
		first = len(h.sample)
	}
	first = h.aboveRepeats(first)
	if first == 0 && h.isNumbered() {
		first = 1
	}
	for first > 0 && h.isData(first-1) {
		first--
	}
	if at := h.header(first); at >= 0 {
		header, err = &h.sample[at], h.checkLoneName(at)
	}
	return header, first, h.width, err
}

// namesTextDriver reports whether a row heads a table of future drivers, which
// need not have a single number.
func (h *headerSearch) namesTextDriver(r Record) bool {
	return h.options.IsHeading != nil && slices.ContainsFunc(r.Filled(), h.options.IsHeading)
}

// aboveRepeats moves the first row of data further up, if two rows above it have data and
// the same texts in the typed columns. Such texts are ids, in a column whose later ids are
// numbers.
func (h *headerSearch) aboveRepeats(first int) int {
	seen := map[string]int{}
	for at, r := range h.sample[:first] {
		var texts []string
		for _, i := range h.typed {
			if cell := r.Cell(i); !parse.IsData(cell) && !h.options.IsGap(cell) {
				texts = append(texts, cell)
			}
		}
		if good, _ := h.countData(r); good > 0 {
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
func (h *headerSearch) checkLoneName(at int) error {
	if h.width > 1 || at == 0 || h.sample[at].AfterBlank() {
		return nil
	}
	above, name := h.sample[at-1], h.sample[at]
	if first, _ := utf8.DecodeRuneInString(above.Cell(0)); !unicode.IsLetter(first) || above.Line+1 < name.Line || strings.ContainsAny(above.Cell(0), "=:") {
		return nil
	}
	return fmt.Errorf("line %d: %s could be the column's name, or a stray cell below the name %s; correct it, or give %s",
		name.Line, name.Text(), above.Text(), OptHeaderLine.Is(name.Line))
}

// measure finds the usual width of the rows that hold data, and which of their
// columns do.
func (h *headerSearch) measure() error {
	var rows []Record
	counts, cells := map[int]int{}, 0
	for _, r := range slices.Backward(h.sample) {
		if !r.IsComment() && len(rows) < 50 && cells < 10_000 && slices.ContainsFunc(r.Filled(), parse.IsData) {
			rows, cells = append(rows, r), cells+len(r.Cells)
			if counts[len(r.Cells)]++; counts[len(r.Cells)] > counts[h.width] {
				h.width = len(r.Cells)
			}
		}
	}
	if len(rows) == 0 {
		if at := slices.IndexFunc(h.sample, func(r Record) bool { return r.Err != nil }); at >= 0 {
			return h.sample[at].Err
		}
		if len(h.sample) == 0 {
			return errors.New("it is empty")
		}
		if last := h.sample[len(h.sample)-1].Line; last >= sampleLines {
			return fmt.Errorf("it has no rows of numbers in its first %d lines, where a table must start", last)
		}
		return fmt.Errorf("it has no rows of numbers; it starts with %s", h.sample[0].Text())
	}
	if h.width > MaxColumns {
		return TooWide(h.width)
	}
	for i := range h.width {
		balance, seen := 0, false
		for _, r := range rows {
			if cell := r.Cell(i); parse.IsData(cell) {
				balance, seen = balance+1, true
			} else if !h.options.IsGap(cell) {
				balance--
			}
		}
		if seen && balance >= 0 {
			h.typed = append(h.typed, i)
		}
	}
	return nil
}

// countData counts a row's cells that are data where data belongs, and those that are not.
func (h *headerSearch) countData(r Record) (good, bad int) {
	if r.IsComment() || len(r.Cells) < h.width && len(r.Filled()) < 2 && h.width > 1 {
		return 0, 1
	}
	for _, i := range h.typed {
		if cell := r.Cell(i); parse.IsData(cell) {
			good++
		} else if !h.options.IsGap(cell) {
			bad++
		}
	}
	return good, bad
}

// isNumbered reports whether the first row is 0,1,2…, as pandas names columns,
// above rows that are not whole numbers.
func (h *headerSearch) isNumbered() bool {
	names := h.sample[0].Filled()
	for i, name := range names {
		if name != strconv.Itoa(i) {
			return false
		}
	}
	whole := func(r Record) bool { return !strings.ContainsAny(strings.Join(r.Cells, ""), ".,") }
	return (len(names) > 2 || h.sample[0].Cell(0) == "") && len(h.sample) > 2 && !slices.ContainsFunc(h.sample[1:], whole)
}

// isData reports whether a row above the first clean one is data all the same:
// one of gaps, or one with a stray cell.
func (h *headerSearch) isData(at int) bool {
	r := h.sample[at]
	if r.Err != nil {
		return at > 0 && h.isFull(h.sample[at-1])
	}
	good, bad := h.countData(r)
	if r.IsComment() || len(r.Cells) < h.width || at == 0 && bad == 0 && good > 0 {
		return false
	}
	if bad == 0 {
		return good > 0 || len(r.Filled()) > 0 || at > 0 && !r.AfterBlank() && h.isFull(h.sample[at-1])
	}
	below := at > 0 && !r.AfterBlank() && h.isFull(h.sample[at-1])
	damaged := 0
	for i := range h.width {
		cell := r.Cell(i)
		switch _, typed := slices.BinarySearch(h.typed, i); {
		case !typed:
			later := h.sample[at+1:]
			if !below { // with no header above, only the next row counts
				later = later[:min(len(later), 1)]
			}
			if cell != "" && slices.ContainsFunc(later, func(r Record) bool { return r.Cell(i) == cell }) {
				return true
			}
		case !parse.IsData(cell) && damagedNumber.MatchString(cell):
			damaged++
		}
	}
	if below {
		return good > 0 || damaged == bad
	}
	return damaged == bad && good > 0 || good > 0 && parse.LooksLikeDate(r.Cell(0)) || h.width == 1 && damaged == bad && !HasLetters.MatchString(r.Cell(0))
}

// HasLetters matches a text with a letter in any script.
var HasLetters = regexp.MustCompile(`\pL`)

// isFull reports whether a row has enough cells to name the columns. The first
// may have no name, or no cell at all.
func (h *headerSearch) isFull(r Record) bool {
	return len(r.Filled()) > 0 && len(r.Cells) >= h.width-1 && len(r.Filled()) >= len(h.typed)-1 && (len(r.Cells) > 1 || h.width <= 2)
}

// header returns the index of the row of names among those above the data, or
// -1: the one with the most distinct cells, and of those the last that is not
// a row of units.
func (h *headerSearch) header(first int) int {
	best, most := -1, 0
	for at := first - 1; at >= max(first-4, 0); at-- {
		r := &h.sample[at]
		if r.IsComment() {
			if r.Cells[0] = strings.TrimLeft(r.Cells[0], "# "); r.Cells[0] == "" && len(r.Cells) > h.width {
				r.Cells = r.Cells[1:]
			}
			if len(r.Cells) != h.width || strings.Contains(r.Cells[0], ":") {
				continue
			}
		}
		names := slices.Compact(slices.Sorted(slices.Values(r.Filled())))
		score := 2 * min(len(names), h.width)
		if !slices.ContainsFunc(names, func(name string) bool { return !unitCell.MatchString(name) }) {
			score--
		}
		if len(r.Filled()) > h.width && at < first-1 {
			continue
		}
		if h.isFull(*r) && score > most {
			best, most = at, score
		}
	}
	return best
}
