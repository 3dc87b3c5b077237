package nodes

import (
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/nodes/weights"
)

func init() { Register("oscillators", Oscillators{}) }

// Oscillators is a linear reservoir of damped oscillators that are not coupled. Each
// unit is a complex number z, whose real part is its output:
//
//	u = Win·[x[t], x[t] - x[t-1]]
//	z = pole·z + gain·u,  pole = exp((2πi - 1/decay)/period)
//
// So each unit filters the input with a short wave, and its gain sets that wave's
// phase at random. Periods and decays are spread evenly in their logarithms. A unit
// reads either the values or the changes of a few columns. The first row's change is 0.
type Oscillators struct {
	Units     int      `setting:"units" default:"500" min:"1" max:"16777216" show:"true" help:"number of oscillators"`
	MinPeriod float64  `setting:"min_period" default:"2.5" min:"2" help:"the shortest period, in rows"`
	MaxPeriod float64  `setting:"max_period" default:"200" min:"2" max:"1e9" show:"true" help:"the longest period, in rows; about the length of a sequence"`
	MinDecay  float64  `setting:"min_decay" default:"0.2" above:"0" help:"the shortest time in which a unit fades by a factor of e, in its own periods"`
	MaxDecay  float64  `setting:"max_decay" default:"3" above:"0" max:"1e6" help:"the longest such time"`
	Changes   *float64 `setting:"changes" default:"0.7" min:"0" max:"1" help:"share of the units that read the input's changes"`
	Columns   int      `setting:"columns" default:"8" min:"1" help:"the most input columns that one unit reads"`
}

// Build implements [graph.Node].
func (n Oscillators) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	switch {
	case err != nil:
		return nil, err
	case n.MinPeriod > n.MaxPeriod:
		return nil, fmt.Errorf("has min_period %v above max_period %v", n.MinPeriod, n.MaxPeriod)
	case n.MinDecay > n.MaxDecay:
		return nil, fmt.Errorf("has min_decay %v above max_decay %v", n.MinDecay, n.MaxDecay)
	}
	if err := memory.Check("the oscillators", float64(n.Units)*float64(8+3*min(n.Columns, width))); err != nil {
		return nil, err
	}
	input, err := n.drawInput(width, seed.Rand("input"))
	if err != nil {
		return nil, err
	}
	constants, rng := mat.NewDense(4, n.Units, linalg.Aligned(4*n.Units)), seed.Rand("poles")
	for i := range n.Units {
		period, decay := logUniform(rng, n.MinPeriod, n.MaxPeriod), logUniform(rng, n.MinDecay, n.MaxDecay)
		pole := cmplx.Exp(complex(-1/decay, 2*math.Pi) / complex(period, 0))
		gain := cmplx.Rect(1-cmplx.Abs(pole), 2*math.Pi*rng.Float64()) // |z| stays within the largest |u|
		constants.SetCol(i, []float64{real(pole), imag(pole), real(gain), imag(gain)})
	}
	return &oscillatorsOp{n.Units, width, linalg.NewOperator(input), constants}, nil
}

func logUniform(rng *rand.Rand, low, high float64) float64 {
	return low * math.Exp(rng.Float64()*math.Log(high/low))
}

// drawInput gives each unit normal weights on some neighbouring places of a
// shuffled list of the columns, so that every column is read about equally often.
func (n Oscillators) drawInput(width int, rng *rand.Rand) (mat.Matrix, error) {
	var entries []weights.Entry
	var unread []int
	for unit := range n.Units {
		first := 0
		if float64(unit)+0.5 < *n.Changes*float64(n.Units) {
			first = width
		}
		count := int(logUniform(rng, 1, float64(min(n.Columns, width)+1)))
		if len(unread) < count {
			unread = rng.Perm(width)
		}
		for _, column := range unread[:count] {
			entries = append(entries, weights.Entry{Row: unit, Col: first + column, Value: rng.NormFloat64() / math.Sqrt(float64(count))})
		}
		unread = unread[count:]
	}
	return weights.NewSparse(n.Units, 2*width, entries)
}

// Restore implements [graph.Restorer].
func (n Oscillators) Restore(in []graph.Port, _ graph.Seed, saved graph.Weights) (graph.Op, error) {
	width, badInput := inputWidth(in)
	if err := errors.Join(badInput, linalg.Check("input", saved["input"], n.Units, 2*width),
		linalg.Check("poles", saved["poles"], 2, n.Units), linalg.Check("gains", saved["gains"], 2, n.Units)); err != nil {
		return nil, err
	}
	constants := mat.NewDense(4, n.Units, linalg.Aligned(4*n.Units))
	constants.Stack(saved["poles"], saved["gains"])
	return &oscillatorsOp{n.Units, width, linalg.NewOperator(saved["input"]), constants}, nil
}

// oscillatorsOp has as its state the real parts, the imaginary parts, and the last input row.
type oscillatorsOp struct {
	units, columns int
	input          *linalg.Operator
	constants      *mat.Dense // as [simd.Oscillate] takes them
}

// minDrive is added to every drive. Without one, a unit would fade into the
// subnormal numbers, which are slow.
const minDrive = 1e-100

func (op *oscillatorsOp) Port() graph.Port { return graph.Port{Width: op.units} }
func (op *oscillatorsOp) Init() []float64  { return make([]float64, 2*op.units+op.columns) }

func (op *oscillatorsOp) Weights() graph.Weights {
	return graph.Weights{"input": op.input.Matrix(), "poles": op.constants.Slice(0, 2, 0, op.units), "gains": op.constants.Slice(2, 4, 0, op.units)}
}

func (op *oscillatorsOp) Kernel() graph.Kernel {
	least, both := slices.Repeat([]float64{minDrive}, op.units), make([]float64, 2*op.columns)
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		z, previous := s.Values[:2*op.units], s.Values[2*op.units:]
		if s.Step == 0 {
			copy(previous, in[0].Data)
		}
		for r := range out.Rows {
			for c, x := range in[0].Row(r) {
				both[c], both[op.columns+c], previous[c] = x, x-previous[c], x
			}
			op.input.Apply(out.Row(r), least, both)
		}
		simd.Oscillate(out.Data, z, op.constants.RawMatrix().Data)
		return nil
	}
}
