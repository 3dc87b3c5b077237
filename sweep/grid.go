package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"github.com/tarn-rc/tarn/graph"
)

func init() { RegisterSampler("grid", Grid{}) }

// Grid tries every combination of the listed values and of evenly spaced values
// of each range, ends included. The last parameter changes fastest, and an
// inactive one not at all.
type Grid struct {
	Points int `setting:"points" min:"2" max:"1000000" help:"values taken from each range; as many as the trials allow if unset"`
}

// Adaptive implements [Sampler].
func (Grid) Adaptive() bool { return false }

// Start implements [Sampler]. It refuses a grid that the trials cannot cover,
// since the part left out would be a whole corner of the space.
func (g Grid) Start(space Space, trials int, _ graph.Seed) (Search, error) {
	points := cmp.Or(g.Points, gridPoints(space, trials))
	size := gridSize(space, points)
	if size > float64(trials) {
		return nil, fmt.Errorf("sweep: the grid has %.0f points, and the study %d trials; allow more, or use another sampler", size, trials)
	}
	return newGrid(space, points), nil
}

// newGrid counts through the combinations as an odometer does. The counter of an inactive
// parameter stands still.
func newGrid(space Space, points int) nonAdaptiveSearch {
	var axes [][]float64
	order, counters, ended := space.order(), make([]int, len(space)), false
	return func() Point {
		if ended {
			return nil
		}
		point := make(Point, len(space))
		for i, d := range space {
			if i == len(axes) {
				axes = append(axes, d.axis(points))
			}
			point[i] = axes[i][counters[i]]
		}
		p := space.At(point)
		for _, i := range slices.Backward(order) {
			if counters[i]++; counters[i] < len(axes[i]) && space.active(i, p) {
				return point
			}
			counters[i] = 0
		}
		ended = true
		return point
	}
}

// gridPoints returns the most values from each range that the trials allow.
func gridPoints(space Space, trials int) int {
	more := sort.Search(trials, func(k int) bool {
		size := gridSize(space, 3+k)
		return size > float64(trials) || size == gridSize(space, 2+k)
	})
	return 2 + more
}

// gridSize is a float so that it cannot overflow. Past what a study may hold, it
// may count too few.
func gridSize(space Space, points int) float64 {
	order, p := space.order(), make(Params, len(space))
	var count func(k int) float64 // the combinations of the dimensions from order[k] on
	count = func(k int) (size float64) {
		if k == len(order) {
			return 1
		}
		i := order[k]
		switch d := space[i]; {
		case !space.active(i, p):
			p[i].Value = ""
			return count(k + 1)
		case !space.isParent(d.Name):
			return float64(d.steps(points)) * count(k+1)
		}
		for _, u := range space[i].axis(points) {
			p[i].Value = space[i].at(u)
			if size += count(k + 1); size > maxTrials {
				break
			}
		}
		return size
	}
	return count(0)
}

// steps returns how many values a grid takes from the dimension, at most.
func (d Dimension) steps(points int) int {
	switch {
	case len(d.Choices) > 0:
		return len(d.Choices)
	case d.Whole:
		return int(min(float64(points), d.High-d.Low+1))
	default:
		return points
	}
}

// axis returns the coordinates of a grid's distinct values.
func (d Dimension) axis(points int) []float64 {
	axis := make([]float64, d.steps(points))
	low, high := d.scaledEnds()
	for k := range axis {
		switch n := float64(len(axis)); {
		case len(d.Choices) > 0:
			axis[k] = (float64(k) + 0.5) / n
		case d.Whole && n == d.High-d.Low+1:
			axis[k] = (d.scale(d.Low+float64(k)) - low) / (high - low)
		default:
			first, last := (d.scale(d.Low)-low)/(high-low), (d.scale(d.High)-low)/(high-low)
			axis[k] = first + (last-first)*float64(k)/(n-1)
		}
	}
	return slices.CompactFunc(axis, func(a, b float64) bool { return d.at(a) == d.at(b) })
}
