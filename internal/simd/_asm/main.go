// This program writes the assembly of package simd. Each kernel is described
// once, against the isa type, and emitted for AVX2 and for AVX-512.
package main

import "github.com/mmcloughlin/avo/build"

//go:generate go run . -out ../gen_amd64.s -stubs ../gen_amd64.go -pkg simd

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, v := range []*isa{{name: "AVX2", lanes: 4}, {name: "AVX512", lanes: 8}} {
		v.tile()
		v.winograd()
		v.packWinograd("packLeft", false)
		v.packWinograd("packRight", true)
		v.squares()
		v.center()
		v.reflect()
		v.combine()
		v.copyRows()
		v.dots()
		v.sparse()
		v.binary("mul", build.VMULPD)
		v.binary("min", build.VMINPD)
		v.binary("max", build.VMAXPD)
		v.mix()
		v.stepNeurons()
		v.tanhLeak()
		v.power()
		v.exp()
		v.log()
		v.sparseGroup()
		v.panelGroup()
		v.shear()
		v.adam()
		v.oscillate()
		v.countAbove()
		if !v.wide() {
			v.interleaving()
			v.transpose()
		}
	}
	cpuid()
	build.Generate()
}
