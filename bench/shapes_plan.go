package main

import (
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/nodes"
)

// evaluations is how many slopes a window of the default continuous reservoir
// needs at the default tolerances. SciPy's RK45 and DOP853 take 35 to 53.
const evaluations = 30

// passLimit is for reading rows, taking them through a plan and writing its outputs.
func passLimit(plan *graph.Plan, rows int) nanoseconds {
	return float64(rows) * (rowLimit(plan) + perValue*float64(plan.InputWidth+plan.Width(plan.Outputs...)))
}

// rowLimit is the arithmetic of one row through every node. Traffic between
// nodes is free, since the best method would fuse them.
func rowLimit(plan *graph.Plan) (limit nanoseconds) {
	for i := range plan.Nodes {
		v := &plan.Nodes[i]
		in, out := float64(plan.Width(v.In...)), float64(v.Port.Width)
		recurrent, input := productLimits(v)
		limit += input
		switch node := v.Settings.(type) {
		case nodes.ESNLayer:
			if limit += recurrent; node.Activation != nodes.Identity {
				limit += out * perTanh
			}
		case nodes.ES2N, nodes.ResidualESN, nodes.EulerESN:
			limit += recurrent + out*perTanh
		case nodes.GatedESN:
			limit += recurrent + 3*out*perTanh
		case nodes.ODEReservoir: // a stage also sums 5 vectors, on average
			limit += evaluations * (recurrent + out*(perTanh+5*perDense))
		case nodes.Liquid: // a step reads 5 values of a unit and writes 4; its spikes are not counted
			limit += float64(node.Steps) * out * 9 * perDense
		case nodes.OpticalReservoir: // two FFTs of 5·n·log₂n, four complex products, a root and a division
			limit += out*(perFlop*(10*math.Log2(out)+24)+perTanh) + 2*perFlop*in*out
		case nodes.LegendreDelay:
			limit += 2 * perFlop * out * float64(node.Order+1)
		case nodes.Readout, nodes.PCA:
			limit += 2 * perFlop * in * out
		case nodes.Activate, nodes.Softmax, nodes.Exp, nodes.Log, nodes.Sqrt:
			limit += out * perTanh
		case nodes.SeasonalPhase: // 6 values of state in and out, a root and a division
			limit += in * (12*perDense + perTanh)
		}
	}
	return limit
}

// productLimits is for a reservoir's matrices times one vector each: those that
// read the state, and those that read the input, which many rows can share.
func productLimits(v *graph.Vertex) (recurrent, input nanoseconds) {
	for name, m := range weightsOf(v) {
		rows, cols := m.Dims()
		if strings.HasSuffix(name, "input") {
			input += min(sparseLimit(m), 2*perFlop*float64(rows*cols))
		} else if strings.HasSuffix(name, "recurrent") || name == "skip" {
			recurrent += min(sparseLimit(m), perDense*float64(rows*cols))
		}
	}
	return recurrent, input
}

func weightsOf(v *graph.Vertex) graph.Weights {
	if op, ok := v.Op.(graph.Weighted); ok {
		return op.Weights()
	}
	return nil
}

func sparseLimit(m mat.Matrix) (limit nanoseconds) {
	linalg.DoNonZero(m, func(_, _ int, _ float64) { limit += perEntry })
	return limit
}

// drawLimit is for the spectral radii.
func drawLimit(plan *graph.Plan) (limit nanoseconds) {
	for i := range plan.Nodes {
		if m, ok := weightsOf(&plan.Nodes[i])["recurrent"]; ok {
			limit += radiusProducts * sparseLimit(m)
		}
	}
	return limit
}

// readoutsLimit is for fitting every readout to that many rows.
func readoutsLimit(plan *graph.Plan, rows int) (limit nanoseconds) {
	for _, v := range plan.Nodes {
		if v.Learns(graph.Supervised) {
			limit += gramLimit(rows, plan.Width(v.In...), v.Port.Width)
		}
	}
	return limit
}
