package trainers

import (
	"context"
	"errors"
	"reflect"
	"slices"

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
// passes over the data, and those that differ only in penalties share the sums
// too. The error is one that stopped them all.
func FitVariants(ctx context.Context, model *graph.Model, variants []*graph.Model, data Source, options Options) ([]Outcome, error) {
	f, err := newFit(ctx, model, data, options)
	if err != nil {
		return nil, err
	}
	heads := slices.DeleteFunc(firstSites(model.Plan(), finalReadouts(model.Plan())), func(i int) bool { return !f.routing.hasSites(i) })
	shared := !options.ChoosePenalty && len(variants) > 1
	if shared {
		if err := f.fitInStages(ctx, heads); err != nil {
			return nil, err
		}
		shared = len(f.fittable(heads)) == len(heads)
	}
	outcomes := make([]Outcome, len(variants))
	var pending []*Outcome
	for k, variant := range variants {
		o := &outcomes[k]
		o.Model, o.Err = withReadouts(f.model, variant, heads)
		if o.Err == nil {
			pending = append(pending, o)
		}
	}
	if shared {
		pending = f.fitTogether(ctx, heads, pending)
	}
	for _, o := range pending {
		o.Model, _, o.Err = Fit(ctx, o.Model, data, options)
	}
	return outcomes, ctx.Err()
}

// withReadouts returns the model with a variant's settings in some readouts.
func withReadouts(model, variant *graph.Model, heads []int) (*graph.Model, error) {
	if variant == nil {
		return nil, errNoModel
	}
	readouts := map[string]graph.Built{}
	for _, head := range heads {
		name := model.Plan().Nodes[head].Name
		i, err := variant.Plan().Index(name)
		if err != nil {
			return nil, err
		}
		v := &variant.Plan().Nodes[i]
		if nodes.ReadoutOf(v) == nil {
			return nil, &graph.NodeError{Node: name, Err: errors.New("is not a readout in the variant")}
		}
		readouts[name] = graph.Built{Settings: v.Settings}
	}
	return model.Replace(readouts)
}

// AreVariants reports whether two models differ in nothing but the final readouts
// that [FitVariants] takes from a variant.
func AreVariants(a, b *graph.Model) bool {
	heads := finalReadouts(a.Plan())
	if a.Fingerprint() != b.Fingerprint() || !slices.Equal(a.Plan().Outputs, b.Plan().Outputs) || !slices.Equal(heads, finalReadouts(b.Plan())) {
		return false
	}
	// The fingerprint also leaves out other final learners, which must be alike.
	return !slices.ContainsFunc(a.Plan().FinalReadouts(), func(i int) bool {
		return !slices.Contains(heads, i) && !reflect.DeepEqual(a.Plan().Nodes[i].Settings, b.Plan().Nodes[i].Settings)
	})
}

// ShareSums reports whether [FitVariants] solves two variants from the same
// sums, because their final readouts differ in nothing but penalties.
func ShareSums(a, b *graph.Model) bool {
	return slices.EqualFunc(finalReadouts(a.Plan()), finalReadouts(b.Plan()), func(i, j int) bool {
		return reflect.DeepEqual(withUnitPenalty(a.Plan().Nodes[i].Settings), withUnitPenalty(b.Plan().Nodes[j].Settings))
	})
}

// withUnitPenalty gives a plain readout a penalty of 1. It leaves alone other
// nodes, and a penalty of 0, which may mean that the objective chooses its own.
func withUnitPenalty(node graph.Node) graph.Node {
	readout, _ := node.(nodes.Readout)
	if objective, ok := readout.Objective.(solvers.Tunable); ok {
		if penalty, _ := objective.Penalty(); penalty > 0 {
			readout.Objective = objective.WithPenalty(1)
			return readout
		}
	}
	return node
}

// penaltiesOf returns the penalty of each of some nodes, or 0 where there is none.
func penaltiesOf(model *graph.Model, heads []int) []float64 {
	penalties := make([]float64, len(heads))
	for k, i := range heads {
		if objective := tunableOf(&model.Plan().Nodes[i]); objective != nil {
			penalties[k], _ = objective.Penalty()
		}
	}
	return penalties
}

// fitTogether fits variants from one pass, with a path for each set that shares
// its sums. It returns those that need a fit of their own: any whose default
// penalty proves unstable, or all if one solver stopped the pass.
func (f *fit) fitTogether(ctx context.Context, heads []int, variants []*Outcome) (alone []*Outcome) {
	// Large penalties come first, because a ridge fit that has once needed QR keeps to it.
	slices.SortStableFunc(variants, func(a, b *Outcome) int {
		return slices.Compare(penaltiesOf(b.Model, heads), penaltiesOf(a.Model, heads))
	})
	var learners []*learner
	paths := make([]*Path, len(variants))
	for k, o := range variants {
		if same := slices.IndexFunc(paths[:k], func(p *Path) bool { return ShareSums(p.fit.model, o.Model) }); same >= 0 {
			paths[k] = paths[same]
			continue
		}
		own := *f
		own.model = o.Model
		path, err := own.startPath(heads, solvers.Problem{})
		if err != nil {
			return variants
		}
		defer path.Close()
		paths[k], learners = path, append(learners, path.heads...)
	}
	var ends map[int]*graph.State
	if slices.ContainsFunc(variants, func(o *Outcome) bool { return f.mayChoose(o.Model, heads) }) {
		ends = f.statesToProbe()
	}
	if f.accumulate(ctx, learners, dataPass{states: ends}) != nil {
		return variants
	}
	for k, o := range variants {
		model, err := paths[k].modelAt(ctx, penaltiesOf(o.Model, heads))
		if err == nil && f.mayChoose(o.Model, heads) && f.diverges(ctx, model, ends) {
			alone = append(alone, o)
		} else {
			*o = Outcome{model, err}
		}
	}
	return alone
}
