package trainers

import (
	"context"
	"errors"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/solvers"
)

// Path is a fit that has read its data and waits for a penalty, so that one
// pass of the reservoirs serves any number. Its user closes it.
type Path struct {
	fit   *fit
	heads []*learner
	// solved holds each head's latest solution, until more rows arrive.
	solved map[*learner]solution
}

// solution is a readout that is fitted with a penalty.
type solution struct {
	penalty float64
	node    graph.Built
}

// NewPath is [Fit] up to the solution of the final readouts, whose objectives
// must have a penalty. Of the options, ChoosePenalty and States do not apply.
func NewPath(ctx context.Context, model *graph.Model, data Source, options Options) (*Path, error) {
	f, err := fitAllButFinal(ctx, model, data, options)
	if err != nil {
		return nil, err
	}
	p, err := f.startPath(f.model.Plan().Where(func(v *graph.Vertex) bool { return !v.Ready() }), solvers.Problem{AnyPenalty: true})
	if err != nil {
		return nil, err
	}
	if err = p.checkTunable(); err == nil {
		err = p.accumulate(ctx, dataPass{})
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// startPath returns a path without rows for some nodes. problem is as for [fit.startLearner].
func (f *fit) startPath(indices []int, problem solvers.Problem) (*Path, error) {
	p := &Path{fit: f, solved: map[*learner]solution{}}
	for _, i := range firstSites(f.model.Plan(), indices) {
		head, err := f.startLearner(i, problem)
		if err != nil {
			p.Close()
			return nil, err
		}
		p.heads = append(p.heads, head)
	}
	return p, nil
}

// penalised returns the learner's solver if it serves many penalties, or else nil.
func (l *learner) penalised() solvers.Penalised {
	if l.readout == nil || tunableOf(l.vertex) == nil {
		return nil
	}
	solver, _ := l.readout.Solver.(solvers.Penalised)
	return solver
}

func (p *Path) checkTunable() error {
	for _, head := range p.heads {
		if head.penalised() == nil {
			return head.nodeError(errors.New("has no penalty to vary; a penalty is chosen only for readouts that have one, such as ridge, lasso and logistic; give this objective its own settings instead"))
		}
	}
	return nil
}

// accumulate adds the rows of a pass to every head's sums.
func (p *Path) accumulate(ctx context.Context, r dataPass) error {
	clear(p.solved)
	return p.fit.accumulate(ctx, p.heads, r)
}

// Penalties returns the range in which the penalty makes a difference.
func (p *Path) Penalties() (low, high float64, err error) { return penaltyRange(p.heads) }

// penaltyRange returns the penalties that all of the heads' solvers can tell apart.
func penaltyRange(heads []*learner) (low, high float64, err error) {
	low, high = 1e-300, 1e-300
	for _, head := range heads {
		least, most, err := head.penalised().Penalties()
		if err != nil {
			return 0, 0, head.nodeError(err)
		}
		low, high = max(low, least), max(high, most)
	}
	return low, high, nil
}

// At returns the model that is fitted with a penalty.
func (p *Path) At(ctx context.Context, penalty float64) (*graph.Model, error) {
	return p.modelAt(ctx, slices.Repeat([]float64{penalty}, len(p.heads)))
}

// modelAt is At with a penalty for each head.
func (p *Path) modelAt(ctx context.Context, penalties []float64) (*graph.Model, error) {
	fitted := map[string]graph.Built{}
	for k, head := range p.heads {
		latest, ok := p.solved[head]
		if !ok || latest.penalty != penalties[k] {
			node, err := p.fit.solveWith(ctx, head, penalties[k])
			if err != nil {
				return nil, err
			}
			latest = solution{penalties[k], node}
			p.solved[head] = latest
		}
		fitted[head.vertex.Name] = latest.node
	}
	return p.fit.model.Replace(fitted)
}

// solveWith solves one head, after another pass if its solver asks for one. A
// head that has no penalty to vary is solved as its settings say.
func (f *fit) solveWith(ctx context.Context, head *learner, penalty float64) (node graph.Built, err error) {
	for {
		if head.penalised() != nil {
			node, err = head.readout.FinishWith(ctx, penalty)
		} else {
			node.Op, err = head.accumulator.Finish(ctx)
		}
		if err == nil {
			return head.fitted(node), nil
		}
		if !errors.Is(err, solvers.ErrAnotherPass) {
			return node, head.nodeError(err)
		}
		head.counts = RowCounts{}
		if err := f.accumulate(ctx, []*learner{head}, dataPass{}); err != nil {
			return node, err
		}
	}
}

// Close releases the solvers. Models that the path has returned stay valid.
func (p *Path) Close() {
	for _, head := range p.heads {
		head.close()
	}
}
