package plots

import (
	"errors"
	"fmt"
	"image/color"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/vg"
)

// Wavefront shows the intensity and the phase of a field of light.
type Wavefront struct {
	Title string
	Field mat.CMatrix // rows go up the y axis
	// Width and Height are the metres from the first sample to the last.
	Width, Height float64
}

func (w Wavefront) layout() (page, error) {
	rows, columns := dims(w.Field)
	switch {
	case rows == 0 || columns == 0:
		return page{}, errors.New("the field is empty")
	case !(min(w.Width, w.Height) > 1e-30 && max(w.Width, w.Height) < 1e30):
		return page{}, fmt.Errorf("the field is %v by %v metres; want 1e-30 to 1e30", w.Width, w.Height)
	}
	intensity, phase := mat.NewDense(rows, columns, nil), mat.NewDense(rows, columns, nil)
	for i := range rows * columns {
		e := w.Field.At(i/columns, i%columns)
		if !(cmplx.Abs(e) < 1e150) {
			return page{}, fmt.Errorf("the field is %v in row %d, column %d; want a size below 1e150", e, i/columns, i%columns)
		}
		intensity.Set(i/columns, i%columns, real(e*cmplx.Conj(e)))
		if e != 0 { // whatever the signs of its zeros
			phase.Set(i/columns, i%columns, cmplx.Phase(e))
		}
	}
	brightest := mat.Max(intensity)
	if brightest < 1e-290 {
		brightest = 1
	}
	p := page{title: w.Title, panels: make([][]*plot.Plot, 1), toScale: true}
	for _, s := range []shading{{"intensity", intensity, 0, brightest, glow()}, {"phase (rad)", phase, -math.Pi, math.Pi, wheel}} {
		p.panels[0], p.scales = append(p.panels[0], w.panel(s)), append(p.scales, s.scale())
	}
	// A very long field is squeezed, or it would be a line.
	axes := p.panels[0][0]
	p.aspect = min(max(axes.Y.Max/axes.X.Max, 0.2), 2)
	p.rowHeight = 30 + 200*vg.Length(p.aspect)
	return p, nil
}

func (w Wavefront) panel(s shading) *plot.Plot {
	unit, metres := "m", 1.0
	for _, smaller := range []string{"mm", "µm", "nm"} {
		if max(w.Width, w.Height) < 2*metres {
			unit, metres = smaller, metres/1000
		}
	}
	// Each sample is the centre of its cell.
	rows, columns := s.values.Dims()
	x := w.Width / metres / 2 * float64(columns) / float64(max(1, columns-1))
	y := w.Height / metres / 2 * float64(rows) / float64(max(1, rows-1))
	panel := newPanel("x ("+unit+")", "y ("+unit+")")
	panel.X.Tick.Marker, panel.Y.Tick.Marker = roundTicks{most: 6}, roundTicks{most: 6}
	panel.Add(raster{s.image(), -x, -y, x, y})
	return panel
}

// glow goes from black to white, evenly in lightness.
func glow() func(share float64) color.Color {
	colours := moreland.BlackBody()
	colours.SetMax(1)
	return func(share float64) color.Color {
		c, _ := colours.At(share) // it is in range
		return c
	}
}

// wheel ends where it begins, as a phase does.
func wheel(share float64) color.Color {
	channel := func(lead float64) uint8 { return uint8(140 - 105*math.Cos(2*math.Pi*(share+lead))) }
	return color.RGBA{R: channel(-0.12), G: channel(0), B: channel(0.12), A: 255}
}
