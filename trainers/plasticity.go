package trainers

import (
	"fmt"
	"math"
	"slices"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes"
)

func init() { settings.Register[Calibration]("intrinsic_plasticity", IntrinsicPlasticity{}) }

// IntrinsicPlasticity adapts each unit's gain a and offset b, so that
// y = tanh(a·z + b) comes near a Gaussian of mean μ and deviation σ (Schrauwen
// et al., 2008). z is the unit's drive, y is taken before the leak, and the
// means are over the sequences:
//
//	δ = -η·(y·(2σ² + 1 - y² + μ·y) - μ)/σ²
//	a ← a + η/a + mean(δ·z),  b ← b + mean(δ)
type IntrinsicPlasticity struct {
	TargetMean      float64 `setting:"target_mean" default:"0" min:"-1" max:"1" help:"the mean wanted of each unit"`
	TargetDeviation float64 `setting:"target_deviation" default:"0.2" above:"0" max:"1" help:"the deviation wanted of each unit"`
	// LearningRate is η. A unit's gain ends near σ/z, so no one rate suits every
	// drive. If nil, it is σ²/(20·(1 + z²)) for the largest mean z² of any unit,
	// at most 0.001; and no gain starts above 1/z, since so small a rate would take
	// long to leave saturation.
	LearningRate *float64 `setting:"learning_rate" above:"0" help:"size of each update; if unset, one that is stable for the drive"`
}

// Begin implements [Calibration].
func (p IntrinsicPlasticity) Begin(layer *Layer) (Adapter, error) {
	if err := needTanh(layer); err != nil {
		return nil, err
	}
	mean, variance, units := p.TargetMean, p.TargetDeviation*p.TargetDeviation, layer.units()
	if mean*mean+variance >= 1 {
		return nil, fmt.Errorf("no values of tanh have mean %v and deviation %v; want mean² + deviation² below 1", mean, p.TargetDeviation)
	}
	adapter := &plasticity{rule: p, powers: linalg.New(3, units), onGain: linalg.Aligned(units), onOffset: linalg.Aligned(units)}
	adapter.gain, adapter.offset = layer.Gains()
	adapter.start(layer)
	return adapter, nil
}

func needTanh(layer *Layer) error {
	if activation := layer.Op.Activation(); activation != nodes.Tanh {
		return fmt.Errorf("has the activation %s, and this rule needs tanh", activation)
	}
	return nil
}

type plasticity struct {
	rule             IntrinsicPlasticity
	rate             float64
	gain, offset     []float64
	constant, cubic  []float64     // δ = constant + cubic·(y, y², y³)
	powers           linalg.Matrix // scratch
	onGain, onOffset []float64     // the sums of δ·z and δ
}

// start chooses the learning rate and the first gains.
func (p *plasticity) start(l *Layer) {
	mean, variance := p.rule.TargetMean, p.rule.TargetDeviation*p.rule.TargetDeviation
	if p.rule.LearningRate != nil {
		p.rate = *p.rule.LearningRate
	} else {
		squares := l.driveSquares(mean*mean + variance)
		p.rate = min(0.001, variance/(20*(1+slices.Max(squares))))
		for i, square := range squares {
			p.gain[i] = max(min(p.gain[i], 1/math.Sqrt(square), l.options.MaxGain), l.options.MinGain)
		}
	}
	k := p.rate / variance
	p.constant, p.cubic = filled(nil, k*mean, len(p.gain)), []float64{-k * (2*variance + 1), -k * mean, k}
	l.LearningRate = p.rate
}

// driveSquares estimates each unit's mean z², once the states have a given mean
// square.
func (l *Layer) driveSquares(meanSquare float64) []float64 {
	const samples = 256 // of each sequence
	drawn := l.Op.Weights()
	input, bias := linalg.NewOperator(drawn["input"]), linalg.Raw(drawn["bias"]).Data
	squares, z, count := filled(nil, 0, len(bias)), linalg.Aligned(len(bias)), 0.0
	for _, s := range l.inputs {
		rows := min(s.Rows, samples)
		for k := range rows {
			input.Apply(z, bias, s.Row(k*s.Rows/rows))
			simd.Mul(z, z, z)
			simd.Axpy(squares, 1, z)
			count++
		}
	}
	floats.Scale(1/count, squares)
	gains := filled(l.gains.Recurrent, 1, len(z))
	linalg.DoNonZero(drawn["recurrent"], func(i, _ int, w float64) { squares[i] += meanSquare * gains[i] * gains[i] * w * w })
	return squares
}

func (p *plasticity) Observe(s Signals, units graph.Span) {
	powers := linalg.View(p.powers, 0, units.Start, 3, units.Len())
	y, square, cube := linalg.Row(powers, 0), linalg.Row(powers, 1), linalg.Row(powers, 2)
	copy(y, units.Of(s.Activity))
	simd.Mul(square, y, y)
	simd.Mul(cube, square, y)
	delta := units.Of(s.Activity)
	simd.Combine(delta, p.constant, powers.Data, powers.Stride, p.cubic)
	simd.Axpy(units.Of(p.onOffset), 1, delta)
	simd.Mul(delta, delta, units.Of(s.Drive))
	simd.Axpy(units.Of(p.onGain), 1, delta)
}

func (p *plasticity) Update(sequences int) {
	share, reciprocal := 1/float64(sequences), linalg.Row(p.powers, 0)
	f64.Reciprocal(reciprocal, p.gain)
	simd.Axpy(p.gain, p.rate, reciprocal)
	simd.Axpy(p.gain, share, p.onGain)
	simd.Axpy(p.offset, share, p.onOffset)
	clear(p.onGain)
	clear(p.onOffset)
}

func (*plasticity) Finish() error { return nil }
