// Package csvout writes CSV that is safe to open in a spreadsheet.
package csvout

import (
	"bufio"
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"
)

// Writer writes CSV with numbers at full precision. Text that a spreadsheet
// would run as a formula gets an apostrophe before it.
type Writer struct {
	csv   *csv.Writer
	cells []string
}

// NewWriter returns a buffered writer; call [Writer.Flush] at the end.
func NewWriter(w io.Writer) *Writer {
	return &Writer{csv: csv.NewWriter(bufio.NewWriterSize(w, 64<<10))} // csv adopts this buffer
}

// Header writes the names. In CSV, the time is text like any other.
func (w *Writer) Header(names []string, _ int) error { return w.Write(names, nil) }

// Close is Flush.
func (w *Writer) Close() error { return w.Flush() }

// Write writes a row of some texts, then some numbers. NaN is an empty cell.
func (w *Writer) Write(texts []string, values []float64) error {
	w.cells = w.cells[:0]
	for _, text := range texts {
		if IsFormula(text) {
			text = "'" + text
		}
		w.cells = append(w.cells, text)
	}
	for _, v := range values {
		format := byte('f')
		if size := math.Abs(v); size != 0 && size < 1e-5 || size >= 1e16 {
			format = 'e'
		}
		if math.IsNaN(v) {
			w.cells = append(w.cells, "")
		} else {
			w.cells = append(w.cells, strconv.FormatFloat(v, format, -1, 64))
		}
	}
	return w.csv.Write(w.cells)
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// IsFormula reports whether a spreadsheet would run a cell. A signed number is safe.
func IsFormula(text string) bool {
	if text == "" || strings.IndexByte("=+-@\t\r", text[0]) < 0 {
		return false
	}
	_, err := strconv.ParseFloat(text, 64)
	last := text[len(text)-1]
	return err != nil || last < '0' || last > '9' || strings.Contains(text, "_") // ParseFloat takes -Inf too
}
