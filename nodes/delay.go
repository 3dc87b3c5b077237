package nodes

import (
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/memory"
)

func init() { Register("delay", Delay{}) }

// Delay puts earlier rows side by side: x[t - lag] for each lag in turn. It
// may close a loop, unless it has a lag of 0 or Hold: it then reads a node that
// depends on it, which it names by a [graph.Ref].
type Delay struct {
	Lags []int `setting:"lags" default:"1" min:"0" max:"16777216" show:"true" help:"how many rows back each tap reads; 0 is the current row"`
	// Hold suits a signal far from zero, whose first differences would be jumps.
	Hold bool `setting:"hold" help:"take the rows before a sequence to equal its first, instead of zero"`
}

// Build implements [graph.Node].
func (n Delay) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	if err != nil {
		return nil, err
	}
	if len(n.Lags) == 0 {
		return nil, errors.New("has no lags")
	}
	op := &delayOp{lags: slices.Clone(n.Lags), hold: n.Hold, width: width, depth: slices.Max(n.Lags)}
	return op, memory.Check("the delay line", float64(op.depth)*float64(width))
}

// Delays implements [graph.Delayer].
func (n Delay) Delays() bool { return !n.Hold && !slices.Contains(n.Lags, 0) }

// delayOp keeps the last depth rows in a ring: row t is in slot t mod depth.
type delayOp struct {
	lags         []int
	hold         bool
	width, depth int
}

func (op *delayOp) Port() graph.Port     { return graph.Port{Width: op.width * len(op.lags)} }
func (op *delayOp) Init() []float64      { return make([]float64, op.width*op.depth) }
func (op *delayOp) Kernel() graph.Kernel { return op.run }

// Lag implements [graph.Lagged].
func (op *delayOp) Lag() int { return op.depth }

// Recall implements [graph.Recaller].
func (op *delayOp) Recall(s *graph.NodeState, out []float64) {
	ring := graph.Block{Rows: op.depth, Cols: op.width, Data: s.Values}
	for _, lag := range op.lags {
		slot := (s.Step + int64(op.depth-lag)) % int64(op.depth)
		out = out[copy(out, ring.Row(int(slot))):]
	}
}

func (op *delayOp) run(s *graph.NodeState, in []graph.Block, out graph.Block) error {
	ring, slot := graph.Block{Rows: op.depth, Cols: op.width, Data: s.Values}, int(s.Step%int64(max(op.depth, 1)))
	for r := 0; op.hold && s.Step == 0 && out.Rows > 0 && r < op.depth; r++ {
		copy(ring.Row(r), in[0].Row(0))
	}
	width, x, y := op.width, in[0].Data, out.Data
	for r := range out.Rows {
		for _, lag := range op.lags {
			source, at := x, (r-lag)*width
			if at < 0 { // the row came before this block
				if source, at = ring.Data, at+slot*width; at < 0 {
					at += len(source)
				}
			}
			y[0] = source[at]
			if width > 1 { // a call to copy would cost more than one value
				copy(y, source[at:at+width])
			}
			y = y[width:]
		}
	}
	if kept := min(out.Rows, op.depth); kept > 0 {
		x = x[(out.Rows-kept)*width:]
		copy(ring.Data, x[copy(ring.Data[(slot+out.Rows-kept)%op.depth*width:], x):])
	}
	return nil
}
