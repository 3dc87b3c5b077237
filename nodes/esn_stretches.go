package nodes

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// One sequence reads all of W at every step, so a reservoir with many connections
// waits for memory. But a reservoir forgets. So a long block is cut into stretches,
// which start from a wrong state and run side by side on one reading of W. Each then
// runs on into the next, and overwrites its rows until the two agree to rounding.
const (
	stretchCount     = simd.GroupSize
	stretchedRows    = 8192 // the block that is asked for
	minStretchedRows = 1024
	// Reservoirs of less cost, for each unit or in all, gain too little.
	minStretchedUnitCost, minStretchedCost = 64, 1 << 15

	probeRows   = 48   // that measure how fast the reservoir forgets
	longestSeam = 0.75 // as a share of a stretch; longer ones cost more than is saved
	// Two states agree if each unit is within this share of its largest recent size.
	seamTolerance = 0x1p-49
	seamInterval  = 8 // steps between comparisons
)

// BlockRows implements [graph.LongRunner].
func (op *ESNOp) BlockRows() int {
	if op.recurrent.Cost() < max(minStretchedCost, minStretchedUnitCost*len(op.leak)) {
		return 0
	}
	return stretchedRows
}

// stretches is the scratch for running a long block.
type stretches struct {
	*esnKernel
	group  *groupStep
	inputs *linalg.Group
	given  [][]float64 // the inputs of the step in hand
	// These have a row for each stretch: its training noise, the row that it
	// overwrites, and its units' sizes.
	noise, old, sizes graph.Block

	state  *graph.NodeState
	u, out graph.Block
}

// runLong is run for a long block, with its joined input u.
func (k *esnKernel) runLong(s *graph.NodeState, u, out graph.Block) error {
	if k.stretches == nil {
		block := func() graph.Block { return graph.NewBlock(stretchCount, out.Cols) }
		k.stretches = &stretches{esnKernel: k, inputs: k.input.NewGroup(), noise: block(), old: block(), sizes: block()}
		k.stretches.group = k.newGroupStep(k.stretches.drive)
	}
	w := k.stretches
	w.state, w.u, w.out = s, u, out
	done, length := probeRows, (out.Rows-probeRows+stretchCount-1)/stretchCount
	if w.stepsToForget() < longestSeam*float64(length) {
		done = w.sideBySide(done, length)
	}
	for ; done < out.Rows && s.Cancelled() == nil; done++ {
		w.begin()
		w.include(done, out.Row(done-1), out.Row(done))
		w.advance()
	}
	copy(s.Values, out.Row(out.Rows-1))
	return s.Cancelled()
}

// stepsToForget computes the first probeRows rows beside those of a disturbed
// state, and estimates from their approach when the two would agree.
func (w *stretches) stepsToForget() float64 {
	previous, disturbed, next := w.state.Values, w.old.Row(0), w.old.Row(1)
	for i, x := range previous {
		disturbed[i] = x + 0.1
	}
	var halfway float64
	for r := range probeRows {
		w.begin()
		w.include(r, previous, w.out.Row(r))
		w.include(r, disturbed, next)
		w.advance()
		previous, disturbed, next = w.out.Row(r), next, disturbed
		if r == probeRows/2-1 {
			halfway = floats.Distance(previous, disturbed, math.Inf(1))
		}
	}
	distance := floats.Distance(previous, disturbed, math.Inf(1))
	switch {
	case distance <= seamTolerance:
		return probeRows
	case distance < halfway:
		return probeRows + probeRows/2*math.Log(seamTolerance/distance)/math.Log(distance/halfway)
	default:
		return math.Inf(1)
	}
}

// sideBySide runs stretches of some length from row first, and returns the number
// of rows that are then right. If the seams do not close, that is as far as the
// first stretch has come, since it alone began from the true state.
func (w *stretches) sideBySide(first, length int) (done int) {
	clear(w.sizes.Data)
	for t := range 3 * length {
		comparing := t >= length && (t-length)%seamInterval == 0
		w.begin()
		for r := first + t; r < w.out.Rows && len(w.given) < stretchCount; r += length {
			if comparing {
				copy(w.old.Row(len(w.given)), w.out.Row(r))
			}
			if t == 0 {
				w.include(r, w.out.Row(first-1), w.out.Row(r))
			} else {
				w.include(r, w.out.Row(r-1), w.out.Row(r))
			}
		}
		w.advance()
		if comparing && w.seamsClosed() || w.state.Cancelled() != nil {
			return w.out.Rows
		}
	}
	return first + 3*length
}

// seamsClosed reports whether every new row agrees with the one that it replaced.
func (w *stretches) seamsClosed() bool {
	closed := true
	for j, row := range w.group.next {
		old, sizes := w.old.Row(j), w.sizes.Row(j)
		for i, x := range row {
			if size := math.Abs(x); size > sizes[i] {
				sizes[i] = size
			}
			if !(math.Abs(x-old[i]) < seamTolerance*sizes[i]+math.SmallestNonzeroFloat64) {
				closed = false
			}
		}
	}
	return closed
}

// begin starts a step that computes no row yet.
func (w *stretches) begin() {
	w.given = w.given[:0]
	w.group.reset()
}

func (w *stretches) noisy() bool { return w.state.Training && w.onState.Deviation > 0 }

// include makes the step take a state through the input of row r.
func (w *stretches) include(r int, previous, next []float64) {
	if w.noisy() {
		noise := w.noise.Row(len(w.given))
		clear(noise)
		w.onState.addRow(noise, w.state, r)
	}
	w.given = append(w.given, w.u.Row(r))
	w.group.add(previous, next)
}

func (w *stretches) advance() {
	w.inputs.Load(w.given)
	w.group.run()
}

// drive sets units lo to hi of the step's rows to the part of their drive that is not recurrent.
func (w *stretches) drive(lo, hi int) {
	for j, row := range w.group.next {
		copy(row[lo:hi], w.bias[lo:hi])
		if w.noisy() {
			simd.Axpy(row[lo:hi], 1, w.noise.Row(j)[lo:])
		}
	}
	w.inputs.AddRange(w.group.next, lo, hi)
}
