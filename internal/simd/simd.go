// Package simd holds the few loops that take nearly all of the time. Each has
// a plain Go form, which defines it, and forms in assembly for AVX2 and
// AVX-512, chosen when the program starts; those that fits and forecasts
// spend their time in also have forms for NEON. The purego build tag leaves the
// assembly out, and GODEBUG=cpu.avx512f=off selects AVX2.
//
// The functions here check bounds and then call the chosen form.
//
// # Which vector library to use
//
// Take an operation from the first of these that has it:
//
//  1. This package.
//  2. f64 or c128 of github.com/tphakala/simd, but only in loops that run on
//     every row or step. Its Tanh is too coarse for us.
//  3. gonum's floats.
//
// Sums, norms and multiply-adds are exempt. Each library rounds them in its own
// way, so moving one would change results.
package simd

import "math"

const (
	// PanelWidth is the row length of a packed panel, and the width of a tile.
	PanelWidth = 24
	// TileRows is the height of the tile that one call of Tile updates.
	TileRows = 8
	// SliceRows is the height of one slice of a sparse matrix.
	SliceRows = 8
)

// instructionSet selects the form of the kernels. The values above plain depend on
// the architecture.
type instructionSet int

const plain instructionSet = 0

var active = detect()

// Name says which kernels are in use: "avx512", "avx2", "neon" or "go".
func Name() string { return setNames[active] }

// Lanes returns the number of values in one vector of [Combine].
func Lanes() int { return combineLanes[active] }

// UsePlain switches to the plain Go forms, so that results can be checked against
// them, and returns the way back. No kernel may be running at either switch.
func UsePlain() (restore func()) {
	before := active
	active = plain
	return func() { active = before }
}

// Tile adds alpha·AᵀB to the TileRows × PanelWidth matrix c, whose rows are
// stride apart. A and B have depth rows, PanelWidth apart.
func Tile(c []float64, stride int, alpha float64, a, b []float64, depth int) {
	if depth > 0 {
		_, _, _ = c[(TileRows-1)*stride+PanelWidth-1], a[(depth-1)*PanelWidth+TileRows-1], b[depth*PanelWidth-1]
		tile(c, stride, alpha, a, b, depth)
	}
}

// Center packs PanelWidth columns of src, whose rows are stride apart, about
// their mean, which it measures from the first row: mean = Σ share[r]·(src[r] - src[0])
// and dst[r] = scale[r]·(src[r] - src[0] - mean). A constant column gives exact zeros.
func Center(dst, mean, src []float64, stride int, share, scale []float64) {
	last := len(share) - 1
	_, _, _, _ = dst[last*PanelWidth+PanelWidth-1], mean[PanelWidth-1], src[last*stride+PanelWidth-1], scale[last]
	center(dst, mean, src, stride, share, scale)
}

// Combine sets dst = start + Σ x[k]·(row k of m), where the rows of m are
// stride apart. dst may be start.
func Combine(dst, start, m []float64, stride int, x []float64) {
	if len(dst) == 0 || len(x) == 0 {
		copy(dst, start)
		return
	}
	_, _ = start[len(dst)-1], m[(len(x)-1)*stride+len(dst)-1]
	combine(dst, start, m, stride, x)
}

// Axpy adds alpha·x to dst.
func Axpy(dst []float64, alpha float64, x []float64) { Combine(dst, dst, x, 0, []float64{alpha}) }

// AddDots adds (row i of m)·x to dst[i], where the rows of m are stride apart.
func AddDots(dst, m []float64, stride int, x []float64) {
	if len(dst) == 0 || len(x) == 0 {
		return
	}
	_ = m[(len(dst)-1)*stride+len(x)-1]
	dots(dst, m, stride, x)
}

// Dot returns a·b.
func Dot(a, b []float64) float64 {
	var sum [1]float64
	AddDots(sum[:], a, 0, b)
	return sum[0]
}

// SumOfSquares returns x·x. A long x is summed in more chains than [Dot] keeps.
func SumOfSquares(x []float64) float64 {
	if len(x) < 16*PanelWidth {
		return Dot(x, x)
	}
	var sums [PanelWidth]float64
	whole := len(x) - len(x)%PanelWidth
	AddSquares(&sums, x[:whole])
	total := Dot(x[whole:], x[whole:])
	for j := 0; j < PanelWidth; j += 4 {
		total += (sums[j] + sums[j+1]) + (sums[j+2] + sums[j+3])
	}
	return total
}

// NonFinite returns the index of the first NaN or infinity in x, or -1.
func NonFinite(x []float64) int {
	if len(x) > 8 && SumOfSquares(x) <= math.MaxFloat64 {
		return -1
	}
	for i, v := range x {
		if v-v != 0 {
			return i
		}
	}
	return -1
}

// Sparse sets dst = start + M·x for a sparse matrix, which is stored in slices of
// SliceRows rows. Slice s has widths[s] entries in every row, and holds the first entry
// of each row, then the second, and so on. dst may be start, and may end within the last
// slice. The caller vouches that the columns index x and that there are exactly as many
// entries as the widths say.
func Sparse(dst, start, x, values []float64, columns, widths []uint32) {
	if len(values) == 0 {
		copy(dst, start)
		return
	}
	last := (len(dst) - 1) / SliceRows
	_, _ = start[len(dst)-1], widths[last]
	if done := sparse(dst, start, x, values, columns, widths); done < len(dst) {
		var whole [SliceRows]float64
		copy(whole[:], start[done:len(dst)])
		at := len(values) - SliceRows*int(widths[last])
		Sparse(whole[:], whole[:], x, values[at:], columns[at:], widths[last:])
		copy(dst[done:], whole[:])
	}
}

// Mul sets dst[i] = a[i]·b[i]. dst may be a or b.
func Mul(dst, a, b []float64) {
	if last := len(dst) - 1; last >= 0 {
		_, _ = a[last], b[last]
		mul(dst, a, b)
	}
}

// Min sets dst[i] = min(a[i], b[i]), where b holds no NaN. dst may be a or b.
func Min(dst, a, b []float64) {
	if last := len(dst) - 1; last >= 0 {
		_, _ = a[last], b[last]
		minimum(dst, a, b)
	}
}

// Max is [Min] for the greater.
func Max(dst, a, b []float64) {
	if last := len(dst) - 1; last >= 0 {
		_, _ = a[last], b[last]
		maximum(dst, a, b)
	}
}

// Mix sets dst = (1 - leak)·previous + leak·z, element by element. dst may be z
// or previous.
func Mix(dst, z, previous, leak []float64) {
	if last := len(dst) - 1; last >= 0 {
		_, _, _ = z[last], previous[last], leak[last]
		mix(dst, z, previous, leak)
	}
}

// TanhLeak sets dst = (1 - leak)·previous + leak·tanh(z), element by element.
// dst may be z or previous.
func TanhLeak(dst, z, previous, leak []float64) {
	if last := len(dst) - 1; last >= 0 {
		_, _, _ = z[last], previous[last], leak[last]
		tanhLeak(dst, z, previous, leak)
	}
}
