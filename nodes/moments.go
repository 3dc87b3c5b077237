package nodes

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// moments keeps weighted means and sums of squares by Welford's recurrence.
type moments struct {
	ofTargets     bool
	weight        float64
	mean, squares []float64
	// The squares are of the steps times this power of two, which falls as larger
	// steps come, so that data of any smallness does not underflow.
	gain []float64
}

func newMoments(width int, ofTargets bool) *moments {
	return &moments{ofTargets: ofTargets, mean: make([]float64, width), squares: make([]float64, width), gain: slices.Repeat([]float64{0x1p900}, width)}
}

func (m *moments) Add(x, y mat.Matrix, weights []float64) error {
	if m.ofTargets {
		x = y
	}
	rows := linalg.Raw(x)
	for r, w := range weights {
		if w == 0 {
			continue
		}
		m.weight += w
		share := w / m.weight
		for c, v := range linalg.Row(rows, r) {
			step := v - m.mean[c]
			m.mean[c] += share * step
			rest := v - m.mean[c]
			if rest == 0 {
				continue
			}
			for m.gain[c] > 1 && math.Abs(step)*m.gain[c] > 1 {
				m.gain[c], m.squares[c] = m.gain[c]*0x1p-100, m.squares[c]*0x1p-200
			}
			m.squares[c] += w * (step * m.gain[c]) * (rest * m.gain[c])
		}
	}
	return nil
}

func (m *moments) Finish(context.Context) (graph.Op, error) {
	if c := simd.NonFinite(m.squares); c >= 0 {
		return nil, fmt.Errorf("column %d holds numbers too large to square", c)
	}
	deviation := make([]float64, len(m.mean))
	for c, squares := range m.squares {
		// A spread of a few roundings is a constant, not a signal to amplify.
		if deviation[c] = math.Sqrt(squares/m.weight) / m.gain[c]; !(deviation[c] > 1e-15*math.Abs(m.mean[c])) {
			deviation[c] = 1
		}
	}
	op := newScaleOp(m.mean, deviation)
	if m.ofTargets {
		return &UnscaleOp{*op}, nil
	}
	return op, nil
}
