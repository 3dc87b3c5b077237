package plots

import (
	"image"
	"image/color"
	imagedraw "image/draw"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// shading is a matrix in colours.
type shading struct {
	name      string
	values    *mat.Dense
	low, high float64
	colour    func(share float64) color.Color
}

// image repeats pixels, since viewers blur a small picture when they enlarge it.
func (s shading) image() *image.RGBA {
	rows, columns := s.values.Dims()
	tall, wide := max(1, 600/rows), max(1, 600/columns)
	picture := image.NewRGBA(image.Rect(0, 0, columns*wide, rows*tall))
	for i := range rows * columns {
		r, c := i/columns, i%columns
		cell := image.Rect(0, 0, wide, tall).Add(image.Pt(c*wide, (rows-1-r)*tall))
		share := min(max((s.values.At(r, c)-s.low)/(s.high-s.low), 0), 1)
		imagedraw.Draw(picture, cell, image.NewUniform(s.colour(share)), image.Point{}, imagedraw.Src)
	}
	return picture
}

const barSteps = 256

// scale returns the colour bar that goes under a panel.
func (s shading) scale() *plot.Plot {
	s.values = mat.NewDense(1, barSteps, floats.Span(make([]float64, barSteps), s.low, s.high))
	bar := newPanel(s.name, "")
	bar.HideY()
	bar.X.Tick.Marker = roundTicks{most: 5}
	bar.Add(raster{s.image(), s.low, 0, s.high, 1})
	return bar
}

// drawBeside draws the colour bar to the right of a panel's data.
func (s shading) drawBeside(data draw.Canvas) {
	const gap, width, tick = 6, 7, 2
	s.values = mat.NewDense(barSteps, 1, floats.Span(make([]float64, barSteps), s.low, s.high))
	right := data.Max.X + gap + width
	data.DrawImage(vg.Rectangle{Min: vg.Point{X: right - width, Y: data.Min.Y}, Max: vg.Point{X: right, Y: data.Max.Y}}, s.image())
	style := lettering(8)
	style.YAlign = text.YCenter
	for _, mark := range (roundTicks{most: min(6, max(2, int(data.Size().Y/12)))}).Ticks(s.low, s.high) {
		y := data.Y((mark.Value - s.low) / (s.high - s.low))
		data.StrokeLine2(draw.LineStyle{Color: black, Width: 0.5}, right, y, right+tick, y)
		data.FillText(style, vg.Point{X: right + 2*tick, Y: y}, mark.Label)
	}
}

// raster is a picture that covers a rectangle of the data. Unlike gonum's, it
// stays inside the axes.
type raster struct {
	picture                  *image.RGBA
	left, bottom, right, top float64
}

func (r raster) DataRange() (xmin, xmax, ymin, ymax float64) { return r.left, r.right, r.bottom, r.top }

func (r raster) Plot(c draw.Canvas, p *plot.Plot) {
	left, right, bottom, top := max(r.left, p.X.Min), min(r.right, p.X.Max), max(r.bottom, p.Y.Min), min(r.top, p.Y.Max)
	if left >= right || bottom >= top {
		return
	}
	size := r.picture.Bounds().Size()
	column := func(x float64) float64 { return (x - r.left) / (r.right - r.left) * float64(size.X) }
	row := func(y float64) float64 { return (r.top - y) / (r.top - r.bottom) * float64(size.Y) }
	seen := image.Rect(int(column(left)), int(row(top)), int(math.Ceil(column(right))), int(math.Ceil(row(bottom))))
	cropped := image.NewRGBA(image.Rect(0, 0, max(1, seen.Dx()), max(1, seen.Dy())))
	imagedraw.Draw(cropped, cropped.Bounds(), r.picture, seen.Min, imagedraw.Src)
	toX, toY := p.Transforms(&c)
	c.DrawImage(vg.Rectangle{Min: vg.Point{X: toX(left), Y: toY(bottom)}, Max: vg.Point{X: toX(right), Y: toY(top)}}, cropped)
}
