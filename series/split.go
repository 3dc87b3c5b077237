package series

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"strings"
)

// split returns a function that reads one record after another.
func split(text io.Reader, separator rune) func(*record) error {
	if separator == ' ' {
		text = untabbed{text}
	}
	reader := csv.NewReader(bufio.NewReaderSize(text, bufferBytes))
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' && separator != oneColumn
	end := 0 // the last line of the last record
	return func(r *record) (err error) {
		if r.cells, r.err = reader.Read(); r.err != nil {
			*r, end, err = spoilt(r.err, end)
			return err
		}
		last := len(r.cells) - 1
		r.line, _ = reader.FieldPos(0)
		r.blanks = r.line - end - 1
		end, _ = reader.FieldPos(last)
		end += strings.Count(r.cells[last], "\n")
		if separator == ' ' && last > 0 && r.cells[last] == "" {
			r.cells = r.cells[:last]
		}
		return nil
	}
}

// spoilt returns a record that carries an error of one line, since that line
// may be a comment or a footer. Any other error ends the reading.
func spoilt(err error, after int) (r record, end int, _ error) {
	bad, ok := errors.AsType[*csv.ParseError](err)
	switch {
	case errors.Is(err, errLongLine):
		return r, after, fmt.Errorf("line %d: %w", after+1, err)
	case !ok:
		return r, after, err
	}
	if err = fmt.Errorf("line %d: %w", bad.StartLine, bad.Err); bad.Line > bad.StartLine { // an open quote has swallowed other rows
		return r, bad.Line, err
	}
	return record{line: bad.Line, blanks: bad.Line - after - 1, err: err}, bad.Line, nil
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
