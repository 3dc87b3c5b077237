package nodes

import "github.com/tarn-rc/tarn/graph"

// TrainingNoise is Gaussian noise, with scratch for one goroutine.
type TrainingNoise struct {
	Deviation float64
	source    *graph.Noise
}

// TrainingNoise returns the noise on u and that inside the activation, so that
// a back end can train on the same numbers as the CPU.
func (op *ESNOp) TrainingNoise() (onInput, onState TrainingNoise) {
	return TrainingNoise{op.inputNoise, op.seed.Noise("input")}, TrainingNoise{op.stateNoise, op.seed.Noise("state")}
}

// Add adds the noise to some columns of a block that starts at s.Step.
func (n TrainingNoise) Add(b graph.Block, columns graph.Span, s *graph.NodeState) {
	for r := range b.Rows {
		n.addRow(columns.Of(b.Row(r)), s, r)
	}
}

// addRow adds the noise of row r of such a block.
func (n TrainingNoise) addRow(row []float64, s *graph.NodeState, r int) {
	rng := n.source.At(s, r)
	for c := range row {
		row[c] += n.Deviation * rng.NormFloat64()
	}
}
