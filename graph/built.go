package graph

import (
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Built is a node of a compiled model, from [Model.Node]. Added to another
// graph, it keeps its weights.
type Built struct {
	Settings Node // with the defaults filled in
	Op       Op
	Seed     Seed
	Ports    []Port // what it reads
}

// Build implements [Node].
func (b Built) Build(in []Port, _ Seed) (Op, error) {
	if !slices.EqualFunc(in, b.Ports, func(a, b Port) bool { return a.Width == b.Width }) {
		return nil, fmt.Errorf("was built for inputs of widths %v, and got %v", widths(b.Ports), widths(in))
	}
	return b.Op, nil
}

// Saved is a node as a file holds it. Added to a graph, it takes these weights
// and draws none.
type Saved struct {
	Settings Node
	Seed     Seed
	Weights  Weights
	// Digest is the [Vertex.Digest] that the node had when it was saved, and
	// keeps. If it is empty, the digest is computed afresh.
	Digest []byte
}

// Build implements [Node].
func (s Saved) Build(in []Port, _ Seed) (Op, error) {
	if len(s.Weights) == 0 {
		return Build(s.Settings, in, s.Seed)
	}
	node, err := settings.Resolve(s.Settings)
	if err != nil {
		return nil, err
	}
	restorer, ok := node.(Restorer)
	if !ok {
		return nil, fmt.Errorf("has saved weights, but %T has no Restore method", node)
	}
	return restorer.Restore(in, s.Seed, s.Weights)
}

// carrier is a [Built] or a [Saved], or a pointer to one.
type carrier interface {
	Node
	saved() Saved
}

func (b Built) saved() Saved { return Saved{Settings: b.Settings, Seed: b.Seed} }

func (s Saved) saved() Saved { return s }

func widths(ports []Port) []int {
	list := make([]int, len(ports))
	for i, p := range ports {
		list[i] = p.Width
	}
	return list
}
