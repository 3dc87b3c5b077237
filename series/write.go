package series

import (
	"io"

	"github.com/tarn-rc/tarn/internal/csvout"
)

// RowWriter writes a table in some format. [Writer] is the one for CSV, and package
// formats has others.
type RowWriter interface {
	// Header names the columns, before any row. time is the place of the time column, or -1.
	Header(names []string, time int) error
	// Write writes a row of texts and then numbers, with NaN for a gap.
	Write(texts []string, values []float64) error
	// Flush sends on the rows so far, if the format allows, and Close ends the table.
	Flush() error
	Close() error
}

// Writer writes CSV with numbers at full precision. Text that a spreadsheet
// would run as a formula gets an apostrophe before it, which [Read] drops again.
//
// Its Write(texts, values) writes a row of texts and then numbers, with NaN as an empty cell.
type Writer = csvout.Writer

// NewWriter returns a buffered writer; call its Flush at the end.
func NewWriter(w io.Writer) *Writer { return csvout.NewWriter(w) }
