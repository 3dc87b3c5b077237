// Package optics propagates scalar, monochromatic light through an optical bench.
//
// A [Wavefront] is a complex field on a [Grid]. A [Source] makes one, an
// [Element] changes it, and a [Detector] reads its intensity. A [Loop] feeds
// light back through a delay line, which makes the bench a reservoir.
//
// Lengths are in metres and angles in radians. A wave that travels a distance
// z gains the phase +k·z, where k = 2π/wavelength.
package optics

import (
	"errors"
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/internal/memory"
)

// Units of length, as in 633 * Nanometre.
const (
	Metre      = 1.0
	Centimetre = 1e-2
	Millimetre = 1e-3
	Micrometre = 1e-6
	Nanometre  = 1e-9
)

// Grid is the points at which a field is sampled, and its light. The points are
// centred on the axis, and include both edges.
type Grid struct {
	Columns    int     `setting:"columns" min:"1" show:"true" help:"samples along x"`
	Rows       int     `setting:"rows" min:"1" show:"true" help:"samples along y"`
	Width      float64 `setting:"width" above:"0" show:"true" help:"metres from the first column to the last"`
	Height     float64 `setting:"height" above:"0" show:"true" help:"metres from the first row to the last"`
	Wavelength float64 `setting:"wavelength" above:"0" show:"true" help:"of the light, in metres"`
}

// Check returns an error unless every field is positive and a wavefront fits
// in memory.
func (g Grid) Check() error {
	var errs []error
	for _, setting := range []struct {
		name  string
		value float64
	}{{"columns", float64(g.Columns)}, {"rows", float64(g.Rows)}, {"width", g.Width}, {"height", g.Height}, {"wavelength", g.Wavelength}} {
		if !(setting.value > 0) || math.IsInf(setting.value, 0) {
			errs = append(errs, fmt.Errorf("grid.%s is %v; want a finite number above 0", setting.name, setting.value))
		}
	}
	if pixels := float64(g.Columns) * float64(g.Rows); errs == nil && pixels > maxPixels {
		return fmt.Errorf("grid is %d×%d; want at most %d points", g.Rows, g.Columns, maxPixels)
	} else if errs == nil {
		return memory.Check("grid", 2*pixels)
	}
	return errors.Join(errs...)
}

// maxPixels is 8,192 squared, at which one field takes a gigabyte.
const maxPixels = 1 << 26

// Pixels returns the number of points.
func (g Grid) Pixels() int { return g.Columns * g.Rows }

// X returns the place of a column.
func (g Grid) X(column int) float64 { return coordinate(column, g.Columns, g.Width) }

// Y returns the place of a row.
func (g Grid) Y(row int) float64 { return coordinate(row, g.Rows, g.Height) }

// coordinate is exactly symmetric about 0 and exact at the edges, so that a stop as
// wide as the grid passes all of it.
func coordinate(i, n int, size float64) float64 {
	return float64(2*i-(n-1)) / float64(2*max(1, n-1)) * size
}

// Spacing returns the distances between columns and between rows. A single
// column or row is as wide as the grid.
func (g Grid) Spacing() (dx, dy float64) {
	return g.Width / float64(max(1, g.Columns-1)), g.Height / float64(max(1, g.Rows-1))
}

// Wavenumber returns k.
func (g Grid) Wavenumber() float64 { return 2 * math.Pi / g.Wavelength }

// Sample returns f at every point, row after row.
func (g Grid) Sample(f func(x, y float64) complex128) []complex128 {
	return g.each(func(row, column int) complex128 { return f(g.X(column), g.Y(row)) })
}

func (g Grid) each(f func(row, column int) complex128) []complex128 {
	field := make([]complex128, 0, g.Pixels())
	for row := range g.Rows {
		for column := range g.Columns {
			field = append(field, f(row, column))
		}
	}
	return field
}

// phasor returns exp(i·angle).
func phasor(angle float64) complex128 {
	sin, cos := math.Sincos(angle)
	return complex(cos, sin)
}
