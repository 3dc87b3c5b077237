package auto

import (
	"context"
	"errors"
	"fmt"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// fitEach fits recipes to the same data, each with its own washout.
func (d *dataset) fitEach(ctx context.Context, recipes []Recipe, data func(open bool) trainers.Sequences) ([]*graph.Model, []*trainers.Report, error) {
	models, reports, errs := make([]*graph.Model, len(recipes)), make([]*trainers.Report, len(recipes)), make([]error, len(recipes))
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
	if drivers, err := groups[0][0].Node(driversNode); err == nil {
		g.Add(driversNode, drivers)
	}
	count := 0
	for k, members := range groups {
		input, estimates := graph.Ref(inputNode+suffix(k)), []graph.Ref{}
		for _, member := range members {
			count++
			estimates = append(estimates, addMember(g, member.Plan(), memberPrefix(count), input))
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

// addMember copies a member's nodes and weights into a graph, except its inputs
// and its output. It returns the node that the member's output reads.
func addMember(g *graph.Graph, plan *graph.Plan, prefix string, input graph.Ref) (estimate graph.Ref) {
	refs := make([]graph.Ref, len(plan.Nodes))
	for i, v := range plan.Nodes {
		var in []graph.Ref
		for _, source := range v.In {
			in = append(in, refs[source])
		}
		switch v.Name {
		case inputNode:
			refs[i] = input
		case driversNode:
			refs[i] = driversNode
		case outputNode:
			estimate = in[0]
		default:
			refs[i] = g.Add(prefix+v.Name, v.Built, in...)
		}
	}
	return estimate
}
