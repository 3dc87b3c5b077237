package pipeline

import (
	"sync"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/solvers"
)

// unfitted builds a design's graph once, since every series and origin starts from the same.
type unfitted struct {
	// outline has the graph's widths, but no wiring to draw, which for a large reservoir takes seconds.
	outline, graph func() (*graph.Model, error)
}

// unfittedGraph returns the design's graph for some spans. It first refuses a setting
// that has no effect, and a fit that would not fit in memory.
func (f *fitter) unfittedGraph(s factories.Shape, spans []span) (*graph.Model, error) {
	stored, _ := f.graphs.LoadOrStore(s, unfitted{
		outline: sync.OnceValues(func() (*graph.Model, error) { return f.design.outline(s) }),
		graph:   sync.OnceValues(func() (*graph.Model, error) { return f.design.build(s) }),
	})
	u := stored.(unfitted)
	outline, err := u.outline()
	if err == nil && outline != nil {
		err = f.checkMemory(outline, spans)
	}
	if err != nil {
		return nil, err
	}
	return u.graph()
}

// outline returns a factory's graph with no links between its units, or nil if it has no such graph.
func (d design) outline(s factories.Shape) (*graph.Model, error) {
	if err := d.checkEffect(s); err != nil || d.factory == nil {
		return nil, err
	}
	d.factory = settings.WithPart(d.factory, weights.Topology(weights.SelfLoops{}))
	g, _ := d.build(s) // the real graph reports what is wrong
	return g, nil
}

// checkMemory begins the fit of each readout that learns from every row.
func (f *fitter) checkMemory(g *graph.Model, spans []span) error {
	rows, washout := 0, 0
	if f.Washout != nil {
		washout = *f.Washout
	}
	for _, s := range spans {
		rows += max(s.rows-max(washout, min(s.rows/5, 200)), 0)
	}
	for _, v := range g.Plan().Nodes {
		if readout := nodes.ReadoutOf(&v); readout != nil && !v.Port.AtEnd {
			if _, err := readout.Begin(solvers.Problem{Rows: rows}); err != nil {
				return err
			}
		}
	}
	return nil
}
