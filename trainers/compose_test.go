package trainers_test

import (
	"fmt"
	"iter"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

func coefficients(t *testing.T, model *graph.Model, head string) *nodes.Coefficients {
	t.Helper()
	c, err := nodes.CoefficientsOf(model, head)
	require.NoError(t, err)
	return c
}

// tiedColumns forecasts each column with the same cell.
func tiedColumns(t *testing.T, columns int) *graph.Model {
	cell := graph.New(1)
	u := cell.Add("scaled", nodes.Standardize{}, cell.Add("u", nodes.Input{}))
	head := nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(0.01)}}
	cell.Add("y", head, u, cell.Add("x", nodes.ESNLayer{Units: 20}, u))
	return compiled(t, func(g *graph.Graph) {
		field, cells := g.Add("field", nodes.Input{Width: columns}), make([]graph.Ref, columns)
		for k := range cells {
			cells[k] = g.AddPart(fmt.Sprint("c", k), cell, g.Add(fmt.Sprint("column", k), nodes.Select{Columns: []int{k}}, field))
		}
		g.Tie(cells...)
		g.Feed(g.Add("next", nodes.Join{}, cells...), field)
	})
}

func TestATiedNodeLearnsAsOneSiteDoesFromEverySequence(t *testing.T) {
	const columns = 5
	table := mat.NewDense(200, columns, nil)
	table.Apply(func(r, c int, _ float64) float64 { return float64(c+1) * math.Sin(0.3*float64(r+c)) }, table)
	var apart []mat.Matrix
	for c := range columns {
		apart = append(apart, table.ColView(c))
	}
	options := trainers.Options{Washout: new(10)}
	alone, _ := mustFit(t, tiedColumns(t, 1), trainers.Series(apart...), options)
	want := coefficients(t, alone, "c0/y").Weights
	tied, report := mustFit(t, tiedColumns(t, columns), trainers.Series(table), options)
	require.True(t, mat.EqualApprox(want, coefficients(t, tied, "c3/y").Weights, 1e-7))
	require.Len(t, report.Heads, 1)
	require.Equal(t, []int{columns, columns * 189}, []int{report.Heads[0].Sites, report.Heads[0].Rows.Used})

	partial, err := trainers.NewPartial(tied, options)
	require.NoError(t, err)
	require.NoError(t, partial.Add(t.Context(), trainers.Series(table)))
	inParts, _, err := partial.Fit(t.Context(), tied)
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(want, coefficients(t, inParts, "c3/y").Weights, 1e-7))

	online := learnOnline(t, tied, table, trainers.OnlineOptions{Washout: new(10), Restart: true})
	require.True(t, mat.EqualApprox(want, coefficients(t, snapshot(t, online), "c3/y").Weights, 1e-5))

	_, report = mustFit(t, tied, trainers.Series(table), trainers.Options{ChoosePenalty: true})
	require.Less(t, report.Validation.Penalty, 0.01)

	gains := func(model *graph.Model, data trainers.Source, name string) []float64 {
		calibrated, _, err := trainers.Calibrate(t.Context(), model, name, data, trainers.FlowControl{}, trainers.CalibrationOptions{})
		require.NoError(t, err)
		node, err := calibrated.Node("c0/x")
		require.NoError(t, err)
		return node.Op.(*nodes.ESNOp).Gains().Recurrent
	}
	require.InDeltaSlice(t, gains(alone, trainers.Series(apart...), "c0/x"), gains(tied, trainers.Series(table), "c2/x"), 1e-9)
}

