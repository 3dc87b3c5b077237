package nodes

import (
	"cmp"
	"math"

	"github.com/tphakala/simd/f64"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() {
	Register("activate", Activate{})
	Register("softmax", Softmax{})
	Register("function", Function{})
}

// Activate applies a unit's nonlinearity to every entry.
type Activate struct {
	Activation Activation `setting:"activation" default:"tanh" choices:"tanh,relu,sigmoid,identity" show:"true" help:"the nonlinearity"`
}

// Build implements [graph.Node].
func (n Activate) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	activate, zeros, ones := n.Activation.leaky(stripValues), make([]float64, stripValues), stripOf([]float64{1})
	return blockwise(in, totalWidth(in), func(y, x graph.Block) {
		inStrips(y, x, stripValues, func(y, x []float64) {
			copy(y, x)
			activate(y, zeros, ones)
		})
	})
}

// Softmax gives exp(x/temperature), scaled so that each row sums to 1.
type Softmax struct {
	Temperature float64 `setting:"temperature" default:"1" above:"0" help:"smaller favours the largest entry more"`
}

// Build implements [graph.Node].
func (n Softmax) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	sharpness := min(1/n.Temperature, math.MaxFloat64)
	return blockwise(in, totalWidth(in), func(y, x graph.Block) {
		for r := range y.Rows {
			f64.AddScalar(y.Row(r), x.Row(r), -f64.Max(x.Row(r)))
		}
		f64.Scale(y.Data, y.Data, sharpness)
		simd.Exp(y.Data, y.Data)
		for r := range y.Rows {
			f64.Scale(y.Row(r), y.Row(r), 1/f64.Sum(y.Row(r)))
		}
	})
}

// RowFunc sets y, which arrives as zeros, from the row x. It must not change or
// keep x, and goroutines may call it together.
type RowFunc func(y, x []float64)

// Function is your own Go function of one row. Model files, YAML and settings
// by name know it by the name that modelfile.Register gives it.
type Function struct {
	F     RowFunc `setting:"f" required:"true" show:"true" help:"the function"`
	Width int     `setting:"width" min:"1" max:"16777216" help:"columns of its result; by default those of its input"`
}

// Build implements [graph.Node].
func (n Function) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	return blockwise(in, cmp.Or(n.Width, totalWidth(in)), func(y, x graph.Block) {
		clear(y.Data)
		for r := range y.Rows {
			n.F(y.Row(r), x.Row(r))
		}
	})
}
