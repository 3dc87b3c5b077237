package plots

import (
	"errors"
	"image/color"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// curve is a line that breaks where y is not finite. A value alone is a dot.
type curve struct {
	x, y  []float64
	style draw.LineStyle
}

func (l curve) Plot(c draw.Canvas, p *plot.Plot) {
	for start, end := range runs(l.y) {
		points := project(c, p, l.x[start:end], l.y[start:end])
		if len(points) == 1 {
			c.DrawGlyph(draw.GlyphStyle{Color: l.style.Color, Radius: 1.5 * l.style.Width, Shape: draw.CircleGlyph{}}, points[0])
		} else {
			c.StrokeLines(l.style, c.ClipLinesXY(points)...)
		}
	}
}

func (l curve) DataRange() (xmin, xmax, ymin, ymax float64) { return extent(l.x, l.y) }

func (l curve) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(l.style, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
}

// ribbon fills the space between two curves.
type ribbon struct {
	x, low, high []float64
	fill         color.Color
}

func (b ribbon) Plot(c draw.Canvas, p *plot.Plot) {
	for start, end := range runs(b.low, b.high) {
		x := b.x[start:end]
		lower, upper := project(c, p, x, b.low[start:end]), project(c, p, x, b.high[start:end])
		slices.Reverse(upper)
		if len(x) == 1 {
			c.StrokeLines(draw.LineStyle{Color: b.fill, Width: 5}, c.ClipLinesXY(append(lower, upper...))...)
		} else {
			c.FillPolygon(b.fill, c.ClipPolygonXY(append(lower, upper...)))
		}
	}
}

func (b ribbon) DataRange() (xmin, xmax, ymin, ymax float64) {
	return extent(b.x, slices.Concat(b.low, b.high))
}

func (b ribbon) Thumbnail(c *draw.Canvas) {
	c.SetColor(b.fill)
	c.Fill(c.Path())
}

// divider is a dotted vertical line.
type divider struct{ x float64 }

func (d divider) Plot(c draw.Canvas, p *plot.Plot) {
	x := c.X(p.X.Norm(d.x))
	if !c.ContainsX(x) {
		return
	}
	c.StrokeLine2(draw.LineStyle{Color: grey, Width: 0.5, Dashes: []vg.Length{1, 2}}, x, c.Min.Y, x, c.Max.Y)
}

func finite(v float64) bool { return v-v == 0 }

// runs yields each stretch of indices over which all the columns are finite.
func runs(columns ...[]float64) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start, n := 0, len(columns[0])
		for i := range n + 1 {
			if i < n && !slices.ContainsFunc(columns, func(c []float64) bool { return !finite(c[i]) }) {
				continue
			}
			if i > start && !yield(start, i) {
				return
			}
			start = i + 1
		}
	}
}

// project places points on the canvas. Of those that share a sliver too thin to
// see, it keeps the lowest and the highest: a million rows make a small file,
// and no spike is lost.
func project(c draw.Canvas, p *plot.Plot, x, y []float64) []vg.Point {
	const sliver = 0.25
	toX, toY := transforms(c, p)
	var points []vg.Point
	for start, end := 0, 0; start < len(x); start = end {
		for end++; end < len(x) && math.Abs(float64(toX(x[end])-toX(x[start]))) < sliver; {
			end++
		}
		low, high := start+floats.MinIdx(y[start:end]), start+floats.MaxIdx(y[start:end])
		for _, i := range slices.Compact([]int{min(low, high), max(low, high)}) {
			points = append(points, vg.Point{X: toX(x[i]), Y: toY(y[i])})
		}
	}
	return points
}

// transforms places data on the canvas. What lies far beyond an axis's limits is
// brought near enough to be clipped without overflow.
func transforms(c draw.Canvas, p *plot.Plot) (toX, toY func(float64) vg.Length) {
	const far = 1e6
	return func(x float64) vg.Length { return c.X(min(max(p.X.Norm(x), -far), far)) },
		func(y float64) vg.Length { return c.Y(min(max(p.Y.Norm(y), -far), far)) }
}

func extent(x, y []float64) (xmin, xmax, ymin, ymax float64) {
	xmin, xmax = bounds(x)
	ymin, ymax = bounds(y)
	return xmin, xmax, ymin, ymax
}

// bounds returns the range of the finite values, or +Inf and -Inf if none is.
func bounds(values []float64) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range values {
		if finite(v) {
			low, high = min(low, v), max(high, v)
		}
	}
	return low, high
}

// widen gives an axis a range that can be drawn, when its data are absent or
// constant to within rounding.
func widen(axis *plot.Axis) error {
	if axis.Min > axis.Max {
		axis.Min, axis.Max = 0, 0
	}
	switch size := max(math.Abs(axis.Min), math.Abs(axis.Max)); {
	case size > 1e300:
		return errors.New("cannot draw numbers beyond 1e300")
	case size < 1e-290:
		axis.Min, axis.Max = -1, 1
	case axis.Max-axis.Min < 1e-12*size:
		axis.Min, axis.Max = axis.Min-size/10, axis.Max+size/10
	}
	return nil
}
