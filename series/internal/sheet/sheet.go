// Package sheet gives each column of a file a kind, and turns its rows into numbers.
package sheet

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/records"
)

// Limits on the different texts of a column.
const (
	MaxSeries     = 1_000_000
	MaxCategories = 1000
)

// Options say what cannot be seen in the cells.
type Options struct {
	records.Options
	// UsualDecimal is the mark to assume if Decimal is 0 and no cell settles it.
	Decimal, UsualDecimal rune
	DateOrder             parse.DateOrder
	EmptyLines            EmptyLines
	// These report whether a column's role settles what it holds.
	IsText, IsTime, IsNumeric func(name string) bool
	// Across says that a row may be a sequence, so the header may hold times.
	Across  bool
	Formats []Format
	// NamesFor returns the names for a table that has no header, or nil.
	NamesFor func(width int) ([]string, error)
}

// Format is a further kind of file; see series.Format.
type Format struct {
	Match     func(start []byte) bool
	Rows      func(io.Reader) iter.Seq2[[]string, error]
	ID, Label string
}

// The options that errors name.
var (
	OptSeparator  = option.New("Options.Separator", "--separator")
	OptDecimal    = option.New("Options.Decimal", "--decimal")
	OptGaps       = option.New("Options.Gaps", "--na")
	OptEmptyLines = option.New("Options.EmptyLines", "--empty-lines")
)

// Reader reads the body of a table as rows of numbers. Slot 0 of a row is its
// line, and the columns say where the rest are.
type Reader struct {
	Options                     *Options
	Columns                     []*Column
	Width                       int    // of a parsed row
	IsText, IsWorkbook, IsArray bool   // the file's format
	Format                      Format // if it is a registered one
	Named                       bool
	separator, decimal          rune
	gapValues                   []float64 // the options' Gaps that are numbers
	Notices                     []string
	stops                       []func()
	// Next parses a row, or returns io.EOF.
	Next func(row []float64) error
}

// Open recognises a file by its first bytes.
func (s *Reader) Open(r io.Reader) error {
	o := s.Options
	s.decimal = o.Decimal
	if o.Decimal != 0 && parse.NumberForms[o.Decimal] == nil {
		return fmt.Errorf("the decimal mark is %q; want '.' or ','", o.Decimal)
	}
	for _, gap := range o.Gaps {
		if v, ok := parse.Plain(strings.Replace(gap, ",", ".", 1), '.'); ok {
			s.gapValues = append(s.gapValues, v)
		}
	}
	in, start, err := peek(r)
	starts := func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }
	if err == nil && starts("\x1f\x8b") {
		if r, err = gzip.NewReader(in); err == nil {
			in, start, err = peek(r)
		}
	}
	if err != nil {
		return err
	}
	var src *records.Source
	switch format := slices.IndexFunc(o.Formats, func(f Format) bool { return f.Match(start) }); {
	case starts("PK\x03\x04"):
		s.IsWorkbook = true
		src, err = records.OpenWorkbook(in, &o.Options)
	case starts("\x93NUMPY"):
		s.IsArray = true
		return s.openArray(in)
	case format >= 0:
		next, stop := iter.Pull2(o.Formats[format].Rows(in))
		s.Format, s.decimal, s.stops = o.Formats[format], '.', append(s.stops, stop)
		src, err = records.OpenRows(next, &o.Options)
	default:
		if err = checkForeign(start); err == nil {
			src, err = records.OpenText(in, &o.Options)
		}
	}
	if err != nil {
		return err
	}
	s.Notices, s.IsText = src.Notices, src.Separator != 0
	if err = s.begin(src); err != nil && src.Notices != nil { // the table may be on another sheet
		return fmt.Errorf("%w (%s)", err, src.Notices[0])
	}
	return err
}

// peek returns the bytes that one read gives, and a reader that still has them.
func peek(r io.Reader) (*bufio.Reader, []byte, error) {
	in := bufio.NewReaderSize(r, records.BufferBytes)
	if _, err := in.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	start, err := in.Peek(in.Buffered())
	return in, start, err
}

// Close ends any work that reads ahead.
func (s *Reader) Close() {
	for _, stop := range s.stops {
		stop()
	}
}

// Notice records something that was skipped or assumed.
func (s *Reader) Notice(format string, args ...any) {
	s.Notices = append(s.Notices, fmt.Sprintf(format, args...))
}

// begin finds the header and the kinds of the columns.
func (s *Reader) begin(src *records.Source) error {
	header, first, width, err := records.FindTable(src, &s.Options.Options)
	if err != nil {
		return err
	}
	s.separator = src.Separator
	rows := src.Sample[first:]
	// Steps may be named by bare numbers, and then only the label's name shows a header.
	if header == nil && s.Options.Across && len(rows) > 0 && slices.ContainsFunc(rows[0].Filled(), s.Options.IsText) {
		header, rows, first = &rows[0], rows[1:], first+1
	}
	if err := s.checkCommas(header, rows, width); err != nil {
		return err
	}
	var names []string
	if header != nil {
		if len(header.Cells) == width-1 && s.separator != 0 { // R names no column of row names
			names = append(names, "")
		}
		for i := range header.Cells {
			names = append(names, strings.Join(strings.Fields(header.Cell(i)), " "))
		}
	}
	if err := s.name(names, max(width, len(names))); err != nil {
		return err
	}
	skipped := slices.DeleteFunc(slices.Clone(src.Sample[:first]), func(r records.Record) bool {
		return header != nil && r.Line == header.Line || len(r.Filled()) == 0
	})
	if len(skipped) > 0 {
		s.Notice("skipped %s above the data, from line %d: %s", phrase.Count(len(skipped), "line"), skipped[0].Line, skipped[0].Text())
	}
	s.inferKinds(rows, src.From1904)
	if err := s.checkAcross(cmp.Or(header, &src.Sample[min(first, len(src.Sample)-1)])); err != nil {
		return err
	}
	if s.decimal == 0 {
		if s.decimal, err = chooseDecimal(s.Columns, rows, s.separator, s.Options.UsualDecimal); err != nil {
			return err
		}
	}
	spaced := len(rows) > 2 && !slices.ContainsFunc(rows[1:], func(r records.Record) bool { return !r.AfterBlank() && len(r.Filled()) > 0 })
	b := &body{Reader: s, queue: rows, more: src.Next, spaced: spaced}
	if !s.Options.Live {
		early := newReadAhead(s, src.Next)
		b.more, s.stops = early.next, append(s.stops, func() { early.pending.job.Wait() })
	}
	s.Next = b.next
	return nil
}

