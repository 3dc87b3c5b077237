package graph

import (
	"reflect"
	"slices"
	"sync"
)

// lenders holds the plans of the models that are lending their weights.
var lenders sync.Map

// Lend saves drawing the same weights again. Until stop is called, a node that is
// compiled with the same settings, seed and inputs as one of the model's shares
// that node's weights, which are the ones that it would have drawn. This suits
// code that builds many models that differ only in their readouts.
func (m *Model) Lend() (stop func()) {
	plan := new(m.plan)
	lenders.Store(plan, nil)
	return func() { lenders.Delete(plan) }
}

// findLent returns the node of a lending model that v would be built as, or nil.
func findLent(v *Vertex) *Vertex {
	for key := range lenders.Range {
		plan, _ := key.(*Plan)
		for i := range plan.Nodes {
			w := &plan.Nodes[i]
			if w.drawn && w.Seed == v.Seed && slices.Equal(w.Ports, v.Ports) && reflect.DeepEqual(w.Settings, v.Settings) {
				return w
			}
		}
	}
	return nil
}
