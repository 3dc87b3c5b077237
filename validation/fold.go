package validation

import (
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// Window is some consecutive rows of one sequence. Its first row is its origin.
type Window struct {
	Sequence int
	graph.Span
}

// NewWindow returns the rows of a sequence from start up to, but not including, end.
func NewWindow(sequence, start, end int) Window {
	return Window{sequence, graph.Span{Start: start, End: end}}
}

// Check returns an error unless the window has rows and lies within the data.
func (w Window) Check(sequences int, rows func(sequence int) int) error {
	if w.Sequence < 0 || w.Sequence >= sequences || w.Start < 0 || w.End <= w.Start || w.End > rows(w.Sequence) {
		return fmt.Errorf("validation: rows %d to %d of sequence %d are empty or outside the data", w.Start, w.End, w.Sequence)
	}
	return nil
}

// Fold is the rows of one fit, and the held-out rows that score it. In each
// list, the windows of a sequence stand together, in the order of time.
type Fold struct{ Train, Test []Window }

func (f Fold) check(sequences []Extent) error {
	if len(f.Train) == 0 || len(f.Test) == 0 {
		return fmt.Errorf("validation: %d training windows and %d test windows; want some of each", len(f.Train), len(f.Test))
	}
	trained := make([][]Window, len(sequences))
	for k, w := range slices.Concat(f.Train, f.Test) {
		if err := w.Check(len(sequences), func(i int) int { return sequences[i].Rows }); err != nil {
			return err
		}
		if k < len(f.Train) {
			trained[w.Sequence] = append(trained[w.Sequence], w)
		} else if slices.ContainsFunc(trained[w.Sequence], func(t Window) bool { return t.Start < w.End && w.Start < t.End }) {
			return fmt.Errorf("validation: some of the test rows %d to %d of sequence %d are also trained on", w.Start, w.End, w.Sequence)
		}
	}
	return nil
}

// BySequence groups the windows of a list that is ordered as a [Fold]'s are.
func BySequence(windows []Window) (groups [][]Window) {
	for len(windows) > 0 {
		count := slices.IndexFunc(windows, func(w Window) bool { return w.Sequence != windows[0].Sequence })
		if count < 0 {
			count = len(windows)
		}
		groups, windows = append(groups, windows[:count:count]), windows[count:]
	}
	return groups
}

// Spacing spreads windows of one length evenly over a block of rows.
type Spacing struct {
	Length, Count int
	// FromStart puts a single window at the start of the block and rounds origins
	// down. Otherwise it is at the end, and they are rounded up.
	FromStart bool
}

// Windows returns Count windows in order, or as many as have different origins.
func (s Spacing) Windows(block Window) (windows []Window) {
	room := block.Len() - s.Length
	count := min(s.Count, room+1)
	for k := range count {
		origin := block.Start + room - (count-1-k)*room/max(count-1, 1)
		if s.FromStart {
			origin = block.Start + k*room/max(count-1, 1)
		}
		windows = append(windows, NewWindow(block.Sequence, origin, origin+s.Length))
	}
	return windows
}
