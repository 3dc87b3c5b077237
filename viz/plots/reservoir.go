package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// States shows how some units of a reservoir move.
type States struct {
	Title  string
	States mat.Matrix // rows are time, and columns are units
	Units  []int      // the columns to draw, at most 64; by default 6, evenly spaced
}

func (s States) layout() (page, error) {
	rows, columns := dims(s.States)
	if rows == 0 || len(s.Units) > mostPanels {
		return page{}, fmt.Errorf("%d rows of %d chosen units; want some rows, and at most %d units", rows, len(s.Units), mostPanels)
	}
	n := min(columns, len(palette))
	if len(s.Units) == 0 {
		s.Units = make([]int, n)
		for k := range n {
			s.Units[k] = k * columns / n
		}
	}
	steps := make([]float64, rows)
	for r := range steps {
		steps[r] = float64(r)
	}
	panel := newPanel("step", "state")
	p := page{title: s.Title, panels: [][]*plot.Plot{{panel}}, rowHeight: 200}
	for k, unit := range s.Units {
		if unit < 0 || unit >= columns {
			return page{}, fmt.Errorf("there is no unit %d; want 0 to %d", unit, columns-1)
		}
		trace := curve{steps, column(s.States, 0, unit), draw.LineStyle{Color: palette[k%len(palette)], Width: 0.8}}
		panel.Add(trace)
		if len(s.Units) <= len(palette) {
			p.key = append(p.key, keyEntry{fmt.Sprint("unit ", unit), trace})
		}
	}
	return p, cmp.Or(widen(&panel.X), widen(&panel.Y))
}

// Eigenvalues shows a spectrum in the complex plane, with the unit circle.
type Eigenvalues struct {
	Title  string
	Values []complex128
}

func (e Eigenvalues) layout() (page, error) {
	if len(e.Values) == 0 {
		return page{}, errors.New("there are no eigenvalues")
	}
	points, radius := orbit{style: draw.LineStyle{Color: blue, Width: 0.7}, dots: true}, 0.0
	for i, v := range e.Values {
		if !(cmplx.Abs(v) < 1e150) {
			return page{}, fmt.Errorf("eigenvalue %d is %v; want a size below 1e150", i, v)
		}
		points.x, points.y, radius = append(points.x, real(v)), append(points.y, imag(v)), max(radius, cmplx.Abs(v))
	}
	circle := orbit{style: draw.LineStyle{Color: grey, Width: 0.5, Dashes: []vg.Length{2, 2}}}
	for degree := range 361 {
		y, x := math.Sincos(float64(degree) * math.Pi / 180)
		circle.x, circle.y = append(circle.x, x), append(circle.y, y)
	}
	panel, reach := newPanel("real part", "imaginary part"), 1.05*max(radius, 1)
	panel.Title.Text, panel.X.Tick.Marker = fmt.Sprintf("spectral radius %.4g", radius), panel.Y.Tick.Marker
	panel.Add(circle, points)
	panel.X.Min, panel.X.Max, panel.Y.Min, panel.Y.Max = -reach, reach, -reach, reach
	return page{title: e.Title, panels: [][]*plot.Plot{{panel}}, rowHeight: 300, aspect: 1, toScale: true}, nil
}
