package graph

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/settings"
)

// OutputColumns returns where the named output lies among a result's columns.
func (m *Model) OutputColumns(name string) (Span, error) {
	var names []string
	start := 0
	for _, i := range m.plan.Outputs {
		v := &m.plan.Nodes[i]
		if v.Name == name {
			return Span{start, start + v.Port.Width}, nil
		}
		names, start = append(names, v.Name), start+v.Port.Width
	}
	if _, err := m.plan.Index(name); err == nil {
		return Span{}, fmt.Errorf("graph: %q is not among the outputs %q; Tap makes it one", name, names)
	}
	return Span{}, fmt.Errorf("graph: %w", settings.Unknown("output", name, names))
}

// Output returns the named output's columns of one of the model's results. They
// share the result's memory.
func (m *Model) Output(result *mat.Dense, name string) (*mat.Dense, error) {
	columns, err := m.OutputColumns(name)
	if err != nil {
		return nil, err
	}
	if result == nil || result.IsEmpty() {
		return &mat.Dense{}, nil
	}
	all := result.RawMatrix()
	if all.Cols != m.OutputWidth() {
		return nil, fmt.Errorf("graph: the result has %d columns, and the model gives %d", all.Cols, m.OutputWidth())
	}
	return linalg.Dense(linalg.View(all, 0, columns.Start, all.Rows, columns.Len())), nil
}

// Weights returns the named node's arrays, which must not be changed. They have
// the names that a model file gives them, such as "recurrent" for a reservoir
// and "weights" and "intercept" for a linear readout.
func (m *Model) Weights(name string) (Weights, error) {
	i, err := m.plan.Index(name)
	if err != nil {
		return nil, err
	}
	v := &m.plan.Nodes[i]
	if !v.Ready() {
		return nil, &NodeError{name, ErrUnfitted}
	}
	return v.Weights(), nil
}
