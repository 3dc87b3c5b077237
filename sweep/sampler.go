package sweep

import (
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Sampler is the settings of a way to choose trials.
type Sampler interface {
	// Start begins a search of at most that many trials. Its receiver has its
	// defaults filled in and the space is checked; to search by yourself, call [Start].
	Start(space Space, trials int, seed graph.Seed) (Search, error)
	// Adaptive reports whether what a search is told changes what it asks.
	Adaptive() bool
}

// Search proposes points and is told how they did. The same calls in the same
// order give the same points. It is for one goroutine.
type Search interface {
	// Ask returns the next point, or nil if there are no more. Earlier points
	// may still be untold.
	Ask() Point
	// Tell gives a point's loss. Lower is better, and +Inf marks a failure.
	Tell(point Point, loss float64)
}

// FrontSearch is a search that can be told several losses for each point. A study
// tells it one for each goal.
type FrontSearch interface {
	Search
	TellAll(point Point, losses []float64)
}

// RegisterSampler makes a sampler available by name.
func RegisterSampler(name string, sampler Sampler) { settings.Register(name, sampler) }

// Samplers lists the samplers that [NewSampler] knows.
func Samplers() []string { return settings.Names[Sampler]() }

// NewSampler returns the named sampler with its default settings.
func NewSampler(name string) (Sampler, error) {
	sampler, err := settings.New[Sampler](name)
	if err != nil {
		return nil, fmt.Errorf("sweep: %w", err)
	}
	return sampler, nil
}

// Start checks a space and a sampler's settings, and begins a search. It never asks
// for the same parameters twice, so it runs out in a small space of lists. It is
// also a [FrontSearch].
func Start(sampler Sampler, space Space, trials int, seed uint64) (Search, error) {
	search, err := start(sampler, space, trials, seed)
	if err != nil {
		return nil, err
	}
	return search, nil
}

func start(sampler Sampler, space Space, trials int, seed uint64) (*distinctSearch, error) {
	if sampler == nil || trials < 1 {
		return nil, errors.New("sweep: a search needs a sampler and at least one trial")
	}
	if err := space.Check(); err != nil {
		return nil, err
	}
	sampler, err := settings.Resolve(sampler)
	if err != nil {
		return nil, fmt.Errorf("sweep: %s: %w", settings.NameOf(sampler), err)
	}
	stream := graph.Seed(seed).Derive("sampler")
	search, err := sampler.Start(space, trials, stream)
	return newDistinctSearch(search, space, stream), err
}

// nonAdaptiveSearch is a search that takes no notice of results.
type nonAdaptiveSearch func() Point

func (next nonAdaptiveSearch) Ask() Point     { return next() }
func (nonAdaptiveSearch) Tell(Point, float64) {}
