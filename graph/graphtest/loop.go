package graphtest

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
)

// recalls checks that a node that may close a loop knows each row before it reads one.
func (s *subject) recalls() error {
	node, _ := settings.Resolve(s.node) // build has checked it
	if delay, ok := node.(graph.Delayer); !ok || !delay.Delays() {
		return nil
	}
	recaller := s.traits().Recaller
	if recaller == nil {
		return errors.New("the node is a graph.Delayer, but its Op is not a graph.Recaller")
	}
	state, kernel := &graph.NodeState{Values: s.op.Init()}, s.op.Kernel()
	recalled, out := make([]float64, s.want.Cols), graph.NewBlock(1, s.want.Cols)
	for r := range rows {
		var in []graph.Block
		for _, input := range s.inputs {
			in = append(in, graph.Block{Rows: 1, Cols: input.Cols, Data: input.Row(r)})
		}
		state.Step = int64(r)
		recaller.Recall(state, recalled)
		if err := kernel(state, in, out); err != nil {
			return err
		}
		if !slices.Equal(recalled, out.Data) {
			return fmt.Errorf("row %d was recalled as %v, and is %v", r, recalled, out.Data)
		}
	}
	return nil
}

func (s *subject) sized() error {
	node, _ := settings.Resolve(s.node)
	if sized, ok := node.(graph.Sized); ok && sized.OutputWidth() != s.want.Cols {
		return fmt.Errorf("it gives %d, and the port has %d", sized.OutputWidth(), s.want.Cols)
	}
	return nil
}
