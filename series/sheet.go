package series

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/internal/phrase"
)

// sheet reads the body of a table as rows of numbers. Slot 0 of a row is its
// line, and the columns say where the rest are.
type sheet struct {
	options            *Options
	columns            []*column
	width              int // of a parsed row
	named              bool
	live               bool // rows must not wait for later ones
	separator, decimal rune
	gapValues          []float64 // the options' Gaps that are numbers
	notices            []string
	closers            []io.Closer
	// next parses a row, or returns io.EOF.
	next func(row []float64) error
}

// open recognises a file by its first bytes.
func (s *sheet) open(r io.Reader) error {
	o := s.options
	s.decimal = o.Decimal
	if o.Decimal != 0 && numberForms[o.Decimal] == nil {
		return fmt.Errorf("the decimal mark is %q; want '.' or ','", o.Decimal)
	}
	for _, gap := range o.Gaps {
		if v, ok := parsePlain(strings.Replace(gap, ",", ".", 1), '.'); ok {
			s.gapValues = append(s.gapValues, v)
		}
	}
	in := bufio.NewReaderSize(r, bufferBytes)
	if _, err := in.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	start, _ := in.Peek(in.Buffered())
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	var src *source
	var err error
	switch {
	case starts("\x93NUMPY"):
		return s.openArray(in)
	case starts("PK\x03\x04"):
		src, err = s.openWorkbook(in)
	case starts("\xd0\xcf\x11\xe0"), starts("PAR1"), starts("%PDF"), starts("\x89HDF"):
		return errors.New("it is an .xls, Parquet, HDF5, PDF or password-protected file; save it as CSV, .xlsx or .npy")
	case starts("\x1f\x8b"):
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(in); err == nil {
			src, err = openText(bufio.NewReader(unzipped), o, s.live)
		}
	default:
		src, err = openText(in, o, s.live)
	}
	if err != nil {
		return err
	}
	return s.begin(src)
}

func (s *sheet) close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer.Close())
	}
	return err
}

func (s *sheet) notice(format string, args ...any) {
	s.notices = append(s.notices, fmt.Sprintf(format, args...))
}

// begin finds the header and the kinds of the columns.
func (s *sheet) begin(src *source) error {
	header, first, width, err := findTable(src, s.options)
	if err != nil {
		return err
	}
	s.separator = src.separator
	rows := src.sample[first:]
	if err := s.checkCommas(header, rows, width); err != nil {
		return err
	}
	var names []string
	if header != nil {
		if len(header.cells) == width-1 && s.separator != 0 { // R names no column of row names
			names = append(names, "")
		}
		for i := range header.cells {
			names = append(names, strings.Join(strings.Fields(header.cell(i)), " "))
		}
	}
	if err := s.name(names, max(width, len(names))); err != nil {
		return err
	}
	skipped := slices.DeleteFunc(slices.Clone(src.sample[:first]), func(r record) bool {
		return header != nil && r.line == header.line || len(r.filled()) == 0
	})
	if len(skipped) > 0 {
		s.notice("skipped %s above the data, from line %d: %s", phrase.Count(len(skipped), "line"), skipped[0].line, skipped[0].text())
	}
	s.judge(rows)
	if err := s.checkAcross(cmp.Or(header, &src.sample[min(first, len(src.sample)-1)])); err != nil {
		return err
	}
	if s.decimal == 0 {
		if s.decimal, err = chooseDecimal(s.columns, rows, s.separator, s.options.usualDecimal()); err != nil {
			return err
		}
	}
	spaced := len(rows) > 2 && !slices.ContainsFunc(rows[1:], func(r record) bool { return !r.afterBlank() && len(r.filled()) > 0 })
	b := &body{sheet: s, queue: rows, more: src.next, spaced: spaced}
	if !s.live {
		early := newAhead(s, src.next)
		b.more, s.closers = early.next, append(s.closers, early)
	}
	s.next = b.next
	return nil
}

// checkAcross refuses a table without a time axis whose top row is one: dates,
// or year after year.
func (s *sheet) checkAcross(top *record) error {
	const fewest = 3
	cells := top.filled()
	if len(cells) < fewest || s.options.HeaderLine > 0 || slices.ContainsFunc(s.columns, func(c *column) bool { return c.kind == dated }) {
		return nil
	}
	cells = cells[len(cells)-fewest:]
	year, _ := strconv.Atoi(cells[0])
	for i, cell := range cells {
		if (year < 1700 || year > 2100 || cell != strconv.Itoa(year+i)) && (isNumber(cell) || !looksLikeDate(cell)) {
			return nil
		}
	}
	return fmt.Errorf("line %d has times across it (%s); rows must be time and columns channels, so transpose the table or, if these are names, give %s",
		top.line, quoteAll(cells), optHeaderLine.Is(top.line))
}

var (
	halfNumber  = regexp.MustCompile(`^[-+]?\d+(,\d+)?$`)
	leadingZero = regexp.MustCompile(`,0\d`)
)

// checkCommas refuses what could be two columns or one with decimal commas.
func (s *sheet) checkCommas(header *record, rows []record, width int) error {
	if s.separator != ',' || s.options.Separator != 0 || s.decimal != 0 || width > 2 {
		return nil
	}
	var doubt *record
	for i, r := range rows {
		line := strings.Join(r.cells, ",")
		if !halfNumber.MatchString(line) {
			return nil
		}
		if len(r.cells) == 2 && doubt == nil && (header != nil && len(header.cells) == 1 || header == nil && leadingZero.MatchString(line)) {
			doubt = &rows[i]
		}
	}
	if doubt == nil {
		return nil
	}
	return fmt.Errorf("line %d: %s could be two columns or one number with a decimal comma; give %s or %s",
		doubt.line, quote(strings.Join(doubt.cells, ",")), optSeparator.Is(','), optDecimal.Is(','))
}

// name makes the columns. Without names, they take a schema's or their places.
func (s *sheet) name(names []string, width int) error {
	if width > MaxColumns {
		return tooWide(width)
	}
	schema := s.options.Schema
	if s.named = names != nil; !s.named && schema != nil {
		if names = schema.namesFor(width); names == nil {
			return fmt.Errorf("it has no header and %s, and the model reads %s", phrase.Count(width, "column"), quoteAll(schema.namesFor(len(schema.Columns)+len(schema.Drivers))))
		}
		if names[0] != placeName(0) {
			s.notice("there is no header, so the columns are taken as %s", quoteAll(names))
		}
	}
	for i := range width {
		c := &column{name: placeName(i), unnamed: true, index: i, slot: i + 1, kind: numeric, limit: 10 * MaxCategories}
		if i < len(names) && names[i] != "" && names[i] != placeName(i) {
			c.name, c.unnamed = names[i], false
		}
		s.columns = append(s.columns, c)
	}
	s.width = width + 1
	return nil
}

// judge gives each column its kind and its slot.
func (s *sheet) judge(rows []record) {
	s.width = 1
	rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool {
		return r.isComment() || !slices.ContainsFunc(r.cells, func(cell string) bool { return isData(tidy(cell)) })
	})
	for _, c := range s.columns {
		var cells []string
		for _, r := range rows {
			if cell := r.cell(c.index); !s.options.isGap(cell) {
				cells = append(cells, cell)
			}
		}
		if c.asked = s.options.isText(c.name); c.asked {
			c.kind, c.limit = textual, maxTexts
		} else {
			c.judge(cells, s.options)
		}
		if c.slot, s.width = s.width, s.width+1; c.kind == dated {
			s.width++
		}
	}
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = quote(name)
	}
	return phrase.List(quoted)
}
