package sweep

import (
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// distinct keeps a search from asking for the same parameters twice. Points that
// differ can stand for the same parameters: within one choice's stretch of a
// coordinate, or in a parameter that is inactive.
type distinct struct {
	search Search
	space  Space
	// spares are asked when the search keeps repeating itself. The last lists
	// every combination, so none is left out.
	spares []Search
	// tried has the losses of all that was asked for, or nil until they are told.
	tried map[string][]float64
}

func newDistinct(search Search, space Space, seed graph.Seed) *distinct {
	spares := []Search{haltonSearch(len(space), seed.Derive("spare")), newGrid(space, maxTrials)}
	return &distinct{search: search, space: space, spares: spares, tried: map[string][]float64{}}
}

// Ask implements [Search].
func (s *distinct) Ask() Point {
	point, ended := s.untried(s.search)
	for k := 0; k < len(s.spares) && point == nil && !ended; k++ {
		point, _ = s.untried(s.spares[k])
	}
	return point
}

// untried asks a search until it gives new parameters, ends, or runs out of
// patience. A search that lists each point once never does that.
func (s *distinct) untried(search Search) (point Point, ended bool) {
	for range 64 + len(s.tried) {
		if point = search.Ask(); len(point) != len(s.space) {
			return nil, true
		}
		p := s.space.At(point)
		losses, repeated := s.tried[p.String()]
		if !repeated {
			s.mark(p)
			return point, false
		}
		if losses != nil {
			tell(search, point, losses) // so that an adaptive search moves on
		}
	}
	return nil, false
}

// mark notes that some parameters are taken.
func (s *distinct) mark(p Params) { s.tried[p.String()] = s.tried[p.String()] }

// Tell implements [Search].
func (s *distinct) Tell(point Point, loss float64) { s.TellAll(point, []float64{loss}) }

// TellAll implements [FrontSearch].
func (s *distinct) TellAll(point Point, losses []float64) {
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
