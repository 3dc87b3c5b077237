package trainers

import (
	"context"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// calibrationStepper advances every sequence of a calibration by one step. It cannot use
// the layer's kernel, because the gains are still changing and so cannot be folded into
// the weights.
type calibrationStepper struct {
	*calibration
	recurrent, input  *linalg.Operator
	bias, zeros, ones []float64
	leaky             bool
	states, next      linalg.Matrix // a row for each sequence
	scratch           Signals
	running           []int // the sequences that have not ended
	step              int
}

func newCalibrationStepper(c *calibration) *calibrationStepper {
	units, drawn := c.units(), c.Op.Weights()
	return &calibrationStepper{
		calibration: c,
		recurrent:   linalg.NewOperator(drawn["recurrent"]),
		input:       linalg.NewOperator(drawn["input"]),
		bias:        linalg.Raw(drawn["bias"]).Data,
		zeros:       filled(nil, 0, units),
		ones:        filled(nil, 1, units),
		leaky:       slices.Min(c.Op.Leak()) < 1,
		states:      linalg.New(len(c.inputs), units),
		next:        linalg.New(len(c.inputs), units),
		scratch:     Signals{Recurrent: linalg.Aligned(units), Drive: linalg.Aligned(units), Activity: linalg.Aligned(units)},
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

func (l *calibrationStepper) advance(units graph.Span) {
	s, g := l.scratch, &l.gains
	recurrent, drive, y := units.Of(s.Recurrent), units.Of(s.Drive), units.Of(s.Activity)
	for _, k := range l.running {
		s.Previous = linalg.Row(l.states, k)
		l.recurrentProduct(s, units)
		if g.Recurrent != nil {
			simd.Mul(recurrent, recurrent, units.Of(g.Recurrent))
		}
		l.input.ApplyRange(s.Drive, l.bias, l.inputs[k].Row(l.step), units.Start, units.End)
		simd.Axpy(drive, 1, recurrent)
		copy(y, drive)
		if g.Gain != nil {
			simd.Mul(y, drive, units.Of(g.Gain))
		}
		if g.Offset != nil {
			simd.Axpy(y, 1, units.Of(g.Offset))
		}
		l.Op.Activate(y, l.zeros[:len(y)], l.ones[:len(y)])
		previous, next := units.Of(s.Previous), units.Of(linalg.Row(l.next, k))
		if l.leaky {
			simd.Combine(next, y, previous, 0, []float64{-1})
			simd.Mul(next, next, units.Of(l.Op.Leak()))
			simd.Axpy(next, 1, previous)
		} else {
			copy(next, y)
		}
		if l.step >= l.inputs[k].washout {
			l.adapter.Observe(s, units)
		}
	}
}

// recurrentProduct sets some units' W·x[t-1].
func (l *calibrationStepper) recurrentProduct(s Signals, units graph.Span) {
	if l.synapses == nil {
		l.recurrent.ApplyRange(s.Recurrent, l.zeros, s.Previous, units.Start, units.End)
		return
	}
	for i := units.Start; i < units.End; i++ {
		sum := 0.0
		for _, w := range l.synapses[i] {
			sum += w.Value * s.Previous[w.Col]
		}
		s.Recurrent[i] = sum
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
	l, o, units := newCalibrationStepper(c), c.options, c.units()
	cost := (l.recurrent.Cost() + l.input.Cost() + 8*units) * len(c.inputs)
	size := partUnits * (1 + units*partCost/cost/partUnits)
	job := parallel.NewJob(func(k int) { l.advance(graph.Span{Start: k * size, End: min((k+1)*size, units)}) })
	steps := slices.MaxFunc(c.inputs, func(a, b layerInput) int { return a.Rows - b.Rows }).Rows
	monitor := &divergenceMonitor{layer: &c.Layer}
	for epoch := range o.Epochs {
		clear(l.states.Data)
		l.running = l.running[:0]
		for k := range c.inputs {
			l.running = append(l.running, k)
		}
		for l.step = range steps {
			active := l.dropEnded()
			job.Run((units + size - 1) / size)
			for _, k := range l.running {
				c.reservoir.Carry(linalg.Row(l.next, k), linalg.Row(l.states, k))
			}
			l.states, l.next = l.next, l.states
			left := steps - 1 - l.step
			if active > 0 {
				late := 2*(epoch*steps+l.step+1) > o.Epochs*steps
				monitor.observe(late && left%8 == 0, func() {
					c.adapter.Update(active)
					c.limit()
				})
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
	if err := c.adapter.Finish(); err != nil {
		return err
	}
	for _, gain := range slices.Concat(c.adapted.Gain, c.adapted.Recurrent) {
		if gain == o.MinGain || gain == o.MaxGain {
			report.AtLimit++
		}
	}
	return nil
}

// dropEnded drops the sequences that have ended, and counts the others that are
// past their washout.
func (l *calibrationStepper) dropEnded() (active int) {
	l.running = slices.DeleteFunc(l.running, func(k int) bool { return l.step >= l.inputs[k].Rows })
	for _, k := range l.running {
		if l.step >= l.inputs[k].washout {
			active++
		}
	}
	return active
}
