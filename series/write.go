package series

import (
	"io"

	"github.com/tarn-rc/tarn/internal/csvout"
)

// Writer writes CSV with numbers at full precision. Text that a spreadsheet
// would run as a formula gets an apostrophe before it, which [Read] drops again.
//
// Its Write(texts, values) writes a row of texts and then numbers, with NaN as an empty cell.
type Writer = csvout.Writer

// NewWriter returns a buffered writer; call its Flush at the end.
func NewWriter(w io.Writer) *Writer { return csvout.NewWriter(w) }
