package trainers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// onlineHead is a readout that learns row by row. It also stands in for that
// readout's Op, in a model that only its learner runs.
type onlineHead struct {
	*nodes.ReadoutOp
	index    int
	vertex   *graph.Vertex
	settings nodes.Readout

	rule      solvers.Rule
	learner   solvers.Learner
	counts    RowCounts
	targets   linalg.Range
	low, high []float64 // what a closed loop must keep within
	features  []float64 // of the step in hand
}

func newOnlineHead(model *graph.Model, i int) (*onlineHead, error) {
	v, op := readoutAt(model, i)
	h := &onlineHead{ReadoutOp: op, index: i, vertex: v}
	h.settings, _ = v.Settings.(nodes.Readout)
	if _, other := h.settings.Objective.(solvers.Restorer); other {
		return nil, fmt.Errorf("has the objective %s, and only a linear readout learns online", settings.NameOf(h.settings.Objective))
	}
	infinite := func(sign int) []float64 { return slices.Repeat([]float64{math.Inf(sign)}, h.settings.Width) }
	h.targets, h.low, h.high = linalg.NewRange(h.settings.Width), infinite(-1), infinite(1)
	return h, nil
}

// start gives the head its learner. offline is the report of options.From.
func (h *onlineHead) start(ctx context.Context, options OnlineOptions, offline *Report) (err error) {
	ridge, isRidge := h.settings.Objective.(solvers.Ridge)
	var summary *solvers.Summary
	for k := 0; offline != nil && k < len(offline.Heads); k++ {
		if head := options.From.heads[k]; head.index == h.index && isRidge {
			ridge.Alpha = &offline.Heads[k].Fit.Alpha
			if summary, err = head.fit.Summary(); err != nil {
				return err
			}
		}
	}
	if h.rule, err = settings.Resolve(inherit(options.Rule, ridge)); err != nil {
		return err
	}
	known, _ := h.Predictor().(*solvers.Linear)
	if known == nil || options.Restart {
		h.learner, err = solvers.Start(h.rule, h.vertex.Ports[0].Width, h.settings.Width)
		return err
	}
	least, most := h.ReadoutOp.Range()
	copy(h.targets.Least, least)
	copy(h.targets.Most, most)
	if rule, ok := h.rule.(solvers.LMS); ok {
		h.learner, err = rule.Continue(known)
		return err
	}
	if rule, ok := h.rule.(solvers.RLS); ok && summary != nil {
		h.learner, err = rule.Continue(ctx, summary)
		return err
	}
	return errors.New("is fitted, and this rule would lose what it knows; continue a ridge fit (Options.Partial, then OnlineOptions.From), or set Restart")
}

// inherit fills in a rule from a ridge readout's settings.
func inherit(rule solvers.Rule, ridge solvers.Ridge) solvers.Rule {
	switch r := rule.(type) {
	case nil:
		return inherit(solvers.RLS{}, ridge)
	case solvers.RLS:
		if r.Alpha == nil && ridge.Alpha != nil {
			r.Alpha = new(max(*ridge.Alpha, 1e-100)) // the nearest to none that RLS takes
		}
		r.Intercept = cmp.Or(r.Intercept, ridge.Intercept)
		return r
	case solvers.LMS:
		r.Intercept = cmp.Or(r.Intercept, ridge.Intercept)
		return r
	}
	return rule
}

func (h *onlineHead) learn(y []float64) error {
	if err := h.learner.Update(h.features, y, 1); err != nil {
		return err
	}
	h.targets.Add(y)
	h.counts.Used++
	h.guard()
	return nil
}

// guard bounds a closed loop, once enough targets have shown their range. The
// range takes in zero, which is where learning starts.
func (h *onlineHead) guard() {
	const enough = 100
	for c := 0; c < len(h.targets.Least) && h.counts.Used >= enough; c++ {
		h.low[c], h.high[c] = h.Limits(min(h.targets.Least[c], 0), max(h.targets.Most[c], 0))
	}
}

// knows reports whether the head has learned from any row, online or before.
func (h *onlineHead) knows() bool { return h.targets.Least[0] <= h.targets.Most[0] }

func (h *onlineHead) snapshot() (graph.Op, error) {
	if !h.knows() {
		return nil, h.counts.check(h.vertex.Name)
	}
	linear, err := h.learner.Linear()
	if err != nil {
		return nil, &graph.NodeError{Node: h.vertex.Name, Err: err}
	}
	return h.With(linear, h.targets.Least, h.targets.Most), nil
}

func (h *onlineHead) Fitted() bool { return true }

func (h *onlineHead) Bounds() (low, high []float64) { return h.low, h.high }

// Range is not known while the head learns.
func (h *onlineHead) Range() (least, most []float64) { return nil, nil }

func (h *onlineHead) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		for r := range out.Rows {
			h.learner.Predict(out.Row(r), in[0].Row(r))
		}
		return nil
	}
}
