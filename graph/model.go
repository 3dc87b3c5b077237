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
	joined      *joinCache
	streams     *streamPool
}

func newModel(plan Plan, backend Backend) *Model {
	m := &Model{plan: plan, backend: backend, joined: &joinCache{made: map[[2]int]Vertex{}}, streams: &streamPool{}}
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

// Replace returns a model in which the named nodes, and those tied to them, have
// other settings or weights, but the same ports and state layout. A nil Op stands
// for the node built afresh from its settings, and nil Settings for the ones it
// has. Nodes downstream, which learned from the old signal, become unfitted.
func (m *Model) Replace(nodes map[string]Built) (*Model, error) {
	plan := m.plan
	plan.Nodes, plan.Initial = slices.Clone(plan.Nodes), slices.Clone(plan.Initial)
	var changed []int
	given := map[int]Built{} // by first site
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		i, err := plan.Index(name)
		if err != nil {
			return nil, err
		}
		changed, given[plan.FirstSite(i)] = append(changed, i), nodes[name]
	}
	for _, i := range plan.affected(changed) {
		v := &plan.Nodes[i]
		var err error
		if first := plan.FirstSite(i); first != i {
			err = v.share(&plan.Nodes[first])
		} else {
			err = v.replace(given[i])
		}
		if err != nil {
			return nil, &NodeError{v.Name, err}
		}
		copy(v.State.Of(plan.Initial), v.Op.Init())
	}
	return newModel(plan, m.backend), nil
}

// affected returns some changed nodes and the learners that depend on them. If one
// site of a tie is affected then all are, and so is whatever learned from those.
// A scaler that shares a loop with a changed readout is not, since it learned from
// that readout's targets.
func (p *Plan) affected(changed []int) []int {
	changed = p.Tied(changed...)
	var teacherForced []int
	for _, loop := range p.Loops() {
		if slices.ContainsFunc(loop, func(i int) bool { return p.Nodes[i].Learns(Supervised) && slices.Contains(changed, i) }) {
			teacherForced = append(teacherForced, loop...)
		}
	}
	for {
		learners := slices.DeleteFunc(p.Downstream(changed...), func(i int) bool {
			return !p.Nodes[i].Learns(Supervised) && (!p.Nodes[i].Learns(FromInputs) || slices.Contains(teacherForced, i))
		})
		all := p.Tied(append(learners, changed...)...)
		if len(all) == len(changed) {
			return all
		}
		changed = all
	}
}

func (v *Vertex) replace(with Built) (err error) {
	if with.Settings != nil {
		if v.Settings, err = settings.Resolve(with.Settings); err != nil {
			return err
		}
	}
	if with.Op != nil && with.Ports != nil { // a whole node of another model
		if _, err := with.Build(v.Ports, v.Seed); err != nil {
			return err
		}
		v.Seed = with.Seed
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
