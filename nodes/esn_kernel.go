package nodes

import (
	"bytes"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// esnKernel is the scratch of an [ESNOp].
type esnKernel struct {
	*ESNOp
	batch             *linalg.Batch
	joined            graph.Block // the inputs side by side
	onState, onInput  TrainingNoise
	stretches         *stretches // made for the first long block
	step              func()     // updates every unit
	shared            bool       // step uses several cores
	latest, earlier   []float64  // the last two states of stepShared
	u, previous, next []float64  // the current step; u is nil if next already has the input's drive
}

// Kernel implements [graph.Op].
func (op *ESNOp) Kernel() graph.Kernel { return op.newKernel().run }

func (op *ESNOp) newKernel() *esnKernel {
	k := &esnKernel{ESNOp: op, batch: op.input.NewBatch(), joined: graph.Block{Cols: op.inputs}}
	k.onInput, k.onState = op.TrainingNoise()
	products := op.recurrent.Cost() + op.input.Cost()
	k.step, k.shared = op.splitByUnits(products, k.update), op.worthSharing(products)
	return k
}

func (k *esnKernel) run(s *graph.NodeState, in []graph.Block, out graph.Block) error {
	u := k.joinInputs(&k.joined, s, in)
	if out.Rows >= minStretchedRows && k.BlockRows() > 0 {
		return k.runLong(s, u, out)
	}
	k.runInOrder(s, u, out)
	return nil
}

// runInOrder computes a block row by row, from its joined input u.
func (k *esnKernel) runInOrder(s *graph.NodeState, u, out graph.Block) {
	precomputed := s.Training && k.onState.Deviation > 0 || k.batch.Pays(out.Rows)
	k.u = nil
	if precomputed {
		k.inputDrive(s, u, out)
	}
	if out.Rows == 1 && !precomputed && k.shared {
		k.stepShared(s.Values, u.Data, out.Data)
		return
	}
	k.next = s.Values
	for r := range out.Rows {
		k.previous, k.next = k.next, out.Row(r)
		if !precomputed {
			k.u = u.Row(r)
		}
		k.step()
	}
	copy(s.Values, k.next)
}

// stepShared takes one step of a closed loop on several cores. They read the state from
// where they wrote it, unless it has changed since. Reading the caller's copy would move
// all of it between their caches at every step.
func (k *esnKernel) stepShared(state, u, out []float64) {
	if k.latest == nil {
		k.latest, k.earlier = linalg.Aligned(len(state)), linalg.Aligned(len(state))
	}
	if !bytes.Equal(linalg.Bytes(k.latest), linalg.Bytes(state)) {
		copy(k.latest, state)
	}
	k.latest, k.earlier = k.earlier, k.latest
	k.u, k.previous, k.next = u, k.earlier, k.latest
	k.step()
	copy(out, k.latest)
	copy(state, k.latest)
}

// inputDrive fills out with the part of each row's drive that is not recurrent.
func (k *esnKernel) inputDrive(s *graph.NodeState, u, out graph.Block) {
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

// joinInputs returns the input, with its training noise, beside the drivers. It may
// write them to scratch.
func (k *esnKernel) joinInputs(scratch *graph.Block, s *graph.NodeState, in []graph.Block) graph.Block {
	noisy := s.Training && k.onInput.Deviation > 0
	if len(in) == 1 && !noisy {
		return in[0]
	}
	joined := grow(scratch, in[0].Rows)
	concatenate(joined, in)
	if noisy {
		k.onInput.Add(joined, graph.Span{End: in[0].Cols}, s)
	}
	return joined
}
