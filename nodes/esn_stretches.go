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

	probeRows = 48 // that measure how fast the reservoir forgets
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
	group       *groupStep
	inputs      *linalg.Group
	old, sizes  graph.Block // for each stretch: the row that it overwrites, and its units' sizes
	rows, given [][]float64 // of the step in hand

	state  *graph.NodeState
	u, out graph.Block
}

// runLong is run for a long block, with its joined input u.
func (k *esnKernel) runLong(s *graph.NodeState, u, out graph.Block) error {
	if k.stretches == nil {
		k.stretches = &stretches{esnKernel: k, group: k.newGroupStep(), inputs: k.input.NewGroup(),
			old: graph.NewBlock(stretchCount, out.Cols), sizes: graph.NewBlock(stretchCount, out.Cols)}
	}
	w := k.stretches
	w.state, w.u, w.out = s, u, out
	done, length := probeRows, (out.Rows-probeRows+stretchCount-1)/stretchCount
	if w.stepsToForget() < float64(length) {
		done = w.sideBySide(done, length)
	}
	for ; done < out.Rows && s.Cancelled() == nil; done++ {
		w.begin()
		w.include(done, out.Row(done-1))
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
		w.include(r, previous)
		w.drive()
		copy(next, w.out.Row(r))
		w.group.add(disturbed, next)
		w.group.run()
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
		for r := first + t; r < w.out.Rows && len(w.rows) < stretchCount; r += length {
			if comparing {
				copy(w.old.Row(len(w.rows)), w.out.Row(r))
			}
			if t == 0 {
				w.include(r, w.out.Row(first-1))
			} else {
				w.include(r, w.out.Row(r-1))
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
	for j, row := range w.rows {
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
	w.rows, w.given = w.rows[:0], w.given[:0]
	w.group.reset()
}

// include makes the step compute row r from a state.
func (w *stretches) include(r int, previous []float64) {
	row := w.out.Row(r)
	copy(row, w.bias)
	if w.state.Training && w.onState.Deviation > 0 {
		w.onState.addRow(row, w.state, r)
	}
	w.rows, w.given = append(w.rows, row), append(w.given, w.u.Row(r))
	w.group.add(previous, row)
}

// drive adds the input's part to the step's rows.
func (w *stretches) drive() {
	w.inputs.Load(w.given)
	w.inputs.AddRange(w.rows, 0, w.out.Cols)
}

func (w *stretches) advance() {
	w.drive()
	w.group.run()
}
