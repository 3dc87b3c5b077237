package solvers

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// centring gathers rows into tiles Z whose products ZᵀZ add up to the scatter
// of all the rows about their mean. Each tile is taken about its own mean, and
// gains one row, √(ab/(a+b))·(its mean - the mean so far), for weights a and b
// (Chan, Golub and LeVeque). So no large offset is ever squared.
type centring struct {
	centred bool
	width   int
	staged  linalg.Matrix // padded to whole panels
	weights []float64     // of the staged rows
	share   []float64
	scale   []float64
	// Rows and their mean are measured from the first row, so that the mean's
	// rounding is a share of the spread, and not of an offset. Else it would
	// make dependent features look independent.
	origin []float64
	mean   []float64
	weight float64
}

func newCentring(width int, centred bool) *centring {
	padded := (width + simd.PanelWidth - 1) / simd.PanelWidth * simd.PanelWidth
	return &centring{centred: centred, width: width, mean: make([]float64, padded)}
}

// reserve makes room to stage more rows, up to a tile. A few short rows are
// fitted in less time than it takes to clear a whole one.
func (c *centring) reserve(more int) {
	if rows := min(len(c.weights)+more, linalg.Depth); rows > c.staged.Rows {
		larger := linalg.New(min(max(rows, 4*c.staged.Rows), linalg.Depth), len(c.mean))
		copy(larger.Data, c.staged.Data)
		c.staged = larger
	}
}

// add stages a row, and reports whether that fills the tile.
func (c *centring) add(x, y []float64, weight float64) bool {
	row := linalg.Row(c.staged, len(c.weights))
	if !c.centred {
		copy(row[copy(row, x):], y)
	} else {
		if c.origin == nil {
			c.origin = slices.Concat(x, y)
		}
		simd.Combine(row[:len(x)], x, c.origin, 0, []float64{-1})
		simd.Combine(row[len(x):c.width], y, c.origin[len(x):], 0, []float64{-1})
	}
	c.weights = append(c.weights, weight)
	return len(c.weights) == linalg.Depth-1
}

// pack moves the staged rows into a tile, padded with zeros to whole strips.
func (c *centring) pack(tile *linalg.Panels) {
	rows, total := len(c.weights), 0.0
	for _, w := range c.weights {
		total += w
	}
	// Centred rows are dependent, which rounding would hide. A reflection of them
	// makes the first exactly zero, and comes to taking the others about a point
	// between it and their mean.
	first := math.Sqrt(c.weights[0] / total)
	c.share, c.scale = c.share[:0], c.scale[:0]
	for _, w := range c.weights {
		c.share, c.scale = append(c.share, w/total/(1+first)), append(c.scale, math.Sqrt(w))
	}
	if c.centred {
		c.share[0], c.scale[0] = first, 0
	}
	c.weights = c.weights[:0]
	tile.Reset(wholeStrips(rows+1), c.width)
	pull, between := c.join(total)

	for q := range tile.Count() {
		panel, source := tile.Panel(q), linalg.View(c.staged, 0, q*simd.PanelWidth, rows, simd.PanelWidth)
		clear(panel.Data[rows*simd.PanelWidth:])
		if !c.centred {
			for r, scale := range c.scale {
				simd.Combine(linalg.Row(panel, r), linalg.Row(panel, rows), linalg.Row(source, r), 0, []float64{scale})
			}
			continue
		}
		extra, mean := linalg.Row(panel, rows), c.mean[q*simd.PanelWidth:]
		simd.Center(panel.Data, extra, source.Data, source.Stride, c.share, c.scale)
		for j, v := range linalg.Row(source, 0) {
			extra[j] += first * (extra[j] - v)
		}
		blend(mean, extra, pull, between)
	}
}

// total returns the mean, and what rounding took from it (Knuth's two-sum).
func (c *centring) total() (mean, remainder []float64) {
	mean, remainder = make([]float64, c.width), make([]float64, c.width)
	for j, a := range c.origin {
		mean[j] = a + c.mean[j]
		b := mean[j] - a
		remainder[j] = (a - (mean[j] - b)) + (c.mean[j] - b)
	}
	return mean, remainder
}

// merge counts in rows that were centred elsewhere, and returns their extra row.
func (c *centring) merge(mean, remainder []float64, weight float64) []float64 {
	if c.origin == nil {
		c.origin = slices.Clone(mean)
	}
	extra := make([]float64, c.width)
	simd.Combine(extra, mean, c.origin, 0, []float64{-1})
	simd.Axpy(extra[:len(remainder)], 1, remainder)
	pull, between := c.join(weight)
	blend(c.mean, extra, pull, between)
	return extra
}

// join counts a group of rows in, and returns the factors for [blend].
func (c *centring) join(weight float64) (pull, between float64) {
	pull = weight / (c.weight + weight)
	between = math.Sqrt(c.weight * pull)
	c.weight += weight
	return pull, between
}

// blend moves the mean towards a group's, which it turns into the extra row.
func blend(mean, group []float64, pull, between float64) {
	for j, v := range group {
		shift := v - mean[j]
		group[j], mean[j] = between*shift, mean[j]+pull*shift
	}
}
