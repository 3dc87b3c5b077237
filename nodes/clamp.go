package nodes

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("clamp", Clamp{}) }

// Clamp keeps each entry within limits, which bounds a closed loop. The readout
// before it is fitted to the targets as they are.
type Clamp struct {
	Min []float64 `setting:"min" show:"true" help:"the lower limit: one for all columns, or one for each; if unset, there is none"`
	Max []float64 `setting:"max" show:"true" help:"the upper limit, likewise"`
}

// Build implements [graph.Node].
func (n Clamp) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, badInput := inputWidth(in)
	low, badMin := perColumn("min", n.Min, width, math.Inf(-1))
	high, badMax := perColumn("max", n.Max, width, math.Inf(1))
	if err := errors.Join(badInput, badMin, badMax); err != nil {
		return nil, err
	}
	return newClamp(low, high)
}

func newClamp(low, high []float64) (invertibleOp, error) {
	for c := range low {
		if low[c] > high[c] {
			return invertibleOp{}, fmt.Errorf("min %g is above max %g", low[c], high[c])
		}
	}
	lows, highs := stripOf(low), stripOf(high)
	return invertibleOp{stateless(len(low), func(y, x graph.Block) {
		inStrips(y, x, len(lows), func(y, x []float64) {
			simd.Max(y, x, lows)
			simd.Min(y, y, highs)
		})
	}), unchanged}, nil
}

// perColumn returns each column's value of a setting that is given for each,
// once for all, or not at all.
func perColumn(key string, list []float64, width int, unset float64) ([]float64, error) {
	switch len(list) {
	case 0:
		return slices.Repeat([]float64{unset}, width), nil
	case 1:
		return slices.Repeat(list, width), nil
	case width:
		return slices.Clone(list), nil
	}
	return nil, fmt.Errorf("%s has %d values for %d columns", key, len(list), width)
}
