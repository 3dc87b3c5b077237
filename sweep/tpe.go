package sweep

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
)

func init() { RegisterSampler("tpe", TPE{}) }

// TPE is the multivariate tree-structured Parzen estimator. It fits one density
// to the best trials and another to the rest, draws candidates from the first,
// and asks for the one with the highest ratio of the two. Each kernel spans all
// of the active dimensions, so it follows parameters that act together.
type TPE struct {
	Startup    int     `setting:"startup" default:"10" min:"1" help:"results to gather from Halton points first"`
	Candidates int     `setting:"candidates" default:"24" min:"1" max:"10000" help:"points compared for each trial"`
	Good       float64 `setting:"good" default:"0.15" above:"0" max:"1" help:"the share of trials that count as the best, up to 25"`
	// Front ranks the trials afresh for each new one, by a random mixture of the
	// goals (Knowles, 2006), so that the search spreads along the Pareto front.
	Front bool `setting:"front" help:"search for the Pareto front of several scores, and not for the best first score"`
}

// Adaptive implements [Sampler].
func (TPE) Adaptive() bool { return true }

// Start implements [Sampler].
func (t TPE) Start(space Space, _ int, seed graph.Seed) (Search, error) {
	return &parzenSearch{
		settings: t, space: space, categories: space.categories(), branches: space.branches(),
		startup: haltonSearch(len(space), seed), rng: seed.Rand("tpe"), known: map[string]bool{},
	}, nil
}

const (
	maxGood = 25
	// maxBad bounds the work of an Ask in a long study.
	maxBad = 300
)

// observation is a trial as the densities see it.
type observation struct {
	key string // its parameters
	// centre is its point, with NaN for each inactive dimension.
	centre Point
	losses []float64
}

type parzenSearch struct {
	settings   TPE
	space      Space
	categories []int // each dimension's count of unordered choices, or 0
	branches   []branch
	startup    nonAdaptiveSearch
	rng        *rand.Rand
	told       []observation // best first
	pending    []observation
	known      map[string]bool // what was asked for, and whether it has been told
}

func (s *parzenSearch) observe(point Point) observation {
	return observation{key: s.space.At(point).String(), centre: s.space.centre(point)}
}

func (s *parzenSearch) Tell(point Point, loss float64) { s.TellAll(point, []float64{loss}) }

func (s *parzenSearch) TellAll(point Point, losses []float64) {
	o := s.observe(point)
	if s.known[o.key] {
		return
	}
	for _, loss := range losses {
		o.losses = append(o.losses, nanAsWorst(loss))
	}
	s.known[o.key] = true
	s.pending = slices.DeleteFunc(s.pending, func(p observation) bool { return p.key == o.key })
	i, _ := slices.BinarySearchFunc(s.told, o, func(a, b observation) int { return cmp.Or(cmp.Compare(a.losses[0], b.losses[0]), -1) })
	s.told = slices.Insert(s.told, i, o)
}

func (s *parzenSearch) Ask() Point {
	point := s.propose()
	if point == nil {
		point = s.startup()
	}
	o := s.observe(point)
	if _, repeated := s.known[o.key]; !repeated {
		s.known[o.key], s.pending = false, append(s.pending, o)
	}
	return point
}

// propose returns nil while there is too little to learn from.
func (s *parzenSearch) propose() Point {
	if len(s.told) < s.settings.Startup || math.IsInf(s.told[0].losses[0], 1) {
		return nil
	}
	told := s.told
	if s.settings.Front {
		told = s.mixGoals()
	}
	chosen, inBranch := s.pickBranch(told[0])
	if inBranch {
		told = chosen.trials(told)
	}
	above, below := s.densities(told)
	points, ratios := make([]Point, s.settings.Candidates), make([]float64, s.settings.Candidates)
	for k := range points {
		points[k] = above.draw(s.rng)
		if inBranch {
			points[k][chosen.dimension] = chosen.coordinate
		}
		centre := s.space.centre(points[k])
		ratios[k] = above.density(centre) / below.density(centre)
	}
	for range points {
		k := floats.MaxIdx(ratios)
		if _, repeated := s.known[s.space.At(points[k]).String()]; !repeated {
			return points[k]
		}
		ratios[k] = math.Inf(-1)
	}
	return nil
}

