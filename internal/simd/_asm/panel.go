package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The shape of a tile, as in package simd.
const tileRows, panelWidth = 8, 24

// tile keeps three vectors of as many rows as the registers hold: the whole
// 8×24 tile with AVX-512, and a quarter of it at a time with AVX2.
func (v *isa) tile() {
	v.begin("tile", "func(c *float64, stride int, alpha float64, a, b *float64, depth int)")
	rows, ldc := v.lanes, stride()
	for top := 0; top < tileRows; top += rows {
		for left := 0; left < panelWidth; left += 3 * v.lanes {
			a, b, c, depth := argument("a"), argument("b"), argument("c"), argument("depth")
			advance(8*top, a)
			advance(8*left, b, c)
			for range top {
				x86.ADDQ(ldc, c)
			}
			v.subtile(rows, c, ldc, a, b, depth)
		}
	}
	v.end()
}

func (v *isa) subtile(rows int, c, ldc, a, b, depth reg.Register) {
	row := duplicate(c)
	for range rows {
		for j := range 3 {
			x86.PREFETCHT0(v.at(row, j))
		}
		x86.ADDQ(ldc, row)
	}
	sums := each(3*rows, func(int) vector { return v.zero() })
	for _, unroll := range []int{4, 1} {
		v.loop(depth, unroll, func() {
			for k := range unroll {
				offset := 8 * panelWidth * k
				right := each(3, func(j int) vector { return v.load(v.at(b, j).Offset(offset)) })
				for i := range rows {
					left := v.broadcast(address{Base: a, Disp: offset + 8*i})
					for j := range 3 {
						x86.VFMADD231PD(right[j], left, sums[3*i+j])
					}
				}
			}
			advance(8*panelWidth*unroll, a, b)
		})
	}
	parameter, _ := x86.Param("alpha").Resolve()
	alpha := v.broadcast(parameter.Addr)
	for i := range rows {
		for j := range 3 {
			x86.VFMADD213PD(v.at(c, j), alpha, sums[3*i+j])
			v.store(sums[3*i+j], v.at(c, j))
		}
		x86.ADDQ(ldc, c)
	}
}

func (v *isa) center() {
	v.begin("center", "func(dst, mean, src *float64, stride int, share, scale *float64, rows int)")
	const vectors = 3
	ld := stride()
	for left := 0; left < panelWidth; left += vectors * v.lanes {
		src, share, rows := argument("src"), argument("share"), argument("rows")
		advance(8*left, src)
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
		advance(8*left, dst, mean)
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
			x86.ADDQ(operand.U32(8*panelWidth), dst)
			advance(8, scale)
		})
		for j := range vectors {
			v.store(offset[j], v.at(mean, j))
		}
	}
	v.end()
}
