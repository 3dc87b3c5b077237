package sweep

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/tarn-rc/tarn/graph"
)

func init() { RegisterSampler("tpe", TPE{}) }

// TPE is the multivariate tree-structured Parzen estimator. It fits one density
// to the best trials and another to the rest, draws candidates from the first,
// and asks for the one with the highest ratio of the two. Each kernel spans all
// of the dimensions, so it follows parameters that act together.
type TPE struct {
	Startup    int     `setting:"startup" default:"10" min:"1" help:"results to gather from Halton points first"`
	Candidates int     `setting:"candidates" default:"24" min:"1" max:"10000" help:"points compared for each trial"`
	Good       float64 `setting:"good" default:"0.15" above:"0" max:"1" help:"the share of trials that count as the best, up to 25"`
}

// Adaptive implements [Sampler].
func (TPE) Adaptive() bool { return true }

// Start implements [Sampler].
func (t TPE) Start(space Space, _ int, seed graph.Seed) (Search, error) {
	s := &parzenSearch{settings: t, space: space, startup: haltonSearch(len(space), seed), rng: seed.Rand("tpe"), asked: map[string]bool{}}
	for _, d := range space {
		s.unordered = append(s.unordered, d.unordered())
	}
	return s, nil
}

const (
	mostGood = 25
	// mostBad bounds the work of an Ask in a long study.
	mostBad = 300
)

type observation struct {
	point Point
	loss  float64
}

type parzenSearch struct {
	settings  TPE
	space     Space
	unordered []bool
	startup   blind
	rng       *rand.Rand
	told      []observation // best first
	pending   []Point
	asked     map[string]bool
}

func (s *parzenSearch) Tell(point Point, loss float64) {
	s.pending = slices.DeleteFunc(s.pending, func(p Point) bool { return slices.Equal(p, point) })
	o := observation{slices.Clone(point), ranked(loss)}
	i, _ := slices.BinarySearchFunc(s.told, o, func(a, b observation) int { return cmp.Or(cmp.Compare(a.loss, b.loss), -1) })
	s.told = slices.Insert(s.told, i, o)
}

// Ask never repeats a trial, so it runs out in a small space of lists.
func (s *parzenSearch) Ask() Point {
	const patience = 4096
	point := s.propose()
	for tries := 0; point == nil || s.repeats(point); tries++ {
		if tries == patience {
			return nil
		}
		point = s.startup()
	}
	s.asked[s.space.At(point).String()] = true
	s.pending = append(s.pending, slices.Clone(point))
	return point
}

func (s *parzenSearch) repeats(point Point) bool { return s.asked[s.space.At(point).String()] }

// propose returns nil while there is too little to learn from.
func (s *parzenSearch) propose() Point {
	if len(s.told) < s.settings.Startup || math.IsInf(s.told[0].loss, 1) {
		return nil
	}
	count := min(int(math.Ceil(s.settings.Good*float64(len(s.told)))), mostGood)
	good, bad := s.newMixture(), s.newMixture()
	for rank, o := range s.told[:count] {
		if !math.IsInf(o.loss, 1) {
			good.add(o.point, 2*float64(count-rank)/float64(count+1))
		}
	}
	rest := s.told[count:]
	for k := range min(len(rest), mostBad) {
		bad.add(rest[k*len(rest)/min(len(rest), mostBad)].point, 1)
	}
	// Running trials count as bad, or a round of them would all be alike.
	for _, point := range s.pending {
		bad.add(point, 1)
	}
	var best Point
	highest := math.Inf(-1)
	for range s.settings.Candidates {
		point := good.draw(s.rng)
		if ratio := good.density(point) / bad.density(point); ratio > highest && !s.repeats(point) {
			best, highest = point, ratio
		}
	}
	return best
}

// mixture is the uniform density, of weight 1, plus a kernel at each of some
// points. A kernel is a product over the dimensions: a normal density cut to
// the unit interval or, for words, a preference for the same word.
type mixture struct {
	search  *parzenSearch
	width   float64
	centres []Point
	weights []float64
	heights []float64 // each weight over its kernel's normalising constant
}

// switching is the chance that a kernel draws a word afresh.
const switching = 0.3

func (s *parzenSearch) newMixture() *mixture {
	// The width shrinks by Scott's rule.
	return &mixture{search: s, width: 0.2 * math.Pow(float64(len(s.told)), -1/float64(len(s.space)+4))}
}

func (m *mixture) add(centre Point, weight float64) {
	height := weight
	for i, c := range centre {
		if !m.search.unordered[i] {
			inside := distuv.UnitNormal.CDF((1-c)/m.width) - distuv.UnitNormal.CDF(-c/m.width)
			height /= inside * m.width * math.Sqrt(2*math.Pi)
		}
	}
	m.centres, m.weights, m.heights = append(m.centres, centre), append(m.weights, weight), append(m.heights, height)
}

func (m *mixture) draw(rng *rand.Rand) Point {
	point := randomPoint(len(m.search.space), rng)
	pick := rng.Float64() * (1 + floats.Sum(m.weights))
	k := slices.IndexFunc(m.weights, func(w float64) bool { pick -= w; return pick < 0 })
	if k < 0 {
		return point
	}
	for i, c := range m.centres[k] {
		if !m.search.unordered[i] {
			kernel := distuv.Normal{Mu: c, Sigma: m.width}
			point[i] = min(max(kernel.Quantile(kernel.CDF(0)+point[i]*(kernel.CDF(1)-kernel.CDF(0))), 0), 1)
		} else if rng.Float64() >= switching {
			point[i] = c
		}
	}
	return point
}

// density is correct up to a constant factor.
func (m *mixture) density(point Point) float64 {
	sum := 1.0
	for k, centre := range m.centres {
		height, squares := m.heights[k], 0.0
		for i, c := range centre {
			switch d := m.search.space[i]; {
			case !m.search.unordered[i]:
				squares += (point[i] - c) * (point[i] - c)
			case d.at(point[i]) == d.at(c):
				height *= switching + (1-switching)*float64(len(d.Choices))
			default:
				height *= switching
			}
		}
		sum += height * math.Exp(-squares/(2*m.width*m.width))
	}
	return sum
}
