package simd

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWinogradIsTheProduct(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		rows, cols := WinogradShape()
		for depth := 1; depth < 30; depth++ {
			packed := WinogradHeader + depth
			a, b := random(depth*PanelWidth), random(depth*PanelWidth)
			sizes, scales := (*[PanelWidth]float64)(random(PanelWidth)), (*[PanelWidth]float64)(random(PanelWidth))
			for _, side := range []Side{Left, Right} {
				agree(t, packed*PanelWidth,
					func(d []float64) { packWinograd(d, a, sizes, scales, side) },
					func(d []float64) { packWinogradPlain(d, a, sizes, scales, side) })
			}

			left, right := make([]float64, cols*packed), make([]float64, packed*PanelWidth)
			PackWinograd(right, a, PanelWidth, Left)
			Transpose(left, packed, right, cols, packed, cols)
			PackWinograd(right, b, PanelWidth, Right)
			agree(t, rows*31,
				func(d []float64) { Winograd(d, 31, -0.5, left, packed, right, depth, PanelWidth/cols) },
				func(d []float64) {
					for i := range rows {
						for k := range depth {
							combinePlain(d[i*31:][:PanelWidth], d[i*31:], b[k*PanelWidth:], 0, []float64{-0.5 * a[k*PanelWidth+i]})
						}
					}
				})
		}
	})
}

func TestColumnsOfAnySizeAreScaledToNearOne(t *testing.T) {
	for _, x := range []float64{3e-308, 1e-200, 1e-141, 1e-8, 1, 3, 1e139, 1e200, 1e308} {
		size, scale := columnScale(x*x, []float64{-x})
		require.InDelta(t, 1, size*scale, 0)
		require.InDelta(t, 1.5, x*scale, 1, "a column of length %g", x)
	}
}
