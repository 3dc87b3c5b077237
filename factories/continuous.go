package factories

import (
	"errors"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers/diffeq"
)

func init() { Register("continuous_esn", ContinuousESN{}) }

// ContinuousESN is an echo state network in continuous time, with
// [nodes.NLAT2] to break its odd symmetry.
//
//	input ─┬─ reservoir ── augmented ─┬─ features ── output
//	       └──────────────────────────┘
type ContinuousESN struct {
	Base      Base                `setting:",inline" rename:"clean_copy=-"`
	Reservoir nodes.ContinuousESN `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
	Noise     float64             `setting:"noise" default:"0" min:"0" help:"above 0, the dynamics are noisy_esn with this noise"`
	Lag       float64             `setting:"lag" default:"0" min:"0" help:"above 0, the dynamics are delayed_esn with this lag"`

	// These are passed to the [nodes.ODEReservoir].
	Window       *float64      `setting:"window" default:"1" above:"0" help:"time for which each row is held; shorter suits slower data"`
	Solver       diffeq.Solver `setting:"solver" default:"tsit5" unless:"noise" help:"the integrator; with noise the default is sriw1"`
	Sampler      nodes.Sampler `setting:"sampler" default:"terminal" help:"what a window gives as output"`
	MaxSteps     int           `setting:"max_steps" default:"10000" min:"1" help:"most steps in one window"`
	HistorySteps int           `setting:"history_steps" needs:"lag" min:"1" help:"steps of the past that a state has room for; by default worked out from the lag and the solver"`
}

// Build implements [Factory].
func (f ContinuousESN) Build(seed uint64) (*graph.Model, error) {
	reservoir := nodes.ODEReservoir{Dynamics: f.Reservoir, Window: f.Window, Solver: f.Solver, Sampler: f.Sampler,
		MaxSteps: f.MaxSteps, HistorySteps: f.HistorySteps}
	switch {
	case f.Noise > 0 && f.Lag > 0:
		return nil, errors.New("factories: continuous_esn: has both noise and a lag; give one")
	case f.Noise > 0:
		reservoir.Dynamics = nodes.NoisyESN{ESN: f.Reservoir, Noise: &f.Noise}
	case f.Lag > 0:
		reservoir.Dynamics = nodes.DelayedESN{ESN: f.Reservoir, Lag: &f.Lag}
	}
	return f.Base.build(f, seed, beside("", reservoir, nodes.NLAT2{}))
}
