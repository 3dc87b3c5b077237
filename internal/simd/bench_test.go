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

func BenchmarkTanhLeak(b *testing.B) {
	z, dst := random(1024), random(1024)
	for b.Loop() {
		TanhLeak(dst, z, z, z)
	}
}

func BenchmarkSparse(b *testing.B) {
	for _, units := range []int{512, 4096} {
		b.Run(fmt.Sprint(units, "x10"), func(b *testing.B) {
			dst, x, values, columns := random(units), random(units), random(10*units), make([]uint32, 10*units)
			for i := range columns {
				columns[i] = rand.Uint32N(uint32(units))
			}
			widths := slices.Repeat([]uint32{10}, units/SliceRows)
			for b.Loop() {
				Sparse(dst, dst, x, values, columns, widths)
			}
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
