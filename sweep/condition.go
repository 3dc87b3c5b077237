package sweep

import (
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/internal/settings"
)

// Condition says when a parameter is active: while another has one of some values
// or, with Unless, while it has none of them. An inactive parameter's value is empty.
type Condition struct {
	Name   string   `json:"name"`
	Values []string `json:"values"`
	Unless bool     `json:"unless,omitempty"`
}

// When returns the dimension, active only while the named one has one of the values.
func (d Dimension) When(name string, values ...string) Dimension {
	d.Conditions = append(slices.Clip(d.Conditions), Condition{Name: name, Values: slices.Clone(values)})
	return d
}

// Unless returns the dimension, inactive while the named one has one of the values.
func (d Dimension) Unless(name string, values ...string) Dimension {
	d = d.When(name, values...)
	d.Conditions[len(d.Conditions)-1].Unless = true
	return d
}

func (s Space) conditional() bool {
	return slices.ContainsFunc(s, func(d Dimension) bool { return len(d.Conditions) > 0 })
}

// isParent reports whether some condition names a parameter.
func (s Space) isParent(name string) bool {
	return slices.ContainsFunc(s, func(d Dimension) bool {
		return slices.ContainsFunc(d.Conditions, func(c Condition) bool { return c.Name == name })
	})
}

func (s Space) checkConditions() error {
	var names []string
	for _, d := range s {
		names = append(names, d.Name)
	}
	for _, d := range s {
		for _, c := range d.Conditions {
			parent := s.index(c.Name)
			if parent < 0 {
				return fmt.Errorf("sweep: the condition of %s: %w", d.Name, settings.Unknown("parameter", c.Name, names))
			}
			if len(c.Values) == 0 || slices.ContainsFunc(c.Values, func(value string) bool { return !s[parent].contains(value) }) {
				return fmt.Errorf("sweep: the condition of %s has the values %q; want one or more of %s", d.Name, c.Values, s[parent])
			}
		}
	}
	if len(s.order()) < len(s) {
		return fmt.Errorf("sweep: the conditions among the parameters %q form a cycle", names)
	}
	return nil
}

// order lists the dimensions, each after those that its conditions name, and
// otherwise as they come. It leaves out any that wait on a cycle.
func (s Space) order() []int {
	order, placed := make([]int, 0, len(s)), make([]bool, len(s))
	waits := func(c Condition) bool { return !placed[s.index(c.Name)] }
	for before := -1; before < len(order); {
		before = len(order)
		for i, d := range s {
			if !placed[i] && !slices.ContainsFunc(d.Conditions, waits) {
				order, placed[i] = append(order, i), true
			}
		}
	}
	return order
}

// active reports whether a dimension's conditions hold. The parameters that
// they name must already be empty if they are inactive.
func (s Space) active(i int, p Params) bool {
	return !slices.ContainsFunc(s[i].Conditions, func(c Condition) bool {
		return slices.Contains(c.Values, p[s.index(c.Name)].Value) == c.Unless
	})
}

// emptyInactive empties the values of the inactive parameters.
func (s Space) emptyInactive(p Params) {
	if !s.conditional() {
		return
	}
	for _, i := range s.order() {
		if !s.active(i, p) {
			p[i].Value = ""
		}
	}
}
