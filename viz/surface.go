package viz

import (
	"image/color"
	"io"
	"math"

	"github.com/fogleman/gg"
	"golang.org/x/image/font/opentype"

	"github.com/tarn-rc/tarn/internal/pdf"
)

// surface is a picture that a [painter] draws on. Lengths are in points, from its
// lower left corner.
type surface interface {
	MoveTo(x, y float64)
	LineTo(x, y float64)
	CubicTo(x1, y1, x2, y2, x, y float64)
	ClosePath()
	Fill(c color.Color, trace func())
	Stroke(c color.Color, width float64, dashes []float64, trace func())
	Text(c color.Color, size, x, y float64, text string)
	encode(w io.Writer) error
}

type pdfSurface struct{ *pdf.Page }

func newPDFSurface(width, height float64, _ *opentype.Font) surface {
	return pdfSurface{pdf.New(width, height)}
}

func (s pdfSurface) encode(w io.Writer) error {
	_, err := s.WriteTo(w)
	return err
}

// pngSurface is a surface of pixels.
type pngSurface struct {
	*gg.Context
	scale float64 // pixels to a point
	font  *opentype.Font
}

func newPNGSurface(width, height float64, font *opentype.Font) surface {
	const maxPixels = 32e6
	scale := min(3, math.Sqrt(maxPixels/(width*height)))
	s := pngSurface{gg.NewContext(int(scale*width), int(scale*height)), scale, font}
	s.SetLineCapButt()
	s.SetColor(color.White)
	s.Clear()
	s.InvertY()
	s.Scale(scale, scale) // it moves points, and leaves the widths of lines alone
	return s
}

func (s pngSurface) Fill(c color.Color, trace func()) {
	trace()
	s.SetColor(c)
	s.Context.Fill()
}

func (s pngSurface) Stroke(c color.Color, width float64, dashes []float64, trace func()) {
	trace()
	var pixels []float64
	for _, dash := range dashes {
		pixels = append(pixels, s.scale*dash)
	}
	s.SetDash(pixels...)
	s.SetLineWidth(s.scale * width)
	s.SetColor(c)
	s.Context.Stroke()
}

func (s pngSurface) Text(c color.Color, size, x, y float64, text string) {
	x, y = s.TransformPoint(x, y)
	s.Push()
	defer s.Pop()
	s.Identity() // letters that are drawn at their size are sharp, and upright
	s.SetFontFace(face(s.font, s.scale*size))
	s.SetColor(c)
	s.DrawString(text, x, y)
}

func (s pngSurface) encode(w io.Writer) error { return s.EncodePNG(w) }
