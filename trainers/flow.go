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
)

func init() { settings.Register[Calibration]("flow_control", FlowControl{}) }

// FlowControl adapts each unit's recurrent gain r, so that the spectral radius
// comes near R (Schubert and Gros, 2021). The mean is over the sequences:
//
//	r ← r·(1 + η·mean(R²·x[t-1]² - (r·W·x[t-1])²))
//
// The layer has a leak rate of 1, and no gains from [IntrinsicPlasticity].
type FlowControl struct {
	TargetRadius float64 `setting:"target_radius" default:"0.9" above:"0" help:"the spectral radius wanted"`
	Global       bool    `setting:"global" default:"false" help:"take the mean over the units too, so that all gains move together"`
	LearningRate float64 `setting:"learning_rate" default:"0.01" above:"0" help:"size of each update"`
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
	return &flow{f, gains.Recurrent, filled(nil, 0, units)}, nil
}

type flow struct {
	FlowControl
	gain, excess []float64
}

func (f *flow) start(*lockstep) (gains []float64, rate float64) { return f.gain, f.LearningRate }

func (f *flow) accumulate(s signals, units graph.Span) {
	excess, square := units.Of(f.excess), units.Of(s.activity)
	simd.Mul(square, units.Of(s.previous), units.Of(s.previous))
	simd.Axpy(excess, f.TargetRadius*f.TargetRadius, square)
	simd.Mul(square, units.Of(s.recurrent), units.Of(s.recurrent))
	simd.Axpy(excess, -1, square)
}

func (f *flow) update(sequences int, least, most float64) {
	if f.Global {
		mean := floats.Sum(f.excess) / float64(len(f.excess))
		clear(f.excess)
		floats.AddConst(mean, f.excess)
	}
	rate := f.LearningRate / float64(sequences)
	for i, excess := range f.excess {
		f.gain[i] = clip(f.gain[i]*(1+rate*excess), least, most)
	}
	clear(f.excess)
}
