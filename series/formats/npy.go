package formats

import (
	"io"

	"codeberg.org/sbinet/npyio/npy"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/series"
)

// NewArrayWriter returns a writer of a NumPy array of float64. It has the numbers of
// each row, without ids, times or labels. They wait in memory until it is closed.
func NewArrayWriter(w io.Writer) series.RowWriter { return &arrayWriter{out: w} }

type arrayWriter struct {
	out    io.Writer
	begun  bool
	rows   int
	values []float64
}

func (w *arrayWriter) Header([]string, int) error {
	w.begun = true
	return nil
}

func (w *arrayWriter) Flush() error { return nil }

func (w *arrayWriter) Write(_ []string, values []float64) error {
	w.rows, w.values = w.rows+1, append(w.values, values...)
	return nil
}

func (w *arrayWriter) Close() error {
	if !w.begun {
		return nil
	}
	if len(w.values) == 0 {
		return npy.Write(w.out, w.values)
	}
	return npy.Write(w.out, mat.NewDense(w.rows, len(w.values)/w.rows, w.values))
}
