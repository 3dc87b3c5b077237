package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	tileSignature = "func(c *float64, stride int, alpha float64, a, b *float64, depth int)"
	// panelRow is the size of a row of a panel, in bytes.
	panelRow  = 8 * panelWidth
	cacheLine = 64
	// tileVectors is the width of the sums that are held in registers. Their
	// height is the number of lanes: 8×24 with AVX-512, and 4×12 with AVX2.
	tileVectors = 3
)

func (v *isa) tile() {
	if !v.wide() {
		v.tileInQuarters()
		return
	}
	v.begin("tile", tileSignature)
	ldc, a, b, c, depth := stride(), argument("a"), argument("b"), argument("c"), argument("depth")
	v.prefetchRows(c, ldc, tileRows, panelRow)
	sums := each(tileVectors*v.lanes, func(int) vector { return v.zero() })
	v.multiplyRows(sums, a, b, depth, nil)
	v.addSums(sums, c, ldc)
	v.end()
}

// tileInQuarters makes four passes, one for each quarter of the tile. Whole
// panels would leave the first-level cache between passes, so the passes take a
// chunk of rows at a time, and keep their sums on the stack between chunks. Each
// pass prefetches one of the four cache lines that a row of the next chunk needs.
func (v *isa) tileInQuarters() {
	const chunk, quarterSize = 48, 8 * tileRows * panelWidth / 4
	v.beginWithStack("tile", tileSignature)
	ldc, a, b, depth := stride(), argument("a"), argument("b"), argument("depth")
	v.prefetchRows(argument("c"), ldc, tileRows, panelRow)
	kept := alignedLocal(4 * quarterSize)
	quarters := func(rows func() reg.Register, resume bool, finish func(q int, sums []vector)) {
		for q := range 4 {
			sums := each(tileVectors*v.lanes, func(j int) vector {
				if resume {
					return v.load(v.at(kept, j).Offset(q * quarterSize))
				}
				return v.zero()
			})
			left, right := offset(a, 8*v.lanes*(q/2)), offset(b, panelRow/2*(q%2))
			ahead := address{Base: right, Disp: chunk*panelRow - panelRow/2*(q%2) + cacheLine*q}
			if q == 3 {
				ahead = address{Base: left, Disp: chunk * panelRow}
			}
			v.multiplyRows(sums, left, right, rows(), &ahead)
			finish(q, sums)
		}
	}
	wholeChunk := func(resume bool) {
		quarters(func() reg.Register { return integer(chunk) }, resume, func(q int, sums []vector) {
			for j, sum := range sums {
				v.store(sum, v.at(kept, j).Offset(q*quarterSize))
			}
		})
		advance(chunk*panelRow, a, b)
		x86.SUBQ(operand.U32(chunk), depth)
	}
	lastChunk := func(resume bool) {
		quarters(func() reg.Register { return duplicate(depth) }, resume, func(q int, sums []vector) {
			c := offset(argument("c"), panelRow/2*(q%2))
			if q >= 2 {
				x86.LEAQ(address{Base: c, Index: ldc, Scale: 4}, c)
			}
			v.addSums(sums, c, ldc)
		})
		v.end()
	}

	deep, more, last := v.label(), v.label(), v.label()
	x86.CMPQ(depth, operand.U32(chunk))
	x86.JG(deep)
	lastChunk(false)
	x86.Label(string(deep))
	wholeChunk(false)
	x86.Label(string(more))
	x86.CMPQ(depth, operand.U32(chunk))
	x86.JLE(last)
	wholeChunk(true)
	x86.JMP(more)
	x86.Label(string(last))
	lastChunk(true)
}

func (v *isa) prefetchRows(c, ldc reg.Register, rows, bytes int) {
	row := duplicate(c)
	for range rows {
		for line := 0; line < bytes; line += cacheLine {
			x86.PREFETCHT0(address{Base: row, Disp: line})
		}
		x86.ADDQ(ldc, row)
	}
}

// multiplyRows adds the outer product of each row of a and of b to the sums. If
// ahead is set, it is prefetched for each row, and moves on with a or b.
func (v *isa) multiplyRows(sums []vector, a, b, rows reg.Register, ahead *address) {
	for _, unroll := range []int{4, 1} {
		v.loop(rows, unroll, func() {
			for k := range unroll {
				right := each(tileVectors, func(j int) vector { return v.load(v.at(b, j).Offset(k * panelRow)) })
				if ahead != nil {
					x86.PREFETCHT0(ahead.Offset(k * panelRow))
				}
				for i := range v.lanes {
					left := v.broadcast(address{Base: a, Disp: k*panelRow + 8*i})
					for j := range tileVectors {
						x86.VFMADD231PD(right[j], left, sums[tileVectors*i+j])
					}
				}
			}
			advance(panelRow*unroll, a, b)
		})
	}
}

// addSums adds alpha times the sums to c.
func (v *isa) addSums(sums []vector, c, ldc reg.Register) {
	alpha := v.parameter("alpha")
	for i := range v.lanes {
		for j := range tileVectors {
			x86.VFMADD213PD(v.at(c, j), alpha, sums[tileVectors*i+j])
			v.store(sums[tileVectors*i+j], v.at(c, j))
		}
		x86.ADDQ(ldc, c)
	}
}
