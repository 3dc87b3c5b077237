package systems

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/floats"
)

func init() { Register("kuramoto_sivashinsky", KuramotoSivashinsky{}) }

// KuramotoSivashinsky is a chaotic field u(x, t) on a ring:
//
//	∂u/∂t = -u·∂u/∂x - ∂²u/∂x² - ∂⁴u/∂x⁴
//
// Its Fourier modes are advanced by exponential time differencing (ETDRK4).
type KuramotoSivashinsky struct {
	Length float64   `setting:"length" default:"22" above:"0" help:"length of the ring"`
	Points int       `setting:"points" default:"64" min:"4" max:"1048576" help:"equally spaced points, which are the columns; at least as many as the length"`
	Start  []float64 `setting:"start" help:"the initial u at each point; by default small, random and of mean 0"`
	Dt     float64   `setting:"dt" default:"0.25" above:"0" help:"time between rows"`
	Step   float64   `setting:"step" default:"0.25" above:"0" help:"the longest step"`
}

// Columns implements [System].
func (s KuramotoSivashinsky) Columns() []string { return numbered("u", s.Points) }

// Transient implements [System].
func (s KuramotoSivashinsky) Transient() int { return rowsIn(500, s.Dt) }

// Orbit implements [System].
func (s KuramotoSivashinsky) Orbit(rng *rand.Rand) (Orbit, error) {
	steps := math.Ceil(s.Dt / s.Step * (1 - 1e-12))
	switch {
	case s.Start != nil && len(s.Start) != s.Points:
		return nil, fmt.Errorf("start has %d values; want %d", len(s.Start), s.Points)
	case float64(s.Points) < s.Length:
		return nil, fmt.Errorf("%d points cannot resolve a length of %g; want at least %.0f", s.Points, s.Length, math.Ceil(s.Length))
	case steps > maxSteps:
		return nil, fmt.Errorf("dt is %.3g steps long; want at most %.3g", steps, maxSteps)
	case s.Start == nil:
		s.Start = make([]float64, s.Points)
		for i := range s.Start {
			s.Start[i] = 0.1 * rng.NormFloat64()
		}
		floats.AddConst(-floats.Sum(s.Start)/float64(s.Points), s.Start)
	}
	e := newETD(s.Length, s.Points, s.Dt/steps)
	v := e.fft.Coefficients(nil, s.Start)
	return iterated(s.Start, func(u []float64) {
		for range int(steps) {
			e.advance(v)
		}
		floats.Scale(1/float64(len(u)), e.fft.Sequence(u, v))
	}), nil
}

// etd advances modes v by v' = L·v + N(v), exactly in the linear part.
type etd struct {
	fft    *fourier.FFT
	modes  []mode
	field  []float64
	stages [6][]complex128
}

// mode holds one wavenumber's factors for a step h.
type mode struct {
	slope       complex128 // turns the transform of u² into N
	whole, half complex128 // exp(h·L) and exp(h·L/2)
	q, a, b, c  complex128 // the weights of N in a half step, and in the whole one
}

func newETD(length float64, points int, h float64) *etd {
	e := &etd{fft: fourier.NewFFT(points), modes: make([]mode, points/2+1), field: make([]float64, points)}
	for i := range e.stages {
		e.stages[i] = make([]complex128, len(e.modes))
	}
	for i := range e.modes {
		k, m := 2*math.Pi*float64(i)/length, &e.modes[i]
		hl := complex(h*(k*k-k*k*k*k), 0)
		m.whole, m.half = cmplx.Exp(hl), cmplx.Exp(hl/2)
		if 2*i < points { // the shortest wave has no slope at any point
			m.slope = complex(0, -k/2/float64(points)/float64(points))
		}
		// The weights cancel badly near h·L = 0, so each is its mean over a
		// circle around h·L. The lower half mirrors the upper.
		const arcs = 32
		share := func(f complex128) complex128 { return complex(h*real(f)/arcs, 0) }
		for arc := range arcs {
			z := hl + cmplx.Rect(1, math.Pi*(float64(arc)+0.5)/arcs)
			grown, cube := cmplx.Exp(z), z*z*z
			m.q += share((cmplx.Exp(z/2) - 1) / z)
			m.a += share((grown*(4-3*z+z*z) - 4 - z) / cube)
			m.b += share((grown*(z-2) + 2 + z) / cube)
			m.c += share((grown*(4-z) - 4 - 3*z - z*z) / cube)
		}
	}
	return e
}

// nonlinear sets n to the modes of -∂(u²/2)/∂x.
func (e *etd) nonlinear(n, v []complex128) {
	floats.Mul(e.fft.Sequence(e.field, v), e.field)
	for i := range e.fft.Coefficients(n, e.field) {
		n[i] *= e.modes[i].slope
	}
}

func (e *etd) advance(v []complex128) {
	first, later, n0, n1, n2, n3 := e.stages[0], e.stages[1], e.stages[2], e.stages[3], e.stages[4], e.stages[5]
	e.nonlinear(n0, v)
	for i, m := range e.modes {
		first[i] = m.half*v[i] + m.q*n0[i]
	}
	e.nonlinear(n1, first)
	for i, m := range e.modes {
		later[i] = m.half*v[i] + m.q*n1[i]
	}
	e.nonlinear(n2, later)
	for i, m := range e.modes {
		later[i] = m.half*first[i] + m.q*(2*n2[i]-n0[i])
	}
	e.nonlinear(n3, later)
	for i, m := range e.modes {
		v[i] = m.whole*v[i] + m.a*n0[i] + 2*m.b*(n1[i]+n2[i]) + m.c*n3[i]
	}
}
