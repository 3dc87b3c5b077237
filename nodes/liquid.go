package nodes

import (
	"math"
	"math/bits"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() { Register("liquid", Liquid{}) }

// Liquid is a liquid state machine (Maass, Natschläger and Markram, 2002) of
// leaky integrate-and-fire units. Each row is a current, held for some steps of
//
//	v ← a·v + (1 - a)·(Win·u + Wdrv·d + b) + W·s,  a = exp(-1/MembraneTime)
//
// A unit whose potential v reaches 1 spikes (s = 1), and rests at 0 for the
// refractory steps. The output is each unit's rate, in spikes per step:
//
//	y ← c·y + (1 - c)·s,  c = exp(-1/TraceTime)
type Liquid struct {
	Units       int              `setting:"units" default:"500" min:"1" max:"16777216" show:"true" help:"number of units"`
	Topology    weights.Topology `setting:"topology" needs:"weight_scale" default:"sparse" help:"how the units are connected"`
	WeightScale *float64         `setting:"weight_scale" default:"0.1" min:"0" show:"true" help:"factor on W, in thresholds"`
	Inhibitory  *float64         `setting:"inhibitory" needs:"weight_scale" default:"0.2" min:"0" max:"1" help:"share of the units whose spikes lower potentials; the others' raise them"`

	InputInitializer weights.Initializer `setting:"input_initializer" needs:"input_scale" default:"uniform" help:"how Win and Wdrv are drawn"`
	InputScale       *float64            `setting:"input_scale" default:"2" min:"0" help:"factor on Win and Wdrv"`
	BiasScale        *float64            `setting:"bias_scale" default:"2" min:"0" help:"b is uniform within this of zero"`

	Steps        int     `setting:"steps" default:"10" min:"1" max:"100000" help:"steps for which each row is held"`
	MembraneTime float64 `setting:"membrane_time" default:"10" above:"0" help:"time constant of the potential, in steps"`
	TraceTime    float64 `setting:"trace_time" default:"20" above:"0" help:"time constant of the output, in steps"`
	Refractory   *int    `setting:"refractory" default:"1" min:"0" help:"steps of rest after a spike"`
}

// Build implements [graph.Node].
func (n Liquid) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return drawAndRestore(n, in, seed, n.draw)
}

func (n Liquid) draw(in []graph.Port, seed graph.Seed) (graph.Weights, error) {
	w, err := weights.Connect(n.Topology, n.Units, seed.Rand("recurrent"))
	if err != nil {
		return nil, err
	}
	rank := seed.Rand("inhibitory").Perm(n.Units)
	if w, err = weights.Map(w, func(e weights.Entry) float64 {
		return math.Copysign(*n.WeightScale*e.Value, float64(rank[e.Col])+0.5-*n.Inhibitory*float64(n.Units))
	}); err != nil {
		return nil, err
	}
	layer, err := settings.Resolve(ESNLayer{Recurrent: w, InputInitializer: n.InputInitializer, InputScale: n.InputScale,
		DriverInitializer: n.InputInitializer, DriverScale: n.InputScale, BiasScale: n.BiasScale})
	if err != nil {
		return nil, err
	}
	return layer.draw(in, seed)
}

// Restore implements [graph.Restorer].
func (n Liquid) Restore(in []graph.Port, _ graph.Seed, saved graph.Weights) (graph.Op, error) {
	w, err := restoreDriveWeights(in, n.Units, saved)
	if err != nil {
		return nil, err
	}
	op := &liquidOp{driveWeights: w, steps: n.Steps, inputs: totalWidth(in), outgoing: make([][]synapse, n.Units),
		neuron: simd.Neuron{Keep: math.Exp(-1 / n.MembraneTime), Fade: math.Exp(-1 / n.TraceTime), Rest: float64(*n.Refractory)}}
	linalg.DoNonZero(w.Recurrent(), func(i, j int, v float64) { op.outgoing[j] = append(op.outgoing[j], synapse{i, v}) })
	return op, nil
}

type synapse struct {
	to     int
	weight float64
}

// liquidOp's state is each unit's potential, rate, arriving spikes W·s, and
// steps of rest to come.
type liquidOp struct {
	driveWeights
	neuron        simd.Neuron
	steps, inputs int
	outgoing      [][]synapse // W by column: a step costs only its spikes
}

func (op *liquidOp) Port() graph.Port { return graph.Port{Width: len(op.bias)} }
func (op *liquidOp) Init() []float64  { return make([]float64, 4*len(op.bias)) }

// Smooth reports that the state jumps at spikes, so that it has no Lyapunov exponents
// that differences could find.
func (op *liquidOp) Smooth() bool { return false }

// Variables implements [graph.Bookkeeper].
func (op *liquidOp) Variables() int { return 2 * len(op.bias) }

func (op *liquidOp) Kernel() graph.Kernel {
	n := len(op.bias)
	batch, joined, spikes := op.input.NewBatch(), graph.Block{Cols: op.inputs}, make([]uint64, (n+simd.MaxNeurons-1)/simd.MaxNeurons)
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		concatenate(grow(&joined, out.Rows), in)
		batch.Apply(out.Data, op.bias, joined.Data)
		for r := range out.Rows {
			op.stepRow(s.Values, out.Row(r), spikes)
			copy(out.Row(r), s.Values[n:])
		}
		return nil
	}
}

// stepRow advances a state under a current, for one row. spikes has a bit for each unit.
func (op *liquidOp) stepRow(state, current []float64, spikes []uint64) {
	n := len(current)
	arriving := state[2*n:][:n]
	for range op.steps {
		for k := range spikes {
			first := k * simd.MaxNeurons
			spikes[k] = simd.StepNeurons(state[first:], n, current[first:min(first+simd.MaxNeurons, n)], &op.neuron)
		}
		for k, word := range spikes {
			for ; word != 0; word &= word - 1 {
				for _, s := range op.outgoing[k*simd.MaxNeurons+bits.TrailingZeros64(word)] {
					arriving[s.to] += s.weight
				}
			}
		}
	}
}
