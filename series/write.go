package series

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Writer writes CSV with numbers at full precision. Text that a spreadsheet
// would run as a formula gets an apostrophe before it, which [Read] drops again.
type Writer struct {
	out  *bufio.Writer
	line []byte
}

// NewWriter returns a buffered writer; call [Writer.Flush] at the end.
func NewWriter(w io.Writer) *Writer { return &Writer{out: bufio.NewWriterSize(w, bufferBytes)} }

// Write writes a row of some texts, then some numbers. NaN is an empty cell.
func (w *Writer) Write(texts []string, values []float64) error {
	line := w.line[:0]
	for _, text := range texts {
		if isFormula(text) {
			text = "'" + text
		}
		if needsQuotes(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		line = append(append(line, text...), ',')
	}
	for _, v := range values {
		format := byte('f')
		if size := math.Abs(v); size != 0 && size < 1e-5 || size >= 1e16 {
			format = 'e'
		}
		if !math.IsNaN(v) {
			line = strconv.AppendFloat(line, v, format, -1, 64)
		}
		line = append(line, ',')
	}
	w.line = line[:max(len(line)-1, 0)]
	w.line = append(w.line, '\n')
	_, err := w.out.Write(w.line)
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func needsQuotes(text string) bool {
	for _, b := range []byte(text) {
		if b == ',' || b == '"' || b == '\n' || b == '\r' {
			return true
		}
	}
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsSpace(first)
}

func isFormula(text string) bool {
	if text == "" || strings.IndexByte("=+-@\t\r", text[0]) < 0 {
		return false
	}
	_, number := parsePlain(text, '.')
	return !number
}
