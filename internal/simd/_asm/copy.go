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
