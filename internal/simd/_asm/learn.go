package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

func (v *isa) shear() {
	v.begin("shear", "func(sum *float64, n int, m *float64, stride int, take, give *float64, rows int)")
	sum, m, ld := argument("sum"), argument("m"), stride()
	v.sweep(argument("n"), []int{4, 1}, []reg.Register{sum, m}, func(k int) {
		sums := each(k, func(j int) vector { return v.load(v.at(sum, j)) })
		row, take, give := duplicate(m), argument("take"), argument("give")
		v.loop(argument("rows"), 1, func() {
			taken, given := v.broadcast(address{Base: take}), v.broadcast(address{Base: give})
			for j := range k {
				old, fresh := v.load(v.at(row, j)), v.vector()
				x86.VMOVAPD(old, fresh)
				x86.VFMADD231PD(given, sums[j], fresh)
				x86.VFMADD231PD(taken, old, sums[j])
				v.store(fresh, v.at(row, j))
			}
			x86.ADDQ(ld, row)
			advance(8, take, give)
		})
		for j := range k {
			v.store(sums[j], v.at(sum, j))
		}
	})
	v.end()
}

func (v *isa) adam() {
	v.begin("adam", "func(w, first, second, gradient *float64, n int, rates *float64)")
	w, first, second, gradient, rates := argument("w"), argument("first"), argument("second"), argument("gradient"), argument("rates")
	r := each(5, func(i int) vector { return v.broadcast(address{Base: rates, Disp: 8 * i}) })
	firstRate, secondRate, kept, size, floor := r[0], r[1], r[2], r[3], r[4]
	v.sweep(argument("n"), []int{1}, []reg.Register{w, first, second, gradient}, func(int) {
		g, mean, square, weight, t := v.load(v.at(gradient, 0)), v.load(v.at(first, 0)), v.load(v.at(second, 0)), v.load(v.at(w, 0)), v.vector()
		x86.VSUBPD(mean, g, t)
		x86.VFMADD231PD(firstRate, t, mean)
		x86.VFMSUB213PD(square, g, g)
		x86.VFMADD231PD(secondRate, g, square)
		v.store(mean, v.at(first, 0))
		v.store(square, v.at(second, 0))
		x86.VSQRTPD(square, t)
		x86.VADDPD(floor, t, t)
		x86.VDIVPD(t, mean, t)
		x86.VMULPD(kept, weight, weight)
		x86.VFNMADD231PD(size, t, weight)
		v.store(weight, v.at(w, 0))
	})
	v.end()
}
