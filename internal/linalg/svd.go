package linalg

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
)

// rotation acts in a plane.
type rotation struct{ cos, sin float64 }

// givens returns the rotation that takes (a, b) to (length, 0).
func givens(a, b float64) (r rotation, length float64) {
	if length = math.Sqrt(a*a + b*b); !(length > 1e-140 && length < 1e140) {
		length = math.Hypot(a, b) // slower, but the squares may be out of range
	}
	if length == 0 {
		return rotation{1, 0}, 0
	}
	return rotation{a / length, b / length}, length
}

func (r rotation) apply(a, b float64) (float64, float64) {
	return r.cos*a + r.sin*b, r.cos*b - r.sin*a
}

// planeRotation is a rotation of entries i and j of a vector.
type planeRotation struct {
	rotation
	i, j int32
}

// Filter returns V·diag(gain(σ))·Uᵀ·z for each z, where R = U·diag(σ)·Vᵀ. It
// calls gain once for each singular value, in no order. Their errors are a few
// eps times the largest.
//
// The singular vectors are never formed: the rotations that make B diagonal
// (Golub and Kahan, 1965) are applied to the right-hand sides alone.
func (b *Bidiagonal) Filter(ctx context.Context, gain func(sigma float64) float64) (Matrix, error) {
	s := diagonaliser{d: slices.Clone(b.d), e: slices.Clone(b.e), c: Transpose(b.c)}
	if err := s.run(ctx); err != nil {
		return Matrix{}, err
	}
	for k, sigma := range s.d {
		scale(Row(s.c, k), math.Copysign(b.unit, sigma)*gain(math.Abs(sigma)*b.unit))
	}
	const band = 16
	parallel.For(ceilDiv(s.c.Cols, band), func(task int) {
		part := View(s.c, 0, task*band, s.c.Rows, min(band, s.c.Cols-task*band))
		for _, sweep := range slices.Backward(s.rights) {
			for _, t := range slices.Backward(sweep) {
				rotateRows(part, int(t.i), int(t.j), rotation{t.cos, -t.sin})
			}
		}
	})
	return b.unrotate(Transpose(s.c)), nil
}

func rotateRows(m Matrix, i, j int, r rotation) {
	x, y := Row(m, i), Row(m, j)
	for k := range x {
		x[k], y[k] = r.apply(x[k], y[k])
	}
}

// diagonaliser makes a bidiagonal matrix, whose norm is about 1, diagonal. It applies
// the left rotations to the rows of c too, and records the right ones.
type diagonaliser struct {
	d, e   []float64
	c      Matrix
	rights [][]planeRotation
}

func (s *diagonaliser) run(ctx context.Context) error {
	const tiny = 0x1p-54
	d, e := s.d, s.e
	for last, sweeps := len(d)-1, 0; last > 0; sweeps++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		if sweeps > 100*len(d) {
			return errors.New("the SVD did not converge")
		}
		first := last
		for first > 0 && math.Abs(e[first-1]) > tiny {
			first--
		}
		zero := slices.IndexFunc(d[first:last], func(v float64) bool { return math.Abs(v) <= tiny })
		switch {
		case first == last:
			last--
		case zero >= 0:
			s.split(first+zero, last)
		default:
			s.sweep(first, last)
		}
	}
	return nil
}

// split empties row k, whose diagonal entry is as good as zero.
func (s *diagonaliser) split(k, last int) {
	stray := s.e[k]
	s.d[k], s.e[k] = 0, 0
	for j := k + 1; j <= last; j++ {
		var r rotation
		r, s.d[j] = givens(s.d[j], stray)
		s.e[j], stray = r.apply(s.e[j], 0)
		rotateRows(s.c, j, k, r)
	}
}

// sweep is a QR step on rows first to last, shifted by the eigenvalue of the
// last two rows of BᵀB that is nearer to its corner.
func (s *diagonaliser) sweep(first, last int) {
	d, e := s.d, s.e
	upper, corner, across := d[last-1]*d[last-1], d[last]*d[last]+e[last-1]*e[last-1], d[last-1]*e[last-1]
	if last-1 > first {
		upper += e[last-2] * e[last-2]
	}
	half := (upper - corner) / 2
	shift := corner - across*across/(half+math.Copysign(math.Hypot(half, across), half))

	rotations := make([]planeRotation, 0, last-first)
	kept, bulge := d[first]*d[first]-shift, d[first]*e[first]
	for k := first; k < last; k++ {
		r, length := givens(kept, bulge)
		rotations = append(rotations, planeRotation{r, int32(k), int32(k + 1)})
		if k > first {
			e[k-1] = length
		}
		d[k], e[k] = r.apply(d[k], e[k])
		bulge, d[k+1] = r.apply(0, d[k+1])

		r, d[k] = givens(d[k], bulge)
		e[k], d[k+1] = r.apply(e[k], d[k+1])
		bulge, e[k+1] = r.apply(0, e[k+1])
		kept = e[k]
		rotateRows(s.c, k, k+1, r)
	}
	s.rights = append(s.rights, rotations)
}
