package nodes

import (
	"fmt"
	"math"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("log", Log{})
	Register("exp", Exp{})
	Register("sqrt", Sqrt{})
	Register("square", Square{})
}

// Log gives ln(x + shift), which evens out noise that grows with the level. An
// entry at or below -shift is an error.
type Log struct {
	Shift float64 `setting:"shift" default:"0" show:"true" help:"added before the logarithm"`
}

// Build implements [graph.Node].
func (n Log) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return transform{width, func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		n.apply(out.Data, in[0].Data)
		if i := simd.NonFinite(out.Data); i >= 0 && out.Data[i] != math.Inf(1) {
			return graph.AtRow(i/width, fmt.Errorf("%g with a shift of %g has no logarithm", in[0].Data[i], n.Shift))
		}
		return nil
	}}, err
}

func (n Log) apply(y, x []float64) {
	f64.AddScalar(y, x, n.Shift)
	simd.Log(y, y)
}

// Exp gives eˣ - shift, which undoes [Log]. The readout before it is fitted to
// logarithms, and a target that has none counts as missing.
type Exp struct {
	Shift float64 `setting:"shift" default:"0" show:"true" help:"taken from the exponential"`
}

// Build implements [graph.Node].
func (n Exp) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return invertible(in, func(y, x []float64) {
		simd.Exp(y, x)
		f64.AddScalar(y, y, -n.Shift)
	}, func(y, x []float64) {
		Log(n).apply(y, x)
		for i, v := range y {
			if math.IsInf(v, -1) {
				y[i] = math.NaN()
			}
		}
	})
}

// Sqrt gives sign(x)·√|x|, which evens out the noise of counts.
type Sqrt struct{}

// Build implements [graph.Node].
func (Sqrt) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return invertible(in, signedRoot, signedSquare)
}

// Square gives sign(x)·x², which undoes [Sqrt]. The readout before it is fitted
// to square roots. For squared features, see [Power].
type Square struct{}

// Build implements [graph.Node].
func (Square) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return invertible(in, signedSquare, signedRoot)
}

func signedRoot(y, x []float64) {
	f64.Abs(y, x)
	f64.Sqrt(y, y)
	for i, v := range x {
		y[i] = math.Copysign(y[i], v)
	}
}

func signedSquare(y, x []float64) {
	f64.Abs(y, x)
	simd.Mul(y, y, x)
}
