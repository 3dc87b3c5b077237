package validation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

// A Splitter divides sequences into folds.
type Splitter interface {
	Split(sequences []Extent) ([]Fold, error)
}

// Extent is what a [Splitter] knows of a sequence.
type Extent struct {
	// Rows is how many of its first rows the folds may use. It may be 0.
	Rows int
	// Label is the sequence's targets, if it has one row of them.
	Label []float64
}

// Split calls a splitter and checks its folds. Each must have rows to train on
// and rows to test on, all within the sequences, and no row may serve as both.
func Split(splitter Splitter, sequences []Extent) (Folds, error) {
	if splitter == nil {
		return nil, errors.New("validation: there is no splitter")
	}
	folds, err := splitter.Split(slices.Clone(sequences))
	if err != nil {
		return nil, err
	}
	if len(folds) == 0 {
		return nil, errors.New("validation: the splitter made no folds")
	}
	for k, f := range folds {
		if err := f.check(sequences); err != nil {
			return nil, fmt.Errorf("%w, in fold %d", err, k)
		}
	}
	return folds, nil
}

// Folds is a [Splitter] whose folds are already made.
type Folds []Fold

// Split implements [Splitter].
func (f Folds) Split([]Extent) ([]Fold, error) { return f, nil }

// Tail cuts the end of each sequence into consecutive blocks. Each fold tests on
// one block and trains on all the rows before it.
type Tail struct {
	Folds int
	// Share is the part of each sequence that the blocks cover together.
	Share float64
	// MinRows lengthens shorter blocks, as long as they then cover at most half of
	// the sequence. A sequence too short for that is only trained on.
	MinRows int
}

// BlockRows returns the length of a sequence's blocks, or 0 if it is too short.
func (t Tail) BlockRows(rows int) int {
	if length := int(t.Share*float64(rows)) / max(t.Folds, 1); length >= t.MinRows {
		return length
	}
	if t.MinRows > rows/2/max(t.Folds, 1) {
		return 0
	}
	return t.MinRows
}

// Split implements [Splitter].
func (t Tail) Split(sequences []Extent) ([]Fold, error) {
	if t.Folds < 1 || !(t.Share > 0 && t.Share < 1) {
		return nil, fmt.Errorf("validation: %d folds over a share of %v; want at least 1, and a share between 0 and 1", t.Folds, t.Share)
	}
	folds := make([]Fold, t.Folds)
	for i, s := range sequences {
		length := t.BlockRows(s.Rows)
		for k := range folds {
			f, start := &folds[k], s.Rows-(t.Folds-k)*length
			f.Train, f.Test = appendRows(f.Train, i, 0, start), appendRows(f.Test, i, start, start+length)
		}
	}
	return folds, nil
}

// Blocks cuts each sequence at these increasing shares of its length. Each fold
// tests on the block between two cuts, and trains on the rows before and after
// it. The first row is never tested, since a forecast needs a row to start from.
type Blocks []float64

// Block returns the rows of a sequence that a fold tests on, which may be none.
func (cuts Blocks) Block(fold, rows int) graph.Span {
	end := int(cuts[fold+1] * float64(rows))
	return graph.Span{Start: min(max(int(cuts[fold]*float64(rows)), 1), end), End: end}
}

// Split implements [Splitter].
func (cuts Blocks) Split(sequences []Extent) ([]Fold, error) {
	if len(cuts) < 2 || !slices.IsSorted(cuts) || !(cuts[0] >= 0 && cuts[len(cuts)-1] <= 1) {
		return nil, fmt.Errorf("validation: the cuts are %v; want at least 2, increasing from 0 or more to 1 or less", cuts)
	}
	folds := make([]Fold, len(cuts)-1)
	for i, s := range sequences {
		for k := range folds {
			f, block := &folds[k], cuts.Block(k, s.Rows)
			f.Train = appendRows(appendRows(f.Train, i, 0, block.Start), i, block.End, s.Rows)
			f.Test = appendRows(f.Test, i, block.Start, block.End)
		}
	}
	return folds, nil
}

// Stratified deals whole sequences into folds in the order of their labels, so
// that each fold tests on its share of each class however the data is sorted.
type Stratified struct{ Folds int }

// Split implements [Splitter].
func (s Stratified) Split(sequences []Extent) ([]Fold, error) {
	order := slices.DeleteFunc(ByLabel(sequences), func(i int) bool { return sequences[i].Rows == 0 })
	if s.Folds < 2 || s.Folds > len(order) {
		return nil, fmt.Errorf("validation: %d folds of %d sequences; want at least 2, and a sequence for each", s.Folds, len(order))
	}
	folds := make([]Fold, s.Folds)
	for place, i := range order {
		for k := range folds {
			f := &folds[k]
			if k == place%s.Folds {
				f.Test = appendRows(f.Test, i, 0, sequences[i].Rows)
			} else {
				f.Train = appendRows(f.Train, i, 0, sequences[i].Rows)
			}
		}
	}
	return folds, nil
}

// ByLabel returns the indices of the sequences in the order of their labels.
// Every nth of them is a sample with a share of each class.
func ByLabel(sequences []Extent) []int {
	order := make([]int, len(sequences))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(sequences[a].Label, sequences[b].Label) })
	return order
}

// appendRows appends a window unless it would be empty.
func appendRows(windows []Window, sequence, start, end int) []Window {
	if start >= end {
		return windows
	}
	return append(windows, NewWindow(sequence, start, end))
}
