package trainers

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// adapter is a [Calibration] at work.
type adapter interface {
	// start returns the gains that update changes, and the learning rate.
	start(l *lockstep) (gains []float64, rate float64)
	// accumulate takes in one sequence's step, for some units. Calls for different
	// units may run at once, and may overwrite their part of the activity.
	accumulate(s signals, units graph.Span)
	// update changes the gains by the mean of what that many sequences added.
	update(sequences int, least, most float64)
	// finish makes any last change to gains that have settled.
	finish(l *lockstep) error
}

// signals is one step of a reservoir, before the leak.
type signals struct {
	previous  []float64 // x[t-1]
	recurrent []float64 // r·(W·x[t-1])
	drive     []float64 // that + Win·u + b
	activity  []float64 // tanh(gain·drive + offset)
}

// lockstep advances every sequence by one step, with gains that are still
// changing and so cannot be folded into the weights.
type lockstep struct {
	*calibration
	recurrent, input  *linalg.Operator
	bias, zeros, ones []float64
	leaky             bool
	states, next      linalg.Matrix // a row for each sequence
	scratch           signals
	running           []int // the sequences that have not ended
	step              int
}

func newLockstep(c *calibration) *lockstep {
	units, drawn := c.op.Port().Width, c.op.Weights()
	return &lockstep{
		calibration: c,
		recurrent:   linalg.NewOperator(drawn["recurrent"]),
		input:       linalg.NewOperator(drawn["input"]),
		bias:        linalg.Raw(drawn["bias"]).Data,
		zeros:       filled(nil, 0, units),
		ones:        filled(nil, 1, units),
		leaky:       slices.Min(c.op.Leak()) < 1,
		states:      linalg.New(len(c.inputs), units),
		next:        linalg.New(len(c.inputs), units),
		scratch:     signals{recurrent: linalg.Aligned(units), drive: linalg.Aligned(units), activity: linalg.Aligned(units)},
	}
}

// filled returns a copy of a list or, if that is nil, n copies of a value.
func filled(list []float64, value float64, n int) []float64 {
	x := linalg.Aligned(n)
	for i := copy(x, list); i < n; i++ {
		x[i] = value
	}
	return x
}

func (l *lockstep) advance(units graph.Span) {
	s, g := l.scratch, &l.gains
	recurrent, drive, y := units.Of(s.recurrent), units.Of(s.drive), units.Of(s.activity)
	for _, k := range l.running {
		s.previous = linalg.Row(l.states, k)
		l.recurrent.ApplyRange(s.recurrent, l.zeros, s.previous, units.Start, units.End)
		if g.Recurrent != nil {
			simd.Mul(recurrent, recurrent, units.Of(g.Recurrent))
		}
		l.input.ApplyRange(s.drive, l.bias, l.inputs[k].Row(l.step), units.Start, units.End)
		simd.Axpy(drive, 1, recurrent)
		argument := drive
		if g.Gain != nil {
			argument = y
			simd.Mul(y, drive, units.Of(g.Gain))
			simd.Axpy(y, 1, units.Of(g.Offset))
		}
		simd.TanhLeak(y, argument, l.zeros, l.ones)
		if previous, next := units.Of(s.previous), units.Of(linalg.Row(l.next, k)); l.leaky {
			simd.Combine(next, y, previous, 0, []float64{-1})
			simd.Mul(next, next, units.Of(l.op.Leak()))
			simd.Axpy(next, 1, previous)
		} else {
			copy(next, y)
		}
		if l.step >= l.inputs[k].washout {
			l.adapter.accumulate(s, units)
		}
	}
}

// A step is shared between cores in parts of at least this much work, counted
// in entries of a sparse matrix, and of a multiple of this many units.
const (
	partCost  = 1 << 14
	partUnits = 48
)

// adapt runs the epochs.
func (c *calibration) adapt(ctx context.Context, report *CalibrationReport) error {
	l, o, units := newLockstep(c), c.options, c.op.Port().Width
	cost := (l.recurrent.Cost() + l.input.Cost() + 8*units) * len(c.inputs)
	size := partUnits * (1 + units*partCost/cost/partUnits)
	job := parallel.NewJob(func(k int) { l.advance(graph.Span{Start: k * size, End: min((k+1)*size, units)}) })
	steps := slices.MaxFunc(c.inputs, func(a, b layerInput) int { return a.Rows - b.Rows }).Rows
	monitor := &monitor{offset: c.gains.Offset}
	monitor.gain, report.LearningRate = c.adapter.start(l)
	for epoch := range o.Epochs {
		clear(l.states.Data)
		l.running = l.running[:0]
		for k := range c.inputs {
			l.running = append(l.running, k)
		}
		for l.step = range steps {
			active := l.retire()
			job.Run((units + size - 1) / size)
			l.states, l.next = l.next, l.states
			left := steps - 1 - l.step
			if active > 0 {
				late := 2*(epoch*steps+l.step+1) > o.Epochs*steps
				monitor.observe(late && left%8 == 0, func() { c.adapter.update(active, o.MinGain, o.MaxGain) })
				report.Updates++
			}
			if left%64 == 0 && o.Progress != nil {
				o.Progress(Progress{epoch + 1, l.step + 1, steps})
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
	}
	if err := monitor.err(); err != nil {
		return err
	}
	if err := c.adapter.finish(l); err != nil {
		return err
	}
	for _, gain := range monitor.gain {
		if gain == o.MinGain || gain == o.MaxGain {
			report.AtLimit++
		}
	}
	return nil
}

// retire drops the sequences that have ended, and counts the others that are
// past their washout.
func (l *lockstep) retire() (active int) {
	l.running = slices.DeleteFunc(l.running, func(k int) bool { return l.step >= l.inputs[k].Rows })
	for _, k := range l.running {
		if l.step >= l.inputs[k].washout {
			active++
		}
	}
	return active
}

// clip is min(max(v, least), most), at a fraction of the cost.
func clip(v, least, most float64) float64 {
	if v < least {
		return least
	}
	if v > most {
		return most
	}
	return v
}
