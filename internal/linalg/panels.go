package linalg

import "github.com/tarn-rc/tarn/internal/simd"

// Panels is a matrix packed for products: cut into panels of 24 columns, each
// stored row after row, and padded with zeros.
type Panels struct {
	Rows, Cols int
	data       []float64
}

// WholeStrips rounds rows up to whole strips of [simd.TileRows].
func WholeStrips(rows int) int { return roundUp(rows, simd.TileRows) }

// Count returns the number of panels.
func (p *Panels) Count() int { return ceilDiv(p.Cols, panel) }

// Panel returns one panel, padding included, sharing its memory.
func (p *Panels) Panel(q int) Matrix {
	return Matrix{Rows: p.Rows, Cols: panel, Stride: panel, Data: p.data[q*p.Rows*panel:][:p.Rows*panel]}
}

// From returns the columns from left onwards, sharing their memory. left is a multiple
// of the width of a panel.
func (p *Panels) From(left int) Panels {
	return Panels{Rows: p.Rows, Cols: p.Cols - left, data: p.data[left*p.Rows:]}
}

// SquaredLengths returns that of each column, in the memory of dst.
func (p *Panels) SquaredLengths(dst []float64) []float64 {
	dst = dst[:0]
	for q := range p.Count() {
		var sums [panel]float64
		simd.AddSquares(&sums, p.Panel(q).Data)
		dst = append(dst, sums[:p.width(q)]...)
	}
	return dst
}

// width returns the number of columns of panel q that are not padding.
func (p *Panels) width(q int) int { return min(panel, p.Cols-q*panel) }

// Reset changes the shape, and leaves the contents undefined.
func (p *Panels) Reset(rows, cols int) {
	p.Rows, p.Cols = rows, cols
	if n := rows * roundUp(cols, panel); n > len(p.data) {
		p.data = Aligned(n)
	}
}

// Pack makes p a copy of m.
func (p *Panels) Pack(m Matrix) { p.PackPadded(m, m.Rows) }

// PackPadded is Pack, with zeros below m up to rows.
func (p *Panels) PackPadded(m Matrix, rows int) {
	p.Reset(rows, m.Cols)
	for q := range p.Count() {
		dst, width := p.Panel(q).Data, p.width(q)
		for r := range m.Rows {
			row := dst[r*panel:][:panel]
			clear(row[copy(row, m.Data[r*m.Stride+q*panel:][:width]):])
		}
		clear(dst[m.Rows*panel:])
	}
}

// PackTransposed makes p a copy of mᵀ, with zeros below it up to rows.
func (p *Panels) PackTransposed(m Matrix, rows int) {
	p.Reset(rows, m.Rows)
	for q := range p.Count() {
		dst, width := p.Panel(q), p.width(q)
		if width < panel || rows > m.Cols {
			clear(dst.Data)
		}
		transposeTo(dst, View(m, q*panel, 0, width, m.Cols))
	}
}

// Unpack copies p into dst.
func (p *Panels) Unpack(dst Matrix) { p.UnpackFrom(0, dst) }

// UnpackFrom copies the columns of p from left onwards into dst.
func (p *Panels) UnpackFrom(left int, dst Matrix) {
	for c := left; c < p.Cols; c += panel - c%panel {
		from := p.Panel(c / panel)
		CopyRows(dst.Data[c-left:], dst.Stride, from.Data[c%panel:], panel, p.Rows, min(panel-c%panel, p.Cols-c))
	}
}

// unpackTransposed copies pᵀ into dst.
func (p *Panels) unpackTransposed(dst Matrix) {
	for q := range p.Count() {
		width := p.width(q)
		transposeTo(View(dst, q*panel, 0, width, p.Rows), View(p.Panel(q), 0, 0, p.Rows, width))
	}
}

// TileColumns is the most whole panels that fit in [Depth], in columns.
const TileColumns = Depth / panel * panel

// PackColumns makes p the transpose of up to [TileColumns] columns of some parts,
// from left but not past end, with zeros below it up to whole strips. The parts
// are stacked, and are whole strips but for the last.
func (p *Panels) PackColumns(parts []*Panels, left, end int) {
	cols := min(TileColumns, end-left)
	p.Reset(WholeStrips(cols), totalRows(parts))
	clear(p.Panel(p.Count() - 1).Data)
	if cols < p.Rows {
		clear(p.data[:p.Count()*panel*p.Rows])
	}
	for c := 0; c < cols; c += panel {
		at, width := 0, min(panel, cols-c)
		for _, part := range parts {
			for top := 0; top < part.Rows; {
				rows := min(part.Rows-top, panel-at%panel)
				transposeTo(View(p.Panel(at/panel), c, at%panel, width, rows), View(part.Panel((left+c)/panel), top, 0, rows, width))
				top, at = top+rows, at+rows
			}
		}
	}
}

func totalRows(parts []*Panels) (rows int) {
	for _, part := range parts {
		rows += part.Rows
	}
	return rows
}
