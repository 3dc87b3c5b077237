package main

import (
	x86 "github.com/mmcloughlin/avo/build"
)

// The shape of a tile, as in package simd.
const tileRows, panelWidth = 8, 24

// center makes one pass over the rows for their mean, and another to write them.
func (v *isa) center() {
	v.begin("center", "func(dst, mean, src *float64, stride int, share, scale *float64, rows int)")
	vectors, ld := panelWidth/v.lanes, stride()
	src, share, rows := argument("src"), argument("share"), argument("rows")
	first := each(vectors, func(j int) vector { return v.load(v.at(src, j)) })
	offset := each(vectors, func(int) vector { return v.zero() })
	row := duplicate(src)
	shifted := func(j int) vector {
		x := v.load(v.at(row, j))
		x86.VSUBPD(first[j], x, x)
		return x
	}
	v.loop(duplicate(rows), 1, func() {
		w := v.broadcast(address{Base: share})
		for j := range vectors {
			x86.VFMADD231PD(shifted(j), w, offset[j])
		}
		x86.ADDQ(ld, row)
		advance(8, share)
	})
	dst, mean, scale := argument("dst"), argument("mean"), argument("scale")
	x86.MOVQ(src, row)
	v.loop(rows, 1, func() {
		w := v.broadcast(address{Base: scale})
		for j := range vectors {
			x := shifted(j)
			x86.VSUBPD(offset[j], x, x)
			x86.VMULPD(w, x, x)
			v.store(x, v.at(dst, j))
		}
		x86.ADDQ(ld, row)
		advance(panelRow, dst)
		advance(8, scale)
	})
	for j := range vectors {
		v.store(offset[j], v.at(mean, j))
	}
	v.end()
}
