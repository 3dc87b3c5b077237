package records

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

// OpenText splits delimited text. If it is live, it waits for no more than the
// first row of data.
func OpenText(in *bufio.Reader, o *Options) (*Source, error) {
	var text io.Reader = in
	if first, _ := in.Peek(1); len(first) == 1 && first[0] >= 0xEF { // else it would wait for a third byte
		text = transform.NewReader(in, unicode.BOMOverride(transform.Nop))
	}
	lines := &lineReader{in: text}
	rest := bufio.NewReaderSize(lines, BufferBytes)
	head, err := readHead(rest, lines, o.Live)
	if err != nil {
		return nil, err
	}
	s := &Source{Separator: o.Separator}
	if s.Separator == 0 {
		s.Separator = chooseSeparator(head, o.NoSeparator)
	}
	lines.unsplit = 0
	next := split(io.MultiReader(strings.NewReader(strings.Join(head, "")), rest), s.Separator)
	s.Next = func(r *Record) error {
		lines.unsplit = 0
		return next(r)
	}
	last := len(head)
	for last > 0 && head[last-1] == "\n" {
		last--
	}
	for len(s.Sample) == 0 || s.Sample[len(s.Sample)-1].Line < last {
		var r Record
		if err := s.Next(&r); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		r.Cells = slices.Clone(r.Cells)
		s.Sample = append(s.Sample, r)
	}
	return s, nil
}

var dataLine = regexp.MustCompile(`(?i)^(?:[^#].*[,;|\s]|\s*)"?(?:[-+]?\.?\d[\d.e+-]*|nan?)"?\s*(?:$|[,;|\s])`)

// readHead returns the lines of the sample.
func readHead(in *bufio.Reader, lines *lineReader, live bool) (head []string, err error) {
	size, hasData := 0, false
	for len(head) < sampleLines && (size < SampleBytes || len(head) < 3) {
		if live && hasData {
			if waiting, _ := in.Peek(in.Buffered()); bytes.IndexByte(waiting, '\n') < 0 {
				break
			}
		}
		lines.unsplit = 0
		line, err := in.ReadString('\n')
		if cells := fewestCells(line); cells > MaxColumns+1 { // the last may be empty
			return nil, TooWide(cells)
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
	if len(line) <= SampleBytes {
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

// ErrLongLine is the error for a row longer than [MaxLineBytes].
var ErrLongLine = fmt.Errorf("a line, or a quoted cell that is never closed, is longer than the limit of %d MB", MaxLineBytes>>20)

// lineReader ends every line with \n, and limits the length of a row.
type lineReader struct {
	in      io.Reader
	unsplit int // bytes read since the last whole row
	afterCR bool
}

func (l *lineReader) Read(p []byte) (int, error) {
	if l.unsplit > MaxLineBytes {
		return 0, ErrLongLine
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
		kept += copy(p[kept:], line)
		if l.afterCR {
			p[kept] = '\n'
			kept++
		}
	}
	return kept, err
}
