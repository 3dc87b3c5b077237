package trainers_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/vectors"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/trainers"
)

// layerOn returns a model of one layer, "x", on inputs of some widths.
func layerOn(t *testing.T, layer graph.Node, widths ...int) *graph.Model {
	t.Helper()
	g := graph.New(1)
	var in []graph.Ref
	for k, width := range widths {
		in = append(in, g.Add(fmt.Sprint("u", k), nodes.Input{Width: width}))
	}
	g.Add("x", layer, in...)
	model, err := g.Compile()
	require.NoError(t, err)
	return model
}

func esnOf(t *testing.T, model *graph.Model) *nodes.ESNOp {
	t.Helper()
	node, err := model.Node("x")
	require.NoError(t, err)
	op, ok := node.Op.(*nodes.ESNOp)
	require.True(t, ok)
	return op
}

func whiteNoise(rows, cols int, deviation float64) *mat.Dense {
	m, rng := mat.NewDense(rows, cols, nil), rand.New(rand.NewPCG(uint64(rows), uint64(cols)))
	m.Apply(func(int, int, float64) float64 { return deviation * rng.NormFloat64() }, m)
	return m
}

func TestCalibrationVectors(t *testing.T) {
	type params struct {
		Op, Mode       string
		Epochs, Warmup int
		Leak           float64
		Least          float64 `json:"min_gain"`
		Most           float64 `json:"max_gain"`
		Rate           float64 `json:"learning_rate"`
		Mean           float64 `json:"target_mean"`
		Deviation      float64 `json:"target_std"`
		Radius         float64 `json:"target_radius"`
	}
	vectors.Run(t, "calibration", nil, func(t *testing.T, c vectors.Case[params]) {
		p := c.Params
		u, drivers := vectors.Get[[][][]float64](t, c.Inputs, "u"), vectors.Get[[][][]float64](t, c.Inputs, "driver")
		widths := []int{len(u[0][0])}
		if drivers != nil {
			widths = append(widths, len(drivers[0][0]))
		}
		var tables []mat.Matrix
		for k, rows := range u {
			var values []float64
			for r, row := range rows {
				if values = append(values, row...); drivers != nil {
					values = append(values, drivers[k][r]...)
				}
			}
			tables = append(tables, mat.NewDense(len(rows), len(values)/len(rows), values))
		}
		model := layerOn(t, nodes.ESNLayer{Recurrent: c.Inputs.Matrix(t, "W"), InputWeights: c.Inputs.Matrix(t, "Win"),
			DriverWeights: c.Inputs.Matrix(t, "Wdrv"), BiasWeights: vectors.Get[[]float64](t, c.Inputs, "bias"), LeakRate: &p.Leak}, widths...)
		var rule trainers.Calibration = trainers.IntrinsicPlasticity{TargetMean: p.Mean, TargetDeviation: p.Deviation, LearningRate: &p.Rate}
		if p.Op == "flow_control" {
			rule = trainers.FlowControl{TargetRadius: p.Radius, Global: p.Mode == "global", LearningRate: p.Rate, Normalize: new(false), Rescale: new(false)}
		}
		model, report, err := trainers.Calibrate(t.Context(), model, "x", trainers.Series(tables...), rule,
			trainers.CalibrationOptions{Epochs: p.Epochs, Washout: &p.Warmup, MinGain: p.Least, MaxGain: p.Most})
		require.NoError(t, err)
		gains := esnOf(t, model).Gains()
		for name, got := range map[string][]float64{
			"gain": gains.Gain, "offset": gains.Offset, "recurrent_gain": gains.Recurrent, "updates": {float64(report.Updates)},
			"activity_mean_before": {report.Before.Mean}, "activity_std_before": {report.Before.Deviation}, "radius_before": {report.Before.Radius},
			"activity_mean_after": {report.After.Mean}, "activity_std_after": {report.After.Deviation}, "radius_after": {report.After.Radius},
		} {
			c.Check(t, name, linalg.Column(got))
		}
		states, err := model.Run(t.Context(), tables[0])
		require.NoError(t, err)
		c.Check(t, "states_after", states)
	})
}

