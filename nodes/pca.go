package nodes

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("pca", PCA{}) }

// PCA gives the principal components V·(x - mean), where the rows of V are the
// directions in which the training rows vary most, largest first. The largest
// entry of each direction is positive.
type PCA struct {
	Components int `setting:"components" required:"true" min:"1" show:"true" help:"number of directions to keep"`
}

// maxPCAColumns keeps the eigenvectors, whose time is cubic, to minutes.
const maxPCAColumns = 4096

// Build implements [graph.Node].
func (n PCA) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err == nil && (n.Components > width || width > maxPCAColumns) {
		err = fmt.Errorf("keeps %d components of %d columns; want no more components than columns, and at most %d columns", n.Components, width, maxPCAColumns)
	}
	return &pcaOp{inputs: width, components: n.Components}, err
}

// Restore implements [graph.Restorer].
func (n PCA) Restore(in []graph.Port, _ graph.Seed, saved graph.Weights) (graph.Op, error) {
	width, badInput := inputWidth(in)
	mean, badMean := linalg.Vector("mean", saved["mean"], width)
	if err := errors.Join(badInput, badMean, linalg.Check("directions", saved["directions"], n.Components, width)); err != nil {
		return nil, err
	}
	return &pcaOp{width, n.Components, mean, linalg.NewOperator(saved["directions"])}, nil
}

type pcaOp struct {
	inputs, components int
	mean               []float64
	directions         *linalg.Operator
}

func (op *pcaOp) Port() graph.Port     { return graph.Port{Width: op.components} }
func (op *pcaOp) Init() []float64      { return nil }
func (op *pcaOp) Lesson() graph.Lesson { return graph.FromInputs }
func (op *pcaOp) Fitted() bool         { return op.mean != nil }

func (op *pcaOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	return graph.Weights{"mean": linalg.Column(op.mean), "directions": op.directions.Matrix()}
}

func (op *pcaOp) Kernel() graph.Kernel {
	batch, mean, zeros := op.directions.NewBatch(), stripOf(op.mean), make([]float64, op.components)
	centred := graph.Block{Cols: op.inputs}
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		inStrips(grow(&centred, out.Rows), in[0], len(mean), func(y, x []float64) { f64.Sub(y, x, mean) })
		batch.Apply(out.Data, zeros, centred.Data)
		return nil
	}
}

func (op *pcaOp) Accumulator() (graph.Accumulator, error) {
	if err := memory.Check("the covariance", 4*float64(op.inputs)*float64(op.inputs)); err != nil {
		return nil, err
	}
	c := &covariance{components: op.components, mean: make([]float64, op.inputs), pending: linalg.New(linalg.Depth, op.inputs)}
	c.product.C, c.product.Alpha, c.product.Upper = linalg.New(op.inputs, op.inputs), 1, true
	c.product.A, c.product.B = &c.packed, &c.packed
	return c, nil
}

// covariance sums the scatter about the mean by Welford's recurrence. Its terms are
// gathered in pending, so that many are added in one matrix product.
type covariance struct {
	components, count int
	weight            float64
	mean              []float64
	pending           linalg.Matrix
	packed            linalg.Panels
	product           linalg.Product
}

func (c *covariance) Add(x, _ mat.Matrix, weights []float64) error {
	rows := linalg.Raw(x)
	for r, w := range weights {
		if w == 0 {
			continue
		}
		step, before := linalg.Row(c.pending, c.count), c.weight
		f64.Sub(step, linalg.Row(rows, r), c.mean)
		c.weight += w
		simd.Axpy(c.mean, w/c.weight, step)
		f64.Scale(step, step, math.Sqrt(w*before/c.weight))
		if c.count++; c.count == c.pending.Rows {
			c.flush()
		}
	}
	return nil
}

func (c *covariance) flush() {
	if c.count > 0 {
		c.packed.Pack(linalg.View(c.pending, 0, 0, c.count, c.pending.Cols))
		c.product.Run()
	}
	c.count = 0
}

func (c *covariance) Finish(context.Context) (graph.Op, error) {
	c.flush()
	n := len(c.mean)
	scatter := mat.NewSymDense(n, mat.DenseCopyOf(linalg.Dense(c.product.C)).RawMatrix().Data)
	var eigen mat.EigenSym
	if trace := scatter.Trace(); trace-trace != 0 || !eigen.Factorize(scatter, true) {
		return nil, errors.New("its columns hold numbers too large to square")
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	directions := mat.NewDense(c.components, n, nil)
	for k := range c.components {
		v := mat.Col(directions.RawRowView(k), n-1-k, &vectors)
		if f64.Max(v) < -f64.Min(v) {
			f64.Scale(v, v, -1)
		}
	}
	return &pcaOp{n, c.components, slices.Clone(c.mean), linalg.NewOperator(directions)}, nil
}