// densities splits trials, best first, into the good and the rest.
func (s *parzenSearch) densities(told []observation) (above, below *mixture) {
	count := min(max(int(math.Ceil(s.settings.Good*float64(len(told)))), 2), maxGood, len(told))
	good, rest := slices.DeleteFunc(slices.Clone(told[:count]), func(o observation) bool { return math.IsInf(o.losses[0], 1) }), told[count:]
	widths := s.widths(good)
	above, below = &mixture{categories: s.categories, widths: widths}, &mixture{categories: s.categories, widths: widths}
	for rank, o := range good {
		share := float64(count-rank) / float64(count)
		above.add(o.centre, 4*share*share)
	}
	for k := range min(len(rest), maxBad) {
		below.add(rest[k*len(rest)/min(len(rest), maxBad)].centre, 1)
	}
	// Running trials count as bad, or a round of them would all be alike.
	for _, o := range s.pending {
		below.add(o.centre, 1)
	}
	return above, below
}

// widths gives the kernels a width in each dimension. It starts from Scott's rule,
// and follows the scatter of the good trials as they become more. So the search
// narrows in the parameters that matter, and stays wide in the others.
func (s *parzenSearch) widths(good []observation) []float64 {
	const (
		ruleWeight   = 2   // the rule counts for as much as this many good trials
		scatterShare = 0.7 // of their standard deviation
		stepShare    = 0.3 // the least width, in steps between whole numbers
		listShare    = 0.6 // and between listed numbers, which tend to lie far apart
	)
	rule := 0.25 * math.Pow(float64(len(s.told)), -1/float64(len(s.space)+4))
	widths := make([]float64, len(s.space))
	for i, d := range s.space {
		var places []float64
		for _, o := range good {
			if !math.IsNaN(o.centre[i]) {
				places = append(places, o.centre[i])
			}
		}
		variance := rule * rule
		if n := float64(len(places) - 1); n > 0 {
			variance = (ruleWeight*variance + n*scatterShare*scatterShare*stat.Variance(places, nil)) / (ruleWeight + n)
		}
		widths[i] = max(math.Sqrt(variance), stepShare/float64(d.steps(maxTrials)))
		if len(d.Choices) > 0 {
			widths[i] = max(widths[i], listShare/float64(len(d.Choices)))
		}
	}
	return widths
}

// ranksOf gives each value the share of the values that are less.
func ranksOf(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for k, v := range values {
		less, _ := slices.BinarySearch(sorted, v)
		ranks[k] = float64(less) / float64(len(values))
	}
	return ranks
}

// mixGoals orders the trials by the largest of their ranks, each goal's with a
// random weight. Every point of the front is the first for some weights.
func (s *parzenSearch) mixGoals() []observation {
	goals := len(s.told[0].losses)
	worst, sum := make([]float64, len(s.told)), make([]float64, len(s.told))
	losses := make([]float64, len(s.told))
	for g := range goals {
		for k, o := range s.told {
			losses[k] = math.Inf(1)
			if g < len(o.losses) {
				losses[k] = o.losses[g]
			}
		}
		weight := s.rng.ExpFloat64()
		for k, rank := range ranksOf(losses) {
			worst[k], sum[k] = max(worst[k], weight*rank), sum[k]+weight*rank
		}
	}
	order := s.rng.Perm(len(s.told))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(worst[a]+0.05*sum[a], worst[b]+0.05*sum[b]) })
	mixed := make([]observation, len(order))
	for k, i := range order {
		mixed[k] = s.told[i]
	}
	return mixed
}
