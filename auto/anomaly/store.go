package anomaly

import (
	"errors"
	"slices"
)

// Values returns the part of a state that is too large for JSON: the reservoirs' values
// and, for each reservoir, its earlier states and then its waiting distances. Each of
// these lists comes after its length.
func (s *State) Values() (values []float64) {
	for _, list := range s.lists() {
		values = append(append(values, float64(len(*list))), *list...)
	}
	return values
}

func (s *State) lists() []*[]float64 {
	lists := []*[]float64{&s.state.Values}
	for _, n := range s.Windows {
		for i := range n.past {
			lists = append(lists, &n.past[i])
		}
		for i := range n.Usual {
			lists = append(lists, &n.Usual[i].waiting)
		}
	}
	return lists
}

var errDamaged = errors.New("anomaly: the state does not fit its columns and rows")

// Restore completes a state that was read from JSON, given its [State.Values].
func (d *Detector) Restore(s *State, values []float64) error {
	columns := len(d.in)
	s.state = d.Reservoirs.NewState()
	for w := range s.Windows {
		s.Windows[w].past, s.Windows[w].norms = make([][]float64, columns*order), make([][]float64, columns)
	}
	for _, list := range s.lists() {
		if len(values) == 0 || !(values[0] >= 0 && values[0] < float64(len(values))) {
			return errDamaged
		}
		end := 1 + int(values[0])
		*list, values = slices.Clone(values[1:end]), values[end:]
	}
	if s.Rows < 1 || len(s.Columns) != columns || slices.ContainsFunc(s.Columns, func(c column) bool { return c.Rows > s.Rows }) {
		return errDamaged
	}
	for w, window := range windows {
		if !s.Windows[w].restore(min((s.Rows-1)/(window/perWindow)+1, remembered)) {
			return errDamaged
		}
	}
	return d.Reservoirs.CheckState(s.state)
}

// restore reports whether there are that many earlier states, and finds their norms.
func (n *novelty) restore(kept int) bool {
	columns := len(n.norms)
	if len(n.Usual) != columns+1 || len(n.Filled) != columns || slices.ContainsFunc(n.past, func(ring []float64) bool { return len(ring) != kept }) {
		return false
	}
	state := make([]float64, len(n.past))
	for slot := range kept {
		for i, ring := range n.past {
			state[i] = ring[slot]
		}
		n.remember(slot, state)
	}
	return true
}
