package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Built is a node of a compiled model, from [Model.Node]. Added to another
// graph, it keeps its weights.
type Built struct {
	Settings Node // with the defaults filled in
	Op       Op
	Seed     Seed
	Ports    []Port // what it reads
	// Guard is the trainer's guard for a supervised [Learner] that keeps none itself.
	Guard *Guard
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
	// Width is that of its output, if known. Only a node on a loop needs it.
	Width int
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
	own := maps.Clone(s.Weights)
	maps.DeleteFunc(own, func(name string, _ mat.Matrix) bool { return strings.HasPrefix(name, guardPrefix) })
	return restorer.Restore(in, s.Seed, own)
}

// guardPrefix starts the names of a [Built.Guard]'s arrays among saved weights.
const guardPrefix = "tarn.guard."

// Weights returns what a model file stores for the node, which [Saved] restores.
func (v *Vertex) Weights() Weights {
	if v.Traits.Weighted == nil {
		return nil
	}
	weights := maps.Clone(v.Traits.Weighted.Weights())
	if v.Guard != nil && len(weights) > 0 {
		v.Guard.Save(weights, guardPrefix)
	}
	return weights
}

// prebuilt is a node that brings its weights: a [Built] or a [Saved].
type prebuilt interface {
	Node
	clone() Node
	saved() Saved
	guard(width int) (*Guard, error)
}

func (b Built) saved() Saved { return Saved{Settings: b.Settings, Seed: b.Seed} }
func (s Saved) saved() Saved { return s }

func (b Built) clone() Node {
	b.Settings = settings.Copy(b.Settings)
	return b
}

func (s Saved) clone() Node {
	s.Settings, s.Weights = settings.Copy(s.Settings), maps.Clone(s.Weights)
	return s
}

func (b Built) guard(int) (*Guard, error) { return b.Guard, nil } //nolint:unparam // It implements carrier.

func (s Saved) guard(width int) (*Guard, error) {
	if s.Weights[guardPrefix+"target_min"] == nil {
		return nil, nil
	}
	g := &Guard{Limit: DefaultLimit}
	return g, g.Load(s.Weights, guardPrefix, width)
}

func widths(ports []Port) []int {
	list := make([]int, len(ports))
	for i, p := range ports {
		list[i] = p.Width
	}
	return list
}
