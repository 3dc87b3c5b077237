package series

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// record is the cells of one row of a file.
type record struct {
	line  int
	cells []string
	// numbers, if there are any, are those of the plain cells, and NaN for others.
	numbers []float64
	// blanks is the number of empty lines just before it.
	blanks int
	// err is why the line could not be split, which matters unless it is a title.
	err error
}

func (r record) afterBlank() bool { return r.blanks > 0 }

// source is the rows of a file: a sample from the top, then the rest.
type source struct {
	sample []record
	// next reads the row after the sample, or returns io.EOF. It may reuse the cells.
	next      func(*record) error
	separator rune // 0 in a workbook, whose rows leave out trailing empty cells
}

// The layout of a file is judged from this much of its top.
const (
	sampleLines = 1000
	sampleBytes = 1 << 20
	bufferBytes = 64 << 10
)

// openText splits delimited text. If it is live, it waits for no more than the
// first row of data.
func openText(in *bufio.Reader, o *Options, live bool) (*source, error) {
	var text io.Reader = in
	if first, _ := in.Peek(1); len(first) == 1 && first[0] >= 0xEF { // else it would wait for a third byte
		text = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	lines := &lineReader{in: text}
	rest := bufio.NewReaderSize(lines, bufferBytes)
	head, err := readHead(rest, lines, live)
	if err != nil {
		return nil, err
	}
	s := &source{separator: o.Separator}
	if s.separator == 0 {
		decimal := o.Decimal
		if decimal == 0 && o.Schema != nil && len(o.Schema.Header) == 1 {
			decimal = o.usualDecimal() // so that 1,5 is not taken for two cells
		}
		s.separator = chooseSeparator(head, decimal)
	}
	lines.unsplit = 0
	next := split(io.MultiReader(strings.NewReader(strings.Join(head, "")), rest), s.separator)
	s.next = func(r *record) error {
		lines.unsplit = 0
		return next(r)
	}
	last := len(head)
	for last > 0 && head[last-1] == "\n" {
		last--
	}
	for len(s.sample) == 0 || s.sample[len(s.sample)-1].line < last {
		var r record
		if err := s.next(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.cells = slices.Clone(r.cells)
		s.sample = append(s.sample, r)
	}
	return s, nil
}

var dataLine = regexp.MustCompile(`(?i)^(?:[^#].*[,;|\s]|\s*)"?(?:[-+]?\.?\d[\d.e+-]*|nan?)"?\s*(?:$|[,;|\s])`)

// readHead returns the lines of the sample.
func readHead(in *bufio.Reader, lines *lineReader, live bool) (head []string, err error) {
	size, hasData := 0, false
	for len(head) < sampleLines && (size < sampleBytes || len(head) < 3) {
		if live && hasData {
			if waiting, _ := in.Peek(in.Buffered()); bytes.IndexByte(waiting, '\n') < 0 {
				break
			}
		}
		lines.unsplit = 0
		line, err := in.ReadString('\n')
		if cells := fewestCells(line); cells > MaxColumns+1 { // the last may be empty
			return nil, tooWide(cells)
		}
		if line != "" {
			head, size = append(head, line), size+len(line)
			hasData = hasData || live && dataLine.MatchString(line)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("line %d: %w", max(len(head), 1), err)
		}
	}
	if len(head) > 0 && strings.Count(head[0], "\x00") > len(head[0])/4 {
		return nil, errors.New("it is binary, or UTF-16 without a byte-order mark; save it as CSV in UTF-8")
	}
	return head, nil
}

// fewestCells counts the cells of a very long line without splitting it, which
// could take forty times its size in memory.
func fewestCells(line string) (cells int) {
	if len(line) <= sampleBytes {
		return 0
	}
	for _, separator := range []string{"\t", ";", "|", ","} {
		if n := strings.Count(line, separator); n > 0 {
			return n + 1
		}
	}
	for range strings.FieldsSeq(line) {
		cells++
	}
	return cells
}

func tooWide(columns int) error {
	return fmt.Errorf("it has %d columns, and the limit is %d; rows are time and columns are channels", columns, MaxColumns)
}

func countDigits(text string) (n int) {
	for i := range len(text) {
		if isDigit(text[i]) {
			n++
		}
	}
	return n
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

var errLongLine = fmt.Errorf("a line, or a quoted cell that is never closed, is longer than the limit of %d MB", MaxLineBytes>>20)

// lineReader ends every line with \n, and limits the length of a row.
type lineReader struct {
	in      io.Reader
	unsplit int // bytes read since the last whole row
	afterCR bool
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.unsplit > MaxLineBytes {
		return 0, errLongLine
	}
	n, err := l.in.Read(p)
	l.unsplit += n
	rest, kept := p[:n], 0
	for len(rest) > 0 {
		if l.afterCR && rest[0] == '\n' {
			rest = rest[1:]
		}
		var line []byte
		line, rest, l.afterCR = bytes.Cut(rest, []byte{'\r'})
		if kept += copy(p[kept:], line); l.afterCR {
			p[kept] = '\n'
			kept++
		}
	}
	return kept, err
}
