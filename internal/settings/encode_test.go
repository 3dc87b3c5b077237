package settings_test

import (
	"encoding/json"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/settings"
)

type part interface{}

type curve func(float64) float64

type everything struct {
	Drawing drawing            `setting:"drawing"`
	Pen     *pen               `setting:"pen"`
	Seed    uint64             `setting:"seed"`
	Small   float32            `setting:"small"`
	Wait    time.Duration      `setting:"wait"`
	Index   complex128         `setting:"index"`
	Corner  [2]int             `setting:"corner"`
	Odd     [][]float64        `setting:"odd"`
	Long    []float64          `setting:"long"`
	Table   map[string]float64 `setting:"table"`
	Matrix  mat.Matrix         `setting:"matrix"`
	Dense   *mat.Dense         `setting:"dense"`
	Vector  mat.Vector         `setting:"vector"`
	Curve   curve              `setting:"curve"`
	Inner   part               `setting:"inner"`
	Signal  chan int           `setting:"signal"`
	Cache   *sync.Map          `setting:"-"`
	Public  int
}

// scaler is one type with several names.
type scaler struct {
	Shift float64 `setting:"shift"`
	Scale curve
	table map[string][]*float64
	bend  curve
}

func times(k float64) curve { return func(x float64) float64 { return k * x } }

var double, triple = times(2), times(3)

func init() {
	settings.Register[part]("everything", everything{})
	settings.Register[part]("doubler", scaler{Scale: double})
	settings.Register[part]("tripler", scaler{Scale: triple})
	settings.Register[part]("tabled", scaler{table: tableOf(1)})
	settings.Register[part]("bent", scaler{bend: double})
	settings.Register[part]("doubling", double)
	settings.Register("double", double)
	settings.Register("triple", triple)
	settings.Register("sine", math.Sin)
}

func roundTrip(t *testing.T, p part) (string, part) {
	t.Helper()
	arrays := map[string]mat.Matrix{}
	tree, err := settings.Encode(p, func(key string, m mat.Matrix) string {
		arrays[key] = m
		return key
	})
	require.NoError(t, err)
	text, err := json.Marshal(tree)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &tree))
	back, err := settings.Decode[part](tree, func(name string) (mat.Matrix, error) { return arrays[name], nil })
	require.NoError(t, err)
	return string(text), back
}

func resolved(t *testing.T, e everything) everything {
	t.Helper()
	e.Drawing.Title = ` "a", \ <b> `
	e, err := settings.Resolve(e)
	require.NoError(t, err)
	return e
}

func TestEveryKindOfValueRoundTrips(t *testing.T) {
	square := mat.NewDense(2, 2, []float64{1, 2, 3, 4})
	full := everything{
		Drawing: drawing{Shapes: []shape{}, Layers: [][]shape{{polygon{}, nil}, nil}},
		Pen:     &pen{Width: 0.1 + 0.2}, Seed: math.MaxUint64, Small: 0.1, Wait: time.Hour, Index: 1.5 - 1e-3i, Corner: [2]int{0, -1},
		Odd: [][]float64{{5e-324, math.MaxFloat64}, {}}, Long: slices.Repeat([]float64{1.0 / 3}, 1000),
		Table: map[string]float64{"b": math.Inf(-1), "a": 1}, Matrix: square, Dense: square, Vector: mat.NewVecDense(2, []float64{5, 6}),
	}
	for _, want := range []everything{resolved(t, full), resolved(t, everything{})} {
		text, got := roundTrip(t, want)
		assert.Equal(t, want, got)
		assert.Contains(t, text, `"outline":{"type":"circle","radius":1}`, "defaults are written out")
		assert.Less(t, len(text), 1000)
	}
}

func TestFunctionsAreFoundByIdentity(t *testing.T) {
	for name, f := range map[string]curve{"double": double, "triple": triple, "sine": math.Sin} {
		text, got := roundTrip(t, resolved(t, everything{Curve: f}))
		assert.Contains(t, text, `"curve":{"type":"`+name+`"}`)
		assert.InDelta(t, f(1), got.(everything).Curve(1), 0)
	}
	text, got := roundTrip(t, scaler{Shift: 1, Scale: triple})
	assert.JSONEq(t, `{"type":"tripler","shift":1}`, text)
	assert.InDelta(t, 3, got.(scaler).Scale(1), 0)
	_, got = roundTrip(t, double)
	assert.InDelta(t, 2, got.(curve)(1), 0)

	changed, err := settings.Set(everything{Inner: scaler{Scale: double}}, "inner", "tripler")
	require.NoError(t, err)
	assert.Equal(t, "tripler", settings.NameOf(changed.Inner))
}

func tableOf(x float64) map[string][]*float64 { return map[string][]*float64{"x": {&x}} }

func TestUnexportedFieldsMustEqualTheRegisteredOnes(t *testing.T) {
	text, _ := roundTrip(t, scaler{table: tableOf(1)})
	assert.Contains(t, text, `"tabled"`)
	for _, other := range []scaler{{table: tableOf(2)}, {bend: triple}} {
		_, err := settings.Encode[part](other, nil)
		assert.ErrorContains(t, err, "would lose its field")
	}
}

func TestNothingIsDroppedSilently(t *testing.T) {
	for want, p := range map[string]part{
		"curve: this settings_test.curve is not registered":      everything{Curve: times(4)},
		"inner: settings_test.pen is not registered":             everything{Inner: pen{}},
		"inner: settings_test.scaler would lose its field Scale": everything{Inner: scaler{Scale: times(4)}},
		"settings_test.everything would lose its field Public":   everything{Public: 1},
		"signal: a chan int cannot be saved":                     everything{Signal: make(chan int)},
		`drawing.title: "\xff" is not UTF-8`:                     everything{Drawing: drawing{Title: "\xff"}},
	} {
		_, err := settings.Encode(p, nil)
		assert.ErrorContains(t, err, want)
	}
	_, err := settings.Encode[part](everything{Cache: &sync.Map{}}, nil)
	require.NoError(t, err)
}
