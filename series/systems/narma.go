package systems

import (
	"errors"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
)

func init() { Register("narma", NARMA{}) }

// NARMA is the nonlinear autoregressive moving average of order n, in its
// standard form:
//
//	y[t+1] = a1·y[t] + a2·y[t]·(y[t] + … + y[t-n+1]) + b·u[t-n+1]·u[t] + c
//
// The first n values of y are zero, and u is uniform between 0 and ½. The task
// is to estimate y from u.
type NARMA struct {
	Order   int       `setting:"order" default:"10" min:"1" max:"10000" help:"n, the rows that y remembers"`
	A1      *float64  `setting:"a1" default:"0.3" help:"the weight of the last y"`
	A2      *float64  `setting:"a2" default:"0.05" help:"the weight of its product with the last n"`
	B       *float64  `setting:"b" default:"1.5" help:"the weight of the drive"`
	C       *float64  `setting:"c" default:"0.1" help:"the constant term"`
	Bounded bool      `setting:"bounded" help:"take tanh of the right side, so that y cannot run away"`
	Drive   []float64 `setting:"drive" help:"values of u, repeated as needed, in place of random ones"`
}

// Columns implements [System].
func (NARMA) Columns() []string { return []string{"u", "y"} }

// Transient implements [System].
func (s NARMA) Transient() int { return 20 * s.Order }

// Orbit implements [System].
func (s NARMA) Orbit(rng *rand.Rand) (Orbit, error) {
	n, t, next := s.Order, 0, 0.0
	u, y := make([]float64, n), make([]float64, n) // rings: row t is in slot t mod n
	return func(row []float64) error {
		// Beyond this the square term outgrows the rest, and y never returns.
		if math.Abs(next) > 1e3 {
			return errors.New("y runs away on this drive; take another seed, or set bounded")
		}
		now := t % n
		u[now], y[now] = rng.Float64()/2, next
		if len(s.Drive) > 0 {
			u[now] = s.Drive[t%len(s.Drive)]
		}
		row[0], row[1] = u[now], y[now]
		if t++; t >= n {
			next = *s.A1*y[now] + *s.A2*y[now]*floats.Sum(y) + *s.B*u[t%n]*u[now] + *s.C
		}
		if s.Bounded {
			next = math.Tanh(next)
		}
		return nil
	}, nil
}
