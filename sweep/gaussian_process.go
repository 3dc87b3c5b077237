package sweep

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// gaussianProcess is Gaussian process regression with a Matérn 5/2 kernel and a relevance
// for each dimension (Rasmussen and Williams, 2006, chapter 5). The square of the
// distance between two points is the sum of each dimension's, times its relevance.
type gaussianProcess struct {
	categories []int // each dimension's count of unordered choices, or 0
	points     []Point
	values     *mat.VecDense // less their mean
	relevance  []float64
	noise      float64 // as a share of the signal's variance

	inverse mat.SymDense // of the covariance
	weights mat.VecDense // the inverse times the values
}

// fitGaussianProcess returns nil unless the process predicts each value from the others
// clearly better than their mean does.
func fitGaussianProcess(categories []int, points []Point, values []float64) *gaussianProcess {
	const rounds = 30
	values = slices.Clone(values)
	floats.AddConst(-stat.Mean(values, nil), values)
	p := &gaussianProcess{categories: categories, points: points, values: mat.NewVecDense(len(values), values)}
	// The logarithms of the relevances and of the noise climb the likelihood by
	// the signs of its slopes, in steps that shrink on a turn (Rprop).
	logs := append(slices.Repeat([]float64{-math.Log(float64(len(categories)))}, len(categories)), -3)
	steps := slices.Repeat([]float64{0.5}, len(logs))
	for range rounds {
		if !p.solve(logs) {
			return nil
		}
		for i, slope := range p.gradient() {
			if slope*steps[i] > 0 {
				steps[i] = min(max(1.2*steps[i], -2), 2)
			} else {
				steps[i] *= -0.5
			}
			logs[i] = min(max(logs[i]+steps[i], -14), 6)
		}
	}
	looError := 0.0
	for k := range values {
		looError += math.Pow(p.weights.AtVec(k)/p.inverse.At(k, k), 2)
	}
	if !(looError < 0.7*floats.Dot(values, values)) {
		return nil
	}
	return p
}

// squaredDistance is the squared distance in one dimension. An inactive parameter lies in the middle.
func (p *gaussianProcess) squaredDistance(i int, a, b Point) float64 {
	x, y := a[i], b[i]
	if math.IsNaN(x) {
		x = 0.5
	}
	if math.IsNaN(y) {
		y = 0.5
	}
	if p.categories[i] > 0 && x != y {
		return 0.5
	}
	return (x - y) * (x - y)
}

// kernel also returns its derivative by the squared distance.
func (p *gaussianProcess) kernel(a, b Point) (value, slope float64) {
	square := 0.0
	for i, relevance := range p.relevance {
		square += relevance * p.squaredDistance(i, a, b)
	}
	s := math.Sqrt(5 * square)
	decay := math.Exp(-s)
	return (1 + s + s*s/3) * decay, -5 * (1 + s) * decay / 6
}

func (p *gaussianProcess) solve(logs []float64) (ok bool) {
	p.relevance, p.noise = nil, math.Exp(logs[len(p.categories)])
	for _, l := range logs[:len(p.categories)] {
		p.relevance = append(p.relevance, math.Exp(l))
	}
	covariance := mat.NewSymDense(len(p.points), nil)
	for j, a := range p.points {
		covariance.SetSym(j, j, 1+p.noise)
		for k, b := range p.points[:j] {
			value, _ := p.kernel(a, b)
			covariance.SetSym(k, j, value)
		}
	}
	var factor mat.Cholesky
	if !factor.Factorize(covariance) || factor.InverseTo(&p.inverse) != nil {
		return false
	}
	p.weights.MulVec(&p.inverse, p.values)
	return true
}

// gradient returns those of the log likelihood, tr((ααᵀ/σ² - K⁻¹) ∂K)/2, with the signal's
// variance σ² at its best. An exponential prior on the root of each relevance shrinks it
// to zero unless the parameter improves the fit.
func (p *gaussianProcess) gradient() []float64 {
	slopes := make([]float64, len(p.categories)+1)
	variance := mat.Dot(p.values, &p.weights) / float64(len(p.points))
	excess := func(j, k int) float64 { return p.weights.AtVec(j)*p.weights.AtVec(k)/variance - p.inverse.At(j, k) }
	for j, a := range p.points {
		slopes[len(p.categories)] += excess(j, j) * p.noise / 2
		for k, b := range p.points[:j] {
			_, slope := p.kernel(a, b)
			slope *= excess(j, k)
			for i, relevance := range p.relevance {
				slopes[i] += slope * relevance * p.squaredDistance(i, a, b)
			}
		}
	}
	for i, relevance := range p.relevance {
		slopes[i] -= math.Sqrt(relevance)
	}
	return slopes
}

func (p *gaussianProcess) predict(point Point) (sum float64) {
	for k, other := range p.points {
		value, _ := p.kernel(point, other)
		sum += value * p.weights.AtVec(k)
	}
	return sum
}
