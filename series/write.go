package series

import (
	"io"

	"github.com/tarn-rc/tarn/internal/csvout"
)

// Writer writes CSV with numbers at full precision. Text that a spreadsheet
// would run as a formula gets an apostrophe before it, which [Read] drops again.
type Writer struct{ out *csvout.Writer }

// NewWriter returns a buffered writer; call [Writer.Flush] at the end.
func NewWriter(w io.Writer) *Writer { return &Writer{csvout.NewWriter(w)} }

// Write writes a row of some texts, then some numbers. NaN is an empty cell.
func (w *Writer) Write(texts []string, values []float64) error { return w.out.Write(texts, values) }

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }
