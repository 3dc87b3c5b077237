package nodes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tarn-rc/tarn/graph"
)

func init() { Register("select", Select{}) }

// Select picks columns, in the order given. A column may come more than once.
type Select struct {
	Columns []int `setting:"columns" required:"true" min:"0" show:"true" help:"the columns to keep, counted from 0"`
}

// Build implements [graph.Node].
func (n Select) Build(in []graph.Port, _ graph.Seed) (graph.Op, error) {
	width, err := single(in)
	switch {
	case err != nil:
		return nil, err
	case len(n.Columns) == 0:
		return nil, errors.New("selects no column")
	case slices.Max(n.Columns) >= width:
		return nil, fmt.Errorf("selects column %d of a node whose columns are 0 to %d", slices.Max(n.Columns), width-1)
	}
	columns := slices.Clone(n.Columns)
	return blockwise(in, len(columns), func(y, x graph.Block) {
		for to, from := 0, 0; to < len(y.Data); to, from = to+y.Cols, from+x.Cols {
			for k, c := range columns {
				y.Data[to+k] = x.Data[from+c]
			}
		}
	})
}
