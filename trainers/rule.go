package trainers

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

// Calibration is the settings of a rule that adapts a reservoir to its input:
// [IntrinsicPlasticity], [FlowControl], [Oja] or your own.
type Calibration interface {
	// Begin refuses a layer that the rule does not suit, and takes from it the lists
	// that the rule changes. The receiver has its defaults.
	Begin(layer *Layer) (Adapter, error)
}

// Adapter is a [Calibration] at work. At each step it observes every sequence that
// is past its washout, and then updates.
type Adapter interface {
	// Observe takes in one sequence's step, for some units. Calls for different
	// units may run at once, and may overwrite their part of the activity.
	Observe(s Signals, units graph.Span)
	// Update changes the layer by the mean of what that many sequences showed. Gains
	// are then held within the limits of the [CalibrationOptions].
	Update(sequences int)
	// Finish makes any last change to a layer that has settled.
	Finish() error
}

// Signals is one step of a layer, before the leak. Each list has a value for every
// unit. Only Previous is complete outside the units that are being observed.
type Signals struct {
	Previous  []float64 // x[t-1]
	Recurrent []float64 // r·(W·x[t-1])
	Drive     []float64 // that + Win·u + bias
	Activity  []float64 // f(gain·drive + offset)
}

// Layer is an echo state layer during its calibration. A rule changes it through the
// lists that its methods return, and the next step uses them as they then are.
type Layer struct {
	// Op is the layer as it was before.
	Op *nodes.ESNOp
	// LearningRate is for the rule to set, and goes into the report.
	LearningRate float64

	options  CalibrationOptions
	inputs   []layerInput
	gains    nodes.Gains
	adapted  nodes.Gains // those of the lists that the rule has taken
	synapses [][]weights.Entry

	minGains, maxGains []float64 // the limits, for each unit
}

// Gains returns each unit's gain and offset.
func (l *Layer) Gains() (gain, offset []float64) {
	if l.adapted.Gain == nil {
		l.gains.Gain, l.gains.Offset = filled(l.gains.Gain, 1, l.units()), filled(l.gains.Offset, 0, l.units())
		l.adapted.Gain, l.adapted.Offset = l.gains.Gain, l.gains.Offset
	}
	return l.gains.Gain, l.gains.Offset
}

// RecurrentGains returns each unit's factor on its recurrent input.
func (l *Layer) RecurrentGains() []float64 {
	if l.adapted.Recurrent == nil {
		l.gains.Recurrent = filled(l.gains.Recurrent, 1, l.units())
		l.adapted.Recurrent = l.gains.Recurrent
	}
	return l.gains.Recurrent
}

// Synapses returns, for each unit, the entries of its row of W that are not zero. A
// rule may change their values.
func (l *Layer) Synapses() [][]weights.Entry {
	if l.synapses == nil {
		l.synapses = make([][]weights.Entry, l.units())
		linalg.DoNonZero(l.Op.Weights()["recurrent"], func(i, j int, w float64) {
			l.synapses[i] = append(l.synapses[i], weights.Entry{Row: i, Col: j, Value: w})
		})
	}
	return l.synapses
}

// Radius returns the spectral radius that the layer has now, with its gains.
func (l *Layer) Radius() (float64, error) {
	op, err := l.current()
	if err != nil {
		return 0, err
	}
	return weights.SpectralRadius(op.Recurrent())
}

// Rescale multiplies all recurrent gains by the factor that gives a spectral radius.
func (l *Layer) Rescale(wanted float64) error {
	radius, err := l.Radius()
	if err != nil || radius == 0 { // no factor gives a radius to weights without a cycle
		return err
	}
	gains := l.RecurrentGains()
	for i, gain := range gains {
		gains[i] = gain * wanted / radius
	}
	l.limit()
	return nil
}

func (l *Layer) units() int { return l.Op.Port().Width }

// limit holds the adapted gains within their limits.
func (l *Layer) limit() {
	if l.minGains == nil {
		l.minGains, l.maxGains = filled(nil, l.options.MinGain, l.units()), filled(nil, l.options.MaxGain, l.units())
	}
	for _, gains := range [][]float64{l.adapted.Gain, l.adapted.Recurrent} {
		simd.Max(gains, gains, l.minGains)
		simd.Min(gains, gains, l.maxGains)
	}
}

// current returns the layer with the changes so far.
func (l *Layer) current() (*nodes.ESNOp, error) {
	op := l.Op
	if l.synapses != nil {
		recurrent, err := weights.NewSparse(l.units(), l.units(), slices.Concat(l.synapses...))
		if err != nil {
			return nil, err
		}
		if op, err = op.WithRecurrent(recurrent); err != nil {
			return nil, err
		}
	}
	return op.WithGains(l.gains)
}
