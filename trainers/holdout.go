package trainers

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

const (
	maxWindows = 24
	// maxOpenWindow bounds the rows that open-loop validation holds in memory.
	maxOpenWindow = 1000
)

// holdout is the last fifth of some sequences, or a fifth of the sequences, and
// windows within that on which to score a model.
type holdout struct {
	cuts    map[int]int // by sequence, the first held-out row
	windows []window
	horizon int
	closed  bool // the windows are forecasts
	pass    graph.Pass
	scales  [][]float64 // for each tap, the deviation of each column
}

// window is a stretch to estimate, after enough rows to warm a fresh state.
type window struct {
	sequence int
	rows     graph.Span
	origin   int // the first row that is scored
	table    graph.Block
	observed graph.Block   // the table with nothing hidden, if it ends a forecaster's sequence
	truth    []graph.Block // for each tap, over all of the rows
	warm     *graph.State  // at the origin, if it is the same for every penalty
}

func (h *holdout) before(sequence int) graph.Span {
	if cut, ok := h.cuts[sequence]; ok {
		return graph.Span{End: cut}
	}
	return graph.Span{End: math.MaxInt}
}

func (h *holdout) after(sequence int) graph.Span {
	return graph.Span{Start: h.before(sequence).End, End: math.MaxInt}
}

func (f *fit) holdOut(ctx context.Context) (*holdout, error) {
	h := &holdout{cuts: map[int]int{}, pass: graph.Pass{Aligned: f.routing.aligned, Bridge: true}, closed: f.routing.aligned}
	place := h.placeLast
	for _, root := range f.routing.roots {
		if h.pass.Taps = append(h.pass.Taps, root.node); f.model.Plan().Nodes[root.node].Port.AtEnd {
			place, h.closed = h.placeWhole, false
		}
	}
	if err := place(ctx, f); err != nil {
		return nil, err
	}
	if err := h.load(ctx, f, f.routing.roots); err != nil {
		return nil, err
	}
	h.measureScales()
	return h, nil
}

// scored is one past the last row on which a model can be scored.
func (e extent) scored() int { return min(e.end, e.targetEnd) }

// placeLast holds out the last fifth of some sequences.
func (h *holdout) placeLast(_ context.Context, f *fit) error {
	usable := func(i int) int { return f.data.extents[i].scored() - f.data.extents[i].leading - f.washout(i) }
	var long []int
	for i := range f.data.extents {
		if usable(i) >= 5 {
			long = append(long, i)
		}
	}
	if len(long) == 0 {
		return errors.New("trainers: choosing a penalty needs a sequence with 5 rows that have targets, after its washout; give more rows or a penalty")
	}
	chosen := min(len(long), maxWindows)
	for k := range chosen {
		i := long[k*len(long)/chosen]
		h.cuts[i] = f.data.extents[i].scored() - usable(i)/5
		h.place(f, i, maxWindows/chosen)
	}
	return nil
}

// place spreads windows evenly over one sequence's held-out rows.
func (h *holdout) place(f *fit, sequence, count int) {
	e, cut := f.data.extents[sequence], h.cuts[sequence]
	held := e.scored() - cut
	length := min(maxOpenWindow, (held+count-1)/count)
	if f.routing.aligned {
		length = min(f.options.Horizon, (held+1)/2)
	}
	h.horizon = max(h.horizon, length)
	count = min(count, held-length+1)
	for k := range count {
		origin := e.scored() - length - (count-1-k)*(held-length)/max(count-1, 1)
		start := max(e.leading, origin-max(f.washout(sequence), maxWashout)-1)
		h.windows = append(h.windows, window{sequence: sequence, rows: graph.Span{Start: start, End: origin + length}, origin: origin - start})
	}
}

// load copies each window's rows from the data. For a closed loop, it hides
// the fed columns from the origin onwards.
func (h *holdout) load(ctx context.Context, f *fit, roots []*route) error {
	plan := f.model.Plan()
	within := map[int][]*window{}
	for k := range h.windows {
		w := &h.windows[k]
		within[w.sequence] = append(within[w.sequence], w)
		w.table = graph.NewBlock(w.rows.Len(), plan.InputWidth)
		for _, root := range roots {
			w.truth = append(w.truth, graph.NewBlock(w.rows.Len(), plan.Width(root.node)))
		}
	}
	for p, err := range f.data.pieces(ctx) {
		for k := 0; err == nil && k < len(within[p.sequence]); k++ {
			w := within[p.sequence][k]
			err = w.fill(p.cut(w.rows), plan, roots)
		}
		if err != nil {
			return err
		}
	}
	fed, _ := plan.Columns()
	for k, w := range h.windows {
		if h.closed && w.rows.End == f.data.extents[w.sequence].scored() {
			h.windows[k].observed = graph.Block{Rows: w.table.Rows, Cols: w.table.Cols, Data: slices.Clone(w.table.Data)}
		}
		for r := w.origin; r < w.table.Rows && h.closed; r++ {
			for _, column := range fed {
				w.table.Row(r)[column] = math.NaN()
			}
		}
	}
	return nil
}

func (w *window) fill(p piece, plan *graph.Plan, roots []*route) error {
	top, rows := p.start-w.rows.Start, p.inputs.Rows
	for r := range rows {
		copy(w.table.Row(top+r), linalg.Row(p.inputs, r))
	}
	for k := 0; k < len(roots) && rows > 0; k++ {
		truth, skip := w.truth[k], 0
		if plan.Nodes[roots[k].node].Port.AtEnd {
			skip = min(rows, truth.Rows-1-top)
			hide(truth, graph.Span{Start: top, End: top + skip})
		}
		if skip == rows {
			continue
		}
		part := graph.Block{Rows: rows - skip, Cols: truth.Cols, Data: truth.Data[(top+skip)*truth.Cols : (top+rows)*truth.Cols]}
		if err := roots[k].read(part, plan, &p, skip); err != nil {
			return err
		}
	}
	for r, weight := range p.weights {
		for k := 0; k < len(roots) && weight == 0; k++ {
			hide(w.truth[k], graph.Span{Start: top + r, End: top + r + 1})
		}
	}
	return nil
}
