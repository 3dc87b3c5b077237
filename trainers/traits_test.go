package trainers_test

import (
	"bytes"
	"context"
	"math"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/graph/graphtest"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

func init() {
	nodes.Register("test_gain", gain{})
	nodes.Register("test_rounded", rounded{})
	nodes.Register("test_forgetful", forgetful{})
}

// gain is a user's own supervised learner: y = k·x by least squares.
type gain struct{}

func (gain) Build([]graph.Port, graph.Seed) (graph.Op, error) { return &gainOp{}, nil }

func (gain) Restore(_ []graph.Port, _ graph.Seed, w graph.Weights) (graph.Op, error) {
	return &gainOp{xy: w["k"].At(0, 0), xx: float64(len(w))}, nil // wrong if it is given arrays that are not its own
}

type gainOp struct{ xy, xx float64 }

func (*gainOp) Port() graph.Port                            { return graph.Port{Width: 1} }
func (*gainOp) Init() []float64                             { return nil }
func (*gainOp) Lesson() graph.Lesson                        { return graph.Supervised }
func (op *gainOp) Fitted() bool                             { return op.xx > 0 }
func (op *gainOp) Weights() graph.Weights                   { return graph.Weights{"k": col(op.xy / op.xx)} }
func (*gainOp) Accumulator() (graph.Accumulator, error)     { return &gainOp{}, nil }
func (op *gainOp) Finish(context.Context) (graph.Op, error) { return op, nil }

func (op *gainOp) Add(x, y mat.Matrix, weights []float64) error {
	for r, w := range weights {
		if w > 0 {
			op.xy, op.xx = op.xy+x.At(r, 0)*y.At(r, 0), op.xx+x.At(r, 0)*x.At(r, 0)
		}
	}
	return nil
}

func (op *gainOp) Kernel() graph.Kernel {
	return func(_ *graph.NodeState, in []graph.Block, out graph.Block) error {
		for i, x := range in[0].Data {
			out.Data[i] = op.xy / op.xx * x
		}
		return nil
	}
}

// rounded wraps a node, and rounds its output to multiples of 1/1024.
type rounded struct {
	Inner graph.Node `setting:"inner"`
}

func (n rounded) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	op, err := n.Inner.Build(in, seed)
	return roundedOp{op}, err
}

func (n rounded) Restore(in []graph.Port, seed graph.Seed, w graph.Weights) (graph.Op, error) {
	op, err := n.Inner.(graph.Restorer).Restore(in, seed, w)
	return roundedOp{op}, err
}

type roundedOp struct{ graph.Op }

func (op roundedOp) Unwrap() graph.Op          { return op.Op }
func (roundedOp) Wrap(inner graph.Op) graph.Op { return roundedOp{inner} }

func (op roundedOp) Kernel() graph.Kernel {
	kernel := op.Op.Kernel()
	return func(s *graph.NodeState, in []graph.Block, out graph.Block) error {
		err := kernel(s, in, out)
		for i, y := range out.Data {
			out.Data[i] = round(y)
		}
		return err
	}
}

func round(y float64) float64 { return math.Round(1024*y) / 1024 }

// forgetful inherits a Restore method that drops its wrapper.
type forgetful struct {
	nodes.Readout `setting:",inline"`
}

func (n forgetful) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	return rounded{n.Readout}.Build(in, seed)
}

// unwrapOnly wraps a readout, and cannot put the fitted one back.
type unwrapOnly struct{ graph.Op }

func (op unwrapOnly) Unwrap() graph.Op { return op.Op }

func (unwrapOnly) Build(in []graph.Port, seed graph.Seed) (graph.Op, error) {
	op, err := graph.Build(nodes.Readout{Width: 1}, in, seed)
	return unwrapOnly{op}, err
}

func loop(t *testing.T, reservoir, readout graph.Node) *graph.Model {
	t.Helper()
	return compiled(t, func(g *graph.Graph) {
		g.Feed(g.Add("y", readout, g.Add("x", reservoir, g.Add("u", nodes.Input{Width: 1}))), "u")
	})
}

func reloaded(t *testing.T, model *graph.Model) *graph.Model {
	t.Helper()
	var buffer bytes.Buffer
	require.NoError(t, (&modelfile.File{Model: model}).Write(&buffer))
	file, err := modelfile.Parse(buffer.Bytes())
	require.NoError(t, err)
	return file.Model
}

func learnOnline(t *testing.T, model *graph.Model, table *mat.Dense, options trainers.OnlineOptions) *trainers.Online {
	t.Helper()
	online, err := trainers.NewOnline(t.Context(), model, options)
	require.NoError(t, err)
	state := model.NewState()
	for r := range table.RawMatrix().Rows {
		_, err := online.Learn(state, table.RawRowView(r), nil, nil)
		require.NoError(t, err)
	}
	return online
}

func modelOf(t *testing.T, online *trainers.Online) *graph.Model {
	t.Helper()
	model, err := online.Model()
	require.NoError(t, err)
	return model
}

