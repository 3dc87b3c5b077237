package trainers

import (
	"errors"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// ErrUnsettled means that a calibration diverged.
var ErrUnsettled = errors.New("the calibration diverged, since the gains still leap at every few steps or the weights ran away; lower the learning rate, or standardise the input")

// monitor tells gains that settle from gains that diverge. The limits keep those
// finite, so it counts leaps: updates that double or halve a gain, or move an
// offset across the whole of tanh's slope.
type monitor struct {
	layer          *Layer
	old            nodes.Gains
	updates, leaps int
}

func (w *monitor) observe(counts bool, update func()) {
	if !counts {
		update()
		return
	}
	now, old := &w.layer.adapted, &w.old
	old.Gain, old.Offset = append(old.Gain[:0], now.Gain...), append(old.Offset[:0], now.Offset...)
	old.Recurrent = append(old.Recurrent[:0], now.Recurrent...)
	update()
	leapt := func(gain, old float64) bool { return gain > 2*old || gain < old/2 }
	for i := range old.Gain {
		if leapt(now.Gain[i], old.Gain[i]) || math.Abs(now.Offset[i]-old.Offset[i]) > 1 {
			w.leaps++
		}
	}
	for i := range old.Recurrent {
		if leapt(now.Recurrent[i], old.Recurrent[i]) {
			w.leaps++
		}
	}
	w.updates += len(old.Gain) + len(old.Recurrent)
}

func (w *monitor) err() error {
	now := w.layer.adapted
	values := slices.Concat(now.Gain, now.Offset, now.Recurrent)
	const most = 1e3 // such a weight saturates its unit
	ranAway := slices.ContainsFunc(slices.Concat(w.layer.synapses...), func(e weights.Entry) bool { return !(math.Abs(e.Value) < most) })
	if w.leaps > w.updates/100 || simd.NonFinite(values) >= 0 || ranAway {
		return ErrUnsettled
	}
	return nil
}
