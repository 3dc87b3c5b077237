package trainers

import (
	"context"
	"errors"

	"github.com/tarn-rc/tarn/graph"
)

// Path is a fit that has read its data and waits for a penalty, so that one
// pass of the reservoirs serves any number. Its user closes it.
type Path struct {
	fit      *fit
	learners []*learner
}

// NewPath is [Fit] up to the solution of the final readouts, whose objectives
// must have a penalty. Of the options, ChoosePenalty and States do not apply.
func NewPath(ctx context.Context, model *graph.Model, data Source, options Options) (*Path, error) {
	f, err := newFit(ctx, model, data, options)
	if err != nil {
		return nil, err
	}
	if err := f.stages(ctx, finalReadouts(model.Plan())); err != nil {
		return nil, err
	}
	p := &Path{fit: f}
	for _, i := range f.model.Plan().Where(func(v *graph.Vertex) bool { return !v.Ready() }) {
		one, err := f.startLearner(i, true)
		if err == nil {
			if p.learners = append(p.learners, one); one.penalised() == nil {
				err = one.nodeError(errors.New("has no penalty to vary"))
			}
		}
		if err != nil {
			p.Close()
			return nil, err
		}
	}
	if err := f.accumulate(ctx, p.learners, reading{}); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Penalties returns the range in which the penalty makes a difference.
func (p *Path) Penalties() (low, high float64, err error) { return penaltyRange(p.learners) }

// At returns the model that is fitted with a penalty.
func (p *Path) At(ctx context.Context, penalty float64) (*graph.Model, error) {
	model, _, err := p.fit.modelWith(ctx, p.learners, penalty)
	return model, err
}

// Close releases the solvers. Models that the path has returned stay valid.
func (p *Path) Close() {
	for _, one := range p.learners {
		one.close()
	}
}
