package nodes

import (
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("gated_esn", GatedESN{}) }

// GatedESN is a gated recurrent unit with fixed random weights (Di Sarli,
// Gallicchio and Micheli, 2020). Its gates let the input set each unit's leak:
//
//	r = σ(Wr·x[t-1] + Winr·u[t] + br),  z = σ(Wz·x[t-1] + Winz·u[t] + bz)
//	x[t] = (1 - z)·x[t-1] + z·g(r·x[t-1], u[t])
//
// g is one step of the [ESNLayer] whose settings it takes.
type GatedESN struct {
	Layer      ESNLayer `setting:",inline"`
	GateRadius *float64 `setting:"gate_radius" default:"0.9" min:"0" help:"spectral radius of Wr and Wz"`
	GateScale  *float64 `setting:"gate_scale" default:"0.5" min:"0" help:"the gates' input weights and biases are uniform within this of zero"`
}

// gates names the reset and update gates, and begins the names of their weights.
var gates = [2]string{"reset_", "update_"}

func (n GatedESN) gate(units int) (ESNLayer, error) {
	return settings.Resolve(ESNLayer{Units: units, Activation: Sigmoid, SpectralRadius: n.GateRadius,
		InputScale: n.GateScale, DriverScale: n.GateScale, BiasScale: n.GateScale})
}

// Build implements [graph.Node].
func (n GatedESN) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return drawAndRestore(n, in, seed, n.draw)
}

func (n GatedESN) draw(in []graph.Port, seed graph.Seed) (graph.Weights, error) {
	all, err := n.Layer.draw(in, seed)
	if err != nil {
		return nil, err
	}
	gate, err := n.gate(linalg.Rows(all["recurrent"]))
	for k := 0; k < len(gates) && err == nil; k++ {
		var drawn graph.Weights
		drawn, err = gate.draw(in, seed.Derive(gates[k]))
		addWeights(all, gates[k], drawn)
	}
	return all, err
}

func addWeights(all graph.Weights, prefix string, more graph.Weights) {
	for name, m := range more {
		all[prefix+name] = m
	}
}

// Restore implements [graph.Restorer].
func (n GatedESN) Restore(in []graph.Port, seed graph.Seed, saved graph.Weights) (graph.Op, error) {
	layer, err := restoreLayer(n.Layer, in, seed, saved)
	if err != nil {
		return nil, err
	}
	gate, err := n.gate(layer.Port().Width)
	if err != nil {
		return nil, err
	}
	op := &gatedOp{Weighted: layer}
	for k, prefix := range gates {
		own := graph.Weights{}
		for name := range layer.Weights() {
			own[name] = saved[prefix+name]
		}
		if op.gates[k], err = restoreLayer(gate, in, seed, own); err != nil {
			return nil, fmt.Errorf("%s%w", prefix, err)
		}
	}
	return op, nil
}

type gatedOp struct {
	graph.Weighted // the layer
	gates          [2]graph.Weighted
}

func (op *gatedOp) Weights() graph.Weights {
	all := op.Weighted.Weights()
	for k, gate := range op.gates {
		addWeights(all, gates[k], gate.Weights())
	}
	return all
}

func (op *gatedOp) Kernel() graph.Kernel {
	g, reset, update, gate := newCell(op.Weighted), newCell(op.gates[0]), newCell(op.gates[1]), op.Init()
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		g.load(s, in)
		reset.load(s, in)
		update.load(s, in)
		x := s.Values
		for r := range out.Rows {
			next := out.Row(r)
			reset.step(gate, x, r)
			simd.Mul(gate, gate, x)
			g.step(next, gate, r)
			update.step(gate, x, r)
			simd.Mix(next, next, x, gate)
			copy(x, next)
		}
		return nil
	}
}
