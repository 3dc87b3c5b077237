package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// winogradHeader is the number of rows before a packed operand's values, as in
// package simd: the columns' sizes, then their corrections.
const winogradHeader = 2

// winogradShape is the tile that fills the registers: its sums, two rows of B and
// two factors. With fewer sums, each waits for its own last multiply-add.
func (v *isa) winogradShape() (rows, vectors int) {
	if v.wide() {
		return 8, 3
	}
	return 5, 2
}

// winograd takes three rows at a time, two by the identity and one plainly. That
// is two additions and two multiply-adds for each sum, one for each of the core's
// four units.
func (v *isa) winograd() {
	v.begin("winograd", "func(c *float64, stride int, alpha float64, a *float64, aStride int, b *float64, depth, strips int)")
	rows, vectors := v.winogradShape()
	rowOfB := 8 * v.lanes * vectors
	c, ldc, b, lda, lda3 := argument("c"), stride(), argument("b"), argument("aStride"), x86.GP64()
	x86.SHLQ(operand.U8(3), lda)
	x86.LEAQ(address{Base: lda, Index: lda, Scale: 2}, lda3)

	// One pointer reaches five rows of a.
	var a []reg.Register
	rewind := func() {
		a = []reg.Register{argument("a")}
		if rows > 5 {
			a = append(a, x86.GP64())
			x86.LEAQ(address{Base: a[0], Index: lda, Scale: 4}, a[1])
			x86.ADDQ(lda, a[1])
		}
	}
	left := func(i, k int) vector {
		m := []address{{}, {Index: lda, Scale: 1}, {Index: lda, Scale: 2}, {Index: lda3, Scale: 1}, {Index: lda, Scale: 4}}[i%5]
		m.Base, m.Disp = a[i/5], 8*k
		return v.broadcast(m)
	}
	right := func(p reg.Register, k int) []vector {
		return each(vectors, func(j int) vector { return v.load(v.at(p, k*vectors+j)) })
	}
	step := func(k int) {
		advance(8*k, a...)
		advance(rowOfB*k, b)
	}

	// Each strip prefetches a row of a for the calls that follow.
	ahead := x86.GP64()
	x86.IMUL3Q(operand.U32(rows), lda, ahead)

	v.loop(argument("strips"), 1, func() {
		rewind()
		v.prefetchRows(c, ldc, rows, rowOfB)
		sizes, corrections := x86.AllocLocal(8), right(b, 1)
		x86.MOVQ(b, sizes)
		var sums []vector
		for i := range rows {
			correction := left(i, 1)
			for j := range vectors {
				sums = append(sums, v.vector())
				x86.VADDPD(corrections[j], correction, sums[i*vectors+j])
			}
		}
		step(winogradHeader)

		plainly := func(k int) {
			row := right(b, k)
			for i := range rows {
				x := left(i, k)
				for j := range vectors {
					x86.VFMADD231PD(row[j], x, sums[i*vectors+j])
				}
			}
		}
		depth := argument("depth")
		v.loop(depth, 3, func() {
			b0, b1 := right(b, 0), right(b, 1)
			for i := range rows {
				x, y := left(i, 0), left(i, 1)
				for j := range vectors {
					x86.VADDPD(b1[j], x, x)
					x86.VADDPD(b0[j], y, y)
					x86.VFMADD231PD(x, y, sums[i*vectors+j])
				}
			}
			plainly(2)
			for _, p := range a {
				x86.PREFETCHT1(address{Base: p, Index: ahead, Scale: 1})
			}
			step(3)
		})
		v.loop(depth, 1, func() {
			plainly(0)
			step(1)
		})

		rewind()
		row := x86.GP64()
		x86.MOVQ(sizes, row)
		factors := right(row, 0)
		x86.MOVQ(c, row)
		apply(x86.VMULPD, v.parameter("alpha"), factors)
		for i := range rows {
			size := left(i, 0)
			for j, sum := range sums[i*vectors:][:vectors] {
				x86.VMULPD(factors[j], sum, sum)
				x86.VFMADD213PD(v.at(row, j), size, sum)
				v.store(sum, v.at(row, j))
			}
			x86.ADDQ(ldc, row)
		}
		advance(rowOfB, c)
		x86.ADDQ(lda, ahead)
	})
	v.end()
}

// packWinograd emits the packing of a panel, for the right operand if differences is set.
func (v *isa) packWinograd(name string, differences bool) {
	v.begin(name, "func(dst, panel, sizes, scales *float64, rows int)")
	_, vectors := v.winogradShape()
	dst := argument("dst")
	for first := 0; first < panelWidth/v.lanes; first += vectors {
		read := func(p reg.Register, k int) []vector {
			return each(vectors, func(j int) vector { return v.load(v.at(p, first+j).Offset(k * panelRow)) })
		}
		write := func(p reg.Register, k int, row []vector) {
			for j, x := range row {
				v.store(x, v.at(p, k*vectors+j))
			}
		}
		panel, rows, header := argument("panel"), argument("rows"), duplicate(dst)
		scaled := func(k int, by []vector) []vector {
			row := read(panel, k)
			for j, x := range row {
				x86.VMULPD(by[j], x, x)
			}
			return row
		}
		write(header, 0, read(argument("sizes"), 0))
		advance(winogradHeader*8*v.lanes*vectors, dst)
		scales, signed := read(argument("scales"), 0), read(argument("scales"), 0)
		corrections, sign := each(vectors, func(int) vector { return v.zero() }), v.bits(signBit)
		v.loop(rows, 3, func() {
			pair := [][]vector{scaled(0, scales), scaled(1, signed)}
			apply(x86.VXORPD, sign, signed)
			for j := range vectors {
				x86.VFNMADD231PD(pair[0][j], pair[1][j], corrections[j])
			}
			for k, row := range pair {
				for j := vectors - 1; differences && j > 0; j-- {
					x86.VSUBPD(row[j-1], row[j], row[j])
				}
				write(dst, k, row)
			}
			write(dst, 2, scaled(2, scales))
			advance(3*panelRow, panel)
			advance(3*8*v.lanes*vectors, dst)
		})
		v.loop(rows, 1, func() {
			write(dst, 0, scaled(0, scales))
			advance(panelRow, panel)
			advance(8*v.lanes*vectors, dst)
		})
		write(header, 1, corrections)
	}
	v.end()
}

func (v *isa) squares() {
	v.begin("squares", "func(sums, panel *float64, rows int)")
	total, panel, vectors := argument("sums"), argument("panel"), panelWidth/v.lanes
	sums := each(vectors, func(j int) vector { return v.load(v.at(total, j)) })
	v.loop(argument("rows"), 1, func() {
		for j, sum := range sums {
			x := v.load(v.at(panel, j))
			x86.VFMADD231PD(x, x, sum)
		}
		advance(panelRow, panel)
	})
	for j, sum := range sums {
		v.store(sum, v.at(total, j))
	}
	v.end()
}

// cpuid emits the instruction that identifies the processor.
func cpuid() {
	x86.TEXT("cpuid", x86.NOSPLIT, "func(leaf uint32) (eax, ebx uint32)")
	x86.Load(x86.Param("leaf"), reg.EAX)
	x86.XORL(reg.ECX, reg.ECX)
	x86.CPUID()
	x86.Store(reg.EAX, x86.Return("eax"))
	x86.Store(reg.EBX, x86.Return("ebx"))
	x86.RET()
}
