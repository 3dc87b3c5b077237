package trainers

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
	"github.com/tarn-rc/tarn/validation"
)

const (
	maxWindows = 24
	// maxOpenWindow bounds the rows that open-loop validation holds in memory.
	maxOpenWindow = 1000
	// maxHeldValues bounds the memory of the sequences that are held out whole.
	maxHeldValues = 1 << 22
)

// holdout is the last fifth of some sequences, or a fifth of the sequences, and
// windows within that on which to score a model. Its heads are the pairing's taps.
type holdout struct {
	*Pairing
	cuts    map[int]int // by sequence, the first held-out row
	windows []window
	horizon int       // the longest window
	closed  bool      // the windows are forecasts
	scales  []float64 // the deviation of each column of the truth
	scorer  *validation.Scorer
}

// window is a copy of some rows to estimate, after enough rows to warm a fresh state.
type window struct {
	validation.Window      // all of those rows
	origin            int  // the first of them that is scored, counted from Start
	last              bool // it ends at the last usable row of its sequence
	table, truth      graph.Block
}

// before returns the rows of a sequence that are not held out.
func (h *holdout) before(sequence int) graph.Span {
	if cut, ok := h.cuts[sequence]; ok {
		return graph.Span{End: cut}
	}
	return graph.Span{End: math.MaxInt}
}

// after returns the rows of a sequence that are held out.
func (h *holdout) after(sequence int) graph.Span {
	return graph.Span{Start: h.before(sequence).End, End: math.MaxInt}
}

// scoredRows counts the rows of the windows that are compared with the truth.
func (h *holdout) scoredRows() (rows int) {
	for _, w := range h.windows {
		rows += w.Len() - w.origin
	}
	return rows
}

// holdOut chooses the rows to hold out, and reads the windows among them.
func (f *fit) holdOut(ctx context.Context) (h *holdout, err error) {
	h = &holdout{Pairing: newPairing(f.model.Plan(), f.routing), cuts: map[int]int{}}
	if h.AtEnd() {
		err = h.holdSequences(ctx, f)
	} else {
		h.closed, err = h.Pass.Aligned, h.holdTails(f)
	}
	if err != nil {
		return nil, err
	}
	if err := h.load(ctx, f.data); err != nil {
		return nil, err
	}
	excerpts, truths := make([]validation.Excerpt, len(h.windows)), make([]mat.Matrix, len(h.windows))
	for k, w := range h.windows {
		excerpts[k], truths[k] = validation.Excerpt{Table: w.table.Dense(), Origin: w.origin, Sequence: w.Sequence}, w.truth.Dense()
	}
	h.scales = errorScales(truths)
	h.scorer, err = validation.NewExcerptScorer(validation.Options{Pass: h.Pass, ClosedLoop: h.closed}, excerpts)
	return h, err
}

// holdTails holds out the last fifth of the usable rows of some sequences, and
// spreads windows evenly over them.
func (h *holdout) holdTails(f *fit) error {
	var tails []validation.Window
	for i, e := range f.data.extents {
		end := min(e.end, e.targetEnd)
		if held := (validation.Tail{Folds: 1, Share: 0.2}).BlockRows(end - e.leading - f.washout(i)); held > 0 {
			tails = append(tails, validation.NewWindow(i, end-held, end))
		}
	}
	if len(tails) == 0 {
		return errors.New("trainers: choosing a penalty needs a sequence with 5 rows that have targets, after its washout; give more rows or a penalty")
	}
	chosen := min(len(tails), maxWindows)
	for k := range chosen {
		tail, count := tails[k*len(tails)/chosen], maxWindows/chosen
		i, length := tail.Sequence, min(maxOpenWindow, (tail.Len()+count-1)/count)
		if h.Pass.Aligned {
			length = min(f.options.Horizon, (tail.Len()+1)/2)
		}
		h.cuts[i], h.horizon = tail.Start, max(h.horizon, length)
		for _, w := range (validation.Spacing{Length: length, Count: count}).Windows(tail) {
			start := max(f.data.extents[i].leading, w.Start-max(f.washout(i), maxWashout)-1)
			h.windows = append(h.windows, window{Window: validation.NewWindow(i, start, w.End), origin: w.Start - start, last: w.End == tail.End})
		}
	}
	return nil
}

// holdSequences holds out every fifth sequence in the order of their labels,
// for heads that are read at the end.
func (h *holdout) holdSequences(ctx context.Context, f *fit) error {
	sequences := make([]validation.Extent, len(f.data.extents))
	for p, err := range f.data.pieces(ctx) {
		if err != nil {
			return err
		}
		if e := f.data.extents[p.sequence]; p.inputs.Rows > 0 && p.start+p.inputs.Rows == e.rows && e.leading < e.rows {
			if sequences[p.sequence].Label, err = h.label(p); err != nil {
				return err
			}
		}
	}
	labelled := slices.DeleteFunc(validation.ByLabel(sequences), func(i int) bool { return sequences[i].Label == nil })
	if len(labelled) < 5 {
		return fmt.Errorf("trainers: choosing a penalty needs 5 sequences with targets, and there are %d; give more or a penalty", len(labelled))
	}
	values := f.data.rows * (h.plan.InputWidth + h.plan.Width(h.Pass.Taps...))
	every := min(max(5, values/maxHeldValues), len(labelled))
	for k := every / 2; k < len(labelled); k += every {
		i := labelled[k]
		e := f.data.extents[i]
		h.cuts[i], h.horizon = 0, max(h.horizon, e.rows)
		h.windows = append(h.windows, window{Window: validation.NewWindow(i, 0, e.rows), origin: min(e.leading+f.washout(i), e.rows-1)})
	}
	return nil
}

// label returns the targets of the heads that are read at the end, side by
// side, from a sequence's last piece. It is nil if one is missing or has no weight.
func (h *holdout) label(last piece) (label []float64, err error) {
	truth, end := nanBlock(1, h.plan.Width(h.Pass.Taps...)), last.start+last.inputs.Rows
	err = h.readTruth(truth, graph.Span{Start: end - 1, End: end}, last)
	for head, tap := range h.Pass.Taps {
		if h.plan.Nodes[tap].Port.AtEnd {
			label = append(label, h.columns(head).Of(truth.Data)...)
		}
	}
	if err != nil || simd.NonFinite(label) >= 0 {
		return nil, err
	}
	return label, nil
}

// columns returns a head's columns of the truth.
func (h *holdout) columns(head int) graph.Span {
	return graph.Span{Start: h.plan.Width(h.Pass.Taps[:head]...), End: h.plan.Width(h.Pass.Taps[:head+1]...)}
}

// load copies each window's rows from the data.
func (h *holdout) load(ctx context.Context, data *dataset) error {
	within := map[int][]window{}
	for k := range h.windows {
		w := &h.windows[k]
		w.table, w.truth = graph.NewBlock(w.Len(), h.plan.InputWidth), nanBlock(w.Len(), h.plan.Width(h.Pass.Taps...))
		within[w.Sequence] = append(within[w.Sequence], *w)
	}
	for p, err := range data.pieces(ctx) {
		if err != nil {
			return err
		}
		for _, w := range within[p.sequence] {
			part := p.cut(w.Span)
			for r := range part.inputs.Rows {
				copy(w.table.Row(part.start-w.Start+r), linalg.Row(part.inputs, r))
			}
			if err := h.readTruth(w.truth, w.Span, p); err != nil {
				return err
			}
		}
	}
	return nil
}
