package records

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/series/internal/parse"
)

// The size of a sheet in the .xlsx format.
const sheetRows, sheetColumns = 1 << 20, 1 << 14

// worksheet reads the rows of one sheet as they are unzipped.
type worksheet struct {
	book    *workbook
	decoder *xml.Decoder
	formats []string          // by style, if it shows a date
	dates   map[int]time.Time // the latest in each column
	line    int
	row     Record // the next one that the file has; it leaves out empty rows
}

func (w *worksheet) next(r *Record) error {
	w.line++
	if w.row.Line < w.line {
		if err := w.readRow(); errors.Is(err, io.EOF) && w.row.Line < w.line {
			return err
		} else if err != nil {
			return fmt.Errorf("the sheet is damaged at about row %d: %w", max(w.line, w.row.Line), err)
		}
	}
	*r = Record{Line: w.line}
	if w.row.Line == w.line {
		*r = w.row
	}
	return nil
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// readRow reads up to the end of the next row. Damage is never an io.EOF, since
// the decoder calls that a syntax error while any element is open.
func (w *worksheet) readRow() error {
	var cell xml.StartElement
	var text []byte
	column, inValue, inPhonetic := -1, false, false
	for {
		token, err := w.decoder.Token()
		switch t := token.(type) {
		case xml.StartElement:
			inValue = !inPhonetic && (t.Name.Local == "v" || t.Name.Local == "t")
			switch t.Name.Local {
			case "row":
				line, _ := strconv.Atoi(attribute(t, "r"))
				w.row = Record{Line: cmp.Or(line, w.line), Cells: make([]string, 0, len(w.row.Cells))}
				if w.row.Line < w.line || line > sheetRows {
					return fmt.Errorf("a row has the number %d", line)
				}
			case "c":
				cell, text, column = t, text[:0], max(columnOf(attribute(t, "r")), column+1)
			case "rPh": // how a text is pronounced
				inPhonetic = true
			}
		case xml.CharData:
			if inValue {
				text = append(text, t...)
			}
		case xml.EndElement:
			inValue, inPhonetic = false, inPhonetic && t.Name.Local != "rPh"
			if t.Name.Local == "row" {
				return nil
			} else if t.Name.Local == "c" && len(text) > 0 {
				err = w.addCell(column, cell, string(text))
			}
		}
		if err != nil {
			return err
		}
	}
}

// columnOf returns the index of the column in a reference such as AB12, or -1.
func columnOf(reference string) (n int) {
	for _, letter := range strings.TrimRight(reference, "0123456789") {
		n = min(26*n+int(letter|' ')-'a'+1, sheetColumns+1)
	}
	return n - 1
}

func (w *worksheet) addCell(column int, cell xml.StartElement, text string) error {
	if column >= sheetColumns {
		return errors.New("a cell is past the last column")
	}
	switch attribute(cell, "t") {
	case "s":
		i, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || i < 0 || i >= len(w.book.Texts) {
			return errors.New("the text of a cell is missing")
		}
		text = w.book.Texts[i].Plain + strings.Join(w.book.Texts[i].Runs, "")
	case "", "n":
		style, _ := strconv.Atoi(attribute(cell, "s"))
		if style >= 0 && style < len(w.formats) && w.formats[style] != "" {
			text = w.date(column, text, w.formats[style])
		} else if strings.IndexByte(text, '.') == len(text)-4 && len(text) > 4 && !strings.ContainsAny(text, "eE") {
			text += "0" // its point is no thousands mark
		}
	}
	w.row.Cells = append(append(w.row.Cells, make([]string, column-len(w.row.Cells))...), strings.ReplaceAll(text, "_x000D_", ""))
	return nil
}

// date spells a count of days. Sums of fractions of a day drift, so it drops a
// part of a second that the format hides and that is small beside the stride.
func (w *worksheet) date(column int, text, format string) string {
	t, ok := parse.SerialTime(text, w.book.Properties.From1904)
	if !ok {
		return text
	}
	t = t.Round(time.Millisecond)
	before, whole := cmp.Or(w.dates[column], t), t.Round(time.Second)
	w.dates[column] = t
	if !strings.Contains(format, "s.0") && t.Sub(whole).Abs() <= t.Sub(before).Abs()/50 {
		t = whole
	}
	if days, _ := strconv.ParseFloat(text, 64); days < 1 || strings.Contains(format, "[") {
		return t.Format("15:04:05.999")
	}
	return strings.TrimSuffix(t.Format("2006-01-02 15:04:05.999"), " 00:00:00")
}
