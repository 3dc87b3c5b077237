package viz

import (
	"context"
	"image/color"
	"math"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"github.com/goccy/go-graphviz/gvc"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
)

// painter draws Graphviz's shapes on a surface. go-graphviz writes no PDF. Its own
// painter of pixels fills edges as black blobs, and at a higher resolution scales
// neither lines, dashes nor, without a process-wide setting, text.
type painter struct {
	gvc.DefaultRenderEngine
	newSurface     func(width, height float64, font *opentype.Font) surface
	surface        surface
	shiftX, shiftY float64
	font           *opentype.Font
	// The binding calls every shape filled. In truth only a node's first outline
	// is, and no edge's curve.
	nodeFilled bool
}

func (p *painter) BeginPage(_ context.Context, job *gvc.Job) (err error) {
	p.font, err = opentype.Parse(liberationsansregular.TTF) // Helvetica's widths, which the layout assumed
	width, height := float64(job.Width()), float64(job.Height())
	p.surface = p.newSurface(width, height, p.font)
	p.shiftX, p.shiftY = job.Translation().X(), height+job.Translation().Y()
	return err
}

func (p *painter) BeginNode(context.Context, *gvc.Job) error {
	p.nodeFilled = false
	return nil
}

func (p *painter) at(point *gvc.PointFloat) (x, y float64) {
	return point.X() + p.shiftX, point.Y() + p.shiftY
}

func colourOf(c *gvc.Color) color.Color {
	rgba := c.RGBAUint()
	return color.NRGBA{R: uint8(rgba[0]), G: uint8(rgba[1]), B: uint8(rgba[2]), A: uint8(rgba[3])}
}

func face(f *opentype.Font, size float64) font.Face {
	sized, _ := opentype.NewFace(f, &opentype.FaceOptions{Size: size, DPI: 72}) // it returns no error
	return sized
}

// TextSpan draws one centred line.
func (p *painter) TextSpan(_ context.Context, job *gvc.Job, at *gvc.PointFloat, span *gvc.TextSpan) error {
	size, text := span.Font().Size(), span.Text()
	width := float64(font.MeasureString(face(p.font, size), text)) / 64
	x, y := p.at(at)
	p.surface.Text(colourOf(job.Object().PenColor()), size, x-width/2, y+span.YOffsetCenterLine(), text)
	return nil
}

// Ellipse gets the centre and a corner, and draws a Bézier curve for each quarter.
func (p *painter) Ellipse(_ context.Context, job *gvc.Job, points []*gvc.PointFloat, filled bool) error {
	const handle = 4 * (math.Sqrt2 - 1) / 3
	x, y := p.at(points[0])
	cornerX, cornerY := p.at(points[1])
	a, b := cornerX-x, cornerY-y
	return p.paint(job.Object(), filled, func() {
		p.surface.MoveTo(x+a, y)
		for _, side := range []float64{1, -1} {
			a, b := side*a, side*b
			p.surface.CubicTo(x+a, y+handle*b, x+handle*a, y+b, x, y+b)
			p.surface.CubicTo(x-handle*a, y+b, x-a, y+handle*b, x-a, y)
		}
	})
}

func (p *painter) Polygon(_ context.Context, job *gvc.Job, points []*gvc.PointFloat, filled bool) error {
	return p.paint(job.Object(), filled, func() {
		p.trace(points)
		p.surface.ClosePath()
	})
}

func (p *painter) Polyline(_ context.Context, job *gvc.Job, points []*gvc.PointFloat) error {
	return p.paint(job.Object(), false, func() { p.trace(points) })
}

func (p *painter) BezierCurve(_ context.Context, job *gvc.Job, points []*gvc.PointFloat, filled bool) error {
	return p.paint(job.Object(), filled && job.Object().Type() != gvc.EdgeObjectType, func() {
		p.trace(points[:1])
		for i := 1; i+2 < len(points); i += 3 {
			x1, y1 := p.at(points[i])
			x2, y2 := p.at(points[i+1])
			x3, y3 := p.at(points[i+2])
			p.surface.CubicTo(x1, y1, x2, y2, x3, y3)
		}
	})
}

func (p *painter) trace(points []*gvc.PointFloat) {
	p.surface.MoveTo(p.at(points[0]))
	for _, point := range points[1:] {
		p.surface.LineTo(p.at(point))
	}
}

// paint fills and outlines the path that trace draws.
func (p *painter) paint(object *gvc.ObjectState, filled bool, trace func()) error {
	if object.Type() == gvc.NodeObjectType {
		filled, p.nodeFilled = filled && !p.nodeFilled, true
	}
	if filled {
		p.surface.Fill(colourOf(object.FillColor()), trace)
	}
	var dashes []float64
	if object.Pen() == gvc.PenDashed {
		dashes = []float64{5, 2} // as in Graphviz's SVG
	}
	p.surface.Stroke(colourOf(object.PenColor()), object.PenWidth(), dashes, trace)
	return nil
}
