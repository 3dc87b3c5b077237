package trainers

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() { settings.Register[Calibration]("flow_control", FlowControl{}) }

// FlowControl adapts each unit's recurrent gain r, so that the spectral radius
// comes near R (Schubert and Gros, 2021). The mean is over the sequences:
//
//	r ← r·(1 + η·mean(R²·x[t-1]² - (r·W·x[t-1])²)/m)
//
// m is the mean of (r·W·x[t-1])² over the units too, as in the authors' code. It
// makes the pace the same however faint the states are. The rule assumes
// uncorrelated units, and under a bias or few inputs it settles well above R. So
// by default all gains are also multiplied by the one factor that gives exactly R.
//
// The layer has a leak rate of 1, and no gains from [IntrinsicPlasticity].
type FlowControl struct {
	TargetRadius float64 `setting:"target_radius" default:"0.9" above:"0" help:"the spectral radius wanted"`
	Global       bool    `setting:"global" default:"false" help:"take the mean over the units too, so that all gains move together"`
	LearningRate float64 `setting:"learning_rate" default:"0.01" above:"0" help:"size of each update"`
	Normalize    *bool   `setting:"normalize" default:"true" help:"divide each update by the mean square of the recurrent input"`
	Rescale      *bool   `setting:"rescale" default:"true" help:"scale all gains to the target radius, before and after the rule"`
}

func (f FlowControl) begin(layer *nodes.ESNOp, gains *nodes.Gains) (adapter, error) {
	if leak := slices.Min(layer.Leak()); leak != 1 {
		return nil, fmt.Errorf("has leak rate %v, and flow control needs 1", leak)
	}
	if gains.Gain != nil || gains.Offset != nil {
		return nil, errors.New("has gains from intrinsic plasticity, and flow control must come before that")
	}
	units := layer.Port().Width
	gains.Recurrent = filled(gains.Recurrent, 1, units)
	return &flow{f, gains.Recurrent, filled(nil, 0, units), filled(nil, 0, units)}, nil
}

type flow struct {
	FlowControl
	gain, excess []float64
	inflow       []float64 // the squares of the recurrent input
}

func (f *flow) start(l *lockstep) (gains []float64, rate float64) {
	_ = f.finish(l) // only shortens the way; an error will come again at the end
	return f.gain, f.LearningRate
}

func (f *flow) finish(l *lockstep) error {
	if !*f.Rescale {
		return nil
	}
	op, err := l.op.WithGains(l.gains)
	if err != nil {
		return err
	}
	radius, err := weights.SpectralRadius(op.Recurrent())
	if err != nil || radius == 0 { // no factor gives a radius to weights without a cycle
		return err
	}
	for i, gain := range f.gain {
		f.gain[i] = clip(gain*f.TargetRadius/radius, l.options.MinGain, l.options.MaxGain)
	}
	return nil
}

func (f *flow) accumulate(s signals, units graph.Span) {
	excess, square := units.Of(f.excess), units.Of(s.activity)
	simd.Mul(square, units.Of(s.previous), units.Of(s.previous))
	simd.Axpy(excess, f.TargetRadius*f.TargetRadius, square)
	simd.Mul(square, units.Of(s.recurrent), units.Of(s.recurrent))
	simd.Axpy(excess, -1, square)
	simd.Axpy(units.Of(f.inflow), 1, square)
}

func (f *flow) update(sequences int, least, most float64) {
	if f.Global {
		mean := floats.Sum(f.excess) / float64(len(f.excess))
		clear(f.excess)
		floats.AddConst(mean, f.excess)
	}
	rate := f.LearningRate / float64(sequences)
	if *f.Normalize {
		rate = 0 // a silent reservoir shows nothing
		if mean := floats.Sum(f.inflow) / float64(len(f.inflow)); mean > 1e-290 {
			rate = f.LearningRate / mean
		}
	}
	for i, excess := range f.excess {
		f.gain[i] = clip(f.gain[i]*(1+rate*excess), least, most)
	}
	clear(f.excess)
	clear(f.inflow)
}
