package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// groupSize is the number of vectors that go together, as in package simd.
const groupSize = 8

// transposed loads a 4×4 block and returns its columns. Loading by halves
// leaves one shuffle for each.
func transposed(row func(i int) address) []vector {
	var columns []vector
	for half := 0; half < 32; half += 16 {
		pairs := each(2, func(i int) vector {
			r := x86.YMM()
			x86.VMOVUPD(row(i).Offset(half), r.AsX())
			x86.VINSERTF128(operand.U8(1), row(i+2).Offset(half), r, r)
			return r
		})
		low, high := x86.YMM(), x86.YMM()
		x86.VUNPCKLPD(pairs[1], pairs[0], low)
		x86.VUNPCKHPD(pairs[1], pairs[0], high)
		columns = append(columns, low, high)
	}
	return columns
}

// overFours emits, for each half of the group, a loop over its vectors four
// values at a time. body gets the address of those values in vector i of the
// half, and that of the half's part of row i of the interleaved matrix.
func (v *isa) overFours(body func(inVector, inMatrix func(i int) address)) {
	const sliceHeader = 24
	for first := 0; first < groupSize; first += 4 {
		matrix, ld, headers, at := argument("m"), stride(), argument("vectors"), x86.GP64()
		advance(8*first, matrix)
		var vectors [4]reg.Register
		for i := range vectors {
			vectors[i] = x86.GP64()
			x86.MOVQ(address{Base: headers, Disp: sliceHeader * (first + i)}, vectors[i])
		}
		third := duplicate(matrix)
		x86.LEAQ(address{Base: third, Index: ld, Scale: 2}, third)
		x86.XORQ(at, at)
		v.loop(argument("n"), 4, func() {
			body(func(i int) address { return address{Base: vectors[i], Index: at, Scale: 1} },
				func(i int) address {
					return []address{{Base: matrix}, {Base: matrix, Index: ld, Scale: 1}, {Base: third}, {Base: third, Index: ld, Scale: 1}}[i]
				})
			advance(32, at)
			x86.LEAQ(address{Base: matrix, Index: ld, Scale: 4}, matrix)
			x86.LEAQ(address{Base: third, Index: ld, Scale: 4}, third)
		})
	}
}

// interleaving is emitted once: wider vectors would gain nothing on its stores.
func (v *isa) interleaving() {
	const signature = "func(m *float64, stride int, vectors *[8][]float64, n int)"
	v.begin("interleave", signature)
	v.overFours(func(inVector, inMatrix func(int) address) {
		for i, column := range transposed(inVector) {
			x86.VMOVUPD(column, inMatrix(i))
		}
	})
	v.end()

	v.begin("addColumns", signature)
	v.overFours(func(inVector, inMatrix func(int) address) {
		for i, column := range transposed(inMatrix) {
			x86.VADDPD(inVector(i), column, column)
			x86.VMOVUPD(column, inVector(i))
		}
	})
	v.end()
}

// sparseGroup needs no gather: an entry's column is one row of x.
func (v *isa) sparseGroup() {
	v.begin("sparseGroup", "func(dst, x, values *float64, columns, widths *uint32, slices int)")
	dst, x, values, columns, widths := argument("dst"), argument("x"), argument("values"), argument("columns"), argument("widths")
	perRow := groupSize / v.lanes
	rows := sliceRows / perRow // as many as keep eight sums
	v.loop(argument("slices"), 1, func() {
		var value, column reg.Register
		for top := 0; top < sliceRows; top += rows {
			sums := each(rows*perRow, func(int) vector { return v.zero() })
			width := x86.GP64()
			x86.MOVL(address{Base: widths}, width.As32())
			value, column = duplicate(values), duplicate(columns)
			v.loop(width, 1, func() {
				for i := range rows {
					offset := x86.GP64()
					x86.MOVL(address{Base: column, Disp: 4 * (top + i)}, offset.As32())
					x86.SHLQ(operand.U8(6), offset)
					weight := v.broadcast(address{Base: value, Disp: 8 * (top + i)})
					for j := range perRow {
						x86.VFMADD231PD(address{Base: x, Index: offset, Scale: 1, Disp: 8 * v.lanes * j}, weight, sums[i*perRow+j])
					}
				}
				advance(8*sliceRows, value)
				advance(4*sliceRows, column)
			})
			for j, sum := range sums {
				v.store(sum, v.at(dst, j))
			}
			advance(8*groupSize*rows, dst)
		}
		x86.MOVQ(value, values)
		x86.MOVQ(column, columns)
		advance(4, widths)
	})
	v.end()
}
