package main

import (
	"math"

	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// mapping emits the body of a kernel that sets dst = f(x). f may overwrite the
// vectors that it gets, and read them again at x.
func (v *isa) mapping(f func(xs []vector, x reg.Register) []vector) {
	dst, x := argument("dst"), argument("x")
	v.sweep(argument("n"), []int{v.lanes/2 + 1, 1}, []reg.Register{dst, x}, func(k int) {
		for j, y := range f(each(k, func(j int) vector { return v.load(v.at(x, j)) }), x) {
			v.store(y, v.at(dst, j))
		}
	})
	v.end()
}

func (v *isa) parameter(name string) vector {
	p, _ := x86.Param(name).Resolve()
	return v.broadcast(p.Addr)
}

func (v *isa) exp() {
	v.begin("exp", "func(dst, x *float64, n int, least, most float64)")
	v.mapping(func(xs []vector, _ reg.Register) []vector {
		return v.exponential(xs, v.parameter("least"), v.parameter("most"))
	})
}

func (v *isa) log() {
	v.begin("log", "func(dst, x *float64, n int)")
	v.mapping(func(xs []vector, _ reg.Register) []vector { return v.logarithm(xs) })
}

// power computes sign(x)·exp(p·ln|x|), for p > 0.
func (v *isa) power() {
	v.begin("power", "func(dst, x *float64, n int, exponent float64)")
	v.mapping(func(xs []vector, x reg.Register) []vector {
		apply(x86.VANDPD, v.bits(signBit-1), xs)
		ys := v.logarithm(xs)
		apply(x86.VMULPD, v.parameter("exponent"), ys)
		ys = v.exponential(ys, v.constant(-746), v.constant(710))
		for j, y := range ys {
			sign := v.bits(signBit)
			x86.VANDPD(v.source(v.at(x, j)), sign, sign)
			x86.VORPD(sign, y, y)
		}
		return ys
	})
}

// splitExp splits exp(y) into 2ⁿ·(1 + rest), where |rest| < 0.42, and gives
// n + bias in the low bits of whole. It overwrites ys.
func (v *isa) splitExp(ys []vector, bias float64) (whole, rest []vector) {
	const ln2High = 0x1.62e42fefa39efp-1
	rounder := 1.5*(1<<52) + bias // adding this rounds to a whole number
	whole = each(len(ys), func(int) vector { return v.constant(rounder) })
	log2e := v.constant(math.Log2E)
	for j, y := range ys {
		x86.VFMADD231PD(log2e, y, whole[j])
	}
	for j, y := range ys {
		n := v.constant(-rounder)
		x86.VADDPD(whole[j], n, n)
		x86.VFNMADD231PD(v.constant(ln2High), n, y)
		x86.VFNMADD231PD(v.constant(math.Ln2-ln2High), n, y)
	}
	// Taylor's series of (exp(r) - 1)/r, exact to rounding for |r| <= ln(2)/2.
	var taylor []float64
	for degree := 13.0; degree >= 1; degree-- {
		taylor = append(taylor, 1/math.Gamma(degree+1))
	}
	rest = v.horner(taylor, ys)
	for j, y := range ys {
		x86.VMULPD(y, rest[j], rest[j])
	}
	return whole, rest
}

// exponential returns exp(y), after clamping y to limits within ±1400. It takes
// 2ⁿ as two normal factors, so that the last product overflows or fades rightly.
func (v *isa) exponential(ys []vector, least, most vector) []vector {
	for _, y := range ys {
		x86.VMAXPD(y, least, y) // in this order a NaN survives
		x86.VMINPD(y, most, y)
	}
	whole, rest := v.splitExp(ys, 2*1023)
	for j, n := range whole {
		half := v.vector()
		x86.VPSRLQ(operand.U8(1), n, half)
		x86.VPSUBQ(half, n, n)
		apply(x86.VPSLLQ, operand.U8(52), []vector{half, n})
		x86.VFMADD213PD(half, half, rest[j])
		x86.VMULPD(n, rest[j], rest[j])
	}
	return rest
}

// logarithm returns ln x = n·ln 2 + 2·atanh(s), with s = (m - 1)/(m + 1) and
// m = x/2ⁿ within a factor √2 of 1. It overwrites s, which arrives as x.
func (v *isa) logarithm(s []vector) []vector {
	rootHalf := math.Float64bits(math.Sqrt2 / 2)
	ys := each(len(s), func(j int) vector {
		x, n := s[j], v.vector()
		// A subnormal x is scaled by 2⁵², and n is offset to match. The same
		// offset carries the answer for an x that has no finite logarithm.
		offset, scaled := v.constant(1<<52+1023), v.constant(1<<52)
		x86.VMULPD(x, scaled, scaled)
		tiny := v.compare(x, less, 0x1p-1022)
		v.replace(offset, tiny, v.constant(1<<52+1023+52))
		v.replace(offset, v.compare(x, equal, 0), v.constant(math.Inf(1)))
		v.replace(offset, v.compare(x, equal, math.Inf(1)), v.constant(math.Inf(-1)))
		v.replace(offset, v.compare(x, lessOrNaN, 0), v.constant(math.NaN()))
		v.replace(x, tiny, scaled)

		x86.VPADDQ(v.bits(math.Float64bits(1)-rootHalf), x, x)
		x86.VPSRLQ(operand.U8(52), x, n)
		x86.VORPD(v.constant(1<<52), n, n)
		x86.VSUBPD(offset, n, n)
		return n
	})
	apply(x86.VMULPD, v.constant(math.Ln2), ys)
	apply(x86.VANDPD, v.bits(1<<52-1), s)
	apply(x86.VPADDQ, v.bits(rootHalf), s)
	squares := each(len(s), func(j int) vector {
		t := v.constant(1)
		x86.VADDPD(t, s[j], t)
		x86.VSUBPD(v.constant(1), s[j], s[j])
		x86.VDIVPD(t, s[j], s[j])
		x86.VMULPD(s[j], s[j], t)
		return t
	})
	var series []float64
	for degree := 19.0; degree >= 1; degree -= 2 {
		series = append(series, 2/degree)
	}
	for j, sum := range v.horner(series, squares) {
		x86.VFMADD231PD(s[j], sum, ys[j])
	}
	return ys
}
