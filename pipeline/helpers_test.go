package pipeline_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/factories"
	"github.com/tarn-rc/tarn/modelfile"
	"github.com/tarn-rc/tarn/pipeline"
	"github.com/tarn-rc/tarn/series"
)

var (
	quick = pipeline.Options{Effort: auto.Quick}
	small = pipeline.Options{Factory: "classic_esn", Set: []factories.Setting{{Key: "reservoir_size", Value: "30"}}}
	// designs are the two ways to choose a model.
	designs = map[string]pipeline.Options{"tuned": quick, "named": small}
)

// lines returns CSV without a header, whose rows a function gives.
func lines(rows int, row func(i int) []any) string {
	var text strings.Builder
	for i := range rows {
		for c, cell := range row(i) {
			if c > 0 {
				text.WriteByte(',')
			}
			fmt.Fprint(&text, cell)
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func read(t *testing.T, text string, o series.Options) *series.Table {
	t.Helper()
	table, err := series.Read(t.Context(), strings.NewReader(text), o)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, table.Close()) })
	return table
}

func readFor(t *testing.T, m *pipeline.Model, text string) *series.Table {
	t.Helper()
	return read(t, text, series.Options{Schema: m.Schema})
}

// only returns the value if it is present, and otherwise an empty cell.
func only(present bool, value any) any {
	if present {
		return value
	}
	return ""
}

func day(i int) string {
	return time.Date(2022, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
}

func week(i int) float64 { return 10 * math.Sin(2*math.Pi*float64(i)/7) }

func noise(seed uint64) func() float64 { return rand.New(rand.NewPCG(seed, 1)).NormFloat64 }

// fit returns a model as it is after saving and loading.
func fit(t *testing.T, table *series.Table, o pipeline.Options) *pipeline.Model {
	t.Helper()
	m, err := pipeline.Fit(t.Context(), table, o)
	require.NoError(t, err)
	return reload(t, m)
}

// reload saves and loads a model, without the named records.
func reload(t *testing.T, m *pipeline.Model, without ...string) *pipeline.Model {
	t.Helper()
	file, err := m.File()
	require.NoError(t, err)
	for _, name := range without {
		delete(file.Records, name)
	}
	var saved bytes.Buffer
	require.NoError(t, file.Write(&saved))
	file, err = modelfile.Parse(saved.Bytes())
	require.NoError(t, err)
	m, err = pipeline.FromFile(file)
	require.NoError(t, err)
	return m
}

func ahead(horizon int, levels ...float64) pipeline.ForecastOptions {
	return pipeline.ForecastOptions{Horizon: horizon, Levels: levels}
}

func forecast(t *testing.T, m *pipeline.Model, table *series.Table, o pipeline.ForecastOptions) []pipeline.SeriesForecast {
	t.Helper()
	f, err := m.Forecast(t.Context(), table, o)
	require.NoError(t, err)
	return f.Series
}

func fitForecast(t *testing.T, table *series.Table, fit pipeline.Options, o pipeline.ForecastOptions) []pipeline.SeriesForecast {
	t.Helper()
	f, err := pipeline.FitForecast(t.Context(), table, fit, o)
	require.NoError(t, err)
	return f.Series
}

func firstColumn(m *mat.Dense) []float64 { return mat.Col(nil, 0, m) }

func joined(notices []string) string { return strings.Join(notices, "\n") }

// eachDesign runs a test on a tuned and on a named model.
func eachDesign(t *testing.T, test func(t *testing.T, o pipeline.Options)) {
	t.Parallel()
	for name, o := range designs {
		t.Run(name, func(t *testing.T) { test(t, o) })
	}
}
