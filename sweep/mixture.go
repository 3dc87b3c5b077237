package sweep

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// mixture is the uniform density, of weight 1, plus a kernel at each of some
// points. A kernel is a product over the dimensions: a normal density cut to
// the unit interval or, for unordered choices, a preference for the same choice. It is
// uniform in a dimension where its centre is NaN.
type mixture struct {
	categories []int // each dimension's count of unordered choices, or 0
	widths     []float64
	centres    []Point
	weights    []float64
	heights    []float64 // the peaks of the factors, by kernel and then by dimension
}

// redrawChance is the chance that a kernel draws an unordered choice afresh.
const redrawChance = 0.5

// farWidths is the distance, in widths, past which a kernel counts for nothing.
const farWidths = 7

func (m *mixture) add(centre Point, weight float64) {
	for i, c := range centre {
		height := redrawChance + (1-redrawChance)*float64(m.categories[i])
		if m.categories[i] == 0 {
			height = 1 / ((1 - tail(c/m.widths[i]) - tail((1-c)/m.widths[i])) * m.widths[i] * math.Sqrt(2*math.Pi))
		}
		m.heights = append(m.heights, height)
	}
	m.centres, m.weights = append(m.centres, centre), append(m.weights, weight)
}

// tail is the share of a normal density past some deviations, to within 1e-4.
func tail(deviations float64) float64 {
	if deviations > 3.8 {
		return 0
	}
	return math.Erfc(deviations/math.Sqrt2) / 2
}

func (m *mixture) draw(rng *rand.Rand) Point {
	point := randomPoint(len(m.categories), rng)
	pick := rng.Float64() * (1 + floats.Sum(m.weights))
	k := slices.IndexFunc(m.weights, func(w float64) bool { pick -= w; return pick < 0 })
	if k < 0 {
		return point
	}
	for i, c := range m.centres[k] {
		switch {
		case math.IsNaN(c):
		case m.categories[i] == 0:
			for point[i] = -1; point[i] < 0 || point[i] > 1; {
				point[i] = c + m.widths[i]*rng.NormFloat64()
			}
		case rng.Float64() >= redrawChance:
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
			case m.categories[i] > 0 && gap != 0:
				height *= redrawChance
			default:
				z := gap / m.widths[i]
				height, squares = height*m.heights[k*len(centre)+i], squares+z*z
			}
		}
		if squares < farWidths*farWidths {
			sum += height * math.Exp(-squares/2)
		}
	}
	return sum
}
