package plots

import (
	"cmp"
	"errors"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// SweepImportance shows each parameter's share of the importance to a score, largest first.
type SweepImportance struct {
	Metric string
	Names  []string
	Shares []float64 // from 0 to 1
}

func (f SweepImportance) layout() (page, error) {
	if len(f.Names) == 0 || len(f.Names) != len(f.Shares) || slices.ContainsFunc(f.Shares, func(share float64) bool { return !(share >= 0 && share <= 1) }) {
		return page{}, errors.New("each parameter needs a share from 0 to 1")
	}
	order := make([]int, len(f.Names))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(f.Shares[b], f.Shares[a]) })
	p := page{rowHeight: 44 + 20*vg.Length(len(order))}
	panel := newSweepPanel("share of the importance to "+f.Metric+", %", "", 1, p.rowHeight)
	var names plot.ConstantTicks
	for rank, i := range order {
		y := float64(-rank)
		names = append(names, plot.Tick{Value: y, Label: wrap(f.Names[i], lettering(8), pageWidth/2)})
		panel.Add(bar{length: 100 * f.Shares[i], y: y})
	}
	panel.X.Min, panel.X.Max, panel.Y.Min, panel.Y.Max = 0, 100, 0.5-float64(len(order)), 0.5
	panel.Y.Tick.Marker = names
	p.panels = [][]*plot.Plot{{panel}}
	return p, nil
}

// bar runs to the right from x = 0.
type bar struct{ length, y float64 }

func (b bar) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	box := vg.Rectangle{Min: vg.Point{X: toX(0), Y: toY(b.y - 0.3)}, Max: vg.Point{X: toX(b.length), Y: toY(b.y + 0.3)}}
	c.SetColor(blue)
	c.Fill(box.Path())
	style := lettering(8)
	style.YAlign = text.YCenter
	at := vg.Point{X: box.Max.X + 3, Y: toY(b.y)}
	if b.length > 90 {
		style.XAlign, style.Color, at.X = text.XRight, color.White, box.Max.X-3
	}
	c.FillText(style, at, strconv.FormatFloat(b.length, 'f', 0, 64))
}
