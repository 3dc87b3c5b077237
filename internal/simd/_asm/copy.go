package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (v *isa) copyRows() {
	v.begin("copyRows", "func(dst *float64, dstStride int, src *float64, stride, rows, cols int)")
	dst, down, src, ld := argument("dst"), argument("dstStride"), argument("src"), stride()
	x86.SHLQ(operand.U8(3), down)
	v.loop(argument("rows"), 1, func() {
		to, from := duplicate(dst), duplicate(src)
		v.sweep(argument("cols"), []int{1}, []reg.Register{to, from}, func(int) { v.store(v.load(v.at(from, 0)), v.at(to, 0)) })
		x86.ADDQ(down, dst)
		x86.ADDQ(ld, src)
	})
	v.end()
}
