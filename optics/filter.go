package optics

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/tphakala/simd/c128"
	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// filter multiplies a field's two-dimensional spectrum by a transfer function,
// which is even along each axis. The field is padded with zeros to width ×
// height, and cut out again after.
type filter struct {
	grid          Grid
	width, height int
	re, im        []float64 // of the transfer function over width·height, column after column
}

func newFilter(g Grid, width, height int, transfer func(column, row int) complex128) (*filter, error) {
	size := width * height
	if size > 4*maxPixels {
		return nil, fmt.Errorf("the padded grid has %d points; want at most %d", size, 4*maxPixels)
	}
	h := make([]complex128, size)
	for i := range h {
		h[i] = transfer(i/height, i%height) * complex(1/float64(size), 0)
	}
	if err := checkFinite("the transfer function", h); err != nil {
		return nil, err
	}
	f := &filter{g, width, height, make([]float64, size), make([]float64, size)}
	f64.Deinterleave2(f.re, f.im, linalg.Parts(h))
	return f, nil
}

// fastest chooses a method by its time, in multiplications of a matrix product.
// Products beat the many short FFTs of a small grid, and those of an odd size.
func (f *filter) fastest() Operator {
	pixels, size := float64(f.grid.Pixels()), float64(f.width*f.height)
	panels := func(n int) float64 { return math.Ceil(float64(n)/simd.PanelWidth) * simd.PanelWidth }
	table := 12 * pixels * pixels
	hartley := 4 * panels(f.height) * float64(f.grid.Columns) * (float64(f.grid.Rows) + panels(f.width))
	fft := 40 * size * math.Log2(size)
	if bits.OnesCount(uint(f.width*f.height)) > 1 {
		fft *= 6
	}
	switch min(table, hartley, fft) {
	case table:
		return tabulate(f.byFFT(), f.grid.Pixels())
	case hartley:
		return f.byHartley()
	}
	return f.byFFT
}

func (f *filter) byFFT() Kernel {
	// The lengths are within the plans' range, which is their only error.
	alongX, _ := f64.NewDFTPlan(f.width)
	alongY, _ := f64.NewDFTPlan(f.height)
	columns, rows := f.grid.Columns, f.grid.Rows
	stride := f.width + 8 // a power of two would put a whole column in one set of the cache
	re, im := linalg.Aligned(rows*stride), linalg.Aligned(rows*stride)
	down := f.height + 8
	turnedRe, turnedIm := linalg.Aligned(f.width*down), linalg.Aligned(f.width*down) // a row for each column
	return func(field []complex128) {
		for r := range rows {
			rowRe, rowIm := re[r*stride:][:f.width], im[r*stride:][:f.width]
			f64.Deinterleave2(rowRe[:columns], rowIm[:columns], linalg.Parts(field[r*columns:][:columns]))
			clear(rowRe[columns:])
			clear(rowIm[columns:])
			alongX.Forward(rowRe, rowIm)
		}
		simd.Transpose(turnedRe, down, re, stride, rows, f.width)
		simd.Transpose(turnedIm, down, im, stride, rows, f.width)
		for c := range f.width {
			columnRe, columnIm := turnedRe[c*down:][:f.height], turnedIm[c*down:][:f.height]
			clear(columnRe[rows:])
			clear(columnIm[rows:])
			alongY.Forward(columnRe, columnIm)
			multiply(columnRe, columnIm, f.re[c*f.height:], f.im[c*f.height:])
			alongY.Inverse(columnRe, columnIm)
		}
		simd.Transpose(re, stride, turnedRe, down, f.width, rows)
		simd.Transpose(im, stride, turnedIm, down, f.width, rows)
		for r := range rows {
			rowRe, rowIm := re[r*stride:][:f.width], im[r*stride:][:f.width]
			alongX.Inverse(rowRe, rowIm)
			f64.Interleave2(linalg.Parts(field[r*columns:][:columns]), rowRe[:columns], rowIm[:columns])
		}
	}
}

func multiply(re, im, byRe, byIm []float64) {
	im, byRe, byIm = im[:len(re)], byRe[:len(re)], byIm[:len(re)]
	for i, a := range re {
		re[i], im[i] = a*byRe[i]-im[i]*byIm[i], a*byIm[i]+im[i]*byRe[i]
	}
}

// tabulate returns a linear kernel as a real matrix, whose rows are its
// responses to 1 and to i at each point.
func tabulate(linear Kernel, pixels int) Operator {
	n := 2 * pixels
	stride := (n + 7) / 8 * 8
	table, zero := linalg.Aligned(n*stride), make([]float64, n)
	for p := range pixels {
		toOne, toI := linalg.Complex(table[2*p*stride:][:n]), linalg.Complex(table[(2*p+1)*stride:][:n])
		toOne[p] = 1
		linear(toOne)
		c128.Scale(toI, toOne, 1i)
	}
	return func() Kernel {
		before := linalg.Aligned(n)
		return func(field []complex128) {
			copy(before, linalg.Parts(field))
			simd.Combine(linalg.Parts(field), zero, table, stride, before)
		}
	}
}
