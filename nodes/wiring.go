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

// wiring is the part of a reservoir that gives each unit its drive,
// W·x + Win·u + Wdrv·d + b. The input operator is [Win Wdrv].
type wiring struct {
	recurrent, input *linalg.Operator
	bias             []float64
}

// Recurrent returns W, which must not be changed. If it is stored sparse, it
// implements [mat.NonZeroDoer].
func (w *wiring) Recurrent() mat.Matrix { return w.recurrent.Matrix() }

// Input returns [Win Wdrv], which must not be changed.
func (w *wiring) Input() mat.Matrix { return w.input.Matrix() }

// Bias returns b, which must not be changed.
func (w *wiring) Bias() []float64 { return w.bias }

// Weights implements [graph.Weighted].
func (w *wiring) Weights() graph.Weights {
	return graph.Weights{"recurrent": w.Recurrent(), "input": w.Input(), "bias": linalg.Column(w.bias)}
}

// Costs are counted in entries of a sparse matrix, of about 0.15 ns each.
const (
	unitCost  = 4       // of the activation
	splitCost = 1 << 15 // the least step that is worth sharing between cores
	partCost  = 1 << 13
	partAlign = 48 // units; whole slices, panels, cache lines and groups of vectors
)

// overUnits returns a function that calls update on ranges that cover the units,
// on several cores if the products that it takes cost enough.
func (w *wiring) overUnits(products int, update func(lo, hi int)) func() {
	units := len(w.bias)
	cost := products + unitCost*units
	if cost < splitCost {
		return func() { update(0, units) }
	}
	each := partAlign * (1 + units*partCost/cost/partAlign)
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

// restoreWiring checks and copies weights, drawn or saved.
func restoreWiring(in []graph.Port, units int, saved graph.Weights) (wiring, error) {
	if len(in) == 0 {
		return wiring{}, errNoInput
	}
	if units == 0 {
		units = linalg.Rows(saved["recurrent"])
	}
	bias, err := linalg.Vector("bias", saved["bias"], units)
	err = errors.Join(err,
		linalg.Check("recurrent", saved["recurrent"], units, units),
		linalg.Check("input", saved["input"], units, totalWidth(in)))
	if err != nil {
		return wiring{}, err
	}
	return wiring{linalg.NewOperator(saved["recurrent"]), linalg.NewOperator(saved["input"]), bias}, nil
}
