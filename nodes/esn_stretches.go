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

// stretches is the scratch for running a long block in stretches. A seam is where one
// stretch runs on into the next.
type stretches struct {
	*esnKernel
	group     *groupStep
	inputs    *linalg.Group
	inputRows [][]float64 // the inputs of the current step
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
	st := k.stretches
	st.state, st.u, st.out = s, u, out
	done, length := probeRows, (out.Rows-probeRows+stretchCount-1)/stretchCount
	if st.stepsToForget() < longestSeam*float64(length) {
		done = st.runStretches(done, length)
	}
	for ; done < out.Rows && s.Cancelled() == nil; done++ {
		st.begin()
		st.include(done, out.Row(done-1), out.Row(done))
		st.advance()
	}
	copy(s.Values, out.Row(out.Rows-1))
	return s.Cancelled()
}

// stepsToForget computes the first probeRows rows beside those of a disturbed
// state, and estimates from their approach when the two would agree.
func (st *stretches) stepsToForget() float64 {
	previous, disturbed, next := st.state.Values, st.old.Row(0), st.old.Row(1)
	for i, x := range previous {
		disturbed[i] = x + 0.1
	}
	var halfway float64
	for r := range probeRows {
		st.begin()
		st.include(r, previous, st.out.Row(r))
		st.include(r, disturbed, next)
		st.advance()
		previous, disturbed, next = st.out.Row(r), next, disturbed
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

// runStretches runs stretches of some length from row first, and returns the number
// of rows that are then right. If the seams do not close, that is as far as the
// first stretch has come, since it alone began from the true state.
func (st *stretches) runStretches(first, length int) (done int) {
	clear(st.sizes.Data)
	for t := range 3 * length {
		comparing := t >= length && (t-length)%seamInterval == 0
		st.begin()
		for r := first + t; r < st.out.Rows && len(st.inputRows) < stretchCount; r += length {
			if comparing {
				copy(st.old.Row(len(st.inputRows)), st.out.Row(r))
			}
			if t == 0 {
				st.include(r, st.out.Row(first-1), st.out.Row(r))
			} else {
				st.include(r, st.out.Row(r-1), st.out.Row(r))
			}
		}
		st.advance()
		if comparing && st.seamsAgree() || st.state.Cancelled() != nil {
			return st.out.Rows
		}
	}
	return first + 3*length
}

// seamsAgree reports whether every new row agrees with the one that it replaced.
func (st *stretches) seamsAgree() bool {
	closed := true
	for j, row := range st.group.next {
		old, sizes := st.old.Row(j), st.sizes.Row(j)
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
func (st *stretches) begin() {
	st.inputRows = st.inputRows[:0]
	st.group.reset()
}

func (st *stretches) noisy() bool { return st.state.Training && st.onState.Deviation > 0 }

// include makes the step take a state through the input of row r.
func (st *stretches) include(r int, previous, next []float64) {
	if st.noisy() {
		noise := st.noise.Row(len(st.inputRows))
		clear(noise)
		st.onState.addRow(noise, st.state, r)
	}
	st.inputRows = append(st.inputRows, st.u.Row(r))
	st.group.add(previous, next)
}

func (st *stretches) advance() {
	st.inputs.Load(st.inputRows)
	st.group.run()
}

// drive sets units lo to hi of the step's rows to the part of their drive that is not recurrent.
func (st *stretches) drive(lo, hi int) {
	for j, row := range st.group.next {
		copy(row[lo:hi], st.bias[lo:hi])
		if st.noisy() {
			simd.Axpy(row[lo:hi], 1, st.noise.Row(j)[lo:])
		}
	}
	st.inputs.AddRange(st.group.next, lo, hi)
}
