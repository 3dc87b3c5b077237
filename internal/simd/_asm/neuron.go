package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stepNeurons rounds as its plain form does, without fused products, because one spike
// more or less changes all that follows.
func (v *isa) stepNeurons() {
	v.begin("stepNeurons", "func(state *float64, stride int, drive *float64, n int, keep, fade, rest float64) uint64")
	state, ld, drive := argument("state"), stride(), argument("drive")
	third, spikes, place := duplicate(state), x86.GP64(), x86.GP64()
	x86.ADDQ(ld, third)
	x86.ADDQ(ld, third)
	x86.XORQ(spikes, spikes)
	x86.MOVQ(operand.U32(1), place)
	potentialAt, rateAt := address{Base: state}, address{Base: state, Index: ld, Scale: 1}
	arrivingAt, restAt := address{Base: third}, address{Base: third, Index: ld, Scale: 1}
	keep, fade, zero, one, gain := v.parameter("keep"), v.parameter("fade"), v.zero(), v.constant(1), v.vector()
	x86.VSUBPD(keep, one, gain)
	v.sweep(argument("n"), []int{1}, []reg.Register{state, third, drive}, func(int) {
		before, rate, rest := v.load(potentialAt), v.load(rateAt), v.load(restAt)
		potential, t := v.vector(), v.vector()
		x86.VMULPD(keep, before, potential)
		x86.VMULPD(v.source(v.at(drive, 0)), gain, t)
		x86.VADDPD(t, potential, potential)
		x86.VADDPD(v.source(arrivingAt), potential, potential)

		x86.VMULPD(fade, rate, rate)
		x86.VANDPD(v.bits(signBit-1), rate, t)
		v.replace(rate, v.compare(t, less, 1e-100), zero)

		resting := v.compare(rest, above, 0.5)
		x86.VSUBPD(one, rest, t)
		v.replace(rest, resting, t)
		v.replace(potential, resting, zero)
		firing := v.compare(potential, atLeast, 1)
		v.replace(potential, resting, before)
		v.replace(potential, firing, zero)
		v.replace(rest, firing, v.parameter("rest"))
		x86.VADDPD(one, rate, t)
		x86.VSUBPD(fade, t, t)
		v.replace(rate, firing, t)

		v.store(potential, potentialAt)
		v.store(rate, rateAt)
		v.store(zero, arrivingAt)
		v.store(rest, restAt)
		bits := x86.GP64()
		if v.wide() {
			x86.KMOVB(firing, bits.As32())
		} else {
			x86.VMOVMSKPD(firing, bits.As32())
		}
		x86.IMULQ(place, bits)
		x86.ORQ(bits, spikes)
		x86.SHLQ(operand.U8(v.lanes), place)
	})
	x86.Store(spikes, x86.ReturnIndex(0))
	v.end()
}
