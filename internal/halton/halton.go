// Package halton draws scrambled Halton points, which fill the unit cube more
// evenly than random ones.
package halton

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/samplemv"
)

// Points returns the first points of the sequence, one in each row. The source
// fixes the scrambling: with an equal source, a longer draw begins with a shorter one.
func Points(count, dimensions int, source rand.Source) *mat.Dense {
	points := mat.NewDense(count, dimensions, nil)
	samplemv.Halton{Kind: samplemv.Owen, Q: distmv.NewUnitUniform(dimensions, nil), Src: source}.Sample(points)
	return points
}
