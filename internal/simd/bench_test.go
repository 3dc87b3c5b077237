package simd

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func BenchmarkTile(b *testing.B) {
	b.RunParallel(func(pb *testing.PB) {
		c, x := make([]float64, TileRows*PanelWidth), slices.Repeat([]float64{0.5}, 128*PanelWidth)
		for pb.Next() {
			Tile(c, PanelWidth, 1, x, x, 128)
		}
	})
	b.ReportMetric(2*128*TileRows*PanelWidth*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}

func BenchmarkWinograd(b *testing.B) {
	const depth, width, stride = 256, 120, 264
	rows, cols := WinogradShape()
	c, left, right := make([]float64, rows*width), random(rows*stride), random(width*stride)
	for b.Loop() {
		Winograd(c, width, 1, left, stride, right, depth, width/cols)
	}
	b.ReportMetric(float64(2*depth*rows*width*b.N)/float64(b.Elapsed()), "GFLOP/s")
}

func reportEntries(b *testing.B, entries int) {
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*entries), "ns/entry")
}

func BenchmarkPanelGroup(b *testing.B) {
	dst, x, panel := random(PanelWidth*GroupSize), random(64*GroupSize), random(64*PanelWidth)
	for b.Loop() {
		PanelGroup(dst, dst, x, panel)
	}
	reportEntries(b, len(panel))
}

func BenchmarkTanhLeak(b *testing.B) {
	z, dst := random(1024), random(1024)
	for b.Loop() {
		TanhLeak(dst, z, z, z)
	}
}

func BenchmarkSparse(b *testing.B) {
	for _, units := range []int{512, 4096} {
		dst, x, values := random(units*GroupSize), random(units*GroupSize), random(10*units)
		columns, widths := make([]uint32, len(values)), slices.Repeat([]uint32{10}, units/SliceRows)
		for i := range columns {
			columns[i] = rand.Uint32N(uint32(units))
		}
		var runs []Run
		for s := range widths {
			runs = append(runs, Run{10 * SliceRows * s, 10 * SliceRows})
		}
		b.Run(fmt.Sprint(units, "x10"), func(b *testing.B) {
			for b.Loop() {
				Sparse(dst[:units], dst, x, values, columns, widths)
			}
			reportEntries(b, len(values))
		})
		b.Run(fmt.Sprint(units, "x10/group"), func(b *testing.B) {
			for b.Loop() {
				SparseGroup(dst, dst, x, values, columns, runs)
			}
			reportEntries(b, len(values))
		})
	}
}

func BenchmarkElementwise(b *testing.B) {
	x, dst := random(1024), random(1024)
	Mul(x, x, x)
	for name, f := range map[string]func(dst, x []float64){"exp": Exp, "log": Log, "power": func(dst, x []float64) { SignedPower(dst, x, 1.5) }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				f(dst, x)
			}
		})
	}
}
