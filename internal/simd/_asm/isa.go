package main

import (
	"fmt"
	"math"
	"slices"

	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	vector  = reg.VecVirtual
	address = operand.Mem
)

// isa emits what differs between instruction sets.
type isa struct {
	name   string
	lanes  int
	mask   reg.Register // selects the lanes of a partial vector; nil outside one
	labels int
}

func (v *isa) wide() bool { return v.lanes == 8 }

func (v *isa) begin(name, signature string) {
	x86.TEXT(name+v.name, x86.NOSPLIT, signature)
	x86.Pragma("noescape")
}

// beginWithStack is begin for a kernel whose locals are too large to go without a
// check of the stack.
func (v *isa) beginWithStack(name, signature string) {
	x86.TEXT(name+v.name, 0, signature)
	x86.Pragma("noescape")
}

// alignedLocal returns the address of some bytes of stack that start on a cache line.
func alignedLocal(bytes int) reg.Register {
	p := x86.GP64()
	x86.LEAQ(x86.AllocLocal(bytes+cacheLine).Offset(cacheLine), p)
	x86.ANDQ(operand.I8(-cacheLine), p)
	return p
}

func (v *isa) end() {
	x86.VZEROUPPER()
	x86.RET()
}

func argument(name string) reg.Register { return x86.Load(x86.Param(name), x86.GP64()) }

// stride loads the argument of that name, which counts values, as bytes.
func stride() reg.Register {
	r := argument("stride")
	x86.SHLQ(operand.U8(3), r)
	return r
}

func duplicate(r reg.Register) reg.Register {
	c := x86.GP64()
	x86.MOVQ(r, c)
	return c
}

// offset returns a new register that holds p + bytes.
func offset(p reg.Register, bytes int) reg.Register {
	r := x86.GP64()
	x86.LEAQ(address{Base: p, Disp: bytes}, r)
	return r
}

// integer returns a new register that holds n.
func integer(n int) reg.Register {
	r := x86.GP64()
	x86.MOVQ(operand.U32(n), r)
	return r
}

func advance(bytes int, pointers ...reg.Register) {
	for _, p := range pointers {
		x86.ADDQ(operand.U32(bytes), p)
	}
}

// at is the address of the i-th vector after p.
func (v *isa) at(p reg.Register, i int) address { return address{Base: p, Disp: 8 * v.lanes * i} }

func (v *isa) vector() vector {
	if v.wide() {
		return x86.ZMM()
	}
	return x86.YMM()
}

func (v *isa) zero() vector {
	r := v.vector()
	x86.VXORPD(r, r, r)
	return r
}

func (v *isa) broadcast(m address) vector {
	r := v.vector()
	x86.VBROADCASTSD(m, r)
	return r
}

// broadcastPair repeats two neighbouring values across a vector.
func (v *isa) broadcastPair(m address) vector {
	r := v.vector()
	if v.wide() {
		x86.VBROADCASTF64X2(m, r)
	} else {
		x86.VBROADCASTF128(m, r)
	}
	return r
}

func (v *isa) clone(x vector) vector {
	r := v.vector()
	x86.VMOVAPD(x, r)
	return r
}

// result returns x op y in a new register.
func (v *isa) result(op func(...operand.Op), y operand.Op, x vector) vector {
	r := v.vector()
	op(y, x, r)
	return r
}

var constants = map[uint64]address{}

func (v *isa) bits(b uint64) vector {
	if _, ok := constants[b]; !ok {
		constants[b] = x86.ConstData(fmt.Sprintf("k%016x", b), operand.U64(b))
	}
	return v.broadcast(constants[b])
}

func (v *isa) constant(x float64) vector { return v.bits(math.Float64bits(x)) }

// load reads a vector. Lanes outside a partial vector are zero and not read.
func (v *isa) load(m address) vector {
	r := v.vector()
	switch {
	case v.mask == nil:
		x86.VMOVUPD(m, r)
	case v.wide():
		x86.VMOVUPD_Z(m, v.mask, r)
	default:
		x86.VMASKMOVPD(m, v.mask, r)
	}
	return r
}

// source is m as an operand, going through a register only when masked.
func (v *isa) source(m address) operand.Op {
	if v.mask == nil {
		return m
	}
	return v.load(m)
}

