package nodes

import "github.com/tarn-rc/tarn/graph"

func init() { Register("noise", Noise{}) }

// Noise adds Gaussian noise to its input in training, and otherwise passes it on
// unchanged. All that read it get the same noise, and targets get none, so a closed
// loop learns to come back after a small error.
type Noise struct {
	Deviation *float64 `setting:"deviation" default:"1e-3" min:"0" show:"true" help:"deviation of the training noise"`
}

// Build implements [graph.Node].
func (n Noise) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	return &NoiseOp{width, *n.Deviation, seed}, err
}

// NoiseOp is a built [Noise].
type NoiseOp struct {
	width     int
	deviation float64
	seed      graph.Seed
}

// TrainingNoise returns the noise, so that a back end can train on the same numbers
// as the CPU.
func (op *NoiseOp) TrainingNoise() TrainingNoise {
	return TrainingNoise{op.deviation, op.seed.Noise("input")}
}

// Port implements [graph.Op].
func (op *NoiseOp) Port() graph.Port { return graph.Port{Width: op.width} }

// Init implements [graph.Op].
func (*NoiseOp) Init() []float64 { return nil }

// Kernel implements [graph.Op].
func (op *NoiseOp) Kernel() graph.Kernel {
	noise := op.TrainingNoise()
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		copy(out.Data, in[0].Data)
		if s.Training {
			noise.Add(out, graph.Span{End: out.Cols}, s)
		}
		return nil
	}
}
