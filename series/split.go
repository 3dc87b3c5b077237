package series

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// splitter cuts text into records. Package csv defines how, and takes each line
// that has a quote. The others are cut from one string for a whole buffer, which
// is three times as fast.
type splitter struct {
	in  *bufio.Reader // shared with csv
	csv *csv.Reader

	plain  string // whole lines without a quote
	cells  []string
	unseen int // lines that csv has not counted
	line   int // the last that was read
	end    int // the last line of the last record
}

// split returns a function that reads one record after another.
func split(text io.Reader, separator rune) func(*record) error {
	if separator == ' ' {
		text = untabbed{text}
	}
	s := &splitter{in: bufio.NewReaderSize(text, bufferBytes)}
	s.csv = csv.NewReader(s.in)
	s.csv.Comma, s.csv.FieldsPerRecord, s.csv.ReuseRecord = separator, -1, true
	s.csv.TrimLeadingSpace = separator != '\t' && separator != oneColumn
	return s.next
}

func (s *splitter) next(r *record) (err error) {
	if line := s.plainLine(); line != "" {
		r.line, r.cells, r.err = s.line, s.cut(line), nil
	} else if *r, err = s.quoted(); err != nil {
		return err
	}
	if last := len(r.cells) - 1; s.csv.Comma == ' ' && last > 0 && r.cells[last] == "" {
		r.cells = r.cells[:last]
	}
	r.blanks, s.end = r.line-s.end-1, s.line
	return nil
}

// plainLine returns the next line that is not empty, if it has arrived and has no quote.
func (s *splitter) plainLine() (line string) {
	if s.plain == "" && s.csv.Comma < utf8.RuneSelf {
		waiting, _ := s.in.Peek(s.in.Buffered())
		waiting, _, _ = bytes.Cut(waiting, []byte{'"'})
		s.plain = string(waiting[:bytes.LastIndexByte(waiting, '\n')+1])
		_, _ = s.in.Discard(len(s.plain)) // it is in the buffer
	}
	for line == "" && s.plain != "" {
		end := strings.IndexByte(s.plain, '\n')
		line, s.plain = s.plain[:end], s.plain[end+1:]
		s.line, s.unseen = s.line+1, s.unseen+1
	}
	return line
}

func (s *splitter) cut(line string) []string {
	separator := byte(s.csv.Comma)
	s.cells = s.cells[:0]
	for {
		if line != "" && (line[0] <= ' ' || line[0] >= utf8.RuneSelf) && s.csv.TrimLeadingSpace {
			line = strings.TrimLeftFunc(line, unicode.IsSpace)
		}
		end := strings.IndexByte(line, separator)
		if end < 0 {
			s.cells = append(s.cells, line)
			return s.cells
		}
		s.cells, line = append(s.cells, line[:end]), line[end+1:]
	}
}

func (s *splitter) quoted() (record, error) {
	cells, err := s.csv.Read()
	if err == nil {
		last := len(cells) - 1
		first, _ := s.csv.FieldPos(0)
		s.line, _ = s.csv.FieldPos(last)
		s.line += s.unseen + strings.Count(cells[last], "\n")
		return record{line: s.unseen + first, cells: cells}, nil
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		r := record{line: s.unseen + bad.StartLine}
		r.err = fmt.Errorf("line %d: %w", r.line, bad.Err)
		if s.line = s.unseen + bad.Line; s.line > r.line { // an open quote has swallowed other rows
			return record{}, r.err
		}
		return r, nil
	}
	if errors.Is(err, errLongLine) {
		err = fmt.Errorf("line %d: %w", s.end+1, err)
	}
	return record{}, err
}

// untabbed reads tabs as spaces.
type untabbed struct{ io.Reader }

func (u untabbed) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	for i, b := range p[:n] {
		if b == '\t' {
			p[i] = ' '
		}
	}
	return n, err
}
