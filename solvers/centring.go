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
	height  int           // of a tile
	staged  linalg.Matrix // padded to whole panels
	weights []float64     // of the staged rows
	share   []float64
	scale   []float64
	// The mean is measured from the first row, so that its
	// rounding is a share of the spread, and not of an offset. Else it would
	// make dependent features look independent.
	origin []float64
	mean   []float64
	weight float64
}

func newCentring(height, width int, centred bool) *centring {
	padded := (width + simd.PanelWidth - 1) / simd.PanelWidth * simd.PanelWidth
	return &centring{centred: centred, height: height, width: width, mean: make([]float64, padded)}
}

// reserve makes room to stage more rows, up to a tile. A few short rows are
// fitted in less time than it takes to clear a whole one.
func (c *centring) reserve(more int) {
	if rows := min(len(c.weights)+more, c.height); rows > c.staged.Rows {
		larger := linalg.New(min(max(rows, 4*c.staged.Rows), c.height), len(c.mean))
		copy(larger.Data, c.staged.Data)
		c.staged = larger
	}
}

// room returns the number of rows that would fill the tile.
func (c *centring) room() int { return c.height - 1 - len(c.weights) }

// add stages rows of positive weight, for which there is room.
func (c *centring) add(x, y linalg.Matrix, weights []float64) {
	if c.centred && c.origin == nil {
		c.origin = slices.Concat(linalg.Row(x, 0), linalg.Row(y, 0))
	}
	rows := c.staged.Data[len(c.weights)*c.staged.Stride:]
	linalg.CopyRows(rows, c.staged.Stride, x.Data, x.Stride, x.Rows, x.Cols)
	linalg.CopyRows(rows[x.Cols:], c.staged.Stride, y.Data, y.Stride, y.Rows, y.Cols)
	c.weights = append(c.weights, weights...)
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
	c.share, c.scale = slices.Grow(c.share[:0], rows)[:rows], slices.Grow(c.scale[:0], rows)[:rows]
	var last, share, scale float64
	for r, w := range c.weights {
		if w != last {
			last, share, scale = w, w/total/(1+first), math.Sqrt(w)
		}
		c.share[r], c.scale[r] = share, scale
	}
	if c.centred {
		c.scale[0] = 0
	}
	c.weights = c.weights[:0]
	tile.Reset(linalg.WholeStrips(rows+1), c.width)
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
		for j, origin := range c.origin[q*simd.PanelWidth : min((q+1)*simd.PanelWidth, c.width)] {
			extra[j] = source.Data[j] - origin + (1+first)*extra[j]
		}
		blend(mean, extra, pull, between)
	}
}

// total returns the mean of all the rows, and its rounding error (Knuth's two-sum).
func (c *centring) total() (mean, remainder []float64) {
	mean, remainder = make([]float64, c.width), make([]float64, c.width)
	for j, a := range c.origin {
		mean[j] = a + c.mean[j]
		b := mean[j] - a
		remainder[j] = (a - (mean[j] - b)) + (c.mean[j] - b)
	}
	return mean, remainder
}

// merge adds the mean and weight of rows that were centred elsewhere. It returns the
// extra row that accounts for the distance between the two means.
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

// join adds the weight of a group of rows, and returns the factors for [blend].
func (c *centring) join(weight float64) (pull, between float64) {
	pull = weight / (c.weight + weight)
	between = math.Sqrt(c.weight * pull)
	c.weight += weight
	return pull, between
}

// blend moves the mean towards the mean of a group. It then overwrites the group's mean
// with the extra row; see [centring].
func blend(mean, group []float64, pull, between float64) {
	for j, v := range group {
		shift := v - mean[j]
		group[j], mean[j] = between*shift, mean[j]+pull*shift
	}
}
