package formats_test

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/series/formats"
)

func init() { formats.Register() }

func ExampleNewJSONLinesWriter() {
	w := formats.NewJSONLinesWriter(os.Stdout)
	for _, err := range []error{w.Header([]string{"day", "sales"}, 0), w.Write([]string{"2024-01-31"}, []float64{12.5}), w.Close()} {
		if err != nil {
			log.Fatal(err)
		}
	}
	// Output: {"day":"2024-01-31","sales":12.5}
}

// show returns all that is read from a file: its columns, step and rows.
func show(t *testing.T, data []byte, o series.Options) (string, error) {
	t.Helper()
	table, err := series.Read(t.Context(), bytes.NewReader(data), o)
	if err != nil {
		return "", err
	}
	text := fmt.Sprintln(table.TimeName(), table.Schema.Columns, table.Schema.Step)
	for row, err := range table.Rows(t.Context()) {
		require.NoError(t, err)
		text += fmt.Sprintln(row.ID, row.Time, row.Values)
	}
	return text, table.Close()
}

func assertSameTable(t *testing.T, csv, other []byte, o series.Options) {
	t.Helper()
	want, err := show(t, csv, o)
	require.NoError(t, err)
	got, err := show(t, other, o)
	require.NoError(t, err)
	assert.Equal(t, want, got)
}

func sample(t testing.TB, name string) []byte {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return data
}

var samples = map[string]series.Options{"zone": {}, "offset": {}, "index": {}, "ids": {ID: "id"}, "int96": {}}

func TestParquetFromPandasAndPyarrowReadsAsItsCSV(t *testing.T) {
	for name, o := range samples {
		assertSameTable(t, sample(t, name+".csv"), sample(t, name+".parquet"), o)
	}
}

const jsonLines = "\uFEFF" + `{"when": "2024-01-01", "y": 1.5, "tags": ["a"]}` + "\r\n" + `{"y": null, "z": -2, "when": "2024-01-02"}
{"when": "2024-01-03", "y": "3", "z": 1e3}

`

func TestJSONLinesReadAsCSV(t *testing.T) {
	assertSameTable(t, []byte("when,y,z\n2024-01-01,1.5,\n2024-01-02,,-2\n2024-01-03,3,1000\n"), []byte(jsonLines), series.Options{})
}

func TestPythonsNaNIsAGap(t *testing.T) {
	lines := `{"y": NaN, "a NaN": 1.5}` + "\n" + `{"y": 2.5, "a NaN": NaN}` + "\n" + `{"y": 1, "a NaN": 7}`
	assertSameTable(t, []byte("y,a NaN\n,1.5\n2.5,\n1,7\n"), []byte(lines), series.Options{})
}

func TestAStreamOfJSONLinesDoesNotWait(t *testing.T) {
	r, w := io.Pipe()
	go func() { _, _ = io.WriteString(w, `{"y": 4}`+"\n") }()
	stream, err := series.NewStream(r, series.Options{})
	require.NoError(t, err)
	for row, err := range stream.Rows() {
		require.NoError(t, err)
		assert.Equal(t, []float64{4}, row.Values)
		break
	}
	require.NoError(t, stream.Close())
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	many := strings.Repeat(`{"y": 1}`+"\n", 10_000)
	for text, want := range map[string]string{
		`{"y":{"0":1.5,"1":2.5}}`:               "it is JSON",
		"[\n {\n  \"y\": 1\n }\n]":              "it is JSON",
		"MATLAB 5.0 MAT-file":                   ".mat",
		"ARROW1\x00\x00":                        "Feather",
		`{"y": 1}` + "\n" + `{"y": 2,}`:         "line 2 is not one JSON object",
		many + `{"y": "x1"}`:                    "line 10001",
		many + `{"y": 1, "z": 2}`:               `the key "z"`,
		string(sample(t, "zone.parquet")[:600]): "not a readable Parquet file",
	} {
		_, err := show(t, []byte(text), series.Options{})
		assert.ErrorContains(t, err, want)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	written := func(newWriter func(io.Writer) series.RowWriter, times []string) []byte {
		var file bytes.Buffer
		w := newWriter(&file)
		require.NoError(t, w.Header([]string{"shop", "time", "z", `a "b"`}, 1))
		for i, time := range times {
			require.NoError(t, w.Write([]string{"=007", time}, []float64{0.1 + float64(i*i), []float64{7, math.NaN(), -1e-300}[i]}))
		}
		require.NoError(t, w.Close())
		return file.Bytes()
	}
	csv := func(w io.Writer) series.RowWriter { return series.NewWriter(w) }
	for _, times := range [][]string{{"0", "0.5", "1"}, {"2024-01-01", "2024-01-02", "2024-01-03"}, {"2024-Q1", "2024-Q2", "2024-Q3"},
		{"2024-01-01 23:00:00Z", "2024-01-02 00:00:00Z", "2024-01-02 01:00:00Z"}} {
		assertSameTable(t, written(csv, times), written(formats.NewParquetWriter, times), series.Options{ID: "shop"})
		assertSameTable(t, written(csv, times), written(formats.NewJSONLinesWriter, times), series.Options{ID: "shop"})
		assertSameTable(t, []byte("0.1,7\n1.1,\n4.1,-1e-300\n"), written(formats.NewArrayWriter, times), series.Options{})
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(jsonLines))
	for name := range samples {
		f.Add(sample(f, name+".parquet"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := show(t, data, series.Options{}); err == nil {
			assert.NotEmpty(t, text)
		}
	})
}
