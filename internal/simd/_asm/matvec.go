package main

import (
	"iter"
	"slices"

	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// combine takes what is left after the groups of eight vectors in one pass,
// since each pass waits for its own chain of additions.
func (v *isa) combine() {
	v.begin("combine", "func(dst, start *float64, n int, m *float64, stride int, x *float64, rows int)")
	const group = 8
	dst, start, m, ld, n := argument("dst"), argument("start"), argument("m"), stride(), argument("n")
	pass := func(k int, last reg.Register) {
		overVectors := func(emit func(j int)) {
			for j := range k {
				if j == k-1 {
					v.mask = last
				}
				emit(j)
			}
			v.mask = nil
		}
		sums := make([]vector, k)
		overVectors(func(j int) { sums[j] = v.load(v.at(start, j)) })
		row, x := duplicate(m), argument("x")
		v.loop(argument("rows"), 1, func() {
			factor := v.broadcast(address{Base: x})
			overVectors(func(j int) { x86.VFMADD231PD(v.source(v.at(row, j)), factor, sums[j]) })
			x86.ADDQ(ld, row)
			advance(8, x)
		})
		overVectors(func(j int) { v.store(sums[j], v.at(dst, j)) })
	}
	v.loop(n, group*v.lanes, func() {
		pass(group, nil)
		advance(8*group*v.lanes, dst, start, m)
	})
	done := v.label()
	x86.TESTQ(n, n)
	x86.JE(done)
	for k := 1; k <= group; k++ {
		longer := v.label()
		x86.CMPQ(n, operand.U32(v.lanes))
		x86.JG(longer)
		pass(k, v.firstLanes(n))
		x86.JMP(done)
		x86.Label(string(longer))
		x86.SUBQ(operand.U32(v.lanes), n)
	}
	x86.Label(string(done))
	v.end()
}

// dots takes up to four rows at a time, which share each load of x. Every row
// is summed in the same order, whichever group it falls in.
func (v *isa) dots() {
	v.begin("dots", "func(dst *float64, rows int, m *float64, stride int, x *float64, n int)")
	const chains = 2
	dst, rows, m, ld := argument("dst"), argument("rows"), argument("m"), stride()
	for _, group := range []int{4, 3, 2, 1} {
		v.loop(rows, group, func() {
			x := argument("x")
			pointers := []reg.Register{x}
			for range group {
				pointers = append(pointers, duplicate(m))
				x86.ADDQ(ld, m)
			}
			sums := each(group*chains, func(int) vector { return v.zero() })
			v.sweep(argument("n"), []int{2 * chains, 1}, pointers, func(k int) {
				for j := range k {
					factor := v.load(v.at(x, j))
					for i, row := range pointers[1:] {
						x86.VFMADD231PD(v.source(v.at(row, j)), factor, sums[chains*i+j%chains])
					}
				}
			})
			for i := range group {
				x86.VADDPD(sums[chains*i+1], sums[chains*i], sums[chains*i])
				v.sum(sums[chains*i], address{Base: dst, Disp: 8 * i})
			}
			advance(8*group, dst)
		})
	}
	v.end()
}

// sliceRows is the height of a slice of a sparse matrix, as in package simd.
const sliceRows = 8

// columnPairs yields n column numbers in registers. It reads two at a time, since
// the sparse products are bound by their loads.
func columnPairs(columns address, n int) iter.Seq2[int, reg.Register] {
	return func(yield func(int, reg.Register) bool) {
		for i := 0; i < n; i += 2 {
			low, high := x86.GP64(), x86.GP64()
			x86.MOVQ(columns.Offset(4*i), high)
			x86.MOVL(high.As32(), low.As32())
			x86.SHRQ(operand.U8(32), high)
			if !yield(i, low) || !yield(i+1, high) {
				return
			}
		}
	}
}

// sparse gathers with single loads and blends, which beat the gather
// instructions on every AMD core and on Intel cores patched against Downfall.
func (v *isa) sparse() {
	v.begin("sparse", "func(dst, start, x, values *float64, columns, widths *uint32, rows int)")
	dst, start, x, values, columns, widths := argument("dst"), argument("start"), argument("x"), argument("values"), argument("columns"), argument("widths")
	var lane [sliceRows]reg.Register
	for i := 2; v.wide() && i < sliceRows; i++ {
		bit := x86.GP32()
		x86.MOVL(operand.U32(1<<i), bit)
		lane[i] = x86.K()
		x86.KMOVW(bit, lane[i])
	}
	gather := func(columns reg.Register, first int) vector {
		var gathered vector
		for i, column := range columnPairs(address{Base: columns, Disp: 4 * first}, v.lanes) {
			switch entry := (address{Base: x, Index: column, Scale: 8}); {
			case i == 0:
				gathered = v.vector()
				x86.VMOVSD(entry, gathered.AsX())
			case i == 1:
				x86.VMOVHPD(entry, gathered.AsX(), gathered.AsX())
			case v.wide():
				x86.VBROADCASTSD(entry, lane[i], gathered)
			default:
				x86.VBLENDPD(operand.U8(1<<i), v.broadcast(entry), gathered, gathered)
			}
		}
		return gathered
	}
	// The last slice may be cut short. It then goes a vector at a time.
	perSlice := sliceRows / v.lanes
	v.sweep(argument("rows"), slices.Compact([]int{perSlice, 1}), []reg.Register{dst, start}, func(k int) {
		sums := each(k, func(j int) vector { return v.load(v.at(start, j)) })
		value, column, width := values, columns, x86.GP64()
		if k < perSlice {
			value, column = duplicate(values), duplicate(columns)
		}
		x86.MOVL(address{Base: widths}, width.As32())
		for _, unroll := range []int{2, 1} {
			v.loop(width, unroll, func() {
				for j := range unroll * k {
					at := j/k*perSlice + j%k
					x86.VFMADD231PD(v.at(value, at), gather(column, at*v.lanes), sums[j%k])
				}
				advance(8*sliceRows*unroll, value)
				advance(4*sliceRows*unroll, column)
			})
		}
		for j, sum := range sums {
			v.store(sum, v.at(dst, j))
		}
		if k < perSlice {
			advance(8*v.lanes, values)
			advance(4*v.lanes, columns)
		} else {
			advance(4, widths)
		}
	})
	v.end()
}
