package main

import (
	x86 "github.com/mmcloughlin/avo/build"
)

// reflectGroup is the number of rows that are summed apart, as in package simd.
const reflectGroup = 16

// reflect works out each row's next entry apart from its vector, which saves a shuffle.
func (v *isa) reflect() {
	v.begin("reflect", "func(panel *float64, rows, pivot, next int, unit float64, step, dots *float64)")
	panel, pivot, next, step, dots := argument("panel"), argument("pivot"), argument("next"), argument("step"), argument("dots")
	unit, _ := x86.Param("unit").Resolve()
	vectors := panelWidth / v.lanes
	steps := each(vectors, func(j int) vector { return v.load(v.at(step, j)) })
	nextStep, rows := v.broadcast(address{Base: step, Index: next, Scale: 8}), argument("rows")
	for _, group := range []int{reflectGroup, 1} {
		v.loop(rows, group, func() {
			sums := each(vectors, func(int) vector { return v.zero() })
			for range group {
				factor, entry := v.broadcast(address{Base: panel, Index: pivot, Scale: 8}), v.broadcast(address{Base: panel, Index: next, Scale: 8})
				x86.VFMADD231PD(nextStep, factor, entry)
				for j := range vectors {
					x := v.load(v.at(panel, j))
					x86.VFMADD231PD(steps[j], factor, x)
					v.store(x, v.at(panel, j))
					x86.VFMADD231PD(x, entry, sums[j])
				}
				x86.VMULSD(unit.Addr, factor.AsX(), factor.AsX())
				x86.VMOVSD(factor.AsX(), address{Base: panel, Index: pivot, Scale: 8})
				advance(8*panelWidth, panel)
			}
			for j, sum := range sums {
				x86.VADDPD(v.at(dots, j), sum, sum)
				v.store(sum, v.at(dots, j))
			}
		})
	}
	v.end()
}
