package main

import (
	x86 "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// groupSize is the number of vectors that go together, as in package simd.
const groupSize = 8

// transposed loads a 4×4 block and returns its columns. Loading by halves
// leaves one shuffle for each.
func transposed(row func(i int) address) []vector {
	var columns []vector
	for half := 0; half < 32; half += 16 {
		pairs := each(2, func(i int) vector {
			r := x86.YMM()
			x86.VMOVUPD(row(i).Offset(half), r.AsX())
			x86.VINSERTF128(operand.U8(1), row(i+2).Offset(half), r, r)
			return r
		})
		low, high := x86.YMM(), x86.YMM()
		x86.VUNPCKLPD(pairs[1], pairs[0], low)
		x86.VUNPCKHPD(pairs[1], pairs[0], high)
		columns = append(columns, low, high)
	}
	return columns
}

// groupRow is the size of a row of an interleaved group, in bytes.
const groupRow = 8 * groupSize

// overFours emits a loop over the group's vectors, four values at a time. For each half
// of the group, body gets the address of those values in vector i of the half, and that
// of the half's part of row i of the interleaved matrix.
func (v *isa) overFours(body func(inVector, inMatrix func(i int) address)) {
	const sliceHeader = 24
	matrix, headers, at := argument("m"), argument("vectors"), argument("from")
	x86.SHLQ(operand.U8(3), at)
	var vectors [groupSize]reg.Register
	for i := range vectors {
		vectors[i] = x86.GP64()
		x86.MOVQ(address{Base: headers, Disp: sliceHeader * i}, vectors[i])
	}
	v.loop(argument("n"), 4, func() {
		for first := 0; first < groupSize; first += 4 {
			body(func(i int) address { return address{Base: vectors[first+i], Index: at, Scale: 1} },
				func(i int) address { return address{Base: matrix, Disp: groupRow*i + 8*first} })
		}
		advance(32, at)
		advance(4*groupRow, matrix)
	})
}

// interleaving is emitted once: wider vectors would gain nothing on its stores.
func (v *isa) interleaving() {
	const signature = "func(m *float64, vectors *[8][]float64, from, n int)"
	v.begin("interleave", signature)
	v.overFours(func(inVector, inMatrix func(int) address) {
		for i, column := range transposed(inVector) {
			x86.VMOVUPD(column, inMatrix(i))
		}
	})
	v.end()

	v.begin("separate", signature)
	v.overFours(func(inVector, inMatrix func(int) address) {
		for i, column := range transposed(inMatrix) {
			x86.VMOVUPD(column, inVector(i))
		}
	})
	v.end()
}

// groupRows emits the sums of some rows of a group: it loads them from start, has add
// work on them, stores them in dst, and advances both pointers.
func (v *isa) groupRows(dst, start reg.Register, rows int, add func(sums []vector)) {
	sums := each(rows*groupSize/v.lanes, func(j int) vector { return v.load(v.at(start, j)) })
	add(sums)
	for j, sum := range sums {
		v.store(sum, v.at(dst, j))
	}
	advance(groupRow*rows, dst, start)
}

// sparseGroup needs no gather: an entry's column is one row of x. It is bound by its loads,
// so it reads the weights in pairs.
func (v *isa) sparseGroup() {
	v.begin("sparseGroup", "func(dst, start, x, values *float64, columns *uint32, runs *[2]int, slices int)")
	dst, start, x, runs := argument("dst"), argument("start"), argument("x"), argument("runs")
	perRow := groupSize / v.lanes
	rows := sliceRows / perRow // as many as keep eight sums
	v.loop(argument("slices"), 1, func() {
		for top := 0; top < sliceRows; top += rows {
			v.groupRows(dst, start, rows, func(sums []vector) {
				value, column, entries := argument("values"), argument("columns"), x86.GP64()
				x86.MOVQ(address{Base: runs}, entries)
				x86.LEAQ(address{Base: value, Index: entries, Scale: 8}, value)
				x86.LEAQ(address{Base: column, Index: entries, Scale: 4}, column)
				x86.MOVQ(address{Base: runs, Disp: 8}, entries)
				v.loop(entries, sliceRows, func() {
					var pair vector
					for i, offset := range columnPairs(address{Base: column, Disp: 4 * top}, rows) {
						x86.SHLQ(operand.U8(6), offset)
						if i%2 == 0 {
							pair = v.broadcastPair(address{Base: value, Disp: 8 * (top + i)})
						}
						weight := v.result(x86.VPERMILPD, operand.U8(0xff*(i%2)), pair)
						for j := range perRow {
							x86.VFMADD231PD(address{Base: x, Index: offset, Scale: 1, Disp: 8 * v.lanes * j}, weight, sums[i*perRow+j])
						}
					}
					advance(8*sliceRows, value)
					advance(4*sliceRows, column)
				})
			})
		}
		advance(16, runs)
	})
	v.end()
}

// panelGroup makes a pass for each twelve sums. Between them, the passes prefetch as many
// rows of the panel as they read, which are the next call's.
func (v *isa) panelGroup() {
	v.begin("panelGroup", "func(dst, start, x, panel *float64, depth int)")
	dst, start, ahead := argument("dst"), argument("start"), argument("depth")
	x86.IMUL3Q(operand.U32(panelRow), ahead, ahead)
	x86.ADDQ(argument("panel"), ahead)
	rows := 12 * v.lanes / groupSize
	for top := 0; top < panelWidth; top += rows {
		v.groupRows(dst, start, rows, func(sums []vector) {
			x, panel := argument("x"), argument("panel")
			addRow := v.addOuterProduct
			if v.wide() {
				addRow = v.addOuterProductInPairs
				v.exchangePairs(sums)
				defer v.exchangePairs(sums)
			}
			v.loop(argument("depth"), 1, func() {
				for line := 0; line < 8*rows; line += cacheLine {
					x86.PREFETCHT0(address{Base: ahead, Disp: line})
				}
				addRow(sums, address{Base: panel, Disp: 8 * top}, x)
				advance(groupRow, x)
				advance(panelRow, panel)
				advance(8*rows, ahead)
			})
		})
	}
	v.end()
}

// addOuterProduct adds a row of a group, times each weight, to that weight's row of the sums.
func (v *isa) addOuterProduct(sums []vector, weights address, x reg.Register) {
	row := each(groupSize/v.lanes, func(j int) vector { return v.load(v.at(x, j)) })
	for i := range len(sums) / len(row) {
		weight := v.broadcast(weights.Offset(8 * i))
		for j := range row {
			x86.VFMADD231PD(row[j], weight, sums[i*len(row)+j])
		}
	}
}

// addOuterProductInPairs is addOuterProduct where a row is one vector, so that a load for
// each weight would be too many. Its sums have been through exchangePairs.
func (v *isa) addOuterProductInPairs(sums []vector, weights address, x reg.Register) {
	row := v.load(v.at(x, 0))
	even, odd := v.result(x86.VUNPCKLPD, row, row), v.result(x86.VUNPCKHPD, row, row)
	for i := 0; i < len(sums); i += 2 {
		pair := v.broadcastPair(weights.Offset(8 * i))
		x86.VFMADD231PD(even, pair, sums[i])
		x86.VFMADD231PD(odd, pair, sums[i+1])
	}
}

// exchangePairs makes the first of every two vectors hold the even lanes of both, and the
// second their odd lanes. It is its own inverse.
func (v *isa) exchangePairs(sums []vector) {
	for i := 0; i < len(sums); i += 2 {
		sums[i], sums[i+1] = v.result(x86.VUNPCKLPD, sums[i+1], sums[i]), v.result(x86.VUNPCKHPD, sums[i+1], sums[i])
	}
}
