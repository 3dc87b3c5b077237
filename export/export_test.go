package export

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

// TestMain makes every warning an error.
func TestMain(m *testing.M) {
	if err := os.Setenv("CC", "cc -Wall -Wextra -Wpedantic -Werror"); err == nil {
		m.Run()
	}
}

func needCompiler(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("cc"); err != nil {
		t.Skip("there is no C compiler")
	}
	t.Parallel()
}

func readTable(t *testing.T, header string, rows int, o series.Options, row func(i int) []any) *series.Table {
	t.Helper()
	text := strings.Builder{}
	text.WriteString(header + "\n")
	for i := range rows {
		text.WriteString(strings.ReplaceAll(fmt.Sprintln(row(i)...), " ", ","))
	}
	table, err := series.Read(t.Context(), strings.NewReader(text.String()), o)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, table.Close()) })
	return table
}

var noise = func() (values [5000]float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range values {
		values[i] = random.NormFloat64()
	}
	return values
}()

func wave(i int) float64 {
	return 3 + math.Sin(0.3*float64(i)) + 0.5*math.Sin(0.71*float64(i)) + 0.02*noise[i]
}

// waves has two columns, and a few gaps.
func waves(t *testing.T) *series.Table {
	return readTable(t, "a,b", 400, series.Options{}, func(i int) []any {
		if i == 250 || i == 251 {
			return []any{math.NaN(), wave(i + 900)}
		}
		return []any{wave(i), wave(i + 900)}
	})
}

func named(factory, settings string) pipeline.Options {
	o := pipeline.Options{Factory: factory}
	for _, setting := range strings.Fields(settings) {
		key, value, _ := strings.Cut(setting, "=")
		o.Set = append(o.Set, factories.Setting{Key: key, Value: value})
	}
	return o
}

// assertAgrees compares the C code with Go over one step at every row, and over a short forecast.
func assertAgrees(t *testing.T, m *pipeline.Model, table *series.Table) {
	t.Helper()
	source, err := C(m, Options{})
	require.NoError(t, err)
	list, err := source.Check(t.Context(), table)
	require.NoError(t, err)
	for _, a := range list {
		assert.Less(t, a.Difference, 1e-9, a.Name)
	}
	u := source.unit
	if u.Fed < len(u.Inputs) || u.Scaled {
		return
	}
	want, err := m.Forecast(t.Context(), table, pipeline.ForecastOptions{Horizon: u.Horizon()})
	require.NoError(t, err)
	requests := script{inputs: u.Fed}
	requests.add(start)
	rows, err := table.Series[0].Values(0, table.Series[0].Len)
	require.NoError(t, err)
	series.EachRow(rows, func(row []float64) { requests.add(observe, row...) })
	requests.add(forecast)
	got, err := source.run(t.Context(), requests)
	require.NoError(t, err)
	assert.InDeltaSlice(t, want.Series[0].Values.RawMatrix().Data, got, 1e-9)
}

func fitAndCompare(t *testing.T, table *series.Table, o pipeline.Options) *pipeline.Model {
	t.Helper()
	m, err := pipeline.Fit(t.Context(), table, o)
	require.NoError(t, err)
	assertAgrees(t, m, table)
	return m
}

const small = " reservoir_size=30 readout_alpha=1e-4"

func TestForecastingFactoriesAgreeWithGo(t *testing.T) {
	for factory, settings := range map[string]string{
		"classic_esn": "activation=sigmoid leak_rate=0.6 input_noise=0.01" + small, "ott_esn": small, "power_augmented": "exponent=1.5" + small,
		"deep_esn": small, "multi_timescale": small, "coupled_ensemble": small, "parallel_esn": "parts=2 overlap=1 tied=true" + small,
		"es2n": small, "readout_only": "",
		"ngrc": "order=3 readout_alpha=1",
	} {
		t.Run(factory, func(t *testing.T) {
			needCompiler(t)
			fitAndCompare(t, waves(t), named(factory, settings))
		})
	}
}

func sequences(t *testing.T, classes int) *series.Table {
	return readTable(t, "id,kind,x,z", 24*40, series.Options{ID: "id", Label: "kind"}, func(i int) []any {
		kind := i / 40 % classes
		return []any{i / 40, fmt.Sprint(`*/k??/`, kind), math.Sin(float64((kind+1)*i)/3) + 0.1*noise[i], noise[i+1000]}
	})
}