func requireDivergence(t *testing.T, model *graph.Model, history mat.Matrix, node string, goodRows int) {
	t.Helper()
	rows, err := model.Forecast(t.Context(), history, 100)
	var diverged *graph.DivergenceError
	require.ErrorAs(t, err, &diverged)
	require.Equal(t, node, diverged.Node)
	require.Equal(t, goodRows, rows.RawMatrix().Rows)
}

func TestAUsersLearnerIsGuardedAsAReadoutIs(t *testing.T) {
	growth := tabulate(20, func(r int) float64 { return 255 * math.Pow(1.5, float64(r-19)) })
	for _, head := range []graph.Node{unpenalised, gain{}, rounded{gain{}}} {
		fitted, _ := mustFit(t, loop(t, nodes.Concatenate{}, head), trainers.Series(growth), trainers.Options{})
		node, err := fitted.Node("y")
		require.NoError(t, err)
		for _, model := range []*graph.Model{fitted, reloaded(t, fitted), loop(t, nodes.Concatenate{}, node)} {
			requireDivergence(t, model, growth, "y", 5) // 255·1.5⁶ is the first beyond 11 × 255
		}
	}
}

func TestAWrappedReadoutIsFittedInEveryWay(t *testing.T) {
	table := twoTones(400, 0.05)
	ways := map[string]func(*graph.Model) *graph.Model{
		"Fit": func(m *graph.Model) *graph.Model {
			m, _ = mustFit(t, m, trainers.Series(table), trainers.Options{})
			return m
		},
		"ChoosePenalty": func(m *graph.Model) *graph.Model {
			m, _ = mustFit(t, m, trainers.Series(table), trainers.Options{ChoosePenalty: true, Horizon: 3})
			m, _ = mustFit(t, m, trainers.Series(table), trainers.Options{}) // the settings keep the penalty
			return m
		},
		"Partial": func(m *graph.Model) *graph.Model {
			partial, err := trainers.NewPartial(m, trainers.Options{})
			require.NoError(t, err)
			require.NoError(t, partial.Add(t.Context(), trainers.Series(table)))
			m, _, err = partial.Fit(t.Context(), m)
			require.NoError(t, err)
			return m
		},
		"Online": func(m *graph.Model) *graph.Model {
			return modelOf(t, learnOnline(t, m, table, trainers.OnlineOptions{}))
		},
	}
	reservoir, readout := nodes.ESNLayer{Units: 30}, nodes.Readout{Width: 1}
	for name, fit := range ways {
		want := mustRun(t, fit(loop(t, reservoir, readout)), table)
		want.Apply(func(_, _ int, y float64) float64 { return round(y) }, want)
		wrapped := fit(loop(t, reservoir, rounded{rounded{readout}}))
		require.True(t, mat.EqualApprox(want, mustRun(t, wrapped, table), 0), name)
		require.True(t, mat.EqualApprox(want, mustRun(t, reloaded(t, wrapped), table), 0), name)
	}
	graphtest.Check(t, rounded{readout}, 3)
}

func TestAWrapperIsNeverDroppedSilently(t *testing.T) {
	g := graph.New(1)
	g.Add("y", unwrapOnly{}, g.Add("u", nodes.Input{Width: 1}))
	_, err := g.Compile()
	require.ErrorContains(t, err, "needs the method Wrap")

	fitted, _ := mustFit(t, loop(t, nodes.Concatenate{}, forgetful{Readout: nodes.Readout{Width: 1}}), trainers.Series(twoTones(50, 0)), trainers.Options{})
	require.ErrorContains(t, (&modelfile.File{Model: fitted}).Write(&bytes.Buffer{}), "its wrapper would be lost")

	model, _, err := trainers.Calibrate(t.Context(), loop(t, rounded{nodes.ESNLayer{Units: 20}}, nodes.Readout{Width: 1}), "x",
		trainers.Series(twoTones(100, 0)), trainers.IntrinsicPlasticity{}, trainers.CalibrationOptions{})
	require.NoError(t, err)
	require.NotNil(t, model.Plan().Nodes[1].Op.(roundedOp).Op.(*nodes.ESNOp).Gains().Gain)
}

func TestAPointerAndAValueMeanTheSame(t *testing.T) {
	table := twoTones(300, 0.05)
	run := func(reservoir, readout graph.Node, calibration trainers.Calibration, rule solvers.Rule) []float64 {
		model, _, err := trainers.Calibrate(t.Context(), loop(t, reservoir, readout), "x", trainers.Series(table), calibration, trainers.CalibrationOptions{})
		require.NoError(t, err)
		return mustForecast(t, modelOf(t, learnOnline(t, model, table, trainers.OnlineOptions{Rule: rule})), table, 5)
	}
	reservoir, ridge := nodes.ESNLayer{Units: 20}, solvers.Ridge{Alpha: new(1000.0)}
	require.Equal(t,
		run(reservoir, nodes.Readout{Width: 1, Objective: ridge}, trainers.FlowControl{}, solvers.RLS{}),
		run(&reservoir, &nodes.Readout{Width: 1, Objective: &ridge}, &trainers.FlowControl{}, &solvers.RLS{}))
	require.Equal(t,
		forecaster(t, factories.Base{ReadoutObjective: solvers.Ridge{}}).Fingerprint(),
		forecaster(t, factories.Base{ReadoutObjective: &solvers.Ridge{}}).Fingerprint())
}

