package nodes

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// esnKernel is the scratch of an [ESNOp].
type esnKernel struct {
	*ESNOp
	batch             *linalg.Batch
	joined            []float64
	onState, onInput  TrainingNoise
	stretches         *stretches // made for the first long block
	step              func()     // updates every unit
	u, previous, next []float64  // the step in hand; u is nil if next already has the input's drive
}

// Kernel implements [graph.Op].
func (op *ESNOp) Kernel() graph.Kernel { return op.newKernel().run }

func (op *ESNOp) newKernel() *esnKernel {
	k := &esnKernel{ESNOp: op, batch: op.input.NewBatch()}
	k.onInput, k.onState = op.TrainingNoise()
	k.step = op.overUnits(op.recurrent.Cost()+op.input.Cost(), k.update)
	return k
}

func (k *esnKernel) run(s *graph.NodeState, in []graph.Block, out graph.Block) error {
	u := k.join(s, in)
	if out.Rows >= minStretchedRows && k.BlockRows() > 0 {
		return k.runLong(s, u, out)
	}
	ahead := s.Training && k.onState.Deviation > 0 || k.batch.Pays(out.Rows)
	k.u = nil
	if ahead {
		k.driveAhead(s, u, out)
	}
	k.next = s.Values
	for r := range out.Rows {
		k.previous, k.next = k.next, out.Row(r)
		if !ahead {
			k.u = u.Row(r)
		}
		k.step()
	}
	copy(s.Values, k.next)
	return nil
}

// driveAhead fills out with the part of each row's drive that is not recurrent.
func (k *esnKernel) driveAhead(s *graph.NodeState, u, out graph.Block) {
	k.batch.Apply(out.Data, k.bias, u.Data)
	if s.Training && k.onState.Deviation > 0 {
		k.onState.Add(out, graph.Span{End: out.Cols}, s)
	}
}

// update computes units lo to hi of the next state.
func (k *esnKernel) update(lo, hi int) {
	if k.u != nil {
		k.input.ApplyRange(k.next, k.bias, k.u, lo, hi)
	}
	k.recurrent.ApplyRange(k.next, k.next, k.previous, lo, hi)
	k.activate(k.next[lo:hi], k.previous[lo:hi], k.leak[lo:hi])
}

// join returns the input, with its training noise, beside the drivers.
func (k *esnKernel) join(s *graph.NodeState, in []graph.Block) graph.Block {
	noisy := s.Training && k.onInput.Deviation > 0
	if len(in) == 1 && !noisy {
		return in[0]
	}
	size := in[0].Rows * k.inputs
	if len(k.joined) < size {
		k.joined = make([]float64, size)
	}
	joined := graph.Block{Rows: in[0].Rows, Cols: k.inputs, Data: k.joined[:size]}
	concatenate(joined, in)
	if noisy {
		k.onInput.Add(joined, graph.Span{End: in[0].Cols}, s)
	}
	return joined
}