func TestOtherTasksAgreeWithGo(t *testing.T) {
	quick := pipeline.Options{Effort: "quick"}
	day := func(i int) string { return time.Date(2020, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	regression := func(t *testing.T) *series.Table {
		y := 0.0
		return readTable(t, "u,y", 400, series.Options{Targets: []string{"y"}}, func(i int) []any {
			y = 0.995*y + 0.1*math.Tanh(noise[i]) + 0.001*noise[i+500]
			return []any{noise[i], y}
		})
	}
	shops := func(t *testing.T) *series.Table {
		return readTable(t, "shop,sales", 600, series.Options{ID: "shop"}, func(i int) []any { return []any{i / 200, wave(i) * math.Pow(30, float64(i/200-1))} })
	}
	for name, c := range map[string]struct {
		table   func(*testing.T) *series.Table
		options pipeline.Options
	}{
		"regression":       {regression, named("classic_esn", small)},
		"tuned regression": {regression, quick},
		"classifier":       {func(t *testing.T) *series.Table { return sequences(t, 3) }, named("classifier", "reservoir_size=20 pooling=last,mean,max,samples sample_capacity=7")},
		"logistic":         {func(t *testing.T) *series.Table { return sequences(t, 2) }, named("classifier", "reservoir_size=20 readout_objective=logistic")},
		"oscillators":      {func(t *testing.T) *series.Table { return sequences(t, 3) }, named("oscillator_classifier", "reservoir_size=20")},
		"tuned classifier": {func(t *testing.T) *series.Table { return sequences(t, 3) }, quick},
		"scaled series":    {shops, named("classic_esn", small)},
		"tuned series":     {shops, quick},
		"tuned waves":      {waves, quick},
		"tuned season": {func(t *testing.T) *series.Table {
			return readTable(t, "y", 90, series.Options{}, func(i int) []any {
				return []any{(5 + 0.1*float64(i)) * (2 + math.Sin(float64(i)*math.Pi/6) + 0.05*noise[i])}
			})
		}, quick},
		"tuned chaos": {func(t *testing.T) *series.Table {
			x := 0.3
			return readTable(t, "x", 300, series.Options{}, func(int) []any {
				x = 3.7 * x * (1 - x) * math.Cos(x/9)
				return []any{x}
			})
		}, quick},
		"tuned drivers": {func(t *testing.T) *series.Table {
			return readTable(t, "day,price,sales", 500, series.Options{Drivers: []string{"price"}}, func(i int) []any {
				return []any{day(i + i/300), wave(i), 20 - wave(i)*wave(i)/2 + float64(3*min((i+i/300)%7, 2)) + 0.2*noise[i+1000]}
			})
		}, quick},
	} {
		t.Run(name, func(t *testing.T) {
			needCompiler(t)
			fitAndCompare(t, c.table(t), c.options)
		})
	}
}

func TestSinglePrecisionIsRefusedWhereItDoesHarm(t *testing.T) {
	needCompiler(t)
	clean := readTable(t, "y", 600, series.Options{}, func(i int) []any { return []any{wave(i) - 0.02*noise[i]} })
	for _, c := range []struct {
		table   *series.Table
		penalty string
		want    error
	}{{waves(t), "1e-3", nil}, {clean, "1e-18", ErrSpoilt}} {
		m, err := pipeline.Fit(t.Context(), c.table, named("classic_esn", "reservoir_size=100 input_scale=0.05 readout_alpha="+c.penalty))
		require.NoError(t, err)
		source, err := C(m, Options{Stem: "3 phase-é", Float32: true})
		require.NoError(t, err)
		assert.Contains(t, source.Header, "model_3_phase___observe(")
		_, err = source.Check(t.Context(), c.table)
		assert.ErrorIs(t, err, c.want)
	}
}

func TestATunedModelOfNoisyDataWorksInSinglePrecision(t *testing.T) {
	needCompiler(t)
	table := readTable(t, "y", 60, series.Options{}, func(i int) []any { return []any{wave(i) + 0.3*noise[i]} })
	m, err := pipeline.Fit(t.Context(), table, pipeline.Options{Effort: "quick"})
	require.NoError(t, err)
	source, err := C(m, Options{Float32: true})
	require.NoError(t, err)
	_, err = source.Check(t.Context(), table)
	assert.NoError(t, err)
}

func TestOtherNodesAreRefusedByName(t *testing.T) {
	m, err := pipeline.Fit(t.Context(), waves(t), named("continuous_esn", "reservoir_size=5"))
	require.NoError(t, err)
	_, err = C(m, Options{})
	assert.ErrorContains(t, err, `the node "reservoir" (ode_reservoir) cannot be exported`)
}