func ExampleCalibrate() {
	ctx := context.Background()
	table := whiteNoise(2000, 1, 1)
	model, err := factories.ClassicESN{
		Base:      factories.Base{FeedbackSize: 1, OutputSize: 1},
		Reservoir: nodes.ESNLayer{Units: 100, InputScale: new(3.0)},
	}.Build(1)
	if err != nil {
		log.Fatal(err)
	}

	rule := trainers.IntrinsicPlasticity{TargetDeviation: 0.3}
	model, report, err := trainers.Calibrate(ctx, model, "reservoir", trainers.Series(table), rule, trainers.CalibrationOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("deviation %.1f, then %.1f\n", report.Before.Deviation, report.After.Deviation)

	_, _, err = trainers.Fit(ctx, model, trainers.Series(table), trainers.Options{})
	fmt.Println(err)
	// Output:
	// deviation 0.7, then 0.3
	// <nil>
}

var bothRules = []trainers.Calibration{trainers.IntrinsicPlasticity{}, trainers.FlowControl{}}

func TestCalibrationIsTheSameOnSparseAndDenseWeights(t *testing.T) {
	drawn := esnOf(t, layerOn(t, nodes.ESNLayer{Units: 100, SpectralRadius: new(1.3)}, 2)).Recurrent()
	// Entries too small to count make the copy dense in storage too.
	dense := mat.DenseCopyOf(drawn)
	dense.Apply(func(_, _ int, v float64) float64 { return v + 1e-30 }, dense)
	data := trainers.Series(whiteNoise(150, 2, 1), whiteNoise(40, 2, 1), whiteNoise(90, 2, 1))
	for _, rule := range bothRules {
		var results []mat.Matrix
		for k, w := range []mat.Matrix{drawn, dense} {
			model, _, err := trainers.Calibrate(t.Context(), layerOn(t, nodes.ESNLayer{Recurrent: w}, 2), "x", data, rule, trainers.CalibrationOptions{})
			require.NoError(t, err)
			results = append(results, esnOf(t, model).Recurrent())
			_, sparse := results[k].(mat.NonZeroDoer)
			require.Equal(t, k == 0, sparse)
		}
		require.True(t, mat.EqualApprox(results[0], results[1], 1e-11))
		require.False(t, mat.EqualApprox(results[0], drawn, 1e-2))
	}
}

func TestCalibrationIsTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	model, data := layerOn(t, nodes.ESNLayer{Units: 700}, 2), trainers.Series(whiteNoise(50, 2, 1), whiteNoise(60, 2, 1), whiteNoise(70, 2, 1))
	var results []nodes.Gains
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		calibrated, _, err := trainers.Calibrate(t.Context(), model, "x", data, trainers.IntrinsicPlasticity{}, trainers.CalibrationOptions{Epochs: 1})
		require.NoError(t, err)
		results = append(results, esnOf(t, calibrated).Gains())
	}
	require.Equal(t, results[0], results[1])
}

func TestFlowControlReachesItsRadiusAtAnyScale(t *testing.T) {
	reached := func(layer nodes.ESNLayer, inputs int, rule trainers.FlowControl) float64 {
		_, report, err := trainers.Calibrate(t.Context(), layerOn(t, layer, inputs), "x", trainers.Series(whiteNoise(1000, inputs, 0.5)), rule, trainers.CalibrationOptions{})
		require.NoError(t, err)
		require.InDelta(t, *layer.SpectralRadius, report.Before.Radius, 1e-6)
		return report.After.Radius
	}
	for _, scale := range []float64{1e-6, 0.01, 0.5} {
		for _, start := range []float64{0.3, 2} {
			layer := nodes.ESNLayer{Units: 200, SpectralRadius: &start, InputScale: &scale}
			require.InDelta(t, 0.9, reached(layer, 1, trainers.FlowControl{}), 1e-3, "a bias and one input correlate the units")
			layer.Bias = new(false)
			require.InDelta(t, 0.9, reached(layer, 30, trainers.FlowControl{}), 1e-3)
			if scale < 0.1 {
				require.InDelta(t, 0.9, reached(layer, 30, trainers.FlowControl{Rescale: new(false)}), 0.05, "the authors' rule alone, under faint input")
			}
		}
	}
}

func TestTheDefaultRateSuitsAnyDrive(t *testing.T) {
	for _, scale := range []float64{0.1, 1, 10, 100} {
		for _, radius := range []float64{0.5, 10} {
			model := layerOn(t, nodes.ESNLayer{Units: 50, InputScale: &scale, SpectralRadius: &radius}, 2)
			_, report, err := trainers.Calibrate(t.Context(), model, "x", trainers.Series(whiteNoise(3000, 2, 1)), trainers.IntrinsicPlasticity{}, trainers.CalibrationOptions{})
			require.NoError(t, err)
			require.InDelta(t, 0.2, report.After.Deviation, 0.1, "scale %v, radius %v", scale, radius)
		}
	}
}

