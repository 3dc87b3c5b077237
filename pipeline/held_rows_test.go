package pipeline_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// One sequence is too long to hold, one has a single row, and one ends in a gap.
func TestHeldRowsGetTheLabelsOfSteppedOnes(t *testing.T) {
	var text strings.Builder
	text.WriteString("id,label,x\n")
	for id, rows := range []int{70_000, 1, 30, 9} {
		for r := range rows {
			fmt.Fprintf(&text, "s%d,c%d,%.3f\n", id, id%2, math.Sin(float64(r*(id+1)))+float64(id%2))
		}
	}
	text.WriteString("s3,c1,\n")
	table, err := series.Read(t.Context(), strings.NewReader(text.String()), series.Options{ID: "id", Label: "label"})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, table.Close()) })
	for _, pool := range []graph.Node{nodes.PoolShares{}, nodes.PoolLast{}} {
		g := graph.New(1)
		g.Add("output", nodes.Readout{Width: 2}, g.Add("pool", pool, g.Add("input", nodes.Input{Width: 1})))
		model, err := g.Compile()
		require.NoError(t, err)
		m := &pipeline.Model{Classes: trainers.Classes{"c0", "c1"}, Schema: &table.Schema}
		var data trainers.Sequences
		for _, s := range table.Series {
			rows, err := s.Values(0, s.Len)
			require.NoError(t, err)
			one, err := m.Classes.Sequences("output", []mat.Matrix{rows}, []string{s.Label})
			require.NoError(t, err)
			data = append(data, one...)
		}
		m.Graph, _, err = trainers.Fit(t.Context(), model, data, trainers.Options{})
		require.NoError(t, err)

		held, err := m.Predict(t.Context(), table)
		require.NoError(t, err)
		p, err := m.NewPredictor(&table.Schema)
		require.NoError(t, err)
		for row, err := range table.Rows(t.Context()) {
			require.NoError(t, err)
			_, err = p.Step(row)
			require.NoError(t, err)
		}
		stepped, err := p.Labels()
		require.NoError(t, err)
		for i, want := range stepped {
			require.InDeltaSlice(t, want.Probabilities, held[i].Probabilities, 1e-9)
		}
	}
}
