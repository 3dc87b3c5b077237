package plots

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// SweepHeatMap shows the best score in each cell of two parameters. Better is
// brighter, and a cell with no score is crossed. It leaves out the trials in
// which either is inactive.
type SweepHeatMap struct {
	Trials Trials
	X, Y   string // the parameters' names
}

func (f SweepHeatMap) layout() (page, error) {
	t := f.Trials
	s, err := t.scores()
	if err != nil {
		return page{}, err
	}
	across, up := slices.Index(t.Names, f.X), slices.Index(t.Names, f.Y)
	if across < 0 || up < 0 {
		return page{}, fmt.Errorf("the parameters are %q; want two of them, not %q and %q", t.Names, f.X, f.Y)
	}
	const height = 300
	panel := newSweepPanel(f.X, f.Y, 1, height)
	x, y := t.parameter(across), t.parameter(up)
	for i := range x.places {
		if !finite(x.places[i] + y.places[i]) {
			x.places[i], y.places[i] = math.NaN(), math.NaN()
		}
	}
	if len(x.levels()) == 0 {
		return page{}, fmt.Errorf("%q and %q are active together in no trial", f.X, f.Y)
	}
	columns, rows := x.divide(&panel.X), y.divide(&panel.Y)
	m := cells{best: map[[2]int]float64{}, winner: [2]int{columns[s.best], rows[s.best]}}
	for i, score := range s.mean {
		if old, ok := m.best[[2]int{columns[i], rows[i]}]; columns[i] >= 0 && (!ok || t.better(score, old)) {
			m.best[[2]int{columns[i], rows[i]}] = score
		}
	}
	span := plot.Axis{Min: math.Inf(1), Max: math.Inf(-1)}
	for _, score := range m.best {
		if finite(score) {
			span.Min, span.Max = min(span.Min, score), max(span.Max, score)
		}
	}
	err = widen(&span)
	colour := glow()
	m.shading = shading{name: t.Metric, low: span.Min, high: span.Max, colour: func(share float64) color.Color {
		if !t.HigherIsBetter {
			share = 1 - share
		}
		return colour(0.9 * share) // white is for a cell with no trial
	}}
	panel.Add(m)
	scale := m.scale()
	if s.log {
		scale.X.Tick.Marker = powerTicks{most: 8}
	}
	return page{panels: [][]*plot.Plot{{panel}}, scales: []*plot.Plot{scale}, rowHeight: height + standUp(&panel.X, pageWidth*3/4)}, err
}

// divide sets up an axis of cells, and returns each trial's, or -1. A parameter with
// few values has a cell for each, and any other some of equal width.
func (p parameter) divide(axis *plot.Axis) (cell []int) {
	const mostValues, mostLabels = 24, 10
	levels, trials := p.levels(), len(slices.DeleteFunc(slices.Clone(p.places), math.IsNaN))
	count, low, high := len(levels), levels[0], levels[len(levels)-1]
	binned := p.words == nil && count > 3 && (count > mostValues || 2*count > trials)
	if binned {
		count = min(max(int(math.Sqrt(float64(trials))), 3), 16)
	}
	for _, place := range p.places {
		k, _ := slices.BinarySearch(levels, place)
		if math.IsNaN(place) {
			k = -1
		} else if binned {
			k = min(int((place-low)/(high-low)*float64(count)), count-1)
		}
		cell = append(cell, k)
	}
	var ticks plot.ConstantTicks
	stride := (count + mostLabels - 1) / mostLabels
	if p.words != nil {
		stride = 1 // no word can be told from its neighbours
	}
	for k := 0; k < count && !binned; k += stride {
		ticks = append(ticks, plot.Tick{Value: float64(k) + 0.5, Label: p.name(levels[k])})
	}
	if binned {
		for _, tick := range p.ticks(6).Ticks(low, high) {
			ticks = append(ticks, plot.Tick{Value: (tick.Value - low) / (high - low) * float64(count), Label: tick.Label})
		}
	}
	axis.Min, axis.Max, axis.Tick.Marker = 0, float64(count), ticks
	return cell
}

// cells is a heat map's colours. It rings the winner.
type cells struct {
	shading
	best   map[[2]int]float64
	winner [2]int
}

func (m cells) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	for i := range int(p.X.Max * p.Y.Max) {
		at := [2]int{i % int(p.X.Max), i / int(p.X.Max)}
		x, y := float64(at[0]), float64(at[1])
		box := draw.Canvas{Canvas: c, Rectangle: vg.Rectangle{Min: vg.Point{X: toX(x), Y: toY(y)}, Max: vg.Point{X: toX(x + 1), Y: toY(y + 1)}}}
		if score, tried := m.best[at]; finite(score) && tried {
			c.SetColor(m.colour((score - m.low) / (m.high - m.low)))
			c.Fill(box.Path())
		} else if tried {
			c.DrawGlyph(missingGlyph, box.Center())
		}
		if at == m.winner {
			c.DrawGlyph(draw.GlyphStyle{Color: black, Radius: 4, Shape: draw.RingGlyph{}}, box.Center())
		}
	}
}
