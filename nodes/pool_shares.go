package nodes

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

func init() { Register("pool_shares", PoolShares{}) }

// PoolShares sums up a sequence by the share of its rows in which a column is above
// a threshold, as MiniRocket does (Dempster et al., 2021). Each column has several
// thresholds, at random quantiles of its training rows. The output has every column's
// share above its lowest threshold, then above its second, and so on. See [PoolLast].
type PoolShares struct {
	Thresholds int `setting:"thresholds" default:"8" min:"1" max:"1024" show:"true" help:"thresholds for each column"`
}

// Build implements [graph.Node].
func (n PoolShares) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	return &sharesOp{perColumn: n.Thresholds, width: width, seed: seed}, memory.Check("the thresholds", rowsPerThreshold*float64(n.Thresholds)*float64(width))
}

// Restore implements [graph.Restorer].
func (n PoolShares) Restore(in []graph.Port, seed graph.Seed, weights graph.Weights) (graph.Op, error) {
	width, badInput := inputWidth(in)
	if err := errors.Join(badInput, linalg.Check("thresholds", weights["thresholds"], n.Thresholds, width)); err != nil {
		return nil, err
	}
	op := &sharesOp{n.Thresholds, width, seed, linalg.Aligned(n.Thresholds * width)}
	mat.NewDense(op.perColumn, width, op.thresholds).Copy(weights["thresholds"])
	return op, nil
}

// sharesOp has as its state the count of rows above each threshold.
type sharesOp struct {
	perColumn, width int
	seed             graph.Seed
	thresholds       []float64 // perColumn × width; nil until fitted
}

func (op *sharesOp) Port() graph.Port     { return graph.Port{Width: op.perColumn * op.width, AtEnd: true} }
func (op *sharesOp) Init() []float64      { return make([]float64, op.perColumn*op.width) }
func (op *sharesOp) Variables() int       { return 0 }
func (op *sharesOp) Lesson() graph.Lesson { return graph.FromInputs }
func (op *sharesOp) Fitted() bool         { return op.thresholds != nil }

func (op *sharesOp) Weights() graph.Weights {
	if !op.Fitted() {
		return nil
	}
	return graph.Weights{"thresholds": mat.NewDense(op.perColumn, op.width, op.thresholds)}
}

func (op *sharesOp) Absorb(s *graph.NodeState, in []graph.Block) {
	simd.CountAbove(s.Values, op.thresholds, in[0].Data, op.width)
}

func (op *sharesOp) Kernel() graph.Kernel {
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		for r := range out.Rows {
			simd.CountAbove(s.Values, op.thresholds, in[0].Row(r), op.width)
			floats.ScaleTo(out.Row(r), 1/float64(s.Step+int64(r)+1), s.Values)
		}
		return nil
	}
}

// rowsPerThreshold sets the size of the sample of rows that the thresholds come from.
const rowsPerThreshold = 32

func (op *sharesOp) Accumulator() (graph.Accumulator, error) {
	return &rowSample{op: op, rng: op.seed.Rand("thresholds"), kept: graph.NewBlock(rowsPerThreshold*op.perColumn, op.width)}, nil
}

// rowSample keeps a uniform sample of the rows that it is given (Vitter's algorithm R).
type rowSample struct {
	op   *sharesOp
	rng  *rand.Rand
	kept graph.Block
	seen int
}

func (s *rowSample) Add(x, _ mat.Matrix, weights []float64) error {
	rows := linalg.Raw(x)
	for r, weight := range weights {
		if weight == 0 {
			continue
		}
		place := s.seen
		s.seen++
		if place >= s.kept.Rows {
			place = s.rng.IntN(s.seen)
		}
		if place < s.kept.Rows {
			copy(s.kept.Row(place), linalg.Row(rows, r))
		}
	}
	return nil
}

// Finish sorts a few random values of each column, and takes a threshold from each
// equal part of them.
func (s *rowSample) Finish(context.Context) (graph.Op, error) {
	const (
		part = 3
		// A threshold is raised by this share of its column's size. Otherwise a row
		// that equals it, as in a flat stretch, would count or not by its rounding.
		margin = 1e-9
	)
	if s.seen == 0 {
		return nil, errors.New("has no rows to take its thresholds from")
	}
	op, rows := *s.op, min(s.seen, s.kept.Rows)
	op.thresholds = linalg.Aligned(op.perColumn * op.width)
	values := make([]float64, part*op.perColumn)
	for c := range op.width {
		for k := range values {
			values[k] = s.kept.Row(s.rng.IntN(rows))[c]
		}
		slices.Sort(values)
		size := max(math.Abs(values[0]), math.Abs(values[len(values)-1]))
		for k := range op.perColumn {
			op.thresholds[k*op.width+c] = values[k*part+s.rng.IntN(part)] + margin*size
		}
	}
	return &op, nil
}
