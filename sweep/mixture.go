package sweep

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// mixture is the uniform density, of weight 1, plus a kernel at each of some
// points. A kernel is a product over the dimensions: a normal density cut to
// the unit interval or, for words, a preference for the same word. It is uniform
// in a dimension where its centre is NaN.
type mixture struct {
	words   []int // each dimension's count of unordered choices, or 0
	widths  []float64
	centres []Point
	weights []float64
	heights [][]float64 // the peak of each kernel's factor in each dimension
}

// switching is the chance that a kernel draws a word afresh.
const switching = 0.5

func (m *mixture) add(centre Point, weight float64) {
	heights := make([]float64, len(centre))
	for i, c := range centre {
		if m.words[i] > 0 {
			heights[i] = switching + (1-switching)*float64(m.words[i])
		} else {
			inside := distuv.UnitNormal.CDF((1-c)/m.widths[i]) - distuv.UnitNormal.CDF(-c/m.widths[i])
			heights[i] = 1 / (inside * m.widths[i] * math.Sqrt(2*math.Pi))
		}
	}
	m.centres, m.weights, m.heights = append(m.centres, centre), append(m.weights, weight), append(m.heights, heights)
}

func (m *mixture) draw(rng *rand.Rand) Point {
	point := randomPoint(len(m.words), rng)
	pick := rng.Float64() * (1 + floats.Sum(m.weights))
	k := slices.IndexFunc(m.weights, func(w float64) bool { pick -= w; return pick < 0 })
	if k < 0 {
		return point
	}
	for i, c := range m.centres[k] {
		switch {
		case math.IsNaN(c):
		case m.words[i] == 0:
			kernel := distuv.Normal{Mu: c, Sigma: m.widths[i]}
			point[i] = min(max(kernel.Quantile(kernel.CDF(0)+point[i]*(kernel.CDF(1)-kernel.CDF(0))), 0), 1)
		case rng.Float64() >= switching:
			point[i] = c
		}
	}
	return point
}

// density is that of the dimensions in which the point is not NaN, up to a constant factor.
func (m *mixture) density(point Point) float64 {
	sum := 1.0
	for k, centre := range m.centres {
		height, squares := m.weights[k], 0.0
		for i, c := range centre {
			switch gap := point[i] - c; {
			case math.IsNaN(gap):
			case m.words[i] > 0 && gap != 0:
				height *= switching
			default:
				z := gap / m.widths[i]
				height, squares = height*m.heights[k][i], squares+z*z
			}
		}
		sum += height * math.Exp(-squares/2)
	}
	return sum
}
