package trainers

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
)

// Outcome is a fitted model, or the reason why there is none.
type Outcome struct {
	Model *graph.Model
	Err   error
}

// FitVariants is [Fit] of a model once for each variant, with the settings of
// that variant's final readouts in place of its own. The variants share the
// passes over the data, and those that differ only in a penalty share the sums
// too. The error is one that stopped them all.
func FitVariants(ctx context.Context, model *graph.Model, variants []*graph.Model, data Source, options Options) ([]Outcome, error) {
	f, err := newFit(ctx, model, data, options)
	if err != nil {
		return nil, err
	}
	heads := slices.DeleteFunc(finalReadouts(model.Plan()), func(i int) bool { return f.routing.routes[i] == nil })
	shared := !options.ChoosePenalty && len(variants) > 1
	if shared {
		if err := f.stages(ctx, heads); err != nil {
			return nil, err
		}
		shared = !slices.ContainsFunc(heads, f.waits)
	}
	outcomes := make([]Outcome, len(variants))
	for k, variant := range variants {
		o := &outcomes[k]
		if o.Model, o.Err = withReadouts(f.model, variant, heads); o.Err == nil && !shared {
			o.Model, _, o.Err = Fit(ctx, o.Model, data, options)
		}
	}
	if shared {
		err = f.fitTogether(ctx, heads, outcomes)
	}
	return outcomes, cmp.Or(err, ctx.Err())
}

func withReadouts(model, variant *graph.Model, heads []int) (*graph.Model, error) {
	if variant == nil {
		return nil, errNoModel
	}
	readouts := map[string]graph.Built{}
	for _, i := range heads {
		name := model.Plan().Nodes[i].Name
		node, err := variant.Node(name)
		if err != nil {
			return nil, err
		}
		if _, ok := node.Settings.(nodes.Readout); !ok {
			return nil, &graph.NodeError{Node: name, Err: errors.New("is not a readout in the variant")}
		}
		readouts[name] = graph.Built{Settings: node.Settings}
	}
	return model.Replace(readouts)
}

// class is one accumulation, and the readouts that are still to be solved from it.
type class struct {
	*learner
	members []member
	failure error
}

// member is one head of one variant.
type member struct {
	outcome  *Outcome
	settings nodes.Readout
	penalty  float64
}

// Add keeps one objective's complaint from ending the pass for the others.
func (c *class) Add(x, y mat.Matrix, weights []float64) error {
	if c.failure == nil {
		c.failure = c.readout.Add(x, y, weights)
	}
	return nil
}

func (c *class) Finish(ctx context.Context) (graph.Op, error) { return c.readout.Finish(ctx) }

func (c *class) Close() error { return c.readout.Close() }

func (f *fit) fitTogether(ctx context.Context, heads []int, outcomes []Outcome) error {
	var classes []*class
	for _, head := range heads {
		classes = append(classes, f.classify(head, outcomes)...)
	}
	for _, c := range classes {
		defer c.close()
	}
	for len(classes) > 0 {
		var learners []*learner
		for _, c := range classes {
			c.counts, learners = RowCounts{}, append(learners, c.learner)
		}
		if err := f.accumulate(ctx, learners, reading{}); err != nil {
			return err
		}
		classes = slices.DeleteFunc(classes, func(c *class) bool { return c.solve(ctx) })
	}
	return nil
}

// classify groups one head's variants by all but their penalty. The largest
// penalty comes first, because a ridge fit that has once needed QR keeps to it.
func (f *fit) classify(head int, outcomes []Outcome) []*class {
	var members []member
	for k, o := range outcomes {
		if o.Err == nil {
			readout, _ := o.Model.Plan().Nodes[head].Settings.(nodes.Readout)
			members = append(members, member{&outcomes[k], readout, penaltyOf(readout.Objective)})
		}
	}
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(b.penalty, a.penalty) })
	var classes []*class
	for _, m := range members {
		if k := slices.IndexFunc(classes, func(c *class) bool { return c.serves(m) }); k >= 0 {
			classes[k].members = append(classes[k].members, m)
			continue
		}
		own := *f
		own.model = m.outcome.Model
		p, err := own.startLearner(head, false)
		if err != nil {
			*m.outcome = Outcome{Err: err}
			continue
		}
		c := &class{learner: p, members: []member{m}}
		p.accumulator, classes = c, append(classes, c)
	}
	return classes
}

// penaltyOf returns an objective's penalty, or 0 if it has none.
func penaltyOf(objective solvers.Objective) (penalty float64) {
	if tunable, ok := objective.(solvers.Tunable); ok {
		penalty, _ = tunable.Penalty()
	}
	return penalty
}

func (c *class) serves(m member) bool {
	own, _ := c.vertex.Settings.(nodes.Readout)
	if objective, ok := own.Objective.(solvers.Tunable); ok && c.penalised() != nil && !reflect.DeepEqual(own, m.settings) {
		own.Objective = objective.WithPenalty(m.penalty)
	}
	return reflect.DeepEqual(own, m.settings)
}

// solve fits the members in turn, and reports false if one needs another pass.
func (c *class) solve(ctx context.Context) bool {
	for ; len(c.members) > 0; c.members = c.members[1:] {
		m, node, err := c.members[0], graph.Built{}, c.failure
		switch {
		case err != nil:
		case reflect.DeepEqual(c.vertex.Settings, m.settings):
			node.Op, err = c.Finish(ctx)
		default:
			node, err = c.readout.FinishWith(ctx, m.penalty)
		}
		switch o := m.outcome; {
		case errors.Is(err, solvers.ErrAnotherPass):
			return false
		case err != nil:
			*o = Outcome{Err: c.nodeError(err)}
		case o.Err == nil:
			o.Model, o.Err = o.Model.Replace(map[string]graph.Built{c.vertex.Name: c.fitted(node)})
		}
	}
	return true
}
