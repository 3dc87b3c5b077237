package linalg

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
)

// LQ factors a matrix of few rows as X = L·Qᵀ, where L is a lower triangle and Q
// has orthonormal columns. It is the [QR] of Xᵀ, a tile at a time. Rows that are
// added later cost only their own share of the work.
type LQ struct {
	// Cols is the number of columns to factor. The rows may have more.
	Cols int

	r     Matrix        // Lᵀ
	tiles []Reflections // one for every TileColumns columns
}

// Add appends rows, in parts that are whole strips but for the last. After an
// error the factorisation is of no use.
func (f *LQ) Add(ctx context.Context, parts ...*Panels) error {
	old, added := f.r.Rows, totalRows(parts)
	r := New(old+added, old+added)
	for i := range old {
		copy(Row(r, i)[i:], Row(f.r, i)[i:])
	}
	f.r = r
	if old == 0 {
		f.tiles = make([]Reflections, ceilDiv(f.Cols, TileColumns))
	}
	var (
		qr      QR
		earlier reflector
		tile    Panels
	)
	catchUp := parallel.NewJob(func(q int) {
		earlier.apply(View(r, earlier.first, old+q*panel, earlier.count, min(panel, added-q*panel)), tile.Panel(q))
	})
	size := roundUp(added, panel)
	room := Aligned(WholeStrips(f.Cols) * size)
	for k := 0; k < len(f.tiles) && ctx.Err() == nil; k++ {
		tile.data = room[k*TileColumns*size:]
		tile.PackColumns(parts, k*TileColumns, f.Cols)
		for _, h := range f.tiles[k] {
			earlier.prepare(h, false)
			catchUp.Run(tile.Count())
		}
		before := len(f.tiles[k])
		qr.Add(View(r, old, old, added, added), &tile, &f.tiles[k])
		for _, h := range f.tiles[k][before:] {
			h.at, h.first = k*TileColumns, old+h.first
		}
	}
	return ctx.Err()
}

// LTo copies L to the top left of dst.
func (f *LQ) LTo(dst Matrix) { transposeTo(dst, f.r) }

// Expand returns Q·z for each row z of m.
func (f *LQ) Expand(m Matrix) Matrix {
	split := WholeStrips(f.Cols)
	x := New(m.Rows, split+m.Cols)
	CopyRows(x.Data[split:], x.Stride, m.Data, m.Stride, m.Rows, m.Cols)
	multiplyByQ(slices.Concat(f.tiles...), x, split)
	return View(x, 0, 0, m.Rows, f.Cols)
}
