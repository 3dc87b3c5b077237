// Package records splits a file into rows of cells, and finds the header among them.
package records

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tarn-rc/tarn/internal/option"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series/internal/parse"
)

// Limits on a file.
const (
	MaxColumns       = 100_000
	MaxLineBytes     = 16 << 20
	MaxWorkbookBytes = 2 << 30
)

// Options say what cannot be seen in a file.
type Options struct {
	Separator   rune
	NoSeparator rune // a decimal mark, which therefore separates no cells
	HeaderLine  int
	Sheet       string
	Gaps        []string
	// Live says that a row must not wait for later ones.
	Live bool
	// IsHeading, if the table need have no numbers, reports whether a cell names a column.
	IsHeading func(cell string) bool
}

// IsGap reports whether a tidy cell stands for a missing value.
func (o *Options) IsGap(cell string) bool { return parse.IsGap(cell, o.Gaps) }

// The options that errors and notices name.
var (
	OptHeaderLine = option.New("Options.HeaderLine", "--header-line")
	OptSheet      = option.New("Options.Sheet", "--sheet")
)

// Record is the cells of one row of a file.
type Record struct {
	Line  int
	Cells []string
	// Numbers, if there are any, are those of the plain cells, and NaN for others.
	Numbers []float64
	// Blanks is the number of empty lines just before it.
	Blanks int
	// Err is why the line could not be split, which matters unless it is a title.
	Err error
}

// AfterBlank reports whether an empty line comes just before the row.
func (r Record) AfterBlank() bool { return r.Blanks > 0 }

// Number is [parse.Plain] of a cell, which may have been done ahead.
func (r *Record) Number(i int, decimal rune) (float64, bool) {
	if r.Numbers != nil && !math.IsNaN(r.Numbers[i]) {
		return r.Numbers[i], true
	}
	return parse.Plain(r.Cells[i], decimal)
}

// Cell returns a tidy cell, which is empty past the end of the row.
func (r Record) Cell(i int) string {
	if i < len(r.Cells) {
		return parse.Tidy(r.Cells[i])
	}
	return ""
}

// Filled returns the cells that are not empty.
func (r Record) Filled() (cells []string) {
	for i := range r.Cells {
		if cell := r.Cell(i); cell != "" {
			cells = append(cells, cell)
		}
	}
	return cells
}

// IsComment reports whether the row starts with a # that is not a spreadsheet's error.
func (r Record) IsComment() bool {
	return len(r.Cells) > 0 && strings.HasPrefix(r.Cells[0], "#") && !spreadsheetError.MatchString(r.Cells[0])
}

// Text quotes the row for a message.
func (r Record) Text() string { return phrase.Quote(strings.Join(r.Filled(), " ")) }

// Source is the rows of a file: a sample from the top, then the rest.
type Source struct {
	Sample []Record
	// Next reads the row after the sample, or returns io.EOF. It may reuse the cells.
	Next      func(*Record) error
	Separator rune // 0 in a workbook, whose rows leave out trailing empty cells
	Notices   []string
	From1904  bool // a count of days starts then
}

// takeSample reads the top of a source without a separator, and pads its rows to one width.
func (s *Source) takeSample(rows int) error {
	width := 0
	for cells := 0; len(s.Sample) < rows && cells < SampleBytes/8; {
		var r Record
		if err := s.Next(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		r.Cells = slices.Clone(r.Cells)
		s.Sample, width, cells = append(s.Sample, r), max(width, len(r.Cells)), cells+len(r.Cells)
	}
	for i, r := range s.Sample {
		if len(r.Cells) > 0 {
			s.Sample[i].Cells = slices.Concat(r.Cells, make([]string, width-len(r.Cells)))
		}
	}
	return nil
}

// OpenRows reads the rows of cells that a registered format gives. The first has the
// names and is on no line, so the others count from 1.
func OpenRows(next func() ([]string, error, bool), o *Options) (*Source, error) {
	o.HeaderLine = math.MaxInt32
	line := 0
	src := &Source{Next: func(r *Record) error {
		cells, err, ok := next()
		if !ok {
			return io.EOF
		}
		*r = Record{Line: cmp.Or(line, o.HeaderLine), Cells: cells}
		line++
		return err
	}}
	if o.Live {
		return src, src.takeSample(2)
	}
	return src, src.takeSample(sampleLines)
}

// The layout of a file is judged from this much of its top.
const (
	sampleLines = 1000
	SampleBytes = 1 << 20
	BufferBytes = 64 << 10
)

// TooWide is the error for a table with more than [MaxColumns].
func TooWide(columns int) error {
	return fmt.Errorf("it has %d columns, and the limit is %d; rows are time and columns are channels", columns, MaxColumns)
}
