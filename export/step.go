package export

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
)

// lower writes the body of the C function step, which takes a row through the nodes
// that the outputs and the feeds need.
func (u *unit) lower(plan *graph.Plan) error {
	ends := slices.Clone(plan.Outputs)
	for _, feed := range plan.Feeds {
		ends = append(ends, feed.From)
	}
	order := plan.Upstream(ends...)
	limits := (&graph.Task{Plan: plan, Nodes: order}).Limits()
	lastUse := make([]int, len(plan.Nodes))
	for _, i := range order {
		for _, source := range plan.Nodes[i].In {
			lastUse[source] = i
		}
		ends = append(ends, plan.Nodes[i].Late...)
	}
	for _, i := range ends {
		lastUse[i] = len(plan.Nodes)
	}

	outputs, states := make([]vector, len(plan.Nodes)), make([]vector, len(plan.Nodes))
	var refusals []error
	for _, i := range order {
		v := &plan.Nodes[i]
		states[i] = vector{array: "s->values", first: u.StateValues, n: v.State.Len()}
		u.StateValues += v.State.Len()
		var in []vector
		for _, source := range v.In {
			in = append(in, outputs[source])
		}
		u.line("/* %s */", quote(v.Name))
		var err error
		if outputs[i], err = u.lowerNode(v, in, states[i]); err != nil {
			refusals = append(refusals, fmt.Errorf("the node %s (%s) %w", phrase.Quote(v.Name), settings.NameOf(v.Settings), err))
			outputs[i] = u.take(v.Port.Width)
		}
		u.guard(outputs[i], &limits[i], plan, i)
		var live []vector
		for k, x := range outputs[:i+1] {
			if lastUse[k] > i {
				live = append(live, x)
			}
		}
		u.keepOnly(live)
	}

	for _, i := range order {
		if late := plan.Nodes[i].Late; late != nil {
			u.pushDelay(states[i], outputs[late[0]])
		}
	}
	first := 0
	for _, i := range plan.Outputs {
		u.set(vector{array: "s->outputs", first: first, n: outputs[i].n}, "$0", outputs[i])
		first += outputs[i].n
	}
	for _, feed := range plan.Feeds {
		u.set(vector{array: "next", first: plan.Nodes[feed.To].Columns.Start, n: outputs[feed.From].n}, "$0", outputs[feed.From])
	}
	return errors.Join(refusals...)
}

// guard stops the step if a node's output is not finite or, in closed loop, leaves its limits.
func (u *unit) guard(y vector, limits *graph.Limits, plan *graph.Plan, node int) {
	stop := func(condition string, operands ...vector) {
		u.set(vector{array: "failed", n: y.n, broadcast: true}, "failed || "+condition, operands...)
	}
	switch plan.Nodes[node].Settings.(type) {
	case nodes.Readout, nodes.Log, nodes.Exp, nodes.Power, nodes.SelectivePower: // later nodes could hide it
		stop("!isfinite($0)", y)
	}
	if moving := limits.Moving(); moving != nil {
		feed := plan.Feeds[slices.IndexFunc(plan.Feeds, func(f graph.Feed) bool { return f.From == node })]
		last := vector{array: "s->last", first: plan.Nodes[feed.To].Columns.Start, n: y.n}
		u.Uses["has_run_away"] = true
		stop("(closed && has_run_away($0, $1, $2, $3, $4))", y, u.operand(moving.Fed.Least...), u.operand(moving.Fed.Most...), last, u.operand(moving.Limit))
	} else if len(limits.Low) > 0 {
		stop("(closed && ($0 < $1 || $0 > $2))", y, u.operand(limits.Low...), u.operand(limits.High...))
	}
}
