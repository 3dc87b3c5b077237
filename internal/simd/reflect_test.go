package simd

import "testing"

func TestReflectMatchesPlainGo(t *testing.T) {
	onEverySet(t, func(t *testing.T) {
		for rows := 1; rows < 40; rows++ {
			pivot, next, step := rows%PanelWidth, (rows+1)%PanelWidth, (*[PanelWidth]float64)(random(PanelWidth))
			clear(step[:pivot+1])
			agree(t, (rows+1)*PanelWidth,
				func(d []float64) { reflectRows(d[PanelWidth:], pivot, next, 0.3, step, (*[PanelWidth]float64)(d)) },
				func(d []float64) { reflectPlain(d[PanelWidth:], pivot, next, 0.3, step, (*[PanelWidth]float64)(d)) })
		}
	})
}
