package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tarn-rc/tarn/internal/label"
)

// Lines is a plain figure of lines and scattered points on one pair of axes.
type Lines struct {
	Title, XLabel, YLabel string
	Series                []Series
	// LogX and LogY make an axis logarithmic. Its values must be above 0.
	LogX, LogY bool
}

// Series is one line, or one set of points. NaN is a gap.
type Series struct {
	Name string    // in the legend; without one, it has no entry
	X    []float64 // if nil, the points count from 1
	Y    []float64
	// Dots leaves the points unjoined.
	Dots bool
}

func (f Lines) layout() (page, error) {
	if len(f.Series) == 0 {
		return page{}, errors.New("there are no series")
	}
	panel := newPanel(f.XLabel, "")
	panel.Y.Label.Text = label.Line(f.YLabel, 48)
	if f.LogX {
		panel.X.Tick.Marker = powerTicks{most: 8}
	}
	if f.LogY {
		panel.Y.Tick.Marker = powerTicks{most: 6}
	}
	p := page{title: f.Title, panels: [][]*plot.Plot{{panel}}, rowHeight: 250}
	for k, s := range f.Series {
		x, y, err := f.points(s)
		if err != nil {
			return page{}, fmt.Errorf("series %d: %w", k+1, err)
		}
		style := draw.LineStyle{Color: palette[k%len(palette)], Width: 1}
		if round := k / len(palette); round > 0 { // the colours have run out
			style.Dashes = []vg.Length{vg.Length(2 * round), 2}
		}
		path := orbit{x, y, style, s.Dots}
		if !s.Dots && slices.IsSorted(x) && !slices.ContainsFunc(x, math.IsNaN) {
			panel.Add(curve{x, y, style}) // it thins a long line
		} else {
			panel.Add(path)
		}
		if s.Name != "" {
			p.key = append(p.key, keyEntry{label.Line(s.Name, 40), path})
		}
	}
	err := cmp.Or(widen(&panel.X), widen(&panel.Y))
	pad(&panel.X, 0.02)
	pad(&panel.Y, 0.04)
	return p, err
}

// points returns the places of a series along the two axes.
func (f Lines) points(s Series) (x, y []float64, err error) {
	if s.X == nil {
		for i := range s.Y {
			s.X = append(s.X, float64(i+1))
		}
	}
	if len(s.Y) == 0 || len(s.X) != len(s.Y) {
		return nil, nil, fmt.Errorf("there are %d values of X and %d of Y; want the same number, and at least one", len(s.X), len(s.Y))
	}
	x, badX := places(s.X, f.LogX)
	y, badY := places(s.Y, f.LogY)
	return x, y, cmp.Or(badX, badY)
}

// places returns a copy of some values, or their logarithms. Gaps are NaN.
func places(values []float64, logarithmic bool) ([]float64, error) {
	result := slices.Clone(values)
	for i, v := range values {
		switch {
		case !finite(v):
			result[i] = math.NaN()
		case logarithmic && v <= 0:
			return nil, fmt.Errorf("%v has no place on a logarithmic axis", v)
		case logarithmic:
			result[i] = math.Log10(v)
		}
	}
	return result, nil
}
