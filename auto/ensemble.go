package auto

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// fitEach fits recipes to the same data, each with its own washout.
func (d *dataset) fitEach(ctx context.Context, recipes []Recipe, data func(open bool) trainers.Sequences) ([]*graph.Model, []*trainers.Report, error) {
	models, reports, errs := make([]*graph.Model, len(recipes)), make([]*trainers.Report, len(recipes)), make([]error, len(recipes))
	if r, ok := effectsOf(recipes); ok {
		var err error
		if d, err = d.withEffects(ctx, r, data(false)); err != nil {
			return nil, nil, err
		}
	}
	parallel.For(len(recipes), func(k int) {
		r := recipes[k]
		reports[k] = new(trainers.Report)
		models[k], errs[k] = r.build(d)
		if errs[k] == nil && r.learns() {
			models[k], reports[k], errs[k] = trainers.Fit(ctx, models[k], r.withMirror(data(r.Open)), d.fitOptions(r))
		}
	})
	return models, reports, errors.Join(errs...)
}

// join returns one model from groups of fitted members. Each group estimates the
// next columns of the table, and the members of a group share one loop.
func join(seed uint64, groups ...[]*graph.Model) (*graph.Model, error) {
	g := graph.New(seed)
	suffix := func(k int) string {
		if len(groups) == 1 {
			return ""
		}
		return fmt.Sprint("_", k+1)
	}
	for k, members := range groups {
		if input, err := members[0].Node(inputNode); err == nil {
			g.Add(inputNode+suffix(k), input)
		}
	}
	for _, name := range []string{driversNode, calendarNode} {
		if known, err := groups[0][0].Node(name); err == nil {
			g.Add(name, known)
		}
	}
	count := 0
	for k, members := range groups {
		input, estimates := graph.Ref(inputNode+suffix(k)), []graph.Ref{}
		shared := map[string]graph.Ref{inputNode: input, driversNode: driversNode, calendarNode: calendarNode}
		for _, member := range members {
			count++
			estimates = append(estimates, addMember(g, member.Plan(), memberPrefix(count), suffix(k), shared))
		}
		y := estimates[0]
		if len(members) > 1 {
			y = g.Add("ensemble"+suffix(k), nodes.Median{}, estimates...)
		}
		limits, err := members[0].Node(outputNode)
		if err != nil {
			return nil, err
		}
		y = g.Add(outputNode+suffix(k), limits, y)
		if len(members[0].Plan().Feeds) > 0 {
			g.Feed(y, input)
		}
		g.Output(y)
	}
	return g.Compile()
}

// memberPrefix starts the names of a member's nodes. Members count from 1, through all groups.
func memberPrefix(count int) string { return fmt.Sprint("m", count, "/") }

// addMember copies a member's nodes and weights into a graph, except its output and
// those that its group already shares: the inputs, and the effects, whose name takes the
// group's suffix. It returns the node that the member's output reads.
func addMember(g *graph.Graph, plan *graph.Plan, prefix, suffix string, shared map[string]graph.Ref) (estimate graph.Ref) {
	refs := make([]graph.Ref, len(plan.Nodes))
	for i, v := range plan.Nodes {
		var in []graph.Ref
		for _, source := range v.In {
			in = append(in, refs[source])
		}
		switch {
		case shared[v.Name] != "":
			refs[i] = shared[v.Name]
		case v.Name == outputNode:
			estimate = in[0]
		case v.Scope() == effectsPart:
			refs[i] = g.Add(effectsPart+suffix+strings.TrimPrefix(v.Name, effectsPart), v.Built, in...)
			shared[v.Name] = refs[i]
		default:
			refs[i] = g.Add(prefix+v.Name, v.Built, in...)
		}
	}
	return estimate
}
