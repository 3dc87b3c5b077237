package trainers

import (
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() { settings.Register[Calibration]("oja", Oja{}) }

// Oja adapts the recurrent weights that are not zero, by Oja's (1982) form of Hebb's
// rule. y is a unit's activation before the leak, and the mean is over the sequences:
//
//	W[i][j] ← W[i][j] + η·mean(y[i]·(x[t-1][j] - y[i]·W[i][j]))
//
// That makes the units more alike, and moves the spectral radius. So by default the
// recurrent gains then bring the radius back.
type Oja struct {
	LearningRate float64 `setting:"learning_rate" default:"1e-4" above:"0" max:"1" help:"size of each update"`
	Anti         bool    `setting:"anti" help:"reverse the updates, which makes the units less alike"`
	Rescale      *bool   `setting:"rescale" default:"true" help:"end with the spectral radius that the layer had"`
}

// Begin implements [Calibration].
func (o Oja) Begin(layer *Layer) (Adapter, error) {
	radius, err := layer.Radius()
	a := &oja{Oja: o, layer: layer, radius: radius, synapses: layer.Synapses()}
	for _, row := range a.synapses {
		a.changes = append(a.changes, make([]float64, len(row)))
	}
	layer.LearningRate = o.LearningRate
	return a, err
}

type oja struct {
	Oja
	layer    *Layer
	radius   float64
	synapses [][]weights.Entry
	changes  [][]float64 // the sums over the sequences
}

func (o *oja) Observe(s Signals, units graph.Span) {
	for i := units.Start; i < units.End; i++ {
		y := s.Activity[i]
		for k, w := range o.synapses[i] {
			o.changes[i][k] += y * (s.Previous[w.Col] - y*w.Value)
		}
	}
}

func (o *oja) Update(sequences int) {
	rate := o.LearningRate / float64(sequences)
	if o.Anti {
		rate = -rate
	}
	for i, changes := range o.changes {
		for k, change := range changes {
			o.synapses[i][k].Value += rate * change
		}
		clear(changes)
	}
}

func (o *oja) Finish() error {
	if !*o.Rescale {
		return nil
	}
	return o.layer.Rescale(o.radius)
}