func TestARingFittedWhenSmallForecastsALargerOne(t *testing.T) {
	// A wave with a length of 16 points travels round either ring.
	field := func(points int) *mat.Dense {
		table := mat.NewDense(330, points, nil)
		table.Apply(func(r, c int, _ float64) float64 { return 3 + math.Sin(0.37*float64(r)+math.Pi*float64(c)/8) }, table)
		return table
	}
	ring := func(points int, tied bool) *graph.Model {
		model, err := factories.ParallelESN{Base: factories.Base{FeedbackSize: points, OutputSize: points}, Reservoir: nodes.ESNLayer{Units: 60}, Tied: tied}.Build(uint64(points))
		require.NoError(t, err)
		return model
	}
	small, _ := mustFit(t, ring(32, true), trainers.Series(field(32)), trainers.Options{})
	large, err := ring(96, true).WithWeightsOf(small)
	require.NoError(t, err)
	forecast, err := large.Forecast(t.Context(), field(96).Slice(0, 300, 0, 96), 30)
	require.NoError(t, err)
	require.True(t, mat.EqualApprox(field(96).Slice(300, 330, 0, 96), forecast, 0.01))

	_, err = ring(96, false).WithWeightsOf(small)
	require.ErrorContains(t, err, "the other model has none")
}

func TestAFittedPartStaysAsItIs(t *testing.T) {
	table := twoTones(300, 0)
	old, _ := mustFit(t, forecaster(t, factories.Base{}), trainers.Series(table), trainers.Options{})
	wire := func(fed string) *graph.Model {
		return compiled(t, func(g *graph.Graph) {
			u := g.Add("u", nodes.Input{Width: 1})
			g.Add("new", nodes.Readout{Width: 1}, u, g.AddPart("old", old, u))
			g.Feed(graph.Ref(fed), u)
		})
	}
	fitted, report := mustFit(t, wire("new"), trainers.Series(table), trainers.Options{})
	require.Len(t, report.Heads, 1)
	require.Equal(t, coefficients(t, old, "output").Weights, coefficients(t, fitted, "old/output").Weights)
	require.InDelta(t, 1, coefficients(t, fitted, "new").Of["old/output"].At(0, 0), 1e-3)

	data := trainers.Sequences{{Inputs: table, Targets: map[string]mat.Matrix{"new": table}}}
	fitted, _ = mustFit(t, wire("old"), data, trainers.Options{Keep: []string{"old"}})
	require.Equal(t, coefficients(t, old, "output").Weights, coefficients(t, fitted, "old/output").Weights)
}

// inChunks is one sequence, read a few rows at a time.
type inChunks trainers.Sequence

func (s inChunks) Chunks() iter.Seq2[trainers.Chunk, error] {
	return func(yield func(trainers.Chunk, error) bool) {
		rows, _ := s.Inputs.Dims()
		for top := 0; top < rows; top += 10 {
			part := trainers.Sequence{Inputs: s.Inputs.(*mat.Dense).Slice(top, top+10, 0, 1), Targets: map[string]mat.Matrix{}, Weights: s.Weights[top : top+10]}
			for name, target := range s.Targets {
				part.Targets[name] = target.(*mat.Dense).Slice(top, top+10, 0, 1)
			}
			if !yield(trainers.Chunk{Sequence: part, More: top+10 < rows}, nil) {
				return
			}
		}
	}
}

func TestAnObserverEstimatesTheRowThatItReads(t *testing.T) {
	u := whiteNoise(500, 1, 1)
	twice, weights := tabulate(500, func(r int) float64 { return 2 * u.At(r, 0) }), make([]float64, 500)
	for r := range weights {
		weights[r] = 1
	}
	twice.Set(39, 0, 1e6) // the last row of a chunk is wrong, and has no weight
	weights[39] = 0
	model := compiled(t, func(g *graph.Graph) {
		in := g.Add("u", nodes.Input{Width: 1})
		g.Feed(g.Add("next", nodes.Readout{Width: 1}, in), in)
		g.Add("ahead", nodes.Readout{Width: 1}, in)
		g.Observer(g.Add("observer", nodes.Readout{Width: 1}, in))
	})
	sequence := trainers.Sequence{Inputs: u, Targets: map[string]mat.Matrix{"ahead": twice, "observer": twice}, Weights: weights}
	for _, data := range []trainers.Source{trainers.Sequences{sequence}, inChunks(sequence)} {
		for _, choose := range []bool{false, true} {
			fitted, report := mustFit(t, model, data, trainers.Options{ChoosePenalty: choose})
			require.Less(t, math.Abs(coefficients(t, fitted, "ahead").Of["u"].At(0, 0)), 0.3)
			if !choose {
				require.InDelta(t, 2, coefficients(t, fitted, "observer").Of["u"].At(0, 0), 1e-6)
			}
			for k, want := range []trainers.Alignment{trainers.NextRow, trainers.NextRow, trainers.SameRow} {
				require.Equal(t, want, report.Heads[k].Estimates)
				require.Equal(t, 498, report.Heads[k].Rows.Used)
			}
		}
	}

	pairing, err := trainers.Pair(model, sequence)
	require.NoError(t, err)
	truth, err := pairing.Truth(sequence, graph.Span{Start: 7, End: 8})
	require.NoError(t, err)
	require.Equal(t, []float64{twice.At(7, 0), twice.At(6, 0), u.At(7, 0)}, truth.RawRowView(0))

	_, err = trainers.NewOnline(t.Context(), model, trainers.OnlineOptions{})
	require.ErrorContains(t, err, `node "observer": is an observer, which learns only from whole sequences`)
}

