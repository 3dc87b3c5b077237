package graph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Model is a compiled graph with its weights. It never changes, and is safe
// to share between goroutines. Methods that return a model share the weights.
type Model struct {
	plan        Plan
	backend     Backend // nil for the CPU
	fingerprint func() uuid.UUID
	joints      *joints
	shelf       *shelf
}

func newModel(plan Plan, backend Backend) *Model {
	m := &Model{plan: plan, backend: backend, joints: &joints{made: map[[2]int]Vertex{}}, shelf: &shelf{}}
	m.fingerprint = sync.OnceValue(m.plan.fingerprint)
	return m
}

// Plan returns the model's structure, which must not be changed.
func (m *Model) Plan() *Plan { return &m.plan }

// InputWidth returns the number of columns of a table.
func (m *Model) InputWidth() int { return m.plan.InputWidth }

// OutputWidth returns the number of columns of a result.
func (m *Model) OutputWidth() int { return m.plan.Width(m.plan.Outputs...) }

// Node returns the named node with its settings and weights.
func (m *Model) Node(name string) (Built, error) {
	i, err := m.plan.Index(name)
	if err != nil {
		return Built{}, err
	}
	return m.plan.Nodes[i].Built, nil
}

// Tap returns the same model with the named nodes as its outputs. The two
// can use each other's states.
func (m *Model) Tap(names ...string) (*Model, error) {
	if len(names) == 0 {
		return nil, errors.New("graph: no node to tap")
	}
	tapped := *m
	tapped.plan.Outputs = make([]int, len(names))
	for k, name := range names {
		var err error
		if tapped.plan.Outputs[k], err = m.plan.Index(name); err != nil {
			return nil, err
		}
	}
	return &tapped, nil
}

// On returns the same model on a back end, or on the CPU if that is nil.
// Models trained from it stay there.
func (m *Model) On(backend Backend) *Model {
	moved := *m
	moved.backend = backend
	return &moved
}

// Backend returns the back end given to [Model.On].
func (m *Model) Backend() Backend { return m.backend }

// Replace returns a model in which the named nodes have other settings or
// weights, but the same ports and state layout. A nil Op stands for the node
// built afresh from its settings, and nil Settings for the ones it has. Nodes
// downstream, which learned from the old signal, become unfitted.
func (m *Model) Replace(nodes map[string]Built) (*Model, error) {
	plan := m.plan
	plan.Nodes, plan.Initial = slices.Clone(plan.Nodes), slices.Clone(plan.Initial)
	var changed []int
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		i, err := plan.Index(name)
		if err != nil {
			return nil, err
		}
		changed = append(changed, i)
	}
	for _, i := range plan.Downstream(changed...) {
		v := &plan.Nodes[i]
		with, named := nodes[v.Name]
		if !named && !v.Learns(Supervised) && !v.Learns(FromInputs) {
			continue
		}
		if err := v.replace(with); err != nil {
			return nil, &NodeError{v.Name, err}
		}
		copy(v.State.Of(plan.Initial), v.Op.Init())
	}
	return newModel(plan, m.backend), nil
}

func (v *Vertex) replace(with Built) (err error) {
	if with.Settings != nil {
		if v.Settings, err = settings.Resolve(with.Settings); err != nil {
			return err
		}
	}
	if with.Op == nil {
		if with.Op, err = v.Settings.Build(v.Ports, v.Seed); err != nil {
			return err
		}
	}
	if port, values := with.Op.Port(), len(with.Op.Init()); port != v.Op.Port() || values != v.State.Len() {
		return fmt.Errorf("has width %d and %d state values, and its replacement %d and %d", v.Port.Width, v.State.Len(), port.Width, values)
	}
	v.Op, v.Guard, v.drawn = with.Op, with.Guard, false
	return v.readOp()
}
