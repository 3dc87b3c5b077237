package simd

import "testing"

func TestReflectMatchesPlainGo(t *testing.T) {
	onEveryLevel(t, func(t *testing.T) {
		for rows := range 30 {
			pivot, next, step := rows%PanelWidth, (rows+1)%PanelWidth, (*[PanelWidth]float64)(random(PanelWidth))
			agree(t, (rows+1)*PanelWidth,
				func(d []float64) { Reflect(d[PanelWidth:], pivot, next, step, (*[PanelWidth]float64)(d)) },
				func(d []float64) { reflectPlain(d[PanelWidth:], pivot, next, step, (*[PanelWidth]float64)(d)) })
		}
	})
}
