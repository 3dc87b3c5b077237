package plots

import (
	"cmp"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tarn-rc/tarn/internal/label"
)

// Lengths are in points. A page is as wide as the text of a two-column paper.
const (
	pageWidth   vg.Length = 504
	margin      vg.Length = 8
	headerLine  vg.Length = 16
	scaleHeight vg.Length = 44
	barWidth    vg.Length = 46
)

// page is a grid of panels under a title and a key.
type page struct {
	title      string
	key        []keyEntry
	panels     [][]*plot.Plot // by row, then column
	rowHeight  vg.Length
	aspect     float64      // if not 0, the height over the width of each panel's data
	scales     []*plot.Plot // a colour bar under each column, or none
	bars       []shading    // a colour bar beside each row, or none
	toScale    bool         // the aspect follows from the axes, which have the same units
	givenWidth vg.Length    // if not 0, in place of pageWidth
}

type keyEntry struct {
	name string
	mark plot.Thumbnailer
}

func (p page) width() vg.Length { return cmp.Or(p.givenWidth, pageWidth) }

// barRoom returns the width that colour bars take from the panels.
func (p page) barRoom() vg.Length {
	if p.bars == nil {
		return 0
	}
	return barWidth
}

func (p page) size() (width, height vg.Length) {
	height = 2*margin + vg.Length(len(p.panels))*p.rowHeight
	if p.title != "" {
		height += headerLine
	}
	height += vg.Length(len(p.keyLines())) * headerLine
	if p.scales != nil {
		height += scaleHeight
	}
	return p.width(), height
}

func (p page) draw(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c = draw.Crop(c, margin, -margin, margin, -margin)
	if p.title != "" {
		style := lettering(10)
		style.XAlign, style.YAlign = text.XCenter, text.YTop
		c.FillText(style, vg.Point{X: c.Center().X, Y: c.Max.Y}, label.Line(p.title, int(p.width()/5)))
		c.Max.Y -= headerLine
	}
	for _, line := range p.keyLines() {
		drawKey(c, line)
		c.Max.Y -= headerLine
	}
	c.Max.X -= p.barRoom()
	bottom := c.Min.Y
	if p.scales != nil {
		c.Min.Y += scaleHeight
	}
	tiles := draw.Tiles{Rows: len(p.panels), Cols: len(p.panels[0]), PadX: margin, PadY: margin}
	for r, row := range plot.Align(p.panels, tiles, c) {
		for k, cell := range row {
			panel := p.panels[r][k]
			if p.aspect > 0 {
				cell = withAspect(panel, cell, vg.Length(p.aspect))
			}
			panel.Draw(cell)
			if p.bars != nil {
				p.bars[r].drawBeside(panel.DataCanvas(cell))
			}
			if p.scales != nil && r == len(p.panels)-1 {
				bar := panel.DataCanvas(cell)
				bar.Min.Y, bar.Max.Y = bottom, bottom+scaleHeight-margin
				p.scales[k].Draw(bar)
			}
		}
	}
}

// withAspect shrinks a cell until the panel's data have that shape.
func withAspect(panel *plot.Plot, cell draw.Canvas, aspect vg.Length) draw.Canvas {
	data := panel.DataCanvas(cell).Size()
	spareX, spareY := max(0, data.X-data.Y/aspect), max(0, data.Y-data.X*aspect)
	return draw.Crop(cell, spareX/2, -spareX/2, 0, -spareY)
}

const markWidth, markHeight, keyGap vg.Length = 16, 7, 4

func (e keyEntry) width() vg.Length { return markWidth + 4*keyGap + lettering(8).Width(e.name) }

// keyLines breaks the key into lines that fit the page.
func (p page) keyLines() (lines [][]keyEntry) {
	var room vg.Length
	for _, entry := range p.key {
		if entry.width() > room {
			lines, room = append(lines, nil), p.width()
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], entry)
		room -= entry.width()
	}
	return lines
}

// drawKey sets a line of the key above the panels, where it hides no data.
func drawKey(c draw.Canvas, line []keyEntry) {
	style := lettering(8)
	style.YAlign = text.YCenter
	at := vg.Point{X: c.Center().X + 3*keyGap/2, Y: c.Max.Y - markHeight}
	for _, entry := range line {
		at.X -= entry.width() / 2
	}
	for _, entry := range line {
		mark := c
		mark.Min, mark.Max = at.Add(vg.Point{Y: -markHeight / 2}), at.Add(vg.Point{X: markWidth, Y: markHeight / 2})
		entry.mark.Thumbnail(&mark)
		at.X += markWidth + keyGap
		c.FillText(style, at, entry.name)
		at.X += style.Width(entry.name) + 3*keyGap
	}
}
