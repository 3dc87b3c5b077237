package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const signBit = 1 << 63

// binary emits dst = a op b. A NaN in a survives a minimum or a maximum.
func (v *isa) binary(name string, op func(...operand.Op)) {
	v.begin(name, "func(dst, a, b *float64, n int)")
	dst, a, b := argument("dst"), argument("a"), argument("b")
	v.sweep(argument("n"), []int{4, 1}, []reg.Register{dst, a, b}, func(k int) {
		for j := range k {
			y := v.load(v.at(b, j))
			op(v.source(v.at(a, j)), y, y)
			v.store(y, v.at(dst, j))
		}
	})
	v.end()
}

func (v *isa) mix() {
	v.begin("mix", "func(dst, z, previous, leak *float64, n int)")
	dst, z, previous, leak := argument("dst"), argument("z"), argument("previous"), argument("leak")
	v.sweep(argument("n"), []int{4, 1}, []reg.Register{dst, z, previous, leak}, func(k int) {
		for j := range k {
			v.store(v.leaked(v.load(v.at(z, j)), v.at(previous, j), v.at(leak, j)), v.at(dst, j))
		}
	})
	v.end()
}

// leaked returns (1 - leak)·previous + leak·z.
func (v *isa) leaked(z vector, previous, leak address) vector {
	a, kept := v.load(leak), v.load(previous)
	x86.VFNMADD231PD(a, kept, kept)
	x86.VFMADD231PD(a, z, kept)
	return kept
}

// apply emits x = x op c for every x.
func apply(op func(...operand.Op), c operand.Op, xs []vector) {
	for _, x := range xs {
		op(c, x, x)
	}
}

// horner evaluates a polynomial, highest coefficient first, at every x.
func (v *isa) horner(coefficients []float64, xs []vector) []vector {
	sums := each(len(xs), func(int) vector { return v.constant(coefficients[0]) })
	for _, coefficient := range coefficients[1:] {
		c := v.constant(coefficient)
		for j, x := range xs {
			x86.VFMADD213PD(c, x, sums[j])
		}
	}
	return sums
}

// tanhLeak uses tanh|z| = e/(e + 2) with e = exp(2|z|) - 1, which keeps its
// relative accuracy near zero. Several vectors go through together, because
// one alone would wait on its own chain of some thirty operations.
func (v *isa) tanhLeak() {
	v.begin("tanhLeak", "func(dst, z, previous, leak *float64, n int)")
	dst, z, previous, leak := argument("dst"), argument("z"), argument("previous"), argument("leak")
	unrolls := []int{4, 1}
	if v.wide() {
		unrolls = []int{6, 3, 1}
	}
	v.sweep(argument("n"), unrolls, []reg.Register{dst, z, previous, leak}, func(k int) {
		ys := each(k, func(j int) vector { return v.load(v.at(z, j)) })
		apply(x86.VANDPD, v.bits(signBit-1), ys)
		saturated := v.constant(20)
		for _, y := range ys {
			x86.VMINPD(y, saturated, y) // in this order a NaN survives
			x86.VADDPD(y, y, y)
		}
		scale, e := v.splitExp(ys, 1023)
		apply(x86.VPSLLQ, operand.U8(52), scale)
		one := v.constant(1)
		for j := range k {
			t := v.vector()
			x86.VSUBPD(one, scale[j], t)
			x86.VFMADD213PD(t, scale[j], e[j])
			x86.VADDPD(v.constant(2), e[j], t)
			x86.VDIVPD(t, e[j], e[j])
			x86.VANDPD(v.source(v.at(z, j)), v.bits(signBit), t)
			x86.VORPD(t, e[j], e[j])
			v.store(v.leaked(e[j], v.at(previous, j), v.at(leak, j)), v.at(dst, j))
		}
	})
	v.end()
}