func (v *isa) store(r vector, m address) {
	switch {
	case v.mask == nil:
		x86.VMOVUPD(r, m)
	case v.wide():
		x86.VMOVUPD(r, v.mask, m)
	default:
		x86.VMASKMOVPD(r, v.mask, m)
	}
}

// The relations of compare.
const equal, less, lessOrNaN, atLeast, above operand.U8 = 0x00, 0x11, 0x19, 0x1d, 0x1e

// compare selects the lanes in which x has that relation to bound.
func (v *isa) compare(x vector, relation operand.U8, bound float64) reg.Register {
	var lanes reg.Register = x86.YMM()
	if v.wide() {
		lanes = x86.K()
	}
	x86.VCMPPD(relation, v.constant(bound), x, lanes)
	return lanes
}

// replace sets the selected lanes of x to those of y.
func (v *isa) replace(x vector, lanes reg.Register, y vector) {
	if v.wide() {
		x86.VBLENDMPD(y, x, lanes, x)
	} else {
		x86.VBLENDVPD(lanes, y, x, x)
	}
}

// sum adds the sum of r's lanes to m.
func (v *isa) sum(r vector, m address) {
	half := x86.YMM()
	if v.wide() {
		x86.VEXTRACTF64X4(operand.U8(1), r, half)
		x86.VADDPD(half, r.AsY(), r.AsY())
		x86.VEXTRACTF64X2(operand.U8(1), r.AsY(), half.AsX())
	} else {
		x86.VEXTRACTF128(operand.U8(1), r, half.AsX())
	}
	x86.VADDPD(half.AsX(), r.AsX(), r.AsX())
	x86.VUNPCKHPD(r.AsX(), r.AsX(), half.AsX())
	x86.VADDSD(half.AsX(), r.AsX(), r.AsX())
	x86.VADDSD(m, r.AsX(), r.AsX())
	x86.VMOVSD(r.AsX(), m)
}

func (v *isa) label() operand.LabelRef {
	v.labels++
	return operand.LabelRef(fmt.Sprintf("l%d", v.labels))
}

// loop emits: for ; n >= step; n -= step { body }.
func (v *isa) loop(n reg.Register, step int, body func()) {
	top, done := v.label(), v.label()
	x86.SUBQ(operand.U32(step), n)
	x86.JL(done)
	x86.Label(string(top))
	body()
	x86.SUBQ(operand.U32(step), n)
	x86.JGE(top)
	x86.Label(string(done))
	x86.ADDQ(operand.U32(step), n)
}

var laneMasks *address

// sweep covers n values: with body(k) for k vectors at a time, for each k of
// unrolls, and last with body(1) on a partial vector. It advances the pointers.
func (v *isa) sweep(n reg.Register, unrolls []int, pointers []reg.Register, body func(k int)) {
	for _, k := range unrolls {
		v.loop(n, k*v.lanes, func() {
			body(k)
			advance(8*k*v.lanes, pointers...)
		})
	}
	done := v.label()
	x86.TESTQ(n, n)
	x86.JE(done)
	v.mask = v.firstLanes(n)
	body(1)
	v.mask = nil
	x86.Label(string(done))
}

// firstLanes returns the mask of the first n lanes, cut from a table of eight
// set words and eight clear ones. It overwrites n.
func (v *isa) firstLanes(n reg.Register) reg.Register {
	if laneMasks == nil {
		laneMasks = new(x86.GLOBL("laneMasks", x86.RODATA|x86.NOPTR))
		for i, word := range slices.Concat(slices.Repeat([]uint64{math.MaxUint64}, 8), make([]uint64, 8)) {
			x86.DATA(8*i, operand.U64(word))
		}
	}
	table := x86.GP64()
	x86.LEAQ(*laneMasks, table)
	x86.NEGQ(n)
	words := v.load(address{Base: table, Index: n, Scale: 8, Disp: 64})
	if !v.wide() {
		return words
	}
	k := x86.K()
	x86.VPMOVQ2M(words, k)
	return k
}

// each returns f(0) to f(k-1).
func each(k int, f func(i int) vector) []vector {
	list := make([]vector, k)
	for i := range list {
		list[i] = f(i)
	}
	return list
}
