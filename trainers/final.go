package trainers

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
)

// Prepare fits all but the final readouts, which a [Partial] or an [Online]
// learner then fits. A readout is final if it reaches no other readout, no
// scaler of inputs and no node with memory.
func Prepare(ctx context.Context, model *graph.Model, data Source, options Options) (*graph.Model, error) {
	f, err := fitAllButFinal(ctx, model, data, options)
	if err != nil {
		return nil, err
	}
	return f.model, nil
}

func fitAllButFinal(ctx context.Context, model *graph.Model, data Source, options Options) (*fit, error) {
	f, err := newFit(ctx, model, data, options)
	if err != nil {
		return nil, err
	}
	return f, f.fitInStages(ctx, finalReadouts(model.Plan()))
}

// finalReadouts returns the plan's final readouts that can be fitted after all
// else: those that are a [nodes.Readout], and that no scaler of inputs waits for.
func finalReadouts(plan *graph.Plan) []int {
	beforeScalers := plan.Tied(plan.Upstream(plan.Where(func(v *graph.Vertex) bool { return v.Learns(graph.FromInputs) })...)...)
	return slices.DeleteFunc(plan.FinalReadouts(), func(i int) bool {
		return nodes.ReadoutOf(&plan.Nodes[i]) == nil || slices.Contains(beforeScalers, i)
	})
}

// splitReadouts returns the final readouts that are to learn, by their first sites,
// and the readouts that stay as they are. Everything but the former must be fitted.
func splitReadouts(model *graph.Model, keep []string) (heads, kept []int, err error) {
	if model == nil {
		return nil, nil, errNoModel
	}
	plan := model.Plan()
	if kept, err = keptReadouts(plan, keep); err != nil {
		return nil, nil, err
	}
	heads = slices.DeleteFunc(firstSites(plan, finalReadouts(plan)), func(i int) bool { return slices.Contains(kept, i) })
	if len(heads) == 0 {
		return nil, nil, errors.New("trainers: the model has no final readout to fit; that is a nodes.Readout, or a graph.Wrapper around one")
	}
	for i, v := range plan.Nodes {
		switch {
		case slices.Contains(heads, plan.FirstSite(i)):
		case !v.Ready():
			return nil, nil, fmt.Errorf("trainers: node %q is not fitted, and only final readouts are fitted piecemeal; call trainers.Prepare on some of the data first", v.Name)
		case v.Learns(graph.Supervised):
			kept = append(kept, i)
		}
	}
	return heads, kept, nil
}

// keptReadouts finds the fitted readouts that are to stay as they are.
func keptReadouts(plan *graph.Plan, names []string) (list []int, err error) {
	for _, name := range names {
		named := slices.DeleteFunc(plan.Within(name), func(i int) bool { return !plan.Nodes[i].Learns(graph.Supervised) })
		if i, err := plan.Index(name); err == nil {
			named = []int{i}
		} else if len(named) == 0 {
			return nil, err
		}
		for _, i := range named {
			if v := &plan.Nodes[i]; !v.Learns(graph.Supervised) || !v.Ready() {
				return nil, &graph.NodeError{Node: v.Name, Err: errors.New("is not a fitted readout, so it cannot be kept")}
			}
		}
		list = append(list, named...)
	}
	return plan.Tied(list...), nil
}

// streamWashout is the washout of a sequence whose length is not known.
func streamWashout(plan *graph.Plan, given *int) int {
	switch {
	case given != nil:
		return *given
	case len(plan.Initial) == 0:
		return 0
	default:
		return max(maxWashout, plan.Lag())
	}
}
