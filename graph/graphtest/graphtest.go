// Package graphtest checks that a node keeps the contracts that the scheduler
// relies on. Every built-in node passes it, and yours should too:
//
//	func TestMyNode(t *testing.T) { graphtest.Check(t, MyNode{}, 3) }
package graphtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Check builds node on inputs of the given widths, fits it if it learns, runs
// it on numbers between 0.1 and 0.9, and fails the test for each broken contract.
func Check(t testing.TB, node graph.Node, widths ...int) {
	t.Helper()
	if err := Verify(node, widths...); err != nil {
		t.Errorf("%T: %v", node, err)
	}
}

// Verify is [Check] outside a test. It must not run beside other goroutines
// that allocate.
func Verify(node graph.Node, widths ...int) error {
	s := &subject{node: node}
	for k, width := range widths {
		s.ports, s.inputs = append(s.ports, graph.Port{Width: width}), append(s.inputs, noise(k, width))
	}
	var err error
	if s.op, err = s.build(); err != nil {
		return err
	}
	if s.want, err = s.run(s.op, s.op.Kernel(), rows); err != nil {
		return err
	}
	var errs []error
	for _, contract := range []struct {
		name  string
		check func() error
	}{
		{"the same seed gives the same node", s.repeats},
		{"any split into blocks gives the same rows", s.splits},
		{"a kernel keeps nothing of a sequence", s.interleaves},
		{"a batch kernel agrees with the kernel", s.batches},
		{"Recall foretells the kernel", s.recalls},
		{"OutputWidth is the port's width", s.sized},
		{"Absorb agrees with the kernel", s.absorbs},
		{"an Op is safe to share", s.shares},
		{"a step does not allocate", s.allocates},
		{"saved weights restore the node", s.restores},
		{"Invert undoes the kernel", s.inverts},
		{"wrong wiring is an error, not a panic", s.refuses},
	} {
		if err := contract.check(); err != nil {
			errs = append(errs, fmt.Errorf("broken contract (%s): %w", contract.name, err))
		}
	}
	return errors.Join(errs...)
}

const (
	rows     = 61
	seed     = graph.Seed(7)
	rounding = 1e-9
)

type subject struct {
	node   graph.Node
	ports  []graph.Port
	inputs []graph.Block
	op     graph.Op
	want   graph.Block // the output in one block
}

func noise(stream, width int) graph.Block {
	b, rng := graph.NewBlock(rows, width), seed.Rand(fmt.Sprint(stream))
	for i := range b.Data {
		b.Data[i] = 0.1 + 0.8*rng.Float64()
	}
	return b
}

func (s *subject) build() (graph.Op, error) {
	op, err := graph.Build(s.node, s.ports, seed)
	if err != nil || op == nil {
		return op, err
	}
	traits, err := graph.ReadTraits(graph.Built{Op: op})
	if err != nil || traits.Learner == nil || traits.Learner.Fitted() {
		return op, err
	}
	learner, wrap := graph.Innermost[graph.Learner](op)
	accumulator, err := learner.Accumulator()
	if err != nil {
		return nil, err
	}
	if err := accumulator.Add(s.inputs[0].Dense(), noise(-1, op.Port().Width).Dense(), slices.Repeat([]float64{1}, rows)); err != nil {
		return nil, err
	}
	fitted, err := accumulator.Finish(context.Background())
	return wrap(fitted), err
}

func (s *subject) traits() graph.Traits {
	traits, _ := graph.ReadTraits(graph.Built{Op: s.op}) // build has checked them
	return traits
}

// advance runs the next count rows from a state, with training noise on, and
// writes them to their place in out.
func (s *subject) advance(kernel graph.Kernel, state *graph.NodeState, count int, out graph.Block) error {
	part := func(b graph.Block) graph.Block { return b.Slice(int(state.Step), int(state.Step)+count) }
	var in []graph.Block
	for _, b := range s.inputs {
		b = part(b)
		in = append(in, graph.Block{Rows: count, Cols: b.Cols, Data: slices.Clone(b.Data)})
	}
	view := *state
	if err := kernel(&view, in, part(out)); err != nil {
		return err
	}
	for k, b := range s.inputs {
		if !slices.Equal(in[k].Data, part(b).Data) {
			return fmt.Errorf("the kernel changed input %d", k)
		}
	}
	if at := simd.NonFinite(part(out).Data); at >= 0 {
		return fmt.Errorf("the kernel left output column %d unwritten or not finite", at%out.Cols)
	}
	state.Step += int64(count)
	return nil
}

func start(op graph.Op) (*graph.NodeState, graph.Block) {
	width := op.Port().Width
	return &graph.NodeState{Values: slices.Clone(op.Init()), Training: true},
		graph.Block{Rows: rows, Cols: width, Data: slices.Repeat([]float64{math.NaN()}, rows*width)}
}

// run goes through the inputs in blocks of one size.
func (s *subject) run(op graph.Op, kernel graph.Kernel, size int) (graph.Block, error) {
	state, out := start(op)
	for state.Step < rows {
		if err := s.advance(kernel, state, min(size, rows-int(state.Step)), out); err != nil {
			return out, err
		}
	}
	return out, nil
}

