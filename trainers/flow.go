package trainers

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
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

// Begin implements [Calibration].
func (f FlowControl) Begin(layer *Layer) (Adapter, error) {
	if err := needTanh(layer); err != nil {
		return nil, err
	}
	if leak := slices.Min(layer.Op.Leak()); leak != 1 {
		return nil, fmt.Errorf("has leak rate %v, and flow control needs 1", leak)
	}
	if gains := layer.Op.Gains(); gains.Gain != nil || gains.Offset != nil {
		return nil, errors.New("has gains from intrinsic plasticity, and flow control must come before that")
	}
	layer.LearningRate = f.LearningRate
	adapter := &flow{f, layer, layer.RecurrentGains(), filled(nil, 0, layer.units()), filled(nil, 0, layer.units())}
	_ = adapter.Finish() // only shortens the way; an error will come again at the end
	return adapter, nil
}

type flow struct {
	FlowControl
	layer        *Layer
	gain, excess []float64
	inflow       []float64 // the squares of the recurrent input
}

func (f *flow) Finish() error {
	if !*f.Rescale {
		return nil
	}
	return f.layer.Rescale(f.TargetRadius)
}

func (f *flow) Observe(s Signals, units graph.Span) {
	excess, square := units.Of(f.excess), units.Of(s.Activity)
	simd.Mul(square, units.Of(s.Previous), units.Of(s.Previous))
	simd.Axpy(excess, f.TargetRadius*f.TargetRadius, square)
	simd.Mul(square, units.Of(s.Recurrent), units.Of(s.Recurrent))
	simd.Axpy(excess, -1, square)
	simd.Axpy(units.Of(f.inflow), 1, square)
}

func (f *flow) Update(sequences int) {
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
		f.gain[i] *= 1 + rate*excess
	}
	clear(f.excess)
	clear(f.inflow)
}
