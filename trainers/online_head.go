package trainers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// onlineHead is a readout that learns row by row. It is also that readout's
// [solvers.Predictor], in a model that only the learner runs.
type onlineHead struct {
	readout *nodes.ReadoutOp
	index   int
	vertex  *graph.Vertex

	rule         solvers.Rule
	learner      solvers.Learner
	counts       RowCounts
	targets, fed linalg.Range // of the rows so far; see newFedRange
	guard        graph.Guard  // the stepper shares its slices, and so sees each update
	sites        []site
	features     []graph.Block // of the current step, at each site
}

func newOnlineHead(r *routing, i int) (*onlineHead, error) {
	v := &r.plan.Nodes[i]
	h := &onlineHead{readout: nodes.ReadoutOf(v), index: i, vertex: v, sites: r.sites(i), targets: linalg.NewRange(v.Port.Width), fed: r.newFedRange(i)}
	if _, other := h.readout.Settings().Objective.(solvers.Restorer); other {
		return nil, fmt.Errorf("has the objective %s, and only a linear readout learns online", settings.NameOf(h.readout.Settings().Objective))
	}
	infinite := func(sign int) []float64 { return slices.Repeat([]float64{math.Inf(sign)}, v.Port.Width) }
	h.guard = graph.Guard{Low: infinite(-1), High: infinite(1), Fed: r.newFedRange(i), Limit: *h.readout.Settings().DivergenceLimit}
	return h, nil
}

// start gives the head its learner. offline is the report of options.From.
func (h *onlineHead) start(ctx context.Context, options OnlineOptions, offline *Report) (err error) {
	ridge, isRidge := h.readout.Settings().Objective.(solvers.Ridge)
	var summary *solvers.Summary
	for k := 0; offline != nil && k < len(offline.Heads); k++ {
		if head := options.From.heads[k]; head.index == h.index && isRidge {
			ridge.Alpha = &offline.Heads[k].Fit.Alpha
			if summary, err = head.fit.Summary(); err != nil {
				return err
			}
		}
	}
	if h.rule, err = settings.Resolve(withRidgeDefaults(settings.Copy(options.Rule), ridge)); err != nil {
		return err
	}
	known, _ := h.readout.Predictor().(*solvers.Linear)
	if known == nil || options.Restart {
		h.learner, err = solvers.Start(h.rule, h.vertex.Ports[0].Width, h.vertex.Port.Width)
		return err
	}
	fitted := h.readout.Guard()
	h.targets.Merge(fitted.Targets)
	if len(fitted.Fed.Least) == len(h.fed.Least) {
		h.fed.Merge(fitted.Fed)
	} else {
		h.fed = linalg.Range{} // the range is unknown, and later rows alone would understate it
	}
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

// withRidgeDefaults fills in a rule from a ridge readout's settings.
func withRidgeDefaults(rule solvers.Rule, ridge solvers.Ridge) solvers.Rule {
	switch r := rule.(type) {
	case nil:
		return withRidgeDefaults(solvers.RLS{}, ridge)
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

// learn takes features x, the head's targets y, and the targets of the node that it leads to.
func (h *onlineHead) learn(x, y, output []float64) error {
	if err := h.learner.Update(x, y, 1); err != nil {
		return err
	}
	h.targets.Add(y)
	if len(h.fed.Least) > 0 {
		h.fed.Add(output)
	}
	h.counts.Used++
	h.updateGuard()
	return nil
}

// updateGuard sets the limits of a closed loop, once enough targets have shown
// their range. The head's own range takes in zero, which is where learning starts.
func (h *onlineHead) updateGuard() {
	const enough = 100
	if h.counts.Used < enough {
		return
	}
	for c, least := range h.targets.Least {
		h.guard.Low[c], h.guard.High[c] = h.guard.Around(min(least, 0), max(h.targets.Most[c], 0))
	}
	copy(h.guard.Fed.Least, h.fed.Least)
	copy(h.guard.Fed.Most, h.fed.Most)
}

// hasLearned reports whether the head has learned from any row, online or before.
func (h *onlineHead) hasLearned() bool { return h.targets.Least[0] <= h.targets.Most[0] }

// snapshot returns an ordinary readout with the weights as they are now.
func (h *onlineHead) snapshot() (graph.Built, error) {
	if !h.hasLearned() {
		return graph.Built{}, h.counts.check(h.vertex, 0)
	}
	linear, err := h.learner.Linear()
	if err != nil {
		return graph.Built{}, &graph.NodeError{Node: h.vertex.Name, Err: err}
	}
	return fittedNode(h.vertex, graph.Built{Op: h.readout.With(linear, h.targets.Least, h.targets.Most)}, h.fed), nil
}

// live returns a readout that always has the current weights and limits.
func (h *onlineHead) live() graph.Built {
	_, wrap := graph.Innermost[graph.Learner](h.vertex.Op)
	return graph.Built{Op: wrap(h.readout.With(h, nil, nil).WithGuard(h.guard))}
}

func (h *onlineHead) Dims() (features, targets int) {
	return h.vertex.Ports[0].Width, h.vertex.Port.Width
}

func (h *onlineHead) Weights() map[string]mat.Matrix { return nil }

// Kernel is given one row at a time, since only the learner's stepper runs it.
func (h *onlineHead) Kernel() func(y, x []float64) { return h.learner.Predict }
