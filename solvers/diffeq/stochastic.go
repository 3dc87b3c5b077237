package diffeq

import (
	"math"
	"math/rand/v2"

	"github.com/tarn-rc/tarn/internal/linalg"
)

// stochastic steps an SDE. Between steps its solution is a straight line.
type stochastic struct {
	drift, diffusion Func
	scheme           func(s *stochastic, next, x []float64, t, h float64)
	rng              *rand.Rand
	restarted        bool

	f         [2][]float64 // the drift at each stage
	g         [4][]float64 // the diffusion at each stage
	integral  []float64    // ∫(W(s) - W(t))ds over the step, divided by h
	increment []float64    // W(t+h) - W(t)
}

func newStochastic(m method, drift, diffusion Func, n int) *stochastic {
	row := func() []float64 { return linalg.Aligned(n) }
	return &stochastic{drift: drift, diffusion: diffusion, scheme: m.stochastic,
		f: [2][]float64{row(), row()}, g: [4][]float64{row(), row(), row(), row()}, integral: row(), increment: row()}
}

func (s *stochastic) restart() { s.restarted = true }

func (s *stochastic) accept() { s.restarted = false }

func (s *stochastic) attempt(next, x []float64, t, h float64) (float64, error) {
	if !s.restarted {
		s.drift(s.f[0], x, t)
		s.diffusion(s.g[0], x, t)
	} else if err := evaluateChecked("drift", s.drift, s.f[0], x, t); err != nil {
		return 0, err
	} else if err := evaluateChecked("diffusion", s.diffusion, s.g[0], x, t); err != nil {
		return 0, err
	}
	s.scheme(s, next, x, t, h)
	return 0, nil
}

func (s *stochastic) interpolate(coefficients, next, x []float64, _ float64) {
	for i := range x {
		coefficients[i] = next[i] - x[i]
	}
}

func (s *stochastic) eulerMaruyama(next, x []float64, _, h float64) {
	f, g, root := s.f[0], s.g[0], math.Sqrt(h)
	for i := range x {
		next[i] = x[i] + h*f[i] + g[i]*root*s.rng.NormFloat64()
	}
}

// sriw1 uses next for its stages.
func (s *stochastic) sriw1(next, x []float64, t, h float64) {
	f, g, root := &s.f, &s.g, math.Sqrt(h)
	for i := range x {
		s.increment[i] = root * s.rng.NormFloat64()
		s.integral[i] = (s.increment[i] + root*s.rng.NormFloat64()*(1/math.Sqrt(3))) / 2
		next[i] = x[i] + 0.75*h*f[0][i] + 1.5*s.integral[i]*g[0][i]
	}
	s.drift(f[1], next, t+0.75*h)

	stage := func(dst []float64, c float64, weights ...float64) {
		combine(next, x, f[0], 0, []float64{c * h})
		for j, w := range weights {
			combine(next, next, g[j], 0, []float64{w * root})
		}
		s.diffusion(dst, next, t+c*h)
	}
	stage(g[1], 0.25, 0.5)
	stage(g[2], 1, -1)
	stage(g[3], 0.25, -5, 3, 0.5)

	perRoot, perStep := 1/(2*root), 1/(6*h)
	for i, w := range s.increment {
		double, triple := (w*w-h)*perRoot, w*(w*w-3*h)*perStep // iterated integrals of dW, over √h and h
		// Each row of weights sums to 0, but for that of w, so differences keep constant noise exact.
		d1, d2, d3 := g[1][i]-g[0][i], g[2][i]-g[0][i], g[3][i]-g[0][i]
		next[i] = x[i] + h*(1./3)*(f[0][i]+2*f[1][i]) + w*g[0][i] +
			(w-s.integral[i])*(4./3*d1+2./3*d2) + double*(4./3*d1-1./3*d2) + triple*(5./3*d1-2./3*d2+d3)
	}
}