func TestAReadoutOnALoopIsFittedWithItsTargetsInItsPlace(t *testing.T) {
	// y[t] = 0.9·y[t-1] + u[t] + 5, which only the loop can remember.
	u, y := whiteNoise(300, 1, 1), 0.0
	targets := tabulate(300, func(r int) float64 { y = 0.9*y + u.At(r, 0) + 5; return y })
	head := nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(1e-12)}}
	for name, wire := range map[string]func(g *graph.Graph){
		"plain": func(g *graph.Graph) { g.Add("y", head, "u", "late") },
		"scaled": func(g *graph.Graph) {
			g.Add("y", nodes.Destandardize{}, g.Add("head", head, "u", g.Add("scaled", nodes.Standardize{}, "late")))
		},
		"change": func(g *graph.Graph) { g.Add("y", nodes.Add{}, "late", g.Add("head", head, "u", "late")) },
	} {
		model := compiled(t, func(g *graph.Graph) {
			g.Add("u", nodes.Input{Width: 1})
			g.Add("late", nodes.Delay{}, "y")
			wire(g)
			g.Output("y")
		})
		fitted, _ := mustFit(t, model, trainers.Sequences{pair(u, targets)}, trainers.Options{})
		require.True(t, mat.EqualApprox(targets, mustRun(t, fitted, u), 1e-6), name)

		_, err := fitted.Run(t.Context(), tabulate(300, func(int) float64 { return 1e4 }))
		require.ErrorAs(t, err, new(*graph.DivergenceError), name)

		missing := mat.DenseCopyOf(targets)
		missing.Set(70, 0, gap)
		_, _, err = trainers.Fit(t.Context(), model, trainers.Sequences{pair(u, missing)}, trainers.Options{})
		require.ErrorContains(t, err, "reads its targets in training, but row 70 has none", name)
	}
}

func TestWiringThatCannotBeFittedIsRefused(t *testing.T) {
	head, layer := nodes.Readout{Width: 1}, nodes.ESNLayer{Units: 1, SpectralRadius: new(0.0)}
	for want, wire := range map[string]func(g *graph.Graph){
		`node "u": is fed by the reservoir "x" with no readout between`: func(g *graph.Graph) {
			g.Feed(g.Add("squared", nodes.Power{}, g.Add("x", layer, "u")), "u")
			g.Add("y", head, "x")
		},
		`node "scaled": cannot be fitted: a loop leads its own output back to it`: func(g *graph.Graph) {
			g.Add("scaled", nodes.Standardize{}, g.Add("x", layer, "u", g.Add("late", nodes.Delay{}, "scaled")))
			g.Add("y", head, "x")
		},
		`node "first": cannot be fitted: one of its tied sites reads another`: func(g *graph.Graph) {
			g.Tie(g.Add("first", head, "u"), g.Add("y", head, "first"))
		},
	} {
		model := compiled(t, func(g *graph.Graph) {
			g.Add("u", nodes.Input{Width: 1})
			wire(g)
		})
		_, _, err := trainers.Fit(t.Context(), model, trainers.Sequences{pair(twoTones(50, 0), twoTones(50, 0))}, trainers.Options{})
		require.ErrorContains(t, err, want)
	}
}
