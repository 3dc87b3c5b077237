package plots

import (
	"image"
	"image/color"
	"io"
	"math"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"

	"github.com/tarn-rc/tarn/internal/pdf"
)

// pdfCanvas lets gonum draw on a PDF page.
type pdfCanvas struct {
	page          *pdf.Page
	width, height vg.Length
	pen           pen
	saved         []pen
}

type pen struct {
	colour color.Color
	width  float64
	dashes []float64
}

func newPDFCanvas(width, height vg.Length) *pdfCanvas {
	c := &pdfCanvas{page: pdf.New(width.Points(), height.Points()), width: width, height: height}
	vg.Initialize(c)
	return c
}

func (c *pdfCanvas) Size() (width, height vg.Length)    { return c.width, c.height }
func (c *pdfCanvas) WriteTo(w io.Writer) (int64, error) { return c.page.WriteTo(w) }
func (c *pdfCanvas) SetLineWidth(width vg.Length)       { c.pen.width = width.Points() }

func (c *pdfCanvas) SetColor(colour color.Color) {
	if colour == nil {
		colour = color.Black
	}
	c.pen.colour = colour
}

func (c *pdfCanvas) SetLineDash(dashes []vg.Length, _ vg.Length) {
	c.pen.dashes = nil
	for _, dash := range dashes {
		c.pen.dashes = append(c.pen.dashes, dash.Points())
	}
}

func (c *pdfCanvas) Push() {
	c.saved = append(c.saved, c.pen)
	c.page.Push()
}

func (c *pdfCanvas) Pop() {
	last := len(c.saved) - 1
	c.pen, c.saved = c.saved[last], c.saved[:last]
	c.page.Pop()
}

func (c *pdfCanvas) Rotate(angle float64) {
	sin, cos := math.Sincos(angle)
	c.page.Transform(cos, sin, -sin, cos, 0, 0)
}

func (c *pdfCanvas) Translate(by vg.Point) {
	c.page.Transform(1, 0, 0, 1, by.X.Points(), by.Y.Points())
}
func (c *pdfCanvas) Scale(x, y float64) { c.page.Transform(x, 0, 0, y, 0, 0) }

func (c *pdfCanvas) Stroke(path vg.Path) {
	if c.pen.width > 0 {
		c.page.Stroke(c.pen.colour, c.pen.width, c.pen.dashes, func() { c.trace(path) })
	}
}

func (c *pdfCanvas) Fill(path vg.Path) { c.page.Fill(c.pen.colour, func() { c.trace(path) }) }

func (c *pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.page.Text(c.pen.colour, face.Font.Size.Points(), at.X.Points(), at.Y.Points(), text)
}

func (c *pdfCanvas) DrawImage(box vg.Rectangle, picture image.Image) {
	c.page.Image(picture, box.Min.X.Points(), box.Min.Y.Points(), box.Size().X.Points(), box.Size().Y.Points())
}

// trace follows a path of lines and arcs. No figure has other curves.
func (c *pdfCanvas) trace(path vg.Path) {
	for _, piece := range path {
		x, y := piece.Pos.X.Points(), piece.Pos.Y.Points()
		switch piece.Type {
		case vg.MoveComp:
			c.page.MoveTo(x, y)
		case vg.ArcComp:
			c.arc(x, y, piece.Radius.Points(), piece.Start, piece.Angle)
		case vg.CloseComp:
			c.page.ClosePath()
		default:
			c.page.LineTo(x, y)
		}
	}
}

// arc draws four Bézier curves, whose handles are tangent to the circle.
func (c *pdfCanvas) arc(x, y, radius, start, angle float64) {
	handle := radius * 4 / 3 * math.Tan(angle/16)
	for k := range 4 {
		sin0, cos0 := math.Sincos(start + angle*float64(k)/4)
		sin1, cos1 := math.Sincos(start + angle*float64(k+1)/4)
		endX, endY := x+radius*cos1, y+radius*sin1
		c.page.CubicTo(x+radius*cos0-handle*sin0, y+radius*sin0+handle*cos0, endX+handle*sin1, endY-handle*cos1, endX, endY)
	}
}
