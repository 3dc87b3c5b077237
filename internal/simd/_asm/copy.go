package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// copyRows goes down a strip of one vector at a time, so it makes its mask once.
func (v *isa) copyRows() {
	v.begin("copyRows", "func(dst *float64, dstStride int, src *float64, stride, rows, cols int)")
	dst, down, src, ld := argument("dst"), argument("dstStride"), argument("src"), stride()
	x86.SHLQ(operand.U8(3), down)
	v.sweep(argument("cols"), []int{1}, []reg.Register{dst, src}, func(int) {
		to, from := duplicate(dst), duplicate(src)
		v.loop(argument("rows"), 1, func() {
			v.store(v.load(v.at(from, 0)), v.at(to, 0))
			x86.ADDQ(down, to)
			x86.ADDQ(ld, from)
		})
	})
	v.end()
}

// transpose goes down four columns at a time, so that it writes four rows in order.
// rows and cols are multiples of 4.
func (v *isa) transpose() {
	v.begin("transpose", "func(dst *float64, dstStride int, src *float64, stride, rows, cols int)")
	dst, src, ldDst, ldSrc := argument("dst"), argument("src"), argument("dstStride"), stride()
	x86.SHLQ(operand.U8(3), ldDst)
	fourRows := func(p, ld reg.Register) func(i int) address {
		ld3 := x86.GP64()
		x86.LEAQ(address{Base: ld, Index: ld, Scale: 2}, ld3)
		return func(i int) address {
			return []address{{Base: p}, {Base: p, Index: ld, Scale: 1}, {Base: p, Index: ld, Scale: 2}, {Base: p, Index: ld3, Scale: 1}}[i]
		}
	}
	v.loop(argument("cols"), 4, func() {
		to, from := duplicate(dst), duplicate(src)
		toRow, fromRow := fourRows(to, ldDst), fourRows(from, ldSrc)
		v.loop(argument("rows"), 4, func() {
			for i, column := range transposed(fromRow) {
				x86.VMOVUPD(column, toRow(i))
			}
			advance(32, to)
			x86.LEAQ(address{Base: from, Index: ldSrc, Scale: 4}, from)
		})
		advance(32, src)
		x86.LEAQ(address{Base: dst, Index: ldDst, Scale: 4}, dst)
	})
	v.end()
}
