package nodes

import (
	"errors"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// These reservoirs carry their state past the nonlinearity. In their equations,
// g(x, u) is one step of the [ESNLayer] whose settings they take, which at its
// default leak rate is f(W·x + Win·u + Wdrv·d + b).

func init() {
	Register("residual_esn", ResidualESN{})
	Register("es2n", ES2N{})
	Register("euler_esn", EulerESN{})
}

// Skip is the settings of O, the matrix that carries the state.
type Skip struct {
	Topology weights.Topology `setting:"skip_topology" needs:"alpha!=0" default:"orthogonal" unless:"skip_weights" help:"how O is drawn, at radius 1; cycle and self_loops are orthogonal too"`
	Weights  mat.Matrix       `setting:"skip_weights" help:"O, units × units"`
}

// ResidualESN is the residual echo state network (Ceni and Gallicchio, 2024):
//
//	x[t] = alpha·O·x[t-1] + beta·g(x[t-1], u[t])
type ResidualESN struct {
	Layer ESNLayer `setting:",inline"`
	Skip  Skip     `setting:",inline"`
	Alpha *float64 `setting:"alpha" default:"0.5" min:"0" max:"1" show:"true" help:"factor on the carried state; larger remembers longer"`
	Beta  *float64 `setting:"beta" default:"0.5" min:"0" show:"true" help:"factor on the nonlinear branch"`
}

// Build implements [graph.Node].
func (n ResidualESN) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return drawAndRestore(n, in, seed, n.draw)
}

func (n ResidualESN) draw(in []graph.Port, seed graph.Seed) (graph.Weights, error) {
	if n.Skip.Weights != nil && n.Skip.Topology != nil {
		return nil, errors.New("has both skip_weights and a skip_topology; give one")
	}
	drawn, err := n.Layer.draw(in, seed)
	if err != nil {
		return nil, err
	}
	drawn["skip"] = n.Skip.Weights
	if n.Skip.Weights == nil {
		drawn["skip"], err = weights.ConnectAt(n.Skip.Topology, linalg.Rows(drawn["recurrent"]), 1, seed.Rand("skip"))
	}
	return drawn, err
}

// Restore implements [graph.Restorer].
func (n ResidualESN) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	layer, err := restoreLayer(n.Layer, in, seed, saved)
	if err != nil {
		return nil, err
	}
	units := layer.Port().Width
	if err := linalg.Check("skip_weights", saved["skip"], units, units); err != nil {
		return nil, err
	}
	return &residualOp{layer, linalg.NewOperator(saved["skip"]), *n.Alpha, *n.Beta}, nil
}

// ES2N is the edge-of-stability echo state network (Ceni and Gallicchio, 2025).
// At a small proximity it remembers nearly as many rows as it has units.
//
//	x[t] = (1 - proximity)·O·x[t-1] + proximity·g(x[t-1], u[t])
type ES2N struct {
	Layer     ESNLayer `setting:",inline"`
	Skip      Skip     `setting:",inline"`
	Proximity float64  `setting:"proximity" default:"0.5" above:"0" max:"1" show:"true" help:"share of the nonlinear branch; smaller remembers longer"`
}

func (n ES2N) residual() ResidualESN {
	return ResidualESN{Layer: n.Layer, Skip: n.Skip, Alpha: new(1 - n.Proximity), Beta: &n.Proximity}
}

// Build implements [graph.Node].
func (n ES2N) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return n.residual().Build(in, seed)
}

// Restore implements [graph.Restorer].
func (n ES2N) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	return n.residual().Restore(in, seed, saved)
}

// EulerESN is the Euler state network (Gallicchio, 2024). It neither forgets nor
// amplifies, which suits classifying long sequences more than forecasting.
//
//	x[t] = x[t-1] + step·g(x[t-1], u[t]),  with W - Wᵀ - diffusion·I in place of W
type EulerESN struct {
	Layer     ESNLayer `setting:",inline"`
	Step      float64  `setting:"step" default:"0.01" above:"0" show:"true" help:"ε, the length of the Euler step"`
	Diffusion *float64 `setting:"diffusion" default:"0.01" min:"0" show:"true" help:"γ, the damping that keeps the steps stable"`
}

// Build implements [graph.Node].
func (n EulerESN) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return drawAndRestore(n, in, seed, n.draw)
}

func (n EulerESN) draw(in []graph.Port, seed graph.Seed) (graph.Weights, error) {
	drawn, err := n.Layer.draw(in, seed)
	if err != nil {
		return nil, err
	}
	var entries []weights.Entry
	linalg.DoNonZero(drawn["recurrent"], func(i, j int, v float64) {
		entries = append(entries, weights.Entry{Row: i, Col: j, Value: v}, weights.Entry{Row: j, Col: i, Value: -v})
	})
	units := linalg.Rows(drawn["recurrent"])
	for i := range units {
		entries = append(entries, weights.Entry{Row: i, Col: i, Value: -*n.Diffusion})
	}
	drawn["recurrent"], err = weights.NewSparse(units, units, entries)
	return drawn, err
}

// Restore implements [graph.Restorer].
func (n EulerESN) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	layer, err := restoreLayer(n.Layer, in, seed, saved)
	if err != nil {
		return nil, err
	}
	return &residualOp{layer, nil, 1, n.Step}, nil
}

type residualOp struct {
	layer       *ESNOp
	skip        *linalg.Operator // nil for the identity
	alpha, beta float64
}

func (op *residualOp) Port() graph.Port             { return op.layer.Port() }
func (op *residualOp) Init() []float64              { return op.layer.Init() }
func (op *residualOp) Layer() *ESNOp                { return op.layer }
func (op *residualOp) Effective() map[string]string { return op.layer.Effective() }

func (op *residualOp) WithLayer(layer *ESNOp) Adaptable {
	return &residualOp{layer, op.skip, op.alpha, op.beta}
}

func (op *residualOp) Carry(next, previous []float64) {
	f64.Scale(next, next, op.beta)
	if op.skip == nil {
		simd.Axpy(next, op.alpha, previous)
		return
	}
	f64.Scale(previous, previous, op.alpha)
	op.skip.Apply(next, next, previous)
}

func (op *residualOp) Weights() graph.Weights {
	all := op.layer.Weights()
	if op.skip != nil {
		all["skip"] = op.skip.Matrix()
	}
	return all
}

func (op *residualOp) Kernel() graph.Kernel {
	g := newCell(op.layer)
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		g.load(s, in)
		x := s.Values
		for r := range out.Rows {
			next := out.Row(r)
			g.step(next, x, r)
			op.Carry(next, x)
			copy(x, next)
		}
		return nil
	}
}
