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

// divergenceMonitor tells gains that settle from gains that diverge. MinGain and MaxGain
// keep even those finite, so it counts jumps: updates that double or halve a gain, or move
// an offset across the whole of tanh's slope.
type divergenceMonitor struct {
	layer          *Layer
	old            nodes.Gains
	updates, jumps int
}

// observe calls update and, if counts is true, counts the jumps that it makes.
func (m *divergenceMonitor) observe(counts bool, update func()) {
	if !counts {
		update()
		return
	}
	now, old := &m.layer.adapted, &m.old
	old.Gain, old.Offset = append(old.Gain[:0], now.Gain...), append(old.Offset[:0], now.Offset...)
	old.Recurrent = append(old.Recurrent[:0], now.Recurrent...)
	update()
	jumped := func(gain, old float64) bool { return gain > 2*old || gain < old/2 }
	for i := range old.Gain {
		if jumped(now.Gain[i], old.Gain[i]) || math.Abs(now.Offset[i]-old.Offset[i]) > 1 {
			m.jumps++
		}
	}
	for i := range old.Recurrent {
		if jumped(now.Recurrent[i], old.Recurrent[i]) {
			m.jumps++
		}
	}
	m.updates += len(old.Gain) + len(old.Recurrent)
}

func (m *divergenceMonitor) err() error {
	now := m.layer.adapted
	values := slices.Concat(now.Gain, now.Offset, now.Recurrent)
	const most = 1e3 // such a weight saturates its unit
	ranAway := slices.ContainsFunc(slices.Concat(m.layer.synapses...), func(e weights.Entry) bool { return !(math.Abs(e.Value) < most) })
	if m.jumps > m.updates/100 || simd.NonFinite(values) >= 0 || ranAway {
		return ErrUnsettled
	}
	return nil
}
