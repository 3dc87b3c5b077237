package solvers

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { RegisterRule("lms", LMS{}) }

// LMS is the least-mean-squares rule. With e = y - W·x - b,
//
//	W ← W + rate·e·xᵀ,  b ← b + rate·e
//
// A row costs features × targets, but it learns far more slowly than [RLS].
type LMS struct {
	// NormalizedRate gives each row the rate NormalizedRate/(|x|² + 1), which is
	// stable for features of any size.
	NormalizedRate *float64 `setting:"normalized_rate" default:"0.5" unless:"learning_rate" above:"0" max:"1" help:"share of each row's error that its update removes"`
	LearningRate   *float64 `setting:"learning_rate" above:"0" help:"a fixed rate in its place; stable below 2/(|x|² + 1)"`
	Intercept      *bool    `setting:"intercept" default:"true" help:"learn a constant term"`
}

// Start implements [Rule].
func (r LMS) Start(features, targets int) (Learner, error) {
	if r.NormalizedRate != nil && r.LearningRate != nil {
		return nil, errors.New("solvers: lms has both normalized_rate and learning_rate; give one")
	}
	return &lms{affine: newAffine(features, targets), rule: r}, nil
}

// Continue returns a learner that starts from a fitted map.
func (r LMS) Continue(from *Linear) (Learner, error) {
	if from == nil {
		return nil, errors.New("solvers: there is no linear map to continue from")
	}
	learner, err := Start(r, from.features, len(from.b))
	if l, ok := learner.(*lms); ok {
		linalg.Dense(l.w).Copy(from.Coefficients())
		copy(l.offset, from.b)
	}
	return learner, err
}

type lms struct {
	affine
	rule  LMS
	scale [1]float64 // the largest target so far
}

func (l *lms) Update(x, y []float64, weight float64) error {
	if err := l.setResidual(x, y, weight); err != nil || weight == 0 {
		return err
	}
	size, rate := simd.Dot(x, x)+1, weight
	if l.rule.LearningRate != nil {
		rate *= *l.rule.LearningRate
	} else {
		rate = min(rate**l.rule.NormalizedRate, 1) / size
	}
	// A step of more than 2/size leaves a larger error than it found.
	scale := l.scale[0]
	for _, target := range y {
		scale = max(scale, math.Abs(target))
	}
	if rate*size > 2 && (rate*size-1)*floats.Norm(l.residual, math.Inf(1)) > 1000*scale {
		return fmt.Errorf("%w: its learning rate is %.3g, and this row needs less than %.3g", ErrDiverged, rate, 2/size)
	}
	l.scale[0] = scale
	l.correct(rate, x)
	if *l.rule.Intercept {
		simd.Axpy(l.offset, rate, l.residual)
	}
	return nil
}

func (l *lms) Memory() map[string]*mat.Dense {
	return map[string]*mat.Dense{"weights": linalg.Dense(l.w), "level": rowOf(l.offset), "scale": rowOf(l.scale[:])}
}