// checkAcross refuses a table without a time axis whose top row is one: dates,
// or year after year.
func (s *Reader) checkAcross(top *records.Record) error {
	const fewest = 3
	cells := top.Filled()
	if len(cells) < fewest || s.Options.HeaderLine > 0 || s.Options.Across || slices.ContainsFunc(s.Columns, func(c *Column) bool { return c.Kind == Dated }) {
		return nil
	}
	cells = cells[len(cells)-fewest:]
	year, _ := strconv.Atoi(cells[0])
	for i, cell := range cells {
		if (year < 1700 || year > 2100 || cell != strconv.Itoa(year+i)) && (parse.IsNumber(cell) || !parse.LooksLikeDate(cell)) {
			return nil
		}
	}
	return fmt.Errorf("line %d has times across it (%s); rows must be time and columns channels, so transpose the table or, if these are names, give %s",
		top.Line, phrase.QuoteAll(cells), records.OptHeaderLine.Is(top.Line))
}

var (
	halfNumber  = regexp.MustCompile(`^[-+]?\d+(,\d+)?$`)
	leadingZero = regexp.MustCompile(`,0\d`)
)

// checkCommas refuses what could be two columns or one with decimal commas.
func (s *Reader) checkCommas(header *records.Record, rows []records.Record, width int) error {
	if s.separator != ',' || s.Options.Separator != 0 || s.decimal != 0 || width > 2 {
		return nil
	}
	var doubt *records.Record
	for i, r := range rows {
		line := strings.Join(r.Cells, ",")
		if !halfNumber.MatchString(line) {
			return nil
		}
		if len(r.Cells) == 2 && doubt == nil && (header != nil && len(header.Cells) == 1 || header == nil && leadingZero.MatchString(line)) {
			doubt = &rows[i]
		}
	}
	if doubt == nil {
		return nil
	}
	return fmt.Errorf("line %d: %s could be two columns or one number with a decimal comma; give %s or %s",
		doubt.Line, phrase.Quote(strings.Join(doubt.Cells, ",")), OptSeparator.Is(','), OptDecimal.Is(','))
}

// name makes the columns. Without names, they take a schema's or their places.
func (s *Reader) name(names []string, width int) (err error) {
	if width > records.MaxColumns {
		return records.TooWide(width)
	}
	if s.Named = names != nil; !s.Named {
		if names, err = s.Options.NamesFor(width); err != nil {
			return err
		}
		if names != nil && names[0] != placeName(0) {
			s.Notice("there is no header, so the columns are taken as %s", phrase.QuoteAll(names))
		}
	}
	for i := range width {
		c := &Column{Name: placeName(i), Unnamed: true, Index: i, Slot: i + 1, Kind: Numeric, Limit: 10 * MaxCategories}
		if i < len(names) && names[i] != "" && names[i] != placeName(i) {
			c.Name, c.Unnamed = names[i], false
		}
		s.Columns = append(s.Columns, c)
	}
	s.Width = width + 1
	return nil
}

// inferKinds gives each column its kind and its slot.
func (s *Reader) inferKinds(rows []records.Record, from1904 bool) {
	s.Width = 1
	rows = slices.DeleteFunc(slices.Clone(rows), func(r records.Record) bool {
		return r.IsComment() || !slices.ContainsFunc(r.Cells, func(cell string) bool { return parse.IsData(parse.Tidy(cell)) })
	})
	for _, c := range s.Columns {
		var cells []string
		for _, r := range rows {
			if cell := r.Cell(c.Index); !s.Options.IsGap(cell) {
				cells = append(cells, cell)
			}
		}
		if c.forcedText = s.Options.IsText(c.Name) || s.Format.ID != "" && (c.Name == s.Format.ID || c.Name == s.Format.Label); c.forcedText {
			c.Kind, c.Limit = Textual, MaxTexts
		} else {
			c.inferKind(cells, s.Options)
		}
		c.Slot, s.Width = s.Width, s.Width+1
		if c.Kind == Dated {
			c.Dates.From1904, s.Width = from1904, s.Width+1
		}
	}
}

// EmptyLines says how to read an empty line that could be an empty cell.
type EmptyLines string

// The readings of an empty line.
const (
	EmptyIsGap EmptyLines = "gap"
	SkipEmpty  EmptyLines = "skip"
)

// placeName is the name of a column that has none.
func placeName(index int) string { return fmt.Sprint("x", index+1) }
