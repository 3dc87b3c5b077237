package main

import (
	"math"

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

// The rational function tanh r = P/Q, with P = r·(p[0] + p[1]·r² + r⁴) and
// Q = p[0] + q[1]·r² + q[2]·r⁴, is within 1e-17 of itself for |r| <= ln(2)/4. It meets
// tanh at Chebyshev's nodes in r². Package simd has the same numbers for NEON.
var (
	tanhP = [...]float64{945.6995315401576, 105.06661403593775}
	tanhQ = [...]float64{tanhP[0], 420.29979121598484, 15.006659535080374}
)

// tanhLeak splits |z| into n·ln(2)/2 + r. Then exp(2|z|) = 2ⁿ·(Q + P)/(Q - P), and
//
//	tanh|z| = (s + P)/(s + Q), where s = (2ⁿ - 1)/2·(Q + P),
//
// which takes one division and keeps its relative accuracy near zero. Several
// vectors go through together, because one alone would wait on its own chain.
func (v *isa) tanhLeak() {
	v.begin("tanhLeak", "func(dst, z, previous, leak *float64, n int)")
	dst, z, previous, leak := argument("dst"), argument("z"), argument("previous"), argument("leak")
	unrolls := []int{4, 2, 1}
	if v.wide() {
		unrolls = []int{6, 3, 1}
	}
	v.sweep(argument("n"), unrolls, []reg.Register{dst, z, previous, leak}, func(k int) {
		r := each(k, func(j int) vector { return v.load(v.at(z, j)) })
		apply(x86.VANDPD, v.bits(signBit-1), r)
		saturated := v.constant(20)
		for _, x := range r {
			x86.VMINPD(x, saturated, x) // in this order a NaN survives
		}
		// Adding rounder leaves the exponent of 2ⁿ/2 in the low bits.
		rounder, factor := v.constant(1.5*(1<<52)+1022), v.constant(2*math.Log2E)
		half := each(k, func(j int) vector {
			x := v.clone(rounder)
			x86.VFMADD231PD(factor, r[j], x)
			return x
		})
		factor = v.constant(math.Ln2 / 2)
		for j := range k {
			x86.VFNMADD231PD(factor, v.result(x86.VSUBPD, rounder, half[j]), r[j])
		}
		apply(x86.VPSLLQ, operand.U8(52), half)
		apply(x86.VSUBPD, v.constant(0.5), half)

		squares := each(k, func(j int) vector { return v.result(x86.VMULPD, r[j], r[j]) })
		factor = v.constant(tanhP[1])
		odd := each(k, func(j int) vector { return v.result(x86.VADDPD, factor, squares[j]) })
		factor = v.constant(tanhP[0])
		for j, x := range odd {
			x86.VFMADD213PD(factor, squares[j], x)
		}
		for j, x := range odd {
			x86.VMULPD(x, r[j], r[j])
		}
		q := v.horner([]float64{tanhQ[2], tanhQ[1], tanhQ[0]}, squares)
		for j, p := range r {
			both := v.result(x86.VADDPD, p, q[j])
			x86.VFMADD231PD(both, half[j], p)
			x86.VFMADD231PD(both, half[j], q[j])
		}
		sign := v.bits(signBit)
		for j, e := range r {
			x86.VORPD(v.result(x86.VANDPD, v.source(v.at(z, j)), sign), e, e)
			x86.VDIVPD(q[j], e, e)
			v.store(v.leaked(e, v.at(previous, j), v.at(leak, j)), v.at(dst, j))
		}
	})
	v.end()
}
