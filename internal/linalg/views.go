package linalg

import "unsafe"

// Parts returns z's memory as real and imaginary parts in turn.
func Parts(z []complex128) []float64 {
	return unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(z))), 2*len(z))
}

// Complex undoes [Parts].
func Complex(parts []float64) []complex128 {
	return unsafe.Slice((*complex128)(unsafe.Pointer(unsafe.SliceData(parts))), len(parts)/2)
}

// Bytes returns x's memory as bytes, in this machine's order.
func Bytes(x []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(x))), 8*len(x))
}
