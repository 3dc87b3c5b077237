package factories

import (
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
)

func init() {
	Register("coupled_ensemble", CoupledEnsemble{})
	Register("parallel_esn", ParallelESN{})
}

// CoupledEnsemble fits several [OttESN] models, each with weights of its own. In
// closed loop, all of them read their mean or median.
//
//	input ─┬─ reservoir_1 ── … ── output_1 ─┬─ output
//	       └─ reservoir_2 ── … ── output_2 ─┘
type CoupledEnsemble struct {
	Base      Base                 `setting:",inline"`
	Reservoir nodes.ESNLayer       `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer"`
	Augment   nodes.SelectivePower `setting:",inline" rename:"index=-"`
	Members   int                  `setting:"members" default:"5" min:"1" max:"1000" help:"number of models"`
	Aggregate string               `setting:"aggregate" needs:"members!=1|2" default:"mean" choices:"mean,median" help:"how their outputs are combined"`
}

// Build implements [Factory].
func (f CoupledEnsemble) Build(seed uint64) (*graph.Model, error) {
	return f.Base.frame(f, seed, func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref {
		f, _ := settings.Resolve(f) // frame has checked it
		members := make([]graph.Ref, f.Members)
		for k := range members {
			members[k] = b.addReadout(g, b.ReadoutName+suffix(k), b.OutputSize, b.numbered(suffix(k), f.Reservoir, f.Augment)(g, inputs))
		}
		if f.Aggregate == "median" {
			return g.Add(b.ReadoutName, nodes.Median{}, members...)
		}
		return g.Add(b.ReadoutName, nodes.Mean{}, members...)
	})
}

// ParallelESN forecasts a field whose columns are points along a line or a ring
// (Pathak, Hunt, Girvan, Lu and Ott, 2018). Each part of it has a reservoir of
// reservoir_size units, which also reads some points on each side. Time and
// memory grow in proportion to the number of parts.
//
// Four of its defaults differ from the other factories', to suit smooth fields.
// The readouts see the states, with the even ones squared, and not the input,
// which makes the loop unstable.
//
//	input ─┬─ part_1 ── reservoir_1 ── … ── output_1 ─┬─ output
//	       └─ part_2 ── reservoir_2 ── … ── output_2 ─┘
type ParallelESN struct {
	Base      Base           `setting:",inline" rename:"clean_copy=-" defaults:"readout_alpha=1e-3"`
	Reservoir nodes.ESNLayer `setting:",inline" rename:"units=reservoir_size,input_initializer=feedback_initializer" defaults:"spectral_radius=0.2,input_initializer=one_per_unit,input_scale=0.3"`
	Parts     int            `setting:"parts" min:"1" max:"100000" help:"number of local models; by default one for each 8 columns"`
	Overlap   *int           `setting:"overlap" needs:"parts!=1" min:"0" help:"columns read on each side of a part; by default 6, or all the others if they are fewer"`
	Periodic  *bool          `setting:"periodic" needs:"parts!=1 overlap!=0" default:"true" help:"the last column neighbours the first"`
	// Tied suits a field that obeys one law everywhere. The parts are then named
	// cell_1, cell_2 and so on, and each scales its own columns. A model that was fitted
	// to one ring serves a ring of more such parts; see [graph.Model.WithWeightsOf].
	Tied bool `setting:"tied" help:"give all parts one reservoir and one readout, which learns from the rows of them all"`
}

// Build implements [Factory].
func (f ParallelESN) Build(seed uint64) (*graph.Model, error) {
	width := f.Base.FeedbackSize
	if err := check(f); err != nil {
		return nil, err
	}
	base := f.Base
	f, _ = settings.Resolve(f)
	f.Base = base.withDefaults(f.Base)
	part := nodes.Partition{Parts: f.Parts, Periodic: f.Periodic}
	if part.Parts == 0 {
		part.Parts = (width + 7) / 8
	}
	part.Overlap = min(6, (width-width/part.Parts+1)/2)
	if f.Overlap != nil {
		part.Overlap = *f.Overlap
	}
	if f.Base.OutputSize != width || part.Parts > width {
		return nil, fmt.Errorf("factories: parallel_esn: has %d input columns, %d output columns and %d parts; want as many outputs as inputs, and no more parts",
			width, f.Base.OutputSize, part.Parts)
	}
	if f.Tied {
		return f.buildTied(seed, part)
	}
	return f.Base.frame(f, seed, func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref {
		outputs := make([]graph.Ref, part.Parts)
		for k := range outputs {
			part.Index = k
			local := slices.Concat([]graph.Ref{g.Add("part"+suffix(k), part, inputs[0])}, inputs[1:])
			features := g.Add("augmented"+suffix(k), nodes.SelectivePower{}, g.Add("reservoir"+suffix(k), f.Reservoir, local...))
			outputs[k] = b.addReadout(g, b.ReadoutName+suffix(k), part.Own(width).Len(), features)
		}
		return g.Add(b.ReadoutName, nodes.Join{}, outputs...)
	})
}

// buildTied is Build for a factory that has its defaults, and tied parts.
func (f ParallelESN) buildTied(seed uint64, part nodes.Partition) (*graph.Model, error) {
	width, standardize := f.Base.FeedbackSize, f.Base.Standardize
	if width%part.Parts != 0 || !*part.Periodic && part.Overlap > 0 {
		return nil, fmt.Errorf("factories: parallel_esn: tied parts must be alike, so the field must be periodic, and the %d parts must divide its %d columns", part.Parts, width)
	}
	f.Base.Standardize = new(false) // a scaler of the whole field would fit only a field of its width
	return f.Base.frame(f, seed, func(b Base, g *graph.Graph, inputs []graph.Ref) graph.Ref {
		b.Standardize = standardize
		cell := graph.New(seed)
		local := []graph.Ref{b.addInput(cell, "input", width/part.Parts+2*part.Overlap)}
		if b.DriverSize > 0 {
			local = append(local, b.addInput(cell, "drivers", b.DriverSize))
		}
		features := cell.Add("augmented", nodes.SelectivePower{}, cell.Add("reservoir", f.Reservoir, local...))
		b.addReadout(cell, b.ReadoutName, width/part.Parts, features)

		cells := make([]graph.Ref, part.Parts)
		for k := range cells {
			part.Index = k
			cells[k] = g.AddPart("cell"+suffix(k), cell, slices.Concat([]graph.Ref{g.Add("part"+suffix(k), part, inputs[0])}, inputs[1:])...)
		}
		g.Tie(cells...)
		return g.Add(b.ReadoutName, nodes.Join{}, cells...)
	})
}
