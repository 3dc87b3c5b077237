package nodes

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
)

// driveWeights holds the weights that give each unit of a reservoir its drive, W·x + Win·u +
// Wdrv·d + b. The input operator is [Win Wdrv].
type driveWeights struct {
	recurrent, input *linalg.Operator
	bias             []float64
}

// Recurrent returns W, which must not be changed. If it is stored sparse, it
// implements [mat.NonZeroDoer].
func (w *driveWeights) Recurrent() mat.Matrix { return w.recurrent.Matrix() }

// Input returns [Win Wdrv], which must not be changed.
func (w *driveWeights) Input() mat.Matrix { return w.input.Matrix() }

// Bias returns b, which must not be changed.
func (w *driveWeights) Bias() []float64 { return w.bias }

// Weights implements [graph.Weighted].
func (w *driveWeights) Weights() graph.Weights {
	return graph.Weights{"recurrent": w.Recurrent(), "input": w.Input(), "bias": linalg.Column(w.bias)}
}

// Costs are counted in entries of a sparse matrix, of about 0.15 ns each.
const (
	unitCost  = 4       // of the activation
	splitCost = 1 << 15 // the least step that is worth sharing between cores
	partCost  = 1 << 13
	partAlign = 24 // units; whole slices, panels, cache lines and groups of vectors
)

// worthSharing reports whether a step whose matrix products have that cost gains from
// several cores.
func (w *driveWeights) worthSharing(products int) bool {
	return products+unitCost*len(w.bias) >= splitCost
}

// splitByUnits returns a function that calls update on ranges that together cover the units.
// products is the cost of the matrix products in one call. If that is large enough, the
// ranges run on several cores.
func (w *driveWeights) splitByUnits(products int, update func(lo, hi int)) func() {
	units := len(w.bias)
	if !w.worthSharing(products) {
		return func() { update(0, units) }
	}
	each := partAlign * (1 + units*partCost/(products+unitCost*units)/partAlign)
	job := parallel.NewJob(func(part int) { update(part*each, min((part+1)*each, units)) })
	job.Alternate = true
	return func() { job.Run((units + each - 1) / each) }
}

// perUnit returns each unit's value of a setting that is given either once,
// under its key, or as a list, under the key's plural.
func perUnit(key string, one *float64, list []float64, units int) ([]float64, error) {
	switch {
	case list == nil:
		return slices.Repeat([]float64{*one}, units), nil
	case one != nil:
		return nil, fmt.Errorf("has both %s and %[1]ss; give one", key)
	case len(list) != units:
		return nil, fmt.Errorf("has %d %ss for %d units", len(list), key, units)
	}
	return list, nil
}

var errNoInput = errors.New("reads an input and any number of drivers, and got no node")

// restoreDriveWeights checks and copies weights, drawn or saved.
func restoreDriveWeights(in []graph.Port, units int, saved graph.Weights) (driveWeights, error) {
	if len(in) == 0 {
		return driveWeights{}, errNoInput
	}
	if units == 0 {
		units = linalg.Rows(saved["recurrent"])
	}
	bias, err := linalg.Vector("bias", saved["bias"], units)
	err = errors.Join(err,
		linalg.Check("recurrent", saved["recurrent"], units, units),
		linalg.Check("input", saved["input"], units, totalWidth(in)))
	if err != nil {
		return driveWeights{}, err
	}
	return driveWeights{linalg.NewOperator(saved["recurrent"]), linalg.NewOperator(saved["input"]), bias}, nil
}
