package sweep

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// distinctSearch keeps a search from asking for the same parameters twice. Different points can
// stand for the same parameters, when they fall on the same choice or differ only in an
// inactive parameter.
type distinctSearch struct {
	search Search
	space  Space
	// fallbacks are asked when the search keeps repeating itself. The last lists
	// every combination, so none is left out.
	fallbacks []Search
	// tried has the losses of all that was asked for, or nil until they are told.
	tried map[string][]float64
}

func newDistinctSearch(search Search, space Space, seed graph.Seed) *distinctSearch {
	spares := []Search{haltonSearch(len(space), seed.Derive("spare")), newGrid(space, maxTrials)}
	return &distinctSearch{search: search, space: space, fallbacks: spares, tried: map[string][]float64{}}
}

// Ask implements [Search].
func (s *distinctSearch) Ask() Point {
	point, ended := s.untried(s.search)
	for k := 0; k < len(s.fallbacks) && point == nil && !ended; k++ {
		point, _ = s.untried(s.fallbacks[k])
	}
	return point
}

// untried asks a search until it gives new parameters. It returns nil if the search ends,
// or repeats itself too often. A search that lists each point once never reaches that
// limit.
func (s *distinctSearch) untried(search Search) (point Point, ended bool) {
	for range 64 + len(s.tried) {
		if point = search.Ask(); len(point) != len(s.space) {
			return nil, true
		}
		p := s.space.At(point)
		losses, repeated := s.tried[p.String()]
		if !repeated {
			s.markTried(p)
			return point, false
		}
		if losses != nil {
			tell(search, point, losses) // so that an adaptive search moves on
		}
	}
	return nil, false
}

// markTried notes that some parameters are taken.
func (s *distinctSearch) markTried(p Params) { s.tried[p.String()] = s.tried[p.String()] }

// Tell implements [Search].
func (s *distinctSearch) Tell(point Point, loss float64) { s.TellAll(point, []float64{loss}) }

// TellAll implements [FrontSearch].
func (s *distinctSearch) TellAll(point Point, losses []float64) {
	s.tried[s.space.At(point).String()] = slices.Clone(losses)
	tell(s.search, point, losses)
}

func tell(search Search, point Point, losses []float64) {
	if front, ok := search.(FrontSearch); ok {
		front.TellAll(point, losses)
	} else {
		search.Tell(point, losses[0])
	}
}
