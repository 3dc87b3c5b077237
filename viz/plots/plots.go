// Package plots draws figures from plain data, as SVG, PNG or PDF. A figure is a
// struct, such as [Forecast], that is given to [Save] or [Write]. [Styled] changes
// its size, axis limits and legend.
package plots

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"path/filepath"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/tarn-rc/tarn/internal/atomicfile"
	"github.com/tarn-rc/tarn/internal/label"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Format is a kind of picture file.
type Format string

// The formats.
const (
	SVG Format = "svg"
	PNG Format = "png"
	PDF Format = "pdf"
)

// FormatOf returns the format that a file's name asks for. Call it before long
// work to refuse a bad name early.
func FormatOf(path string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")))
	if format != SVG && format != PNG && format != PDF {
		return "", fmt.Errorf("plots: cannot draw %q; its name must end in .svg, .png or .pdf", path)
	}
	return format, nil
}

// Figure is one of this package's figures.
type Figure interface {
	// layout checks the data and arranges the panels.
	layout() (page, error)
}

// Save draws a figure into a file, in the format of its name. If that fails,
// the file stays as it was.
func Save(path string, figure Figure) error {
	format, err := FormatOf(path)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, format, figure) })
}

// Write draws a figure.
func Write(w io.Writer, format Format, figure Figure) error {
	if settings.IsNil(figure) {
		return errors.New("plots: the figure is nil")
	}
	p, err := figure.layout()
	if err != nil {
		return fmt.Errorf("plots: %w", err)
	}
	var canvas vg.CanvasWriterTo
	switch format {
	case SVG:
		canvas = svgCanvas{vgsvg.New(p.size())}
	case PNG:
		canvas = pngCanvas{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(p.size()), vgimg.UseDPI(200))}}
	case PDF:
		canvas = newPDFCanvas(p.size())
	default:
		return fmt.Errorf("plots: unknown format %q; choose from svg, png, pdf", format)
	}
	p.draw(draw.New(canvas))
	_, err = canvas.WriteTo(w)
	return err
}

// pngCanvas strokes a long line in pieces, since the rasteriser takes time in the
// square of how often one path crosses a row of pixels.
type pngCanvas struct{ vgimg.PngCanvas }

func (c pngCanvas) Stroke(line vg.Path) {
	const long, piece = 1000, 50
	if len(line) <= long {
		c.PngCanvas.Stroke(line)
		return
	}
	for start := 0; start < len(line)-1; start += piece {
		from := vg.Path{{Type: vg.MoveComp, Pos: line[start].Pos}}
		c.PngCanvas.Stroke(append(from, line[start+1:min(start+piece+1, len(line))]...))
	}
}

// svgCanvas mends gonum's SVG. No text holds a bare quote, so none is touched.
type svgCanvas struct{ *vgsvg.Canvas }

var mend = strings.NewReplacer(
	`style="font-family:Liberation Sans`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif`, // of the same widths
	`xlink:href="data:image/jpg`, `preserveAspectRatio="none" xlink:href="data:image/png`,
)

func (c svgCanvas) WriteTo(w io.Writer) (int64, error) {
	var svg strings.Builder
	_, _ = c.Canvas.WriteTo(&svg) // a Builder cannot fail
	n, err := mend.WriteString(w, svg.String())
	return int64(n), err
}

// The colours are Okabe and Ito's, which colour-blind readers can tell apart.
var (
	black     = color.Gray{Y: 0x20}
	grey      = color.Gray{Y: 0x80}
	faint     = color.Gray{Y: 0xe8}
	blue      = color.NRGBA{R: 0x00, G: 0x72, B: 0xb2, A: 0xff}
	vermilion = color.NRGBA{R: 0xd5, G: 0x5e, B: 0x00, A: 0xff}

	// palette tells several lines apart.
	palette = []color.Color{blue, vermilion, color.NRGBA{G: 0x9e, B: 0x73, A: 0xff}, color.NRGBA{R: 0xe6, G: 0x9f, A: 0xff},
		color.NRGBA{R: 0xcc, G: 0x79, B: 0xa7, A: 0xff}, black}
)

func lettering(size vg.Length) text.Style {
	return text.Style{
		Color:   black,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: text.Plain{Fonts: font.DefaultCache},
	}
}

// newPanel returns empty axes in the style that all figures share.
func newPanel(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.TextStyle.Font = lettering(9).Font
	p.X.Label.Text, p.Y.Label.Text = label.Line(xLabel, 60), label.Line(yLabel, 24)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font = lettering(9).Font, lettering(8).Font
		axis.Label.Padding, axis.Padding, axis.Tick.Length = 3, 3, 3
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = roundTicks{most: 8}, roundTicks{most: 5}
	return p
}
