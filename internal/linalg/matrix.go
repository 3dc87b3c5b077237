// Package linalg builds matrix products and factorisations on the kernels of
// package simd. Work is split at places that depend only on the shapes, so
// results do not depend on the number of cores.
package linalg

import (
	"reflect"
	"unsafe"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/simd"
)

// Matrix is a dense matrix stored row after row.
type Matrix = blas64.General

// New returns a matrix of zeros whose rows start on cache lines.
func New(rows, cols int) Matrix {
	stride := roundUp(cols, 8)
	if stride%256 == 0 {
		stride += 8 // else a column would fall in only a few cache sets
	}
	return Matrix{Rows: rows, Cols: cols, Stride: stride, Data: Aligned(rows * stride)}
}

// Aligned returns n zeros that start on a cache line, and share none with other data. So
// one core can write them without slowing another.
func Aligned(n int) []float64 {
	x := make([]float64, roundUp(n, 8)+7)
	skip := int(-uintptr(unsafe.Pointer(&x[0])) % 64 / 8)
	return x[skip : skip+n : skip+n]
}

// Rows returns the number of rows of m, which may be nil.
func Rows(m mat.Matrix) int {
	if v := reflect.ValueOf(m); m == nil || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return 0
	}
	rows, _ := m.Dims()
	return rows
}

// Raw returns the elements of m, which may be nil, sharing its memory if it can.
func Raw(m mat.Matrix) Matrix {
	if Rows(m) == 0 {
		return Matrix{}
	}
	if raw, ok := m.(mat.RawMatrixer); ok {
		return raw.RawMatrix()
	}
	return mat.DenseCopyOf(m).RawMatrix()
}

// Dense returns a gonum matrix that shares the memory of m.
func Dense(m Matrix) *mat.Dense {
	var d mat.Dense
	d.SetRawMatrix(m)
	return &d
}

// Row returns row r of m, sharing its memory.
func Row(m Matrix, r int) []float64 { return m.Data[r*m.Stride:][:m.Cols] }

// View returns the part of m that begins at (top, left), sharing its memory.
func View(m Matrix, top, left, rows, cols int) Matrix {
	if rows == 0 || cols == 0 {
		return Matrix{Rows: rows, Cols: cols}
	}
	return Matrix{Rows: rows, Cols: cols, Stride: m.Stride, Data: m.Data[top*m.Stride+left:]}
}

// CopyRows copies rows × cols values between arrays with the given row strides.
func CopyRows(dst []float64, dstStride int, src []float64, srcStride, rows, cols int) {
	simd.CopyRows(dst, dstStride, src, srcStride, rows, cols)
}

// Clone returns a copy of m.
func Clone(m Matrix) Matrix {
	c := New(m.Rows, m.Cols)
	for r := range m.Rows {
		copy(Row(c, r), Row(m, r))
	}
	return c
}

// Transpose returns a transposed copy of m.
func Transpose(m Matrix) Matrix {
	t := New(m.Cols, m.Rows)
	transposeTo(t, m)
	return t
}

func transposeTo(dst, src Matrix) {
	simd.Transpose(dst.Data, dst.Stride, src.Data, src.Stride, src.Rows, src.Cols)
}

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }

func ceilDiv(n, d int) int { return (n + d - 1) / d }
