package pipeline

import (
	"slices"
	"strconv"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

// penalty is what a readout's objective says of its penalty.
type penalty struct {
	value float64
	// fixed is set if the user gave the penalty, or the objective has none.
	fixed bool
}

// penalties returns the penalty of each readout.
func penalties(g *graph.Model) (list []penalty) {
	for _, v := range g.Plan().Nodes {
		readout, ok := v.Settings.(nodes.Readout)
		if !ok {
			continue
		}
		p := penalty{fixed: readout.Objective != nil}
		if tunable, ok := readout.Objective.(solvers.Tunable); ok {
			p.value, p.fixed = tunable.Penalty()
		}
		list = append(list, p)
	}
	return list
}

// choosesPenalty reports whether the penalty is left to validation.
func (f *fitter) choosesPenalty(g *graph.Model) bool {
	if f.ChoosePenalty != nil {
		return *f.ChoosePenalty
	}
	return f.design.factory != nil && trainers.PenaltyUnset(g)
}

// changesPenalty reports whether any of the settings would give the design other
// penalties than those of g. Of a key's numbers, one is enough to tell.
func (d design) changesPenalty(g *graph.Model, s factories.Shape, sets []factories.Setting) bool {
	tried := map[string]bool{}
	for _, set := range sets {
		if _, err := strconv.ParseFloat(set.Value, 64); err == nil && tried[set.Key] {
			continue
		}
		var other *graph.Model
		changed, err := d.with([]factories.Setting{set})
		if err == nil {
			other, err = changed.build(s)
		}
		if err != nil {
			continue // the trial will report it
		}
		// A setting may change how many readouts there are, and nothing else.
		if !slices.Equal(slices.Compact(penalties(g)), slices.Compact(penalties(other))) {
			return true
		}
		tried[set.Key] = true
	}
	return false
}
