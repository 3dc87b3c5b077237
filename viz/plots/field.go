package plots

import (
	"cmp"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"

	"github.com/tarn-rc/tarn/internal/label"
)

// Field shows a field in space and time: the truth, a forecast, and their
// difference. Rows are time and columns are places. Either may be missing. The
// colours span the truth, or else the forecast, and gaps are white. The difference
// has colours of its own, with 0 in the middle.
type Field struct {
	Title           string
	Truth, Forecast mat.Matrix
	// Dt and Dx are the time between rows and the distance between columns, or 1.
	Dt, Dx    float64
	TimeLabel string
}

func (f Field) layout() (page, error) {
	sides, columns, err := compared(f.Truth, f.Forecast)
	if err != nil {
		return page{}, err
	}
	dt, dx := cmp.Or(f.Dt, 1), cmp.Or(f.Dx, 1)
	if !(min(dt, dx) > 1e-30 && max(dt, dx) < 1e30) {
		return page{}, fmt.Errorf("dt is %v and dx is %v; want 1e-30 to 1e30", dt, dx)
	}
	rows := max(rowsOf(f.Truth), rowsOf(f.Forecast))
	var shades []shading
	for _, s := range sides {
		shades = append(shades, shading{name: s.name, values: spaceTime(s.rows, rows), colour: diverging()})
	}
	var span plot.Axis
	span.Min, span.Max = bounds(shades[0].values.RawMatrix().Data)
	if err := widen(&span); err != nil {
		return page{}, err
	}
	for k := range shades {
		shades[k].low, shades[k].high = span.Min, span.Max
	}
	if len(sides) == 2 {
		miss := &mat.Dense{}
		miss.Sub(shades[1].values, shades[0].values)
		low, high := bounds(miss.RawMatrix().Data)
		span.Min, span.Max = min(low, -high), max(high, -low) // no error is the middle colour
		if err := widen(&span); err != nil {
			return page{}, err
		}
		shades = append(shades, shading{"forecast - truth", miss, span.Min, span.Max, diverging()})
	}
	p := page{title: f.Title, rowHeight: 115, bars: shades}
	for _, s := range shades {
		panel := newPanel("", "place")
		panel.Title.Text = s.name
		panel.Add(raster{s.image(), 0, 0, float64(rows) * dt, float64(columns) * dx})
		p.panels = append(p.panels, []*plot.Plot{panel})
	}
	p.panels[len(shades)-1][0].X.Label.Text = label.Line(cmp.Or(f.TimeLabel, "time"), 60)
	return p, nil
}

// spaceTime turns a table so that time runs across, for that many rows. It keeps
// no more of them than a picture can show.
func spaceTime(table mat.Matrix, rows int) *mat.Dense {
	const mostPixels = 2000
	given, columns := table.Dims()
	tall, wide := min(columns, mostPixels), min(rows, mostPixels)
	values := mat.NewDense(tall, wide, nil)
	values.Apply(func(y, x int, _ float64) float64 {
		if r := x * rows / wide; r < given {
			return table.At(r, y*columns/tall)
		}
		return math.NaN()
	}, values)
	return values
}

// diverging goes from blue through grey to red.
func diverging() func(share float64) color.Color {
	colours := moreland.SmoothBlueRed()
	colours.SetMax(1)
	colours.SetConvergePoint(0.5)
	return func(share float64) color.Color {
		if math.IsNaN(share) {
			return color.White
		}
		c, _ := colours.At(share) // it is in range
		return c
	}
}
