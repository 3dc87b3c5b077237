package validation

import (
	"fmt"
	"slices"
)

// A Splitter divides sequences into folds.
type Splitter interface {
	Split(sequences []Extent) ([]Fold, error)
}

// Extent is what a [Splitter] knows of a sequence.
type Extent struct {
	Rows int
	// Label is the sequence's targets, if it has one row of them.
	Label []float64
}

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

// Split implements [Splitter].
func (cuts Blocks) Split(sequences []Extent) ([]Fold, error) {
	if len(cuts) < 2 || !slices.IsSorted(cuts) || !(cuts[0] >= 0 && cuts[len(cuts)-1] <= 1) {
		return nil, fmt.Errorf("validation: the cuts are %v; want at least 2, increasing from 0 or more to 1 or less", cuts)
	}
	folds := make([]Fold, len(cuts)-1)
	for i, s := range sequences {
		for k := range folds {
			f, end := &folds[k], int(cuts[k+1]*float64(s.Rows))
			start := min(max(int(cuts[k]*float64(s.Rows)), 1), end)
			f.Train, f.Test = appendRows(appendRows(f.Train, i, 0, start), i, end, s.Rows), appendRows(f.Test, i, start, end)
		}
	}
	return folds, nil
}

// Stratified deals whole sequences into folds in the order of their labels, so
// that each fold tests on its share of each class however the data is sorted.
type Stratified struct{ Folds int }

// Split implements [Splitter].
func (s Stratified) Split(sequences []Extent) ([]Fold, error) {
	if s.Folds < 2 || s.Folds > len(sequences) {
		return nil, fmt.Errorf("validation: %d folds of %d sequences; want at least 2, and a sequence for each", s.Folds, len(sequences))
	}
	folds := make([]Fold, s.Folds)
	for place, i := range ByLabel(sequences) {
		for k := range folds {
			if f := &folds[k]; k == place%s.Folds {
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
