package simd

import "math"

// Winograd's identity (1968) is
//
//	a₀·b₀ + a₁·b₁ = (a₀ + b₁)·(a₁ + b₀) - a₀·a₁ - b₀·b₁
//
// Summed down two columns, the last two terms are one correction for each column,
// so a matrix product can trade half of its multiplications for additions. That is
// faster on a core whose adders are separate from its multiply-add units.
//
// The sum a + b would round the smaller of two columns away, so each column is
// first scaled to a length near 1, by a power of two. Every other pair of rows has
// its second row negated, which leaves the product alone and keeps the corrections
// small when neighbouring rows are alike. The error of an entry is then a few
// roundings of the product of its columns' lengths. A value that is not finite
// spoils other columns than its own.

// WinogradHeader is the number of rows that packing puts before the values. The
// first has the factors that undo the scaling, and the second the corrections.
const WinogradHeader = 2

// HasWinograd reports whether [Winograd] is faster than [Tile] on this processor.
func HasWinograd() bool { return separateAdders && active != plain }

// WinogradShape returns the size of the tiles of [Winograd]. cols divides PanelWidth.
func WinogradShape() (rows, cols int) {
	if Lanes() == 8 {
		return 8, 24
	}
	return 5, 8
}

// Side is the place of an operand in the product AᵀB.
type Side int

// Left is A, and Right is B.
const (
	Left Side = iota
	Right
)

// PackWinograd scales a panel and writes it to dst in strips as wide as a tile, each
// row after row below its header. The panel has zeros after its first cols columns.
//
// In the paired rows of the right operand, each vector but the first holds its
// difference from the one before, so that a₀ + b₁ is a running sum in one register.
func PackWinograd(dst, panel []float64, cols int, side Side) {
	var sizes, scales [PanelWidth]float64
	AddSquares(&sizes, panel)
	for j, squares := range sizes[:cols] {
		sizes[j], scales[j] = columnScale(squares, panel[j:])
	}
	_ = dst[WinogradHeader*PanelWidth+len(panel)-1]
	packWinograd(dst, panel, &sizes, &scales, side)
}

// columnScale returns a power of two near the length of a panel's first column,
// and its inverse. Both are 0 for a column of zeros, whose products stay exact.
func columnScale(squares float64, panel []float64) (size, scale float64) {
	const bias, fractionBits = 1023, 52
	exponent := (math.Float64bits(squares)>>fractionBits + bias + 1) / 2
	if !(squares > 1e-280 && squares < 1e280) { // the squares may have underflowed or overflowed
		largest := 0.0
		for at := 0; at < len(panel); at += PanelWidth {
			largest = max(largest, math.Abs(panel[at]))
		}
		if largest == 0 {
			return 0, 0
		}
		exponent = min(max(math.Float64bits(largest)>>fractionBits, 1), 2*bias-1)
	}
	return math.Float64frombits(exponent << fractionBits), math.Float64frombits((2*bias - exponent) << fractionBits)
}

// Winograd adds alpha·AᵀB to a row of tiles of c, one for each strip of b. A and B
// had depth rows before they were packed. a is transposed: each of its rows, which
// are aStride apart, is a packed column.
func Winograd(c []float64, stride int, alpha float64, a []float64, aStride int, b []float64, depth, strips int) {
	rows, cols := WinogradShape()
	packed := WinogradHeader + depth
	_, _, _ = c[(rows-1)*stride+strips*cols-1], a[(rows-1)*aStride+packed-1], b[strips*cols*packed-1]
	winograd(c, stride, alpha, a, aStride, b, depth, strips)
}

// AddSquares adds the squared length of each column of a panel to sums.
func AddSquares(sums *[PanelWidth]float64, panel []float64) {
	if len(panel) >= PanelWidth {
		squares(sums, panel)
	}
}

func squaresPlain(sums *[PanelWidth]float64, panel []float64) {
	for ; len(panel) >= PanelWidth; panel = panel[PanelWidth:] {
		for j, x := range panel[:PanelWidth] {
			sums[j] += x * x
		}
	}
}

// paired reports whether row k of depth rows goes by the identity. Of every three
// rows, the first two do.
func paired(k, depth int) bool { return k%3 < 2 && k < depth-depth%3 }

func packWinogradPlain(dst, panel []float64, sizes, scales *[PanelWidth]float64, side Side) {
	_, cols := WinogradShape()
	depth := len(panel) / PanelWidth
	for j := range PanelWidth {
		scaled := func(k, j int) float64 {
			if k%6 == 4 && paired(k, depth) {
				return -scales[j] * panel[k*PanelWidth+j]
			}
			return scales[j] * panel[k*PanelWidth+j]
		}
		column := dst[j/cols*cols*(WinogradHeader+depth)+j%cols:]
		column[0], column[cols] = sizes[j], 0
		for k := range depth {
			x := scaled(k, j)
			if paired(k, depth) && k%3 == 0 {
				column[cols] -= x * scaled(k+1, j)
			}
			if paired(k, depth) && side == Right && j%cols >= Lanes() {
				x -= scaled(k, j-Lanes())
			}
			column[(WinogradHeader+k)*cols] = x
		}
	}
}

func winogradPlain(c []float64, stride int, alpha float64, a []float64, aStride int, b []float64, depth, strips int) {
	rows, cols := WinogradShape()
	for i := range rows {
		for j := range strips * cols {
			left, strip := a[i*aStride:], b[j/cols*cols*(WinogradHeader+depth):]
			sum := left[1] + strip[cols+j%cols]
			for k := range depth {
				at := WinogradHeader + k
				if !paired(k, depth) {
					sum += left[at] * strip[at*cols+j%cols]
				} else if k%3 == 0 {
					x, y := left[at], left[at+1]
					for column := j % Lanes(); column <= j%cols; column += Lanes() {
						x, y = x+strip[(at+1)*cols+column], y+strip[at*cols+column]
					}
					sum += x * y
				}
			}
			c[i*stride+j] += alpha * strip[j%cols] * sum * left[0]
		}
	}
}
