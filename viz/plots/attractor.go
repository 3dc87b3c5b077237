package plots

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Attractor shows the shapes that the truth and a forecast trace, side by side
// on the same axes. Either may be missing. It draws the last 20,000 rows.
type Attractor struct {
	Title           string
	Names           []string // of the columns
	Truth, Forecast mat.Matrix

	// Across and Up are the columns on the axes. If both are zero, they are the
	// first and the last.
	Across, Up int
	// Lag puts the value of that many rows earlier across. If it is zero and the
	// two columns are the same, it is 1.
	Lag int
	// Dots leaves the rows unjoined, as suits a map.
	Dots bool
}

const mostOrbitRows = 20_000

func (a Attractor) layout() (page, error) {
	sides, columns, err := compared(a.Truth, a.Forecast)
	if a.Across == 0 && a.Up == 0 {
		a.Up = columns - 1
	}
	switch {
	case err != nil:
		return page{}, err
	case len(a.Names) > 0 && len(a.Names) != columns:
		return page{}, fmt.Errorf("%d names for %d columns", len(a.Names), columns)
	case min(a.Across, a.Up, a.Lag) < 0 || max(a.Across, a.Up) >= columns:
		return page{}, fmt.Errorf("the columns are %d and %d, and the lag %d; want columns 0 to %d and no negative lag", a.Across, a.Up, a.Lag, columns-1)
	case a.Across == a.Up:
		a.Lag = cmp.Or(a.Lag, 1)
	}
	across := a.name(a.Across)
	if a.Lag > 0 {
		across += fmt.Sprintf(" (t - %d)", a.Lag)
	}
	p := page{title: a.Title, panels: make([][]*plot.Plot, 1), rowHeight: 250, aspect: 1}
	var allX, allY []float64
	for _, s := range sides {
		rows := rowsOf(s.rows)
		if rows <= a.Lag {
			return page{}, fmt.Errorf("the %s has %d rows; want more than the lag of %d", s.name, rows, a.Lag)
		}
		first := max(a.Lag, rows-mostOrbitRows)
		x, y := column(s.rows, first-a.Lag, a.Across)[:rows-first], column(s.rows, first, a.Up)
		panel := newPanel(across, a.name(a.Up))
		panel.Title.Text, panel.X.Tick.Marker = s.name, roundTicks{most: 6}
		panel.Add(orbit{x, y, draw.LineStyle{Color: s.colour, Width: 0.25}, a.Dots})
		p.panels[0], allX, allY = append(p.panels[0], panel), append(allX, x...), append(allY, y...)
	}
	for _, panel := range p.panels[0] {
		panel.X.Min, panel.X.Max, panel.Y.Min, panel.Y.Max = extent(allX, allY)
		err = cmp.Or(err, widen(&panel.X), widen(&panel.Y))
	}
	return p, err
}

func (a Attractor) name(c int) string {
	if len(a.Names) > 0 {
		return a.Names[c]
	}
	return fmt.Sprint("column ", c+1)
}

// side is the truth or the forecast.
type side struct {
	name   string
	rows   mat.Matrix
	colour color.Color
}

// compared returns whichever of the two is given, and their width.
func compared(truth, forecast mat.Matrix) (sides []side, columns int, err error) {
	sides = slices.DeleteFunc([]side{{"truth", truth, black}, {"forecast", forecast, vermilion}}, func(s side) bool { return rowsOf(s.rows) == 0 })
	if len(sides) == 0 {
		return nil, 0, errors.New("the truth and the forecast are both empty")
	}
	_, columns = sides[0].rows.Dims()
	if _, other := sides[len(sides)-1].rows.Dims(); other != columns {
		return nil, 0, fmt.Errorf("the truth has %d columns and the forecast %d", columns, other)
	}
	return sides, columns, nil
}

// orbit is a path in a plane, or its points alone. It breaks at gaps.
type orbit struct {
	x, y  []float64
	style draw.LineStyle
	dots  bool
}

func (o orbit) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := transforms(c, p)
	for start, end := range runs(o.x, o.y) {
		var points []vg.Point
		for i := start; i < end; i++ {
			points = append(points, vg.Point{X: toX(o.x[i]), Y: toY(o.y[i])})
		}
		if !o.dots && len(points) > 1 {
			c.StrokeLines(o.style, c.ClipLinesXY(points)...)
			continue
		}
		for _, point := range points {
			c.DrawGlyph(o.glyph(), point)
		}
	}
}

func (o orbit) glyph() draw.GlyphStyle {
	return draw.GlyphStyle{Color: o.style.Color, Radius: 2 * o.style.Width, Shape: draw.CircleGlyph{}}
}

func (o orbit) DataRange() (xmin, xmax, ymin, ymax float64) { return extent(o.x, o.y) }

func (o orbit) Thumbnail(c *draw.Canvas) {
	if o.dots {
		c.DrawGlyph(o.glyph(), c.Center())
	} else {
		curve{style: o.style}.Thumbnail(c)
	}
}
