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
