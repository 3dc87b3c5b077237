package nodes

import (
	"errors"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// Adaptable is the Op of a reservoir that can be calibrated, because it is built
// around the steps of one [ESNLayer]. Its state is its output, and has the layer's width.
type Adaptable interface {
	graph.Op
	// Layer returns that layer.
	Layer() *ESNOp
	// WithLayer returns the reservoir with an adapted layer in its place.
	WithLayer(layer *ESNOp) Adaptable
	// Carry turns next, which is the layer's step from previous, into the reservoir's
	// own next state. It may overwrite previous.
	Carry(next, previous []float64)
}

// Layer implements [Adaptable].
func (op *ESNOp) Layer() *ESNOp { return op }

// WithLayer implements [Adaptable].
func (*ESNOp) WithLayer(layer *ESNOp) Adaptable { return layer }

// Carry implements [Adaptable].
func (*ESNOp) Carry(_, _ []float64) {}

// Activate replaces z with (1 - leak)·previous + leak·f(z), for the layer's activation f.
func (op *ESNOp) Activate(z, previous, leak []float64) { op.activate(z, previous, leak) }

// Gains are what calibration gives each unit of an [ESNLayer], whose activation
// then reads
//
//	Gain·(Recurrent·(W·x) + Win·u + Wdrv·d + b) + Offset
//
// A nil list stands for gains of 1, or offsets of 0.
type Gains struct{ Gain, Offset, Recurrent []float64 }

// named gives each list the name that it has among the weights.
func (g *Gains) named() map[string]*[]float64 {
	return map[string]*[]float64{"gain": &g.Gain, "offset": &g.Offset, "recurrent_gain": &g.Recurrent}
}

func (g Gains) addTo(w graph.Weights) graph.Weights {
	for name, list := range g.named() {
		if *list != nil {
			w[name] = linalg.Column(*list)
		}
	}
	return w
}

// Gains returns the layer's calibration, which must not be changed. It is
// already part of what Recurrent, Input and Bias return.
func (op *ESNOp) Gains() Gains { return op.gains }

// Weights implements [graph.Weighted]: the weights as drawn, and any gains.
func (op *ESNOp) Weights() graph.Weights { return op.gains.addTo(op.drawn.Weights()) }

// Effective implements [graph.Calibrated]: the gains change the spectral radius.
func (op *ESNOp) Effective() map[string]string {
	if op.gains.Gain == nil && op.gains.Recurrent == nil {
		return nil
	}
	radius, err := weights.SpectralRadius(op.Recurrent())
	if err != nil { // no calibration would have ended with such gains
		return map[string]string{}
	}
	return map[string]string{"spectral_radius": strconv.FormatFloat(radius, 'g', 4, 64)}
}

// WithGains returns the layer with other gains in place of those it has.
func (op *ESNOp) WithGains(g Gains) (*ESNOp, error) { return op.fold(g.addTo(graph.Weights{})) }

// WithRecurrent returns the layer with another W, under the gains that it has.
func (op *ESNOp) WithRecurrent(w mat.Matrix) (_ *ESNOp, err error) {
	changed, all := *op, op.Weights()
	all["recurrent"] = w
	if changed.drawn, err = restoreDriveWeights([]graph.Port{{Width: op.inputs}}, len(op.leak), all); err != nil {
		return nil, err
	}
	return changed.fold(all)
}

// fold checks the gains among some weights and multiplies them into the weights, so that
// they cost a step nothing.
func (op *ESNOp) fold(saved graph.Weights) (*ESNOp, error) {
	folded, units := *op, len(op.leak)
	folded.driveWeights, folded.gains = op.drawn, Gains{}
	for name, list := range folded.gains.named() {
		if m, ok := saved[name]; ok {
			var err error
			if *list, err = linalg.Vector(name, m, units); err != nil {
				return nil, err
			}
		}
	}
	g := folded.gains
	if g.Gain == nil && g.Offset == nil && g.Recurrent == nil {
		return &folded, nil
	}
	recurrent, badRecurrent := scaleRows(op.drawn.Recurrent(), g.Gain, g.Recurrent)
	input, badInput := scaleRows(op.drawn.Input(), g.Gain)
	bias := slices.Clone(op.drawn.bias)
	for i, gain := range g.Gain {
		bias[i] *= gain
	}
	for i, offset := range g.Offset {
		bias[i] += offset
	}
	err := errors.Join(badRecurrent, badInput)
	if err == nil {
		folded.driveWeights, err = restoreDriveWeights([]graph.Port{{Width: op.inputs}}, units,
			graph.Weights{"recurrent": recurrent, "input": input, "bias": linalg.Column(bias)})
	}
	return &folded, err
}

// scaleRows multiplies row i of m by entry i of each list that is not nil.
func scaleRows(m mat.Matrix, lists ...[]float64) (mat.Matrix, error) {
	scale := func(i, _ int, v float64) float64 {
		for _, factors := range lists {
			if factors != nil {
				v *= factors[i]
			}
		}
		return v
	}
	if _, sparse := m.(mat.NonZeroDoer); !sparse {
		var scaled mat.Dense
		scaled.Apply(scale, m)
		return &scaled, nil
	}
	var entries []weights.Entry
	linalg.DoNonZero(m, func(i, j int, v float64) {
		entries = append(entries, weights.Entry{Row: i, Col: j, Value: scale(i, j, v)})
	})
	rows, cols := m.Dims()
	return weights.NewSparse(rows, cols, entries)
}
