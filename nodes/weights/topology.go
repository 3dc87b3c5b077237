// Package weights draws the fixed random matrices of reservoirs, and measures
// their spectral radius.
package weights

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
)

// Topology is the settings of a way to connect a reservoir's units.
type Topology interface {
	// Connect returns a square matrix whose entry (i, j) is the weight from
	// unit j to unit i, at any scale. The receiver already has its defaults
	// filled in; to draw a matrix yourself, call [Connect].
	Connect(units int, rng *rand.Rand) (mat.Matrix, error)
}

// Sized is a [Topology] whose size is known without computing eigenvalues.
type Sized interface {
	Topology
	// Radius returns the spectral radius of what Connect returns or, if that has
	// no cycle, what stands for it. NaN leaves it to [SpectralRadius].
	Radius(units int) float64
}

// RegisterTopology makes a topology available by name.
func RegisterTopology(name string, topology Topology) { settings.Register(name, topology) }

func init() {
	RegisterTopology("sparse", RandomSparse{})
	RegisterTopology("dense", RandomDense{})
}

// Connect fills in a topology's defaults, checks its settings and draws it.
func Connect(topology Topology, units int, rng *rand.Rand) (mat.Matrix, error) {
	topology, err := settings.Resolve(topology)
	if err != nil {
		return nil, err
	}
	if topology == nil || units < 1 {
		return nil, fmt.Errorf("weights: want a topology and at least 1 unit; got %T and %d", topology, units)
	}
	m, err := topology.Connect(units, rng)
	if err != nil {
		return nil, err
	}
	return m, linalg.Check("recurrent", m, units, units)
}

// ConnectAt is [Connect], scaled to a spectral radius.
func ConnectAt(topology Topology, units int, radius float64, rng *rand.Rand) (mat.Matrix, error) {
	m, err := Connect(topology, units, rng)
	if err != nil {
		return nil, err
	}
	resolved, _ := settings.Resolve(topology) // Connect has checked it
	if sized, ok := resolved.(Sized); ok {
		if known := sized.Radius(units); !math.IsNaN(known) {
			return Scaled(m, radius/known)
		}
	}
	return Rescale(m, radius)
}

// RandomSparse lets each unit read a few units chosen at random, with weights
// uniform in [-1, 1].
type RandomSparse struct {
	Connections int `setting:"connections" default:"10" min:"1" help:"units that each unit reads, or all if there are fewer"`
}

// Connect implements [Topology].
func (t RandomSparse) Connect(units int, rng *rand.Rand) (mat.Matrix, error) {
	each := min(t.Connections, units)
	if err := checkSize(units, each); err != nil {
		return nil, err
	}
	entries, order := make([]Entry, 0, units*each), rng.Perm(units)
	for row := range units {
		for _, col := range choose(order, each, rng) {
			entries = append(entries, Entry{row, col, uniform(rng)})
		}
	}
	return NewSparse(units, units, entries)
}

// choose moves k random members of a pool to its front, by the first steps of a
// Fisher-Yates shuffle, and returns them in order.
func choose(pool []int, k int, rng *rand.Rand) []int {
	for i := range k {
		other := i + rng.IntN(len(pool)-i)
		pool[i], pool[other] = pool[other], pool[i]
	}
	slices.Sort(pool[:k])
	return pool[:k]
}

// RandomDense connects every pair of units, with weights uniform in [-1, 1].
type RandomDense struct{}

// Connect implements [Topology].
func (RandomDense) Connect(units int, rng *rand.Rand) (mat.Matrix, error) {
	return fill(units, units, rng, uniform)
}

// checkSize allows for the copies that rescaling and packing a matrix make.
func checkSize(rows, perRow int) error {
	return memory.Check(fmt.Sprintf("a matrix of %d×%d weights", rows, perRow), 10*float64(rows)*float64(perRow))
}
