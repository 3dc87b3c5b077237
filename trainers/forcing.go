package trainers

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// teacherForced returns the nodes that a pass replaces by their targets, because they lie
// on a loop of delays and are not fitted yet (teacher forcing). That is the readout
// itself, unless its target depends on the pass; then it is the output that it leads to.
func (f *fit) teacherForced() (given []int) {
	plan := f.model.Plan()
	for _, i := range slices.Concat(plan.Loops()...) {
		if v := &plan.Nodes[i]; v.Ready() || !v.Learns(graph.Supervised) || f.routing.routes[i] == nil {
			continue
		}
		switch _, sides, inverters := f.routing.dependencies(i); {
		case len(sides) > 0:
			given = union(given, []int{f.routing.routes[i].root().node})
		case !slices.ContainsFunc(inverters, func(i int) bool { return !plan.Nodes[i].Ready() }):
			given = union(given, []int{i})
		}
	}
	return given
}

// forcedRows returns the targets of some nodes side by side, for all rows of a piece.
func (f *fit) forcedRows(given []int, p *piece) (mat.Matrix, error) {
	plan, whole := f.model.Plan(), &graph.Tile{Filled: make([]bool, p.inputs.Rows)}
	targets := &targetReader{plan: plan, buffers: map[*route]graph.Block{}}
	rows, left := graph.NewBlock(p.inputs.Rows, plan.Width(given...)), 0
	for _, i := range given {
		wanted, err := targets.targetsOf(f.routing.routes[i], p, whole)
		if err != nil {
			return nil, err
		}
		linalg.CopyRows(rows.Data[left:], rows.Cols, wanted.Data, wanted.Cols, wanted.Rows, wanted.Cols)
		left += wanted.Cols
	}
	return rows.Dense(), nil
}
