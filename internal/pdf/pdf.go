// Package pdf draws a picture as one page of a PDF file, for diagrams and plots.
// gonum's own PDF canvas garbles all text beyond ASCII.
package pdf

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"strings"
	"time"
	"unicode"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
)

// Page is a picture. Lengths are in points, from its lower left corner. Its text is
// in Liberation Sans, which is embedded.
type Page struct {
	doc    *fpdf.Fpdf
	height float64 // fpdf measures y from the top
	images int
}

// New returns an empty page.
func New(width, height float64) *Page {
	doc := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width, Ht: height}})
	// The same picture gives the same bytes, except that fpdf stores images of equal width in any order.
	doc.SetCatalogSort(true)
	doc.SetCreationDate(time.Unix(0, 0).UTC())
	doc.SetModificationDate(time.Unix(0, 0).UTC())
	doc.AddUTF8FontFromBytes("LiberationSans", "", bytes.Clone(liberationsansregular.TTF)) // fpdf writes to its copy
	doc.AddPage()
	doc.SetFont("LiberationSans", "", 10)
	doc.SetLineJoinStyle("round")
	return &Page{doc: doc, height: height}
}

// MoveTo starts a piece of the path that [Page.Fill] or [Page.Stroke] paints.
func (p *Page) MoveTo(x, y float64) { p.doc.MoveTo(x, p.height-y) }

// LineTo adds a straight line to the path.
func (p *Page) LineTo(x, y float64) { p.doc.LineTo(x, p.height-y) }

// CubicTo adds a Bézier curve to the path.
func (p *Page) CubicTo(x1, y1, x2, y2, x, y float64) {
	p.doc.CurveBezierCubicTo(x1, p.height-y1, x2, p.height-y2, x, p.height-y)
}

// ClosePath joins the path to the start of its piece.
func (p *Page) ClosePath() { p.doc.ClosePath() }

// Fill fills the path that trace draws.
func (p *Page) Fill(c color.Color, trace func()) {
	p.paint(c, func() {
		trace()
		p.doc.DrawPath("F")
	})
}

// Stroke outlines the path that trace draws. Without dashes, the line is solid.
func (p *Page) Stroke(c color.Color, width float64, dashes []float64, trace func()) {
	p.doc.SetLineWidth(width)
	p.doc.SetDashPattern(dashes, 0)
	p.paint(c, func() {
		trace()
		p.doc.DrawPath("D")
	})
}

// Text writes a line whose baseline starts at x, y.
func (p *Page) Text(c color.Color, size, x, y float64, text string) {
	text = strings.Map(func(r rune) rune {
		if r > 0xffff { // fpdf takes every character for two bytes
			return unicode.ReplacementChar
		}
		return r
	}, text)
	p.doc.SetFontSize(size)
	p.paint(c, func() { p.doc.Text(x, p.height-y, text) })
}

func (p *Page) paint(c color.Color, draw func()) {
	rgba, _ := color.NRGBAModel.Convert(c).(color.NRGBA)
	r, g, b := int(rgba.R), int(rgba.G), int(rgba.B)
	p.doc.SetFillColor(r, g, b)
	p.doc.SetDrawColor(r, g, b)
	p.doc.SetTextColor(r, g, b)
	if rgba.A < 255 {
		p.doc.SetAlpha(float64(rgba.A)/255, "Normal")
		defer p.doc.SetAlpha(1, "Normal")
	}
	draw()
}

// Image stretches a picture over the rectangle whose lower left corner is x, y.
func (p *Page) Image(picture image.Image, x, y, width, height float64) {
	var file bytes.Buffer
	p.doc.SetError(png.Encode(&file, picture))
	p.images++
	name, options := fmt.Sprint(p.images), fpdf.ImageOptions{ImageType: "png", AllowNegativePosition: true}
	p.doc.RegisterImageOptionsReader(name, options, &file)
	p.doc.ImageOptions(name, x, p.height-y-height, width, height, false, options, 0, "")
}

// Push saves the coordinates, and Pop restores them.
func (p *Page) Push() { p.doc.TransformBegin() }

// Pop undoes the transforms since the last [Page.Push].
func (p *Page) Pop() { p.doc.TransformEnd() }

// Transform draws what follows at (a·x + c·y + e, b·x + d·y + f). It needs a [Page.Push].
func (p *Page) Transform(a, b, c, d, e, f float64) {
	p.doc.Transform(fpdf.TransformMatrix{A: a, B: b, C: c, D: d, E: e, F: f})
}

// WriteTo ends the page and writes the file.
func (p *Page) WriteTo(w io.Writer) (int64, error) {
	var file bytes.Buffer
	if err := p.doc.Output(&file); err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}
