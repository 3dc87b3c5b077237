package trainers

import (
	"errors"
	"math"

	"github.com/tarn-rc/tarn/internal/simd"
)

// ErrUnsettled means that a calibration diverged.
var ErrUnsettled = errors.New("the calibration diverged, since the gains still leap at every few steps; lower the learning rate, or standardise the input")

// monitor tells gains that settle from gains that diverge. The limits keep those
// finite, so it counts leaps: updates that double or halve a gain, or move an
// offset across the whole of tanh's slope.
type monitor struct {
	gain, offset       []float64
	oldGain, oldOffset []float64
	updates, leaps     int
}

func (w *monitor) observe(counts bool, update func()) {
	if !counts {
		update()
		return
	}
	w.oldGain, w.oldOffset = append(w.oldGain[:0], w.gain...), append(w.oldOffset[:0], w.offset...)
	update()
	for i, old := range w.oldGain {
		if w.gain[i] > 2*old || w.gain[i] < old/2 || w.offset != nil && math.Abs(w.offset[i]-w.oldOffset[i]) > 1 {
			w.leaps++
		}
	}
	w.updates += len(w.gain)
}

func (w *monitor) err() error {
	if w.leaps > w.updates/100 || simd.NonFinite(w.gain) >= 0 || simd.NonFinite(w.offset) >= 0 {
		return ErrUnsettled
	}
	return nil
}
