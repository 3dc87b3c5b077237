package weights

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
)

func init() {
	RegisterTopology("band", Band{})
	RegisterTopology("block_diagonal", BlockDiagonal{})
	RegisterTopology("orthogonal", Orthogonal{})
}

// Band lets each unit of a line read itself and its neighbours, with weights
// uniform in [-1, 1].
type Band struct {
	Neighbours int `setting:"neighbours" default:"5" min:"1" help:"units read on each side"`
}

// Connect implements [Topology].
func (t Band) Connect(units int, rng *rand.Rand) (mat.Matrix, error) {
	side := min(t.Neighbours, units)
	return connectRuns(units, 2*side+1, rng, func(row int) int { return row - side })
}

// BlockDiagonal is many small dense reservoirs side by side, with weights
// uniform in [-1, 1]. The last takes the units that are left.
type BlockDiagonal struct {
	Size int `setting:"size" default:"10" min:"1" help:"units in a block"`
}

// Connect implements [Topology].
func (t BlockDiagonal) Connect(units int, rng *rand.Rand) (mat.Matrix, error) {
	size := min(t.Size, units)
	return connectRuns(units, size, rng, func(row int) int { return row - row%size })
}

// connectRuns lets each unit read a run of consecutive units, which starts at first(row). The
// run is cut off at the ends of the reservoir.
func connectRuns(units, length int, rng *rand.Rand, first func(row int) int) (mat.Matrix, error) {
	if err := checkSize(units, min(length, units)); err != nil {
		return nil, err
	}
	var entries []Entry
	for row := range units {
		for col := max(first(row), 0); col < min(first(row)+length, units); col++ {
			entries = append(entries, Entry{row, col, uniform(rng)})
		}
	}
	return NewSparse(units, units, entries)
}

// Orthogonal is a random matrix that keeps the length of every state, so all of
// its eigenvalues have one modulus. It is sparse: uniformly random orthogonal
// blocks, with the rows and the columns shuffled apart. With as many
// connections as units it is uniform over all orthogonal matrices.
type Orthogonal struct {
	Connections int `setting:"connections" default:"10" min:"1" help:"the most units that each unit reads"`
}

// Connect implements [Topology].
func (t Orthogonal) Connect(units int, rng *rand.Rand) (mat.Matrix, error) {
	size := min(t.Connections, units)
	if err := checkSize(units, size); err != nil {
		return nil, err
	}
	var entries []Entry
	rows, cols := rng.Perm(units), rng.Perm(units)
	for blocks := (units + size - 1) / size; blocks > 0; blocks-- {
		n := len(rows) / blocks
		for k, v := range haar(n, rng) {
			entries = append(entries, Entry{rows[k/n], cols[k%n], v})
		}
		rows, cols = rows[n:], cols[n:]
	}
	return NewSparse(units, units, entries)
}

// Radius implements [Sized].
func (Orthogonal) Radius(int) float64 { return 1 }

// haar returns a uniformly random n×n orthogonal matrix: Gaussian rows, made
// orthonormal.
func haar(n int, rng *rand.Rand) []float64 {
	q := make([]float64, n*n)
	for r := range n {
		row := q[r*n : (r+1)*n]
		for i := range row {
			row[i] = rng.NormFloat64()
		}
		linalg.Orthogonalise(row, q, n, r)
		linalg.Normalise(row)
	}
	return q
}