func TestCalibratingADeepLayer(t *testing.T) {
	g := graph.New(1)
	u := g.Add("u", nodes.Input{Width: 1})
	first := g.Add("first", nodes.ESNLayer{Units: 20}, g.Add("scaled", nodes.Standardize{}, u))
	g.Add("y", nodes.Readout{Width: 1}, g.Add("x", nodes.ESNLayer{Units: 30}, first))
	model, err := g.Compile()
	require.NoError(t, err)
	table := whiteNoise(300, 1, 50)
	data := trainers.Sequences{{Inputs: table, Targets: map[string]mat.Matrix{"y": table}}}
	fitted, _, err := trainers.Fit(t.Context(), model, data, trainers.Options{})
	require.NoError(t, err)

	// It equals calibrating the layer alone, on the rows that reach it.
	tapped, err := fitted.Tap("first")
	require.NoError(t, err)
	reaching, err := tapped.Run(t.Context(), table)
	require.NoError(t, err)
	layer, err := model.Node("x")
	require.NoError(t, err)
	alone := layerOn(t, layer, 20)
	for _, rule := range []trainers.Calibration{trainers.FlowControl{}, trainers.IntrinsicPlasticity{}} {
		alone, _, err = trainers.Calibrate(t.Context(), alone, "x", trainers.Series(reaching), rule, trainers.CalibrationOptions{})
		require.NoError(t, err)
		model, _, err = trainers.Calibrate(t.Context(), model, "x", data, rule, trainers.CalibrationOptions{})
		require.NoError(t, err)
		require.Equal(t, esnOf(t, alone).Gains(), esnOf(t, model).Gains())
	}

	// The layer keeps its gains in another graph, and in its saved weights.
	want, err := alone.Run(t.Context(), reaching)
	require.NoError(t, err)
	layer, err = model.Node("x")
	require.NoError(t, err)
	saved := graph.Saved{Settings: layer.Settings, Seed: layer.Seed, Weights: esnOf(t, model).Weights()}
	for _, node := range []graph.Node{layer, saved} {
		got, err := layerOn(t, node, 20).Run(t.Context(), reaching)
		require.NoError(t, err)
		require.Equal(t, want, got)
	}

	again, _, err := trainers.Calibrate(t.Context(), fitted, "x", data, trainers.FlowControl{}, trainers.CalibrationOptions{})
	require.NoError(t, err)
	_, err = again.Run(t.Context(), table)
	require.ErrorIs(t, err, graph.ErrUnfitted)
	require.ErrorIs(t, again.CheckState(fitted.NewState()), graph.ErrForeignState)
	require.Equal(t, nodes.Gains{}, esnOf(t, fitted).Gains())
}

func TestCalibrationRefuses(t *testing.T) {
	plain, data := layerOn(t, nodes.ESNLayer{Units: 30}, 1), trainers.Series(whiteNoise(200, 1, 1))
	plastic, _, err := trainers.Calibrate(t.Context(), plain, "x", data, trainers.IntrinsicPlasticity{}, trainers.CalibrationOptions{})
	require.NoError(t, err)
	ip, flow, none := trainers.IntrinsicPlasticity{}, trainers.FlowControl{}, trainers.CalibrationOptions{}
	for _, c := range []struct {
		want    string
		model   *graph.Model
		data    trainers.Source
		rule    trainers.Calibration
		options trainers.CalibrationOptions
	}{
		{"only an esn_layer", layerOn(t, nodes.Power{}, 1), data, ip, none},
		{"needs tanh", layerOn(t, nodes.ESNLayer{Units: 30, Activation: nodes.ReLU}, 1), data, ip, none},
		{"flow control needs 1", layerOn(t, nodes.ESNLayer{Units: 30, LeakRate: new(0.5)}, 1), data, flow, none},
		{"must come before", plastic, data, flow, none},
		{"row 1, column 0 is NaN", plain, trainers.Series(mat.NewDense(3, 1, []float64{1, math.NaN(), 1})), ip, none},
		{"is +Inf", plain, trainers.Series(mat.NewDense(1, 1, []float64{math.Inf(1)})), ip, none},
		{"no rows", plain, trainers.Series(), ip, none},
		{"sequence 1 has no rows", plain, trainers.Series(whiteNoise(9, 1, 1), nil), ip, none},
		{"leaves no rows", plain, data, ip, trainers.CalibrationOptions{Washout: new(200)}},
		{"no values of tanh", plain, data, trainers.IntrinsicPlasticity{TargetMean: 0.8, TargetDeviation: 0.7}, none},
		{"target_deviation is -1", plain, data, trainers.IntrinsicPlasticity{TargetDeviation: -1}, none},
		{"above max_gain", plain, data, ip, trainers.CalibrationOptions{MinGain: 2, MaxGain: 1}},
		{"no calibration rule", plain, data, nil, none},
		{"no model", nil, data, ip, none},
	} {
		_, _, err := trainers.Calibrate(t.Context(), c.model, "x", c.data, c.rule, c.options)
		require.ErrorContains(t, err, c.want)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	_, _, err = trainers.Calibrate(cancelled, plain, "x", data, ip, trainers.CalibrationOptions{Progress: func(trainers.Progress) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
}

func TestARateThatDivergesIsAnError(t *testing.T) {
	model := layerOn(t, nodes.ESNLayer{Units: 50}, 1)
	for _, rate := range []float64{10, 1e3, 1e100, 1e308} {
		for _, rule := range []trainers.Calibration{trainers.IntrinsicPlasticity{LearningRate: new(rate / 50)}, trainers.FlowControl{LearningRate: rate}} {
			_, _, err := trainers.Calibrate(t.Context(), model, "x", trainers.Series(whiteNoise(300, 1, 1)), rule, trainers.CalibrationOptions{})
			require.ErrorIs(t, err, trainers.ErrUnsettled, "%+v", rule)
		}
	}
}
