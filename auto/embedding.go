package auto

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/combin"
)

// The first penalties to try, as powers of ten.
var (
	kernelPowers     = []float64{-8, -11}
	polynomialPowers = []float64{-8, -13, -18}
)

func hasKernel(t trial) bool     { return t.Kernel.Rows > 0 }
func hasPolynomial(t trial) bool { return t.Degree > 1 }

// tryEmbeddings tries the recipes that take some past rows for the state of a
// system (Takens, 1981), and map that straight to the next row. A polynomial is
// the more precise where it fits. A kernel copies what followed the nearest past
// matches, so it stays near the data where other models stray.
func (s *search) tryEmbeddings(ctx context.Context, d *dataset) error {
	const reach = 3 // about the most by which refining a kernel lowers its loss
	scale := d.timeScale()
	if s.isExact() || float64(d.rows) < 4*math.Pi*scale { // in under two cycles, no state has come round again
		return nil
	}
	if err := s.run(ctx, slices.Concat(d.polynomialCandidates(scale, s.budget), d.kernelCandidates(scale, s.budget))); err != nil {
		return err
	}
	if err := s.tryMirrored(ctx, d); err != nil {
		return err
	}
	if best := s.best(hasPolynomial); s.mayWin(best, reach) {
		if err := s.run(ctx, d.otherDegrees(best, s.budget)); err != nil {
			return err
		}
	}
	best := s.best(hasKernel)
	if !s.mayWin(best, reach) {
		return nil
	}
	if err := s.run(ctx, d.kernelNeighbours(best)); err != nil {
		return err
	}
	var larger []candidate
	for _, t := range s.done {
		if hasKernel(t) && len(larger) < minMembers && d.rows > t.Kernel.Rows {
			t.Kernel.Rows = s.bigKernel
			larger = append(larger, t.atItsPenalty())
		}
	}
	return s.run(ctx, larger)
}

// polynomialCandidates are next-generation reservoirs (Gauthier et al., 2021).
// Several columns may hold the whole state, but one column needs a few lags.
func (d *dataset) polynomialCandidates(scale float64, b budget) (list []candidate) {
	counts, stride := []int{1, 2}, max(int(math.Round(scale/4)), 1)
	if d.width == 1 {
		counts = []int{2, 3, 4, 6}
	}
	for _, count := range counts {
		r := Recipe{Step: true, Margin: d.trialMargin()}
		for k := range count {
			r.Lags = append(r.Lags, 1+k*stride)
		}
		r.DriverLags = d.driverLags(r)
		if r.Degree = d.highestDegree(r, b.searchUnits(2*d.rows)); r.Degree > 1 && d.allows(r) {
			list = append(list, candidate{r, polynomialPowers})
		}
	}
	return list
}

// highestDegree returns that at which a recipe has at most so many monomials, or 1.
func (d *dataset) highestDegree(r Recipe, monomials int) int {
	const maxDegree = 14 // past it, monomials are too much alike to tell apart
	variables, degree := len(r.Lags)*d.width+len(r.DriverLags)*d.drivers, 1
	for degree < maxDegree && combin.Binomial(variables+degree+1, degree+1)-1 <= monomials {
		degree++
	}
	return degree
}

// otherDegrees returns a polynomial at every other degree that the rows allow.
// A monomial costs less than a unit of a reservoir, so there may be more of them.
func (d *dataset) otherDegrees(t trial, b budget) (list []candidate) {
	for degree := d.highestDegree(t.Recipe, b.finalUnits(2*d.rows)); degree > 1; degree-- {
		c := t.asCandidate()
		if degree != t.Degree {
			c.Degree = degree
			list = append(list, c)
		}
	}
	return list
}

// kernelCandidates compare stretches of up to about one cycle.
func (d *dataset) kernelCandidates(scale float64, b budget) (list []candidate) {
	spans := []float64{0, 1.5, 4}
	if d.width == 1 {
		spans = []float64{2.5, 4, 6.5}
	}
	for _, span := range spans {
		// A short kernel knows nothing away from its rows. As a step it then stays put, and does not jump to their mean.
		for _, r := range []Recipe{{Kernel: Kernel{0.5, b.smallKernel}, Step: true}, {Kernel: Kernel{1.5, b.smallKernel}}} {
			r.Lags = d.fadingLags(span * scale)
			r.DriverLags = d.driverLags(r)
			if d.allows(r) {
				list = append(list, candidate{r, kernelPowers})
			}
		}
	}
	return list
}

// kernelNeighbours returns a kernel with a shorter and a longer stretch, and with
// a shorter and a longer length.
func (d *dataset) kernelNeighbours(t trial) (list []candidate) {
	for _, factor := range []float64{0.5, 2} {
		stretched, lengthened := t.atItsPenalty(), t.atItsPenalty()
		stretched.Lags = d.fadingLags(math.Sqrt(factor) * float64(slices.Max(t.Lags)-1))
		if d.allows(stretched.Recipe) && !slices.Equal(stretched.Lags, t.Lags) {
			list = append(list, stretched)
		}
		lengthened.Kernel.Length *= factor
		list = append(list, lengthened)
	}
	return list
}

// fadingLags returns up to a dozen lags, from 1 to about span + 1. They lie ten times
// as far apart at the end as at the start, so recent rows count most in a distance.
func (d *dataset) fadingLags(span float64) (lags []int) {
	count := max(12/d.width, 6)
	for k := range count {
		lags = append(lags, 1+int(math.Round(-span*math.Log10(1-0.9*float64(k)/float64(count-1)))))
	}
	return slices.Compact(lags)
}
