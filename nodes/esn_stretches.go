package nodes

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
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
	group *esnGroup
	// These have a row for each stretch: the row that it overwrites, and its units' sizes.
	old, sizes graph.Block

	state  *graph.NodeState
	u, out graph.Block
}

// runLong is run for a long block, with its joined input u.
func (k *esnKernel) runLong(s *graph.NodeState, u, out graph.Block) error {
	if k.stretches == nil {
		k.stretches = &stretches{group: k.newGroup(), old: graph.NewBlock(stretchCount, out.Cols), sizes: graph.NewBlock(stretchCount, out.Cols)}
	}
	st := k.stretches
	st.state, st.u, st.out = s, u, out
	done, length := probeRows, (out.Rows-probeRows+stretchCount-1)/stretchCount
	if st.stepsToForget() < longestSeam*float64(length) {
		done = st.runStretches(done, length)
	}
	copy(s.Values, out.Row(done-1))
	for rest := *s; done < out.Rows && s.Cancelled() == nil; done += probeRows {
		end := min(done+probeRows, out.Rows)
		rest.Step = s.Step + int64(done)
		k.runInOrder(&rest, u.Slice(done, end), out.Slice(done, end))
	}
	return s.Cancelled()
}

// stepsToForget computes the first probeRows rows beside those of a disturbed
// state, and estimates from their approach when the two would agree.
func (st *stretches) stepsToForget() float64 {
	disturbed := st.old.Row(0)
	for i, x := range st.state.Values {
		disturbed[i] = x + 0.1
	}
	st.start(st.state.Values, disturbed)
	var halfway float64
	for r := range probeRows {
		st.group.aim(0, st.state, st.u, r, st.out.Row(r))
		for i := 1; i < stretchCount; i++ {
			st.group.aim(i, st.state, st.u, r, disturbed)
		}
		st.group.step()
		if r == probeRows/2-1 {
			halfway = floats.Distance(st.out.Row(r), disturbed, math.Inf(1))
		}
	}
	distance := floats.Distance(st.out.Row(probeRows-1), disturbed, math.Inf(1))
	switch {
	case distance <= seamTolerance:
		return probeRows
	case distance < halfway:
		return probeRows + probeRows/2*math.Log(seamTolerance/distance)/math.Log(distance/halfway)
	default:
		return math.Inf(1)
	}
}

// start sets the state of the first stretch, and that of all the others.
func (st *stretches) start(first, others []float64) {
	states := simd.Group{first}
	for i := 1; i < stretchCount; i++ {
		states[i] = others
	}
	st.group.load(&states)
}

// runStretches runs stretches of some length from row first, and returns the number
// of rows that are then right. If the seams do not close, that is as far as the
// first stretch has come, since it alone began from the true state.
func (st *stretches) runStretches(first, length int) (done int) {
	clear(st.sizes.Data)
	st.start(st.out.Row(first-1), st.out.Row(first-1))
	for t := range 3 * length {
		comparing := t >= length && (t-length)%seamInterval == 0
		for i := range stretchCount {
			r := first + i*length + t
			if r >= st.out.Rows { // this stretch has ended, and idles on the last input
				st.group.aim(i, st.state, st.u, st.out.Rows-1, nil)
				continue
			}
			if comparing {
				copy(st.old.Row(i), st.out.Row(r))
			}
			st.group.aim(i, st.state, st.u, r, st.out.Row(r))
		}
		st.group.step()
		if comparing && st.seamsAgree(first+t, length) || st.state.Cancelled() != nil {
			return st.out.Rows
		}
	}
	return first + 3*length
}

// seamsAgree reports whether every new row agrees with the one that it replaced. They
// are length apart, from row first.
func (st *stretches) seamsAgree(first, length int) bool {
	closed := true
	for j := 0; first+j*length < st.out.Rows; j++ {
		old, sizes := st.old.Row(j), st.sizes.Row(j)
		for i, x := range st.out.Row(first + j*length) {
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
