package trainers

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// rowBuffer is a [graph.Accumulator] that only keeps its rows, so that a readout
// can take all of them or none. For a few rows that costs far less than a fit of
// their own and a merge.
type rowBuffer struct {
	x, y    linalg.Matrix
	weights []float64
}

// maxBufferedValues bounds the memory of a [rowBuffer], in values.
const maxBufferedValues = 1 << 20

// bufferedValues returns the most values that the data can give a head.
func (f *fit) bufferedValues(head int) int {
	v := &f.model.Plan().Nodes[head]
	return f.data.rows * (v.Ports[0].Width + v.Port.Width) * max(len(v.Sites), 1)
}

func (h *rowBuffer) Add(x, y mat.Matrix, weights []float64) error {
	h.x, h.y = appendRows(h.x, linalg.Raw(x)), appendRows(h.y, linalg.Raw(y))
	h.weights = append(h.weights, weights...)
	return nil
}

func (h *rowBuffer) Finish(context.Context) (graph.Op, error) { return nil, errors.ErrUnsupported }

func (h *rowBuffer) reset() {
	h.x.Data, h.y.Data, h.weights = h.x.Data[:0], h.y.Data[:0], h.weights[:0]
}

func (h *rowBuffer) addTo(a graph.Accumulator) error {
	if len(h.weights) == 0 {
		return nil
	}
	return a.Add(linalg.Dense(h.x), linalg.Dense(h.y), h.weights)
}

func appendRows(m, more linalg.Matrix) linalg.Matrix {
	for r := range more.Rows {
		m.Data = append(m.Data, linalg.Row(more, r)...)
	}
	return linalg.Matrix{Rows: len(m.Data) / more.Cols, Cols: more.Cols, Stride: more.Cols, Data: m.Data}
}
