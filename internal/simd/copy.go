package simd

// shortRow is the most values for which a call for each row costs more than the copy.
const shortRow = 32

// CopyRows copies rows × cols values between arrays whose rows are so far apart.
func CopyRows(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	switch {
	case rows == 1 || dstStride == cols && srcStride == cols:
		copy(dst[:rows*cols], src)
	case rows > 0 && cols > 0 && cols <= shortRow:
		_, _ = dst[(rows-1)*dstStride+cols-1], src[(rows-1)*srcStride+cols-1]
		copyRows(dst, dstStride, src, srcStride, rows, cols)
	default:
		copyRowsPlain(dst, dstStride, src, srcStride, rows, cols)
	}
}

func copyRowsPlain(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	for r := range rows {
		copy(dst[r*dstStride:][:cols], src[r*srcStride:])
	}
}

// Transpose writes the transpose of a rows × cols matrix. The rows of each array are
// so far apart.
func Transpose(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = dst[(cols-1)*dstStride+rows-1], src[(rows-1)*srcStride+cols-1]
	const band = 32 // rows of src, whose cache lines must last from one column to the next
	for top := 0; top < rows; top += band {
		to, from, height := dst[top:], src[top*srcStride:], min(band, rows-top)
		doneRows, doneCols := transpose(to, dstStride, from, srcStride, height, cols)
		if doneCols < cols {
			transposePlain(to[doneCols*dstStride:], dstStride, from[doneCols:], srcStride, doneRows, cols-doneCols)
		}
		if doneRows < height {
			transposePlain(to[doneRows:], dstStride, from[doneRows*srcStride:], srcStride, height-doneRows, cols)
		}
	}
}

func transposePlain(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	for c := range cols {
		for r := range dst[c*dstStride:][:rows] {
			dst[c*dstStride+r] = src[r*srcStride+c]
		}
	}
}
