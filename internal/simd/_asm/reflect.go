package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

// reflectGroup is the number of rows that are summed apart, as in package simd.
const reflectGroup = 16

// reflect has a loop for each vector that the pivot may be in, since the vectors
// before it do not change. It works out each row's next entry apart from its
// vector, which saves a shuffle. keep is a mask that clears the pivot, whose entry
// of step is its factor.
func (v *isa) reflect() {
	v.begin("reflect", "func(panel *float64, stride, rows, pivot, next int, keep *uint64, nextStep float64, step, dots *float64)")
	panel, ld, rows, pivot, next := argument("panel"), stride(), argument("rows"), argument("pivot"), argument("next")
	keep, step, dots := argument("keep"), argument("step"), argument("dots")
	vectors := panelWidth / v.lanes
	for first := range vectors {
		later := v.label()
		if first < vectors-1 {
			x86.CMPQ(pivot, operand.U32((first+1)*v.lanes))
			x86.JGE(later)
		}
		steps := each(vectors-first, func(j int) vector { return v.load(v.at(step, first+j)) })
		nextStep := v.parameter("nextStep")
		row := func(sums []vector) {
			factor, entry := v.broadcast(address{Base: panel, Index: pivot, Scale: 8}), v.broadcast(address{Base: panel, Index: next, Scale: 8})
			x86.VFMADD231PD(nextStep, factor, entry)
			for j, sum := range sums {
				x := v.load(v.at(panel, j))
				if j == first {
					x86.VANDPD(v.at(keep, j), x, x)
				}
				if j >= first {
					x86.VFMADD231PD(steps[j-first], factor, x)
					v.store(x, v.at(panel, j))
				}
				x86.VFMADD231PD(x, entry, sum)
			}
			x86.ADDQ(ld, panel)
		}
		for _, group := range []int{reflectGroup, 1} {
			v.loop(rows, group, func() {
				sums := each(vectors, func(int) vector { return v.zero() })
				v.loop(integer(group), 1, func() { row(sums) })
				for j, sum := range sums {
					x86.VADDPD(v.at(dots, j), sum, sum)
					v.store(sum, v.at(dots, j))
				}
			})
		}
		v.end()
		if first < vectors-1 {
			x86.Label(string(later))
		}
	}
}
