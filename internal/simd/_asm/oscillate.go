package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/reg"
)

// oscillate keeps a few vectors of units in registers through all of the rows.
func (v *isa) oscillate() {
	v.begin("oscillate", "func(m *float64, stride, rows int, state, constants *float64)")
	m, ld, state, poles := argument("m"), stride(), argument("state"), argument("constants")
	gains := x86.GP64()
	x86.LEAQ(address{Base: poles, Index: ld, Scale: 2}, gains)
	imaginary := func(p reg.Register, j int) address { return v.at(p, j).Idx(ld, 1) }
	v.sweep(argument("stride"), []int{v.lanes / 2, 1}, []reg.Register{m, state, poles, gains}, func(k int) {
		parts := func(p reg.Register) (re, im []vector) {
			return each(k, func(j int) vector { return v.load(v.at(p, j)) }), each(k, func(j int) vector { return v.load(imaginary(p, j)) })
		}
		re, im := parts(state)
		poleRe, poleIm := parts(poles)
		gainRe, gainIm := parts(gains)
		row := duplicate(m)
		v.loop(argument("rows"), 1, func() {
			for j := range k {
				u := v.load(v.at(row, j))
				toRe := v.result(x86.VMULPD, gainRe[j], u)
				x86.VMULPD(gainIm[j], u, u)
				x86.VFNMADD231PD(poleIm[j], im[j], toRe)
				x86.VFMADD231PD(poleIm[j], re[j], u)
				x86.VFMADD213PD(toRe, poleRe[j], re[j])
				x86.VFMADD213PD(u, poleRe[j], im[j])
				v.store(re[j], v.at(row, j))
			}
			x86.ADDQ(ld, row)
		})
		for j := range k {
			v.store(re[j], v.at(state, j))
			v.store(im[j], imaginary(state, j))
		}
	})
	v.end()
}

// countAbove keeps the counts of one vector of columns in registers through all of
// the rows, for several thresholds at a time.
func (v *isa) countAbove() {
	v.begin("countAbove", "func(counts, thresholds *float64, levels int, m *float64, stride, rows int)")
	counts, thresholds, m, ld, one := argument("counts"), argument("thresholds"), argument("m"), stride(), v.constant(1)
	v.sweep(argument("stride"), []int{1}, []reg.Register{counts, thresholds, m}, func(int) {
		count, threshold, levels := duplicate(counts), duplicate(thresholds), argument("levels")
		next := func(p reg.Register) func(int) vector {
			return func(int) vector {
				r := v.load(address{Base: p})
				x86.ADDQ(ld, p)
				return r
			}
		}
		for _, k := range []int{v.lanes, 1} {
			v.loop(levels, k, func() {
				sums, bounds, row := each(k, next(duplicate(count))), each(k, next(threshold)), duplicate(m)
				v.loop(argument("rows"), 1, func() {
					x := next(row)(0)
					for j := range k {
						v.addWhereBelow(sums[j], one, bounds[j], x)
					}
				})
				for _, sum := range sums {
					v.store(sum, address{Base: count})
					x86.ADDQ(ld, count)
				}
			})
		}
	})
	v.end()
}

// addWhereBelow adds term to the lanes of sum in which bound is less than x.
func (v *isa) addWhereBelow(sum, term, bound, x vector) {
	if v.wide() {
		lanes := x86.K()
		x86.VCMPPD(less, x, bound, lanes)
		x86.VADDPD(term, sum, lanes, sum)
		return
	}
	lanes := v.vector()
	x86.VCMPPD(less, x, bound, lanes)
	x86.VANDPD(term, lanes, lanes)
	x86.VADDPD(lanes, sum, sum)
}
