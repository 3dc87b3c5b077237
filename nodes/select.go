package nodes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

func init() { Register("select", Select{}) }

// Select picks columns, in the order given. A column may come more than once.
type Select struct {
	Columns []int `setting:"columns" required:"true" min:"0" show:"true" help:"the columns to keep, counted from 0"`
}

// Build implements [graph.Node].
func (n Select) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := inputWidth(in)
	switch {
	case err != nil:
		return nil, err
	case len(n.Columns) == 0:
		return nil, errors.New("selects no column")
	case slices.Max(n.Columns) >= width:
		return nil, fmt.Errorf("selects column %d of a node whose columns are 0 to %d", slices.Max(n.Columns), width-1)
	}
	columns, adjacent := slices.Clone(n.Columns), true
	for k, c := range columns {
		adjacent = adjacent && c == columns[0]+k
	}
	return blockwise(in, len(columns), func(y, x graph.Block) {
		if adjacent {
			linalg.CopyRows(y.Data, y.Cols, x.Data[columns[0]:], x.Cols, y.Rows, y.Cols)
			return
		}
		for r := range y.Rows {
			to, from := y.Row(r)[:len(columns)], x.Row(r)
			for k, c := range columns {
				to[k] = from[c]
			}
		}
	})
}

// OutputWidth implements [graph.Sized].
func (n Select) OutputWidth() int { return len(n.Columns) }
