package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// fold is the data of one fit, and the windows that score it.
type fold struct {
	training trainers.Sequences
	windows  []validation.Window
}

// folds returns the search's folds, and that of the holdout.
func (s Scoring) folds(data trainers.Sequences) (search []fold, holdout fold, err error) {
	searched, held := s.holdOut(data)
	splitter, err := s.splitter(data, searched)
	if err != nil {
		return nil, holdout, err
	}
	folds, err := validation.Split(splitter, searched)
	if err != nil {
		return nil, holdout, fmt.Errorf("sweep: %w", err)
	}
	for k, f := range folds {
		search = append(search, s.newFold(data, f))
		if search[k].windows == nil {
			return nil, holdout, fmt.Errorf("sweep: fold %d leaves nothing to score; it needs a test of at least %d rows", k, max(s.Horizon, 1))
		}
	}
	holdout = s.newFold(data, held)
	if s.Holdout > 0 && holdout.windows == nil {
		err = fmt.Errorf("sweep: the holdout %v leaves nothing to score; it needs at least %d rows", s.Holdout, max(s.Horizon, 1))
	}
	return search, holdout, err
}

// holdOut returns what the search may use of each sequence, and the fold that
// trains on all of that and tests on the rest. Labelled sequences are held out
// whole, evenly in the order of their labels. Of others, the ends are held out.
func (s Scoring) holdOut(data trainers.Sequences) (searched []validation.Extent, held validation.Fold) {
	byLabel, count := labelled(data), s.searched(len(data))
	searched = make([]validation.Extent, len(data))
	for i := 0; byLabel && i < len(data); i++ {
		searched[i].Label = label(data[i])
	}
	for k, i := range validation.ByLabel(searched) {
		rows := linalg.Rows(data[i].Inputs)
		cut := s.searched(rows)
		if byLabel {
			cut = rows * ((k+1)*count/len(data) - k*count/len(data))
		}
		searched[i].Rows = cut
		if cut > 0 {
			held.Train = append(held.Train, validation.NewWindow(i, 0, cut))
		}
		if cut < rows && (cut > 0 || byLabel) {
			held.Test = append(held.Test, validation.NewWindow(i, cut, rows))
		}
	}
	return searched, held
}

// splitter returns the user's splitter, or else the default one for the data.
func (s Scoring) splitter(data trainers.Sequences, searched []validation.Extent) (validation.Splitter, error) {
	longest, count := longestRows(searched), s.searched(len(data))
	switch {
	case s.Splitter != nil:
		return s.Splitter, nil
	case labelled(data) && (s.Folds < 2 || count < 2*s.Folds || s.Holdout > 0 && count == len(data)):
		return nil, fmt.Errorf("sweep: %d labelled sequences to search on and %d held out, in %d folds; want at least 2 folds of 2, and one in any holdout",
			count, len(data)-count, s.Folds)
	case labelled(data):
		return validation.Stratified{Folds: s.Folds}, nil
	case s.tail(data).BlockRows(longest) > 0:
		return s.tail(data), nil
	case s.closedLoop(data):
		return nil, fmt.Errorf("sweep: the longest sequence has %d rows to search on; with a horizon of %d and %d folds it needs %.0f",
			longest, s.Horizon, s.Folds, 2*float64(s.Horizon)*float64(s.Folds))
	}
	return nil, fmt.Errorf("sweep: the longest sequence has %d rows to search on, which is too few for %d folds", longest, s.Folds)
}

func longestRows(sequences []validation.Extent) int {
	return slices.MaxFunc(sequences, func(a, b validation.Extent) int { return a.Rows - b.Rows }).Rows
}

// newFold makes a sequence of each training window, and places the scored
// windows within the test ones.
func (s Scoring) newFold(data trainers.Sequences, split validation.Fold) (f fold) {
	byLabel := labelled(data)
	for _, w := range split.Train {
		sequence := data[w.Sequence]
		if !byLabel {
			sequence = cutSequence(sequence, w.Span)
		}
		f.training = append(f.training, sequence)
	}
	for _, w := range split.Test {
		if byLabel {
			f.windows = append(f.windows, validation.NewWindow(w.Sequence, w.End-1, w.End))
			continue
		}
		w.Start = max(w.Start, 1) // an estimate needs a row to start from
		spacing := validation.Spacing{Length: max(w.Len(), 1), Count: 1, FromStart: true}
		if s.closedLoop(data) {
			spacing.Length, spacing.Count = s.Horizon, cmp.Or(s.Origins, min(max(8, w.Len()/s.Horizon), 100))
		}
		f.windows = append(f.windows, spacing.Windows(w)...)
	}
	return f
}

func cutSequence(s trainers.Sequence, rows graph.Span) trainers.Sequence {
	part := trainers.Sequence{Inputs: rowsOf(s.Inputs, rows), Targets: maps.Clone(s.Targets)}
	for name, target := range s.Targets {
		part.Targets[name] = rowsOf(target, rows)
	}
	if s.Weights != nil {
		part.Weights = s.Weights[rows.Start:rows.End]
	}
	return part
}

func rowsOf(m mat.Matrix, rows graph.Span) *mat.Dense {
	raw := linalg.Raw(m)
	return linalg.Dense(linalg.View(raw, rows.Start, 0, rows.Len(), raw.Cols))
}