func (s *subject) reproduces(op graph.Op, size int, tolerance float64) error {
	got, err := s.run(op, op.Kernel(), size)
	if err != nil {
		return err
	}
	return compare(s.want, got, tolerance)
}

func compare(want, got graph.Block, tolerance float64) error {
	if got.Cols != want.Cols {
		return fmt.Errorf("the width is %d; want %d", got.Cols, want.Cols)
	}
	for i, w := range want.Data {
		if !(math.Abs(got.Data[i]-w) <= tolerance*(1+math.Abs(w))) {
			return fmt.Errorf("row %d, column %d is %v; want %v", i/want.Cols, i%want.Cols, got.Data[i], w)
		}
	}
	return nil
}

func (s *subject) repeats() error {
	op, err := s.build()
	if err != nil {
		return err
	}
	return s.reproduces(op, rows, 0)
}

func (s *subject) splits() error {
	return errors.Join(s.reproduces(s.op, 1, rounding), s.reproduces(s.op, 13, rounding))
}

// interleaves gives one kernel two sequences in turns, the second a row behind.
func (s *subject) interleaves() error {
	kernel := s.op.Kernel()
	first, firstOut := start(s.op)
	second, secondOut := start(s.op)
	err := s.advance(kernel, first, 1, firstOut)
	for err == nil && second.Step < rows {
		if first.Step < rows {
			err = s.advance(kernel, first, 1, firstOut)
		}
		err = errors.Join(err, s.advance(kernel, second, 1, secondOut))
	}
	if err != nil {
		return err
	}
	return errors.Join(compare(s.want, firstOut, rounding), compare(s.want, secondOut, rounding))
}

// batches runs ragged prefixes of the inputs together, then each one's rest alone.
func (s *subject) batches() error {
	batcher := s.traits().Batcher
	if batcher == nil {
		return nil
	}
	calls := make([]graph.Call, graph.MaxCalls)
	for k := range calls {
		state, out := start(s.op)
		calls[k] = graph.Call{State: state, Out: out.Resized(1 + 7*k)}
		for _, b := range s.inputs {
			calls[k].In = append(calls[k].In, b.Resized(1+7*k))
		}
	}
	batcher.BatchKernel()(calls)
	for _, call := range calls {
		call.State.Step = int64(call.Out.Rows)
		whole := call.Out.Resized(rows)
		if err := errors.Join(s.advance(s.op.Kernel(), call.State, rows-call.Out.Rows, whole), compare(s.want, whole, rounding)); err != nil {
			return err
		}
	}
	return nil
}

// absorbs takes all rows but the last by Absorb, and that one by the kernel.
func (s *subject) absorbs() error {
	absorber := s.traits().Absorber
	if absorber == nil {
		return nil
	}
	state, out := start(s.op)
	var in []graph.Block
	for _, b := range s.inputs {
		in = append(in, b.Resized(rows-1))
	}
	absorber.Absorb(state, in)
	state.Step = rows - 1
	copy(out.Data, s.want.Resized(rows-1).Data)
	return errors.Join(s.advance(s.op.Kernel(), state, 1, out), compare(s.want, out, rounding))
}

func (s *subject) shares() error {
	errs := make([]error, 4)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = s.reproduces(s.op, rows, 0) })
	}
	group.Wait()
	return errors.Join(errs...)
}

func (s *subject) allocates() (err error) {
	kernel := s.op.Kernel()
	state, out := start(s.op)
	var in []graph.Block
	for _, b := range s.inputs {
		in = append(in, b.Resized(1))
	}
	count := testing.AllocsPerRun(20, func() {
		if failure := kernel(state, in, out.Resized(1)); failure != nil {
			err = failure
		}
		state.Step++
	})
	if count > 0 {
		return fmt.Errorf("%v allocations in each step", count)
	}
	return err
}

func (s *subject) restores() error {
	weighted := s.traits().Weighted
	if weighted == nil {
		if s.traits().Learner != nil {
			return errors.New("a Learner must be Weighted")
		}
		return nil
	}
	op, err := graph.Saved{Settings: s.node, Seed: seed, Weights: weighted.Weights()}.Build(s.ports, 0)
	if err != nil {
		return err
	}
	return s.reproduces(op, rows, 0)
}

// inverts takes the first input as the one that comes from a readout.
func (s *subject) inverts() error {
	inverter := s.traits().Inverter
	if inverter == nil {
		return nil
	}
	inverted := *s
	inverted.inputs = slices.Clone(s.inputs)
	inverted.inputs[0] = graph.NewBlock(rows, s.ports[0].Width)
	inverter.Invert(inverted.inputs[0], 0, s.want, append([]graph.Block{{}}, s.inputs[1:]...))
	return inverted.reproduces(s.op, rows, rounding)
}

func (s *subject) refuses() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("Build panicked: %v", p) //nolint:staticcheck // Build is a method's name.
		}
	}()
	_, _ = graph.Build(s.node, nil, seed)
	_, _ = graph.Build(s.node, append(slices.Clone(s.ports), graph.Port{Width: 2}), seed)
	return nil
}
