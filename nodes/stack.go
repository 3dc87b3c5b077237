package nodes

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// rowStack puts the single rows of several closed-loop sequences in one block, so that a
// large matrix is read once for all of them. It is scratch for one goroutine.
type rowStack struct{ x, y []float64 }

// stackable reports whether the calls are a full set of single rows.
func stackable(calls []graph.Call) bool {
	return len(calls) == graph.MaxCalls && !slices.ContainsFunc(calls, func(c graph.Call) bool { return c.Out.Rows != 1 })
}

// apply fills the calls' outputs by one call of a function of their inputs' rows.
func (s *rowStack) apply(calls []graph.Call, f func(y, x []float64)) {
	s.x, s.y = s.x[:0], s.y[:0]
	for _, call := range calls {
		s.x, s.y = append(s.x, call.In[0].Data...), append(s.y, call.Out.Data...)
	}
	f(s.y, s.x)
	for i, call := range calls {
		copy(call.Out.Data, s.y[i*call.Out.Cols:])
	}
}
