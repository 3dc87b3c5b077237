package nodes

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("mean", Mean{}) }

// Mean averages nodes of one width, entry by entry. Over readouts it makes an
// ensemble: each is fitted to the mean's own target.
type Mean struct{}

// Commutes implements [graph.Commutative].
func (Mean) Commutes() bool { return true }

// Build implements [graph.Node].
func (Mean) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return newSum(in, slices.Repeat([]float64{1 / float64(len(in))}, len(in)))
}
