package solvers

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { RegisterRule("rls", RLS{}) }

// RLS is recursive least squares. After T rows its weights minimise
//
//	Σ λ^(T-t)·weight·|y - W·x - b|² + λ^T·Alpha·|W|²
//
// where λ is Forgetting, but for the bound below; at 1 that is [Ridge]. A row
// costs features².
//
// The inverse P of the Gram matrix is kept as U·D·Uᵀ (Bierman's form), which
// rounding cannot make indefinite. Forgetting inflates P without end in any
// direction that the rows do not excite, as when a sensor sticks, so here D
// stops at 1/(AlphaFloor·Alpha). That never moves the weights. A tiny AlphaFloor
// gives the textbook rule, in which the penalty fades like a row.
type RLS struct {
	Alpha      *float64 `setting:"alpha" default:"1e-6" min:"1e-100" help:"penalty on the squared weights"`
	Forgetting float64  `setting:"forgetting" default:"1" min:"0.01" max:"1" help:"what each row leaves of the weight of those before; it remembers about 1/(1 - this) rows"`
	AlphaFloor float64  `setting:"alpha_floor" needs:"forgetting!=1" default:"1" min:"1e-30" max:"1" help:"share of the penalty that is never forgotten"`
	Intercept  *bool    `setting:"intercept" default:"true" help:"fit a free constant term"`
	// LaggingIntercept is reservoirpy's rule, which is not least squares: W is
	// updated as if b were fixed, then b moves by the error over the total weight.
	LaggingIntercept bool `setting:"lagging_intercept" needs:"intercept" default:"false" help:"let the constant term follow the running mean of the errors"`
}

// Start implements [Rule].
func (r RLS) Start(features, targets int) (Learner, error) {
	l, err := r.blank(features, targets)
	if err != nil {
		return nil, err
	}
	for j := range l.d {
		l.d[j] = 1 / *r.Alpha
	}
	return l, nil
}

func (r RLS) blank(features, targets int) (*rls, error) {
	if r.LaggingIntercept && !*r.Intercept {
		return nil, errors.New("solvers: rls has lagging_intercept, but no intercept")
	}
	if err := memory.Check(fmt.Sprintf("solvers: rls on %d features", features), float64(features)*float64(features)); err != nil {
		return nil, err
	}
	list := func() []float64 { return linalg.Aligned(features) }
	return &rls{affine: newAffine(features, targets), rule: r, ut: linalg.New(features, features),
		d: list(), energy: list(), gain: list()}, nil
}

type rls struct {
	affine
	rule   RLS
	ut     linalg.Matrix // Uᵀ, without its diagonal of ones
	d      []float64
	energy []float64  // the Gram matrix's diagonal
	total  [1]float64 // of the rows' weights
	gain   []float64  // scratch
}

func (l *rls) Memory() map[string]*mat.Dense {
	return map[string]*mat.Dense{"weights": linalg.Dense(l.w), "centre": rowOf(l.centre), "level": rowOf(l.offset),
		"factor": linalg.Dense(l.ut), "diagonal": rowOf(l.d), "energy": rowOf(l.energy), "total": rowOf(l.total[:])}
}

func (l *rls) Update(x, y []float64, weight float64) error {
	if err := l.setResidual(x, y, weight); err != nil || weight == 0 {
		return err
	}
	before := l.rule.Forgetting * l.total[0]
	l.total[0] = before + weight
	pull := weight / l.total[0]
	switch {
	case l.rule.LaggingIntercept:
		simd.Axpy(l.offset, pull, l.residual)
	case *l.rule.Intercept:
		// The free intercept is a fit about the running means. A row adds to the
		// scatter about them with less than its whole weight (Welford).
		simd.Axpy(l.centre, pull, l.shifted)
		for t, v := range y {
			l.offset[t] += pull * (v - l.offset[t])
		}
		weight = pull * before
	}
	root := math.Sqrt(weight)
	for j := range l.shifted {
		l.shifted[j] *= root
	}
	variance := l.updateCovariance(l.shifted)
	if simd.NonFinite(l.gain) >= 0 || !(variance > 0) {
		return ErrDiverged
	}
	l.correct(root/variance, l.gain)
	return nil
}

// resolvable guards against rounding. If the earlier features explain all but this share
// of a feature's energy, forgetting stops inflating its entry of D.
const resolvable = 1e-14

// updateCovariance replaces P with (P - g·gᵀ/s)/λ. It leaves g = P·x in gain, and returns
// s = λ + x·g.
func (l *rls) updateCovariance(x []float64) float64 {
	const band = 8 // rows of Uᵀ, which are read twice while the cache holds them
	forgetting, floor := l.rule.Forgetting, *l.rule.Alpha*l.rule.AlphaFloor
	s, stride := forgetting, l.ut.Stride
	clear(l.gain)
	for top := 0; top < len(x); top += band {
		var along, take, give [band]float64
		rows, u := copy(along[:], x[top:]), l.ut.Data[top*stride:]
		simd.AddDots(along[:rows], u, stride, x[:top+rows])
		for k, f := range along[:rows] {
			j := top + k
			v := l.d[j] * f
			take[k], give[k], u[k*stride+j] = v, -f/s, 1
			d := l.d[j] * (s / (s + f*v))
			s += f * v
			l.energy[j] = forgetting*l.energy[j] + x[j]*x[j]
			if inflated := d / forgetting; inflated*floor <= 1 && inflated*l.energy[j]*resolvable <= 1 {
				d = inflated
			}
			l.d[j] = d
		}
		simd.Shear(l.gain[:top+rows], u, stride, take[:rows], give[:])
		for k := range rows {
			u[k*stride+top+k] = 0
		}
	}
	return s
}
