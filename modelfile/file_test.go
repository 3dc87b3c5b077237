package modelfile_test

import (
	"archive/zip"
	"bytes"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/nodes"
	"github.com/tarn-rc/tarn/nodes/weights"
	"github.com/tarn-rc/tarn/solvers"
	"github.com/tarn-rc/tarn/trainers"
)

func TestAThousandGoroutinesShareALoadedModel(t *testing.T) {
	const goroutines, steps = 1000, 20
	original := forecaster(t)
	table := wave(0, goroutines+steps, 2)
	follow := func(model *graph.Model, first int) []float64 {
		stepper, err := model.NewStepper()
		if !assert.NoError(t, err) {
			return nil
		}
		state, out := model.NewState(), make([]float64, 2*steps)
		for r := range steps {
			assert.NoError(t, stepper.Step(state, table.RawRowView(first+r), out[2*r:2*r+2]))
		}
		return out
	}
	loaded := reload(t, &modelfile.File{Model: original.Model}).Model
	together, start := make([][]float64, goroutines), make(chan struct{})
	var group sync.WaitGroup
	for i := range together {
		group.Go(func() {
			<-start
			together[i] = follow(loaded, i)
		})
	}
	close(start)
	group.Wait()
	for i, got := range together {
		require.Equal(t, follow(original.Model, i), got)
	}
}

func TestAStateSavesAlone(t *testing.T) {
	f, dir := forecaster(t), t.TempDir()
	modelPath, statePath := filepath.Join(dir, "model.tarn"), filepath.Join(dir, "state.tarn")
	f.State.Sequence, f.State.Step, f.State.Filled = math.MaxUint64, 1<<62-9, true
	require.Equal(t, 7, reflect.TypeFor[graph.State]().NumField(), "a new field of a state must be saved")
	require.NoError(t, modelfile.Save(modelPath, f.Model))
	require.NoError(t, modelfile.SaveState(statePath, f.State))

	model, err := modelfile.Load(modelPath)
	require.NoError(t, err)
	state, err := modelfile.LoadState(statePath)
	require.NoError(t, err)
	assert.Equal(t, f.State, state)
	require.NoError(t, model.CheckState(state))

	_, err = modelfile.Load(statePath)
	require.ErrorContains(t, err, "holds a state, and no model")
	_, err = modelfile.LoadState(modelPath)
	require.ErrorContains(t, err, "holds a model, and no state")
	other := &modelfile.File{Model: chain(t, nodes.Power{}), State: state}
	require.ErrorIs(t, other.Save(modelPath), graph.ErrForeignState)
}

func TestAFreshStateOfAModelWithoutMemory(t *testing.T) {
	model := chain(t, nodes.Power{})
	loaded := reload(t, &modelfile.File{Model: model, State: model.NewState()})
	assert.Empty(t, loaded.State.Values)
	assert.True(t, math.IsNaN(loaded.State.Held[1]))
}

func TestRecordsAndArrays(t *testing.T) {
	type column struct{ Name, Role string }
	const columns = modelfile.Record[[]column]("columns")
	f := forecaster(t)
	require.NoError(t, columns.Put(f, []column{{"温度 <°C>", "forecast"}}))
	require.ErrorContains(t, modelfile.Record[float64]("loss").Put(f, math.NaN()), `record "loss"`)
	sparse, err := weights.NewSparse(3, 5, []weights.Entry{{Row: 2, Col: 4, Value: 7}})
	require.NoError(t, err)
	table := wave(0, 4, 3)
	f.Arrays = map[string]mat.Matrix{"../a/b": table.Slice(1, 3, 1, 3), "t": table.T(), "column": table.ColView(1),
		"sparse": sparse, "sparse/data": table, "row": mat.NewDense(1, 2, []float64{math.Inf(1), 1}), "empty": &mat.Dense{}}

	loaded := reload(t, f)
	got, err := columns.Get(loaded)
	require.NoError(t, err)
	assert.Equal(t, []column{{"温度 <°C>", "forecast"}}, *got)
	absent, err := modelfile.Record[int]("absent").Get(loaded)
	require.NoError(t, err)
	assert.Nil(t, absent)
	_, err = modelfile.Record[int]("columns").Get(loaded)
	require.Error(t, err)
	require.Len(t, loaded.Arrays, len(f.Arrays))
	for name, want := range f.Arrays {
		assert.True(t, mat.Equal(want, loaded.Arrays[name]), name)
	}
}

