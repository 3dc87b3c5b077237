package solvers

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Expansion is the predictor y = Σ β[i]·K(support[i], x) + b. Its weights are
// "support", "gamma", "intercept", and β as "weights", with a row for each target.
type Expansion struct {
	kernel  kernel
	support linalg.Matrix
	origin  []float64 // among the rows, so that distances do not cancel
	keys    *linalg.Operator
	dual    *Linear
}

func newExpansion(k kernel, support linalg.Matrix, dual *Linear) *Expansion {
	origin, shifted := make([]float64, support.Cols), linalg.Clone(support)
	if k.radial() {
		addCombination(origin, support, slices.Repeat([]float64{1 / float64(support.Rows)}, support.Rows))
	}
	for r := range shifted.Rows {
		simd.Axpy(linalg.Row(shifted, r), -1, origin)
	}
	return &Expansion{k, support, origin, linalg.NewOperator(linalg.Dense(k.keys(shifted))), dual}
}

// restoreExpansion checks saved weights, and takes the kernel's gamma from them.
func restoreExpansion(k kernel, features, targets int, weights map[string]mat.Matrix) (Predictor, error) {
	support := weights["support"]
	gamma, err := linalg.Vector("gamma", weights["gamma"], 1)
	if err := cmp.Or(linalg.Check("the matrix of support vectors", support, max(linalg.Rows(support), 1), features), err); err != nil {
		return nil, err
	}
	if gamma[0] <= 0 {
		return nil, fmt.Errorf("gamma is %v; want a number above 0", gamma[0])
	}
	dual, err := restoreLinear(linalg.Rows(support), targets, weights)
	if err != nil {
		return nil, err
	}
	k.gamma = gamma[0]
	return newExpansion(k, linalg.Clone(linalg.Raw(support)), dual), nil
}

// Dims implements [Predictor].
func (e *Expansion) Dims() (features, targets int) { return e.support.Cols, len(e.dual.b) }

// Weights implements [Predictor].
func (e *Expansion) Weights() map[string]mat.Matrix {
	weights := map[string]mat.Matrix{"support": linalg.Dense(e.support), "gamma": linalg.Column([]float64{e.kernel.gamma})}
	maps.Copy(weights, e.dual.Weights())
	return weights
}

// batchRows is how many rows an [Expansion] compares with its support at a time.
const batchRows = 48

// Kernel implements [Predictor].
func (e *Expansion) Kernel() func(y, x []float64) {
	features, targets := e.Dims()
	products, combine, spare := e.products(), e.dual.Kernel(), make([]float64, e.support.Rows)
	return func(y, x []float64) {
		for part := range slices.Chunk(x, batchRows*features) {
			values := products(contiguous(part, features))
			if e.kernel.shape == matern {
				for r := range values.Rows {
					finishMatern(linalg.Row(values, r), spare)
				}
			} else {
				e.kernel.finish(values.Data)
			}
			combine(y[:values.Rows*targets], values.Data)
			y = y[values.Rows*targets:]
		}
	}
}

// products returns a function, with scratch for one goroutine, that gives
// query(x)·key(support[i]) for each row of x. Its next call overwrites them.
func (e *Expansion) products() func(x linalg.Matrix) linalg.Matrix {
	batch, zeros := e.keys.NewBatch(), make([]float64, e.support.Rows)
	var queries, values []float64
	return func(x linalg.Matrix) linalg.Matrix {
		width, size := x.Cols+2, x.Rows*len(zeros)
		if len(values) < size {
			queries, values = linalg.Aligned(x.Rows*width), linalg.Aligned(size)
		}
		for r := range x.Rows {
			query := queries[r*width:][:width]
			simd.Combine(query[:x.Cols], linalg.Row(x, r), e.origin, 0, []float64{-1})
			e.kernel.query(query)
		}
		batch.Apply(values, zeros, queries[:x.Rows*width])
		return contiguous(values[:size], len(zeros))
	}
}
