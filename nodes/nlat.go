package nodes

import "github.com/tarn-rc/tarn/graph"

// The three transforms of Chattopadhyay, Hassanzadeh and Subramanian (2020)
// break the odd symmetry of a tanh reservoir. Indices count from 0, and the
// entries that are not mentioned are copied.

func init() {
	Register("nlat1", NLAT1{})
	Register("nlat2", NLAT2{})
	Register("nlat3", NLAT3{})
}

// NLAT1 gives y[i] = x[i]² for even i.
type NLAT1 struct{}

// Build implements [graph.Node].
func (NLAT1) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) { return evenProducts(in, 0, 0) }

// NLAT2 gives y[i] = x[i-1]·x[i-2] for even i from 2.
type NLAT2 struct{}

// Build implements [graph.Node].
func (NLAT2) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) { return evenProducts(in, -2, -1) }

// NLAT3 gives y[i] = x[i-1]·x[i+1] for even i that has both neighbours.
type NLAT3 struct{}

// Build implements [graph.Node].
func (NLAT3) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) { return evenProducts(in, -1, 1) }

// evenProducts gives y[i] = x[i+a]·x[i+b], with a ≤ b, for each even i at which
// both exist.
func evenProducts(in []graph.Port, a, b int) (graph.Op, error) {
	first := (1 - a) &^ 1
	return blockwise(in, totalWidth(in), func(y, x graph.Block) {
		copy(y.Data, x.Data)
		last := x.Cols - 1 - max(b, 0)
		for row := 0; first <= last && row < len(x.Data); row += x.Cols {
			for i := row + first; i <= row+last; i += 2 {
				y.Data[i] = x.Data[i+a] * x.Data[i+b]
			}
		}
	})
}