func TestAddCopiesTheSettings(t *testing.T) {
	model := compiled(t, func(g *graph.Graph) {
		u, exponent, lags, ridge := g.Add("u", nodes.Input{Width: 1}), 0.0, []int{0}, &solvers.Ridge{}
		power := &nodes.Power{Exponent: &exponent}
		for i, name := range []string{"1", "2"} {
			exponent, lags[0], ridge.Alpha = float64(i+1), i+1, &exponent
			g.Output(g.Add("power"+name, power, u), g.Add("delay"+name, nodes.Delay{Lags: lags}, u))
			g.Add("y"+name, nodes.Readout{Width: 1, Objective: ridge}, u)
		}
	})
	require.Equal(t, []float64{5, 3, 25, 2}, mustRun(t, model, col(2, 3, 5)).RawRowView(2))
	first, err := model.Node("y1")
	require.NoError(t, err)
	require.Equal(t, new(1.0), first.Settings.(nodes.Readout).Objective.(solvers.Ridge).Alpha)
}

func TestOnlineBoundsADifferencedLoopAsFitDoes(t *testing.T) {
	growth := tabulate(20, func(r int) float64 { return math.Ldexp(1, r) })
	model := compiled(t, func(g *graph.Graph) {
		x := g.Add("log", nodes.Log{}, g.Add("u", nodes.Input{Width: 1}))
		change := g.Add("change", nodes.Readout{Width: 1}, g.Add("squashed", nodes.Activate{}, x))
		g.Feed(g.Add("y", nodes.Exp{}, g.Add("level", nodes.Add{}, x, change)), "u")
	})
	fitted, report := mustFit(t, model, trainers.Series(growth), trainers.Options{Partial: true})
	online := learnOnline(t, model, growth, trainers.OnlineOptions{})
	continued := learnOnline(t, fitted, col(1, 2), trainers.OnlineOptions{From: report.Partial})
	checkpoint := online.Checkpoint()
	resumed, err := trainers.Resume(model, &checkpoint, checkpoint.Arrays)
	require.NoError(t, err)
	for _, m := range []*graph.Model{fitted, modelOf(t, online), modelOf(t, continued), modelOf(t, resumed)} {
		requireDivergence(t, m, growth, "y", 3)
	}
}

func TestAHeadOutsideTheLoopMayExtrapolate(t *testing.T) {
	wave := func(r int) float64 { return math.Sin(0.2 * float64(r)) }
	table, clock := mat.NewDense(50, 2, nil), tabulate(50, func(r int) float64 { return float64(r) })
	table.SetCol(0, tabulate(50, wave).RawMatrix().Data)
	table.SetCol(1, clock.RawMatrix().Data)
	model := compiled(t, func(g *graph.Graph) {
		u, time := g.Add("u", nodes.Input{Width: 1}), g.Add("time", nodes.Input{Width: 1})
		g.Feed(g.Add("y", unpenalised, g.Add("lags", nodes.Delay{Lags: []int{0, 1}}, u)), u)
		g.Add("side", nodes.Destandardize{}, g.Add("scaled", unpenalised, time))
	})
	fitted, _ := mustFit(t, model, trainers.Sequences{{Inputs: table, Targets: map[string]mat.Matrix{"side": clock}}}, trainers.Options{})
	future := mustForecast(t, fitted, table, 1000, graph.Drivers(tabulate(1000, func(r int) float64 { return float64(50 + r) })))
	require.InDeltaSlice(t, []float64{wave(1049), 1049}, future[len(future)-2:], 1e-6)
}

func TestAFitIsRefusedWhenGapsTakeNearlyAllRows(t *testing.T) {
	model := compiled(t, func(g *graph.Graph) {
		u, d := g.Add("u", nodes.Input{Width: 1}), g.Add("d", nodes.Input{Width: 1})
		g.Feed(g.Add("y", nodes.Readout{Width: 1}, g.Add("x", nodes.ESNLayer{Units: 200}, u, d)), u)
	})
	for observed, refused := range map[graph.Span]bool{{End: 2}: true, {Start: 2997, End: 3000}: true, {End: 400}: false} {
		table := mat.NewDense(3000, 2, nil)
		table.Apply(func(r, c int, _ float64) float64 {
			if c == 1 && (r < observed.Start || r >= observed.End) {
				return gap
			}
			return math.Sin(0.2 * float64(r+c))
		}, table)
		_, _, err := trainers.Fit(t.Context(), model, trainers.Series(table), trainers.Options{})
		if refused {
			require.ErrorContains(t, err, "has 200 features and only")
		} else {
			require.NoError(t, err)
		}
	}
}
