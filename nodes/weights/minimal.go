package weights

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"
)

// The deterministic reservoirs of Rodan and Tiňo (2011, 2012).

func init() {
	RegisterTopology("cycle", Cycle{})
	RegisterTopology("cycle_jumps", CycleJumps{})
	RegisterTopology("delay_line", DelayLine{})
	RegisterTopology("delay_line_back", DelayLineBack{})
	RegisterTopology("self_loops", SelfLoops{})
}

// diagonal returns the entries by which each unit i reads unit i - back, where
// there is one.
func diagonal(units, back int, weight float64) []Entry {
	var entries []Entry
	for row := max(back, 0); row < min(units, units+back); row++ {
		entries = append(entries, Entry{row, row - back, weight})
	}
	return entries
}

func ring(units int) []Entry { return append(diagonal(units, 1, 1), Entry{0, units - 1, 1}) }

// Cycle is a ring in which each unit reads the one before, all with one weight.
type Cycle struct{}

// Connect implements [Topology].
func (Cycle) Connect(units int, _ *rand.Rand) (mat.Matrix, error) {
	return NewSparse(units, units, ring(units))
}

// CycleJumps is a [Cycle] with two-way links between units 0, Jump, 2·Jump and
// so on. They close a ring of their own if Jump divides the units.
type CycleJumps struct {
	Jump   int      `setting:"jump" default:"3" min:"2" help:"units from one end of a jump to the other"`
	Weight *float64 `setting:"weight" default:"0.5" help:"a jump's weight, where the cycle's is 1"`
}

// Connect implements [Topology].
func (t CycleJumps) Connect(units int, _ *rand.Rand) (mat.Matrix, error) {
	entries := ring(units)
	for k := range units / t.Jump {
		if from, to := k*t.Jump, (k+1)*t.Jump%units; from != to {
			entries = append(entries, Entry{to, from, *t.Weight}, Entry{from, to, *t.Weight})
		}
	}
	return NewSparse(units, units, entries)
}

// Radius implements [Sized] unless the weight is negative. The radius is then an
// eigenvalue, with thousands of others too near for Arnoldi's method.
func (t CycleJumps) Radius(units int) float64 {
	if *t.Weight < 0 {
		return math.NaN()
	}
	low, high := 1.0, 1+2**t.Weight // the least and the greatest sum of a row
	for high-low > 1e-15*high {
		if middle := (low + high) / 2; t.exceeds(middle, units) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// exceeds reports whether λ is above the radius, which is when eliminating unit
// after unit from λ·x = W·x leaves only positive pivots.
func (t CycleJumps) exceeds(lambda float64, units int) bool {
	w, jumps, rest := *t.Weight, units/t.Jump, units%t.Jump
	forward := math.Pow(lambda, float64(1-t.Jump)) + w // along the cycle, and by the jump
	if rest == 0 {                                     // x is the same at every jump's end
		return jumps == 1 || lambda > forward+w
	}
	ratio, logs := 0.0, 0.0 // of x at one jump's end to x at its start
	for range jumps {
		pivot := lambda - w*ratio
		if pivot <= 0 {
			return false
		}
		ratio = forward / pivot
		logs += math.Log(ratio)
	}
	return lambda > w*ratio+math.Exp(logs+float64(1-rest)*math.Log(lambda))
}

// DelayLine is a chain in which each unit reads the one before. It has no cycle
// and so no spectral radius: that setting gives the weight of each link, as it
// does in a [Cycle].
type DelayLine struct{}

// Connect implements [Topology].
func (DelayLine) Connect(units int, _ *rand.Rand) (mat.Matrix, error) {
	return NewSparse(units, units, diagonal(units, 1, 1))
}

// Radius implements [Sized].
func (DelayLine) Radius(int) float64 { return 1 }

// DelayLineBack is a [DelayLine] in which each unit also reads the one after.
// A signal that travels along it gains about radius·(1 + Back)/(2·√Back) at
// each step, so a small Back needs a small radius.
type DelayLineBack struct {
	Back float64 `setting:"back" default:"0.5" above:"0" help:"a back link's weight, where a forward link's is 1"`
}

// Connect implements [Topology].
func (t DelayLineBack) Connect(units int, _ *rand.Rand) (mat.Matrix, error) {
	return NewSparse(units, units, append(diagonal(units, 1, 1), diagonal(units, -1, t.Back)...))
}

// Radius implements [Sized]. One unit has no links to scale.
func (t DelayLineBack) Radius(units int) float64 {
	return 2 * math.Sqrt(t.Back) * math.Cos(math.Pi/float64(max(units, 2)+1))
}

// SelfLoops is the identity matrix: each unit reads only itself.
type SelfLoops struct{}

// Connect implements [Topology].
func (SelfLoops) Connect(units int, _ *rand.Rand) (mat.Matrix, error) {
	return NewSparse(units, units, diagonal(units, 0, 1))
}
