package formats

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/series"
)

const byteOrderMark = "\uFEFF"

// jsonLine is an object whose first value is a plain one, on the line where it opens.
// Other JSON is left for package series to refuse by name.
var jsonLine = regexp.MustCompile(`^\x{FEFF}?\s*\{[ \t]*"(?:[^"\\]|\\.)*"[ \t]*:[ \t]*(?:[^\s\[{]|.*\}\s*\n\s*\{)`)

func isJSONLines(start []byte) bool { return jsonLine.Match(start) }

// jsonRows yields the keys, and then the values of each line. The keys are those of
// the lines that the first read brings, so that a live stream never waits.
func jsonRows(in io.Reader) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		reader := bufio.NewReaderSize(in, 64<<10)
		_, _ = reader.Peek(1) // An error comes again at the next read.
		start, _ := reader.Peek(reader.Buffered())
		t := jsonTable{places: map[string]int{}, object: map[string]json.RawMessage{}}
		t.addKeys(bytes.TrimPrefix(start, []byte(byteOrderMark)))
		lines := bufio.NewScanner(reader)
		lines.Buffer(nil, series.MaxLineBytes)
		line := 1
		for ; lines.Scan(); line++ {
			text := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte(byteOrderMark)))
			if line == 1 {
				t.addKeys(text) // it may be longer than the first read
				if !yield(t.keys, nil) {
					return
				}
			}
			cells, err := t.cellsOf(text)
			if err != nil {
				err = fmt.Errorf("line %d %w", line, err)
			}
			if !yield(cells, err) || err != nil {
				return
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, fmt.Errorf("line %d is longer than the limit of %d MB", line, series.MaxLineBytes>>20))
		} else if err != nil {
			yield(nil, err)
		}
	}
}

var textOrNaN = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN`)

// withoutNaN puts null in place of a bare NaN, which is how Python's json module writes a gap.
func withoutNaN(objects []byte) []byte {
	if !bytes.Contains(objects, []byte("NaN")) {
		return objects
	}
	return textOrNaN.ReplaceAllFunc(objects, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return []byte("null")
	})
}

// jsonTable turns objects into rows.
type jsonTable struct {
	keys, cells []string
	places      map[string]int
	object      map[string]json.RawMessage
}

// addKeys notes the keys of some objects in the order they come, up to any mistake.
func (t *jsonTable) addKeys(objects []byte) {
	d := json.NewDecoder(bytes.NewReader(withoutNaN(objects)))
	for len(t.keys) <= series.MaxColumns {
		token, err := d.Token()
		if err != nil {
			return
		}
		key, isKey := token.(string)
		if !isKey {
			continue
		}
		if _, known := t.places[key]; !known {
			t.places[key], t.keys, t.cells = len(t.keys), append(t.keys, key), append(t.cells, "")
		}
		if d.Decode(new(json.RawMessage)) != nil {
			return
		}
	}
}

// cellsOf returns a line's values, which last until the next call. A key that is
// absent or null is a gap, and a list or an object stays text.
func (t *jsonTable) cellsOf(line []byte) ([]string, error) {
	if len(line) == 0 {
		return nil, nil
	}
	clear(t.object)
	clear(t.cells)
	if err := json.Unmarshal(withoutNaN(line), &t.object); err != nil || line[0] != '{' {
		return nil, fmt.Errorf("is not one JSON object, in which a gap is null: %s", phrase.Quote(string(line)))
	}
	for key, value := range t.object {
		place, known := t.places[key]
		switch {
		case !known:
			return nil, fmt.Errorf("has the key %s, which the first lines lack; give it there too, as null", phrase.Quote(key))
		case value[0] == '"':
			_ = json.Unmarshal(value, &t.cells[place]) // It has been checked.
		case string(value) != "null":
			t.cells[place] = string(value)
		}
	}
	return t.cells, nil
}

// NewJSONLinesWriter returns a writer of one object for each row, with null for a gap.
// A time that is a number is written as one.
func NewJSONLinesWriter(w io.Writer) series.RowWriter { return &jsonWriter{out: bufio.NewWriter(w)} }

type jsonWriter struct {
	out  *bufio.Writer
	keys [][]byte
	time int
	line []byte
}

func (w *jsonWriter) Header(names []string, time int) error {
	w.time = time
	for _, name := range names {
		w.keys = append(w.keys, append(jsonText(name), ':'))
	}
	return nil
}

func (w *jsonWriter) Write(texts []string, values []float64) error {
	w.line = append(w.line[:0], '{')
	add := func(i int, value []byte) {
		w.line = append(append(append(w.line, w.keys[i]...), value...), ',')
	}
	for i, text := range texts {
		if i == w.time && json.Valid([]byte(text)) {
			add(i, []byte(text))
		} else {
			add(i, jsonText(text))
		}
	}
	for i, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			add(len(texts)+i, []byte("null"))
		} else {
			add(len(texts)+i, jsonText(v))
		}
	}
	_, err := w.out.Write(append(bytes.TrimSuffix(w.line, []byte(",")), '}', '\n'))
	return err
}

func jsonText[T string | float64](v T) []byte {
	text, _ := json.Marshal(v) // Text and finite numbers always marshal.
	return text
}

func (w *jsonWriter) Flush() error { return w.out.Flush() }
func (w *jsonWriter) Close() error { return w.out.Flush() }