func TestOrderAndBorrowedNodesSurvive(t *testing.T) {
	borrowed, err := chain(t, nodes.ESNLayer{Units: 9, StateNoise: 0.1}).Node("a")
	require.NoError(t, err)
	g := graph.New(math.MaxUint64)
	g.Add("reads the second/input.first", borrowed, "second")
	g.Add("first", nodes.Input{Width: 1})
	g.Add("unfitted", nodes.Readout{Width: 1, Objective: solvers.Ridge{Alpha: new(0.5)}}, "first")
	g.Add("second", nodes.Input{Width: 2})
	g.Output("second", "reads the second/input.first", "first", "first")
	model, err := g.Compile()
	require.NoError(t, err)

	loaded := reload(t, &modelfile.File{Model: model}).Model
	assert.Equal(t, model.Fingerprint(), loaded.Fingerprint())
	assert.Equal(t, run(t, model, model.NewState(), 0, 5), run(t, loaded, model.NewState(), 0, 5))
	for i, v := range model.Plan().Nodes {
		got := loaded.Plan().Nodes[i]
		assert.Equal(t, []any{v.Name, v.Seed, v.Settings, v.Ready()}, []any{got.Name, got.Seed, got.Settings, got.Ready()})
	}
}

func TestALoadedModelRefitsAsTheOriginal(t *testing.T) {
	f := forecaster(t)
	var outputs [2][]float64
	for i, model := range []*graph.Model{f.Model, reload(t, f).Model} {
		model, err := model.Replace(map[string]graph.Built{"y": {Settings: nodes.Readout{Width: 2, Objective: solvers.Ridge{Alpha: new(0.1)}}}})
		require.NoError(t, err)
		model, _, err = trainers.Fit(t.Context(), model, trainers.Series(wave(50, 300, 2)), trainers.Options{})
		require.NoError(t, err)
		outputs[i] = run(t, model, f.State.Clone(), 200, 210)
	}
	assert.Equal(t, outputs[0], outputs[1])
}

func TestMatricesAreStoredOnceAndSparse(t *testing.T) {
	const units = 300
	own := wave(0, units, units)
	dense := chain(t, nodes.ESNLayer{Recurrent: own, LeakRates: slices.Repeat([]float64{0.25}, units)})
	assert.Less(t, len(encode(t, &modelfile.File{Model: dense})), 8*units*units*11/10)
	sparse := chain(t, nodes.ESNLayer{Units: units})
	assert.Less(t, len(encode(t, &modelfile.File{Model: sparse})), 200*units)

	rescaled := chain(t, nodes.ESNLayer{Recurrent: wave(0, 5, 5), SpectralRadius: new(0.5)})
	for _, model := range []*graph.Model{dense, sparse, rescaled} {
		loaded := reload(t, &modelfile.File{Model: model}).Model
		assert.Equal(t, model.Plan().Nodes[1].Settings, loaded.Plan().Nodes[1].Settings)
		assert.Equal(t, run(t, model, model.NewState(), 0, 5), run(t, loaded, model.NewState(), 0, 5))
	}
}

// A file that lacks a setting is what an earlier release wrote.
func TestANewSettingDoesNotOrphanStates(t *testing.T) {
	model := chain(t, nodes.ESNLayer{Units: 9, DriverScale: new(0.25)})
	older := unpack(t, encode(t, &modelfile.File{Model: model}))
	older["manifest.json"] = modelfile.Reseal(bytes.Replace(older["manifest.json"], []byte(`"driver_scale": 0.25,`), nil, 1))
	loaded, err := modelfile.Parse(older.pack(t, zip.Store))
	require.NoError(t, err)
	require.Contains(t, string(encode(t, loaded)), `"driver_scale": 0.5,`)
	require.NoError(t, loaded.Model.CheckState(model.NewState()))
	require.NoError(t, reload(t, loaded).Model.CheckState(model.NewState()))
}

func TestAFailedSaveKeepsTheOldFile(t *testing.T) {
	path, f := filepath.Join(t.TempDir(), "model.tarn"), forecaster(t)
	require.NoError(t, f.Save(path))
	require.ErrorContains(t, modelfile.Save(path, nil), "neither a model nor a state")
	require.NoError(t, modelfile.Record[string]("notes").Put(f, strings.Repeat("a", 16<<20)))
	require.ErrorContains(t, f.Save(path), "the limit is")
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, encode(t, forecaster(t)), data)
}
