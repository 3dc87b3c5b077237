package main

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tarn-rc/tarn/series"
)

// command is a folder that holds the built binary and the files that it reads.
type command string

func buildCommand(b *testing.B) command {
	c := command(b.TempDir())
	out, err := exec.Command("go", "build", "-o", c.path("tarn.exe"), "github.com/tarn-rc/tarn/cmd/tarn").CombinedOutput()
	require.NoError(b, err, string(out))
	return c
}

func (c command) path(name string) string { return filepath.Join(string(c), name) }

func (c command) run(b *testing.B, stdin io.Reader, line string) *os.ProcessState {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Context(), c.path("tarn.exe"), strings.Fields(line+" --quiet")...)
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(c), stdin, &stderr
	require.NoError(b, cmd.Run(), &stderr)
	return cmd.ProcessState
}

// reportPeak reports the largest resident size of a process that has ended.
func reportPeak(b *testing.B, process *os.ProcessState) {
	// Windows has no such field, and macOS counts it in bytes.
	if peak := reflect.ValueOf(process.SysUsage()).Elem().FieldByName("Maxrss"); peak.IsValid() {
		megabytes := float64(peak.Int()) / 1e6
		if runtime.GOOS != "darwin" {
			megabytes *= 1024
		}
		b.ReportMetric(megabytes, "peak-MB")
	}
}

// lorenzFile writes a CSV file of Lorenz rows without holding it in memory, and
// returns its size. Digits of -1 is full precision.
func lorenzFile(b *testing.B, path string, rows, digits int, dated bool) int64 {
	const period = 30000
	orbit, lines := lorenz(period), make([]string, period)
	for r := range lines {
		var cells []string
		for _, v := range orbit.RawRowView(r) {
			cells = append(cells, strconv.FormatFloat(v, 'f', digits, 64))
		}
		lines[r] = strings.Join(cells, ",") + "\n"
	}
	file, err := os.Create(path)
	require.NoError(b, err)
	out, size := bufio.NewWriter(file), 0
	write := func(stamp, cells string) {
		if dated {
			cells = stamp + "," + cells
		}
		n, _ := out.WriteString(cells) // Flush returns the error.
		size += n
	}
	write("time", "x,y,z\n")
	for r := range rows {
		write(time.Unix(1e9+60*int64(r), 0).UTC().Format(time.DateTime), lines[r%period])
	}
	require.NoError(b, out.Flush())
	require.NoError(b, file.Close())
	return int64(size)
}

// BenchmarkRead times series.ReadFile, roles and time axis included.
func BenchmarkRead(b *testing.B) {
	const rows = 1_000_000
	for _, form := range []struct {
		name   string
		digits int
		dated  bool
	}{{"full-precision", -1, false}, {"6-decimals", 6, false}, {"dated", 6, true}} {
		b.Run(form.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "lorenz.csv")
			b.SetBytes(lorenzFile(b, path, rows, form.digits, form.dated))
			for b.Loop() {
				table, err := series.ReadFile(b.Context(), path, series.Options{})
				require.NoError(b, err)
				require.Equal(b, rows, table.Series[0].Observed)
				require.NoError(b, table.Close())
			}
		})
	}
}

// BenchmarkMemory measures the command's peak on long inputs, with 100 units.
// Run it by itself, since a child's peak counts its parent's.
func BenchmarkMemory(b *testing.B) {
	const fit = "fit DATA --factory ott_esn --set reservoir_size=100 --out m.tarn"
	c := buildCommand(b)
	b.Run("fit-1-GB", func(b *testing.B) {
		lorenzFile(b, c.path("DATA"), 17_000_000, -1, false)
		for b.Loop() {
			reportPeak(b, c.run(b, nil, fit))
		}
	})
	for _, rows := range []int{1e6, 1e7} {
		b.Run(fmt.Sprintf("predict-%d-rows", rows), func(b *testing.B) {
			lorenzFile(b, c.path("DATA"), 20_000, -1, false)
			c.run(b, nil, fit)
			lorenzFile(b, c.path("DATA"), rows, 6, false)
			for b.Loop() {
				file, err := os.Open(c.path("DATA"))
				require.NoError(b, err)
				reportPeak(b, c.run(b, bufio.NewReader(file), "predict - --model m.tarn")) // the wrapper makes it a pipe
				require.NoError(b, file.Close())
			}
		})
	}
}

// BenchmarkCommand times the built command, from its start to its exit.
func BenchmarkCommand(b *testing.B) {
	const (
		named = " --factory classic_esn --set reservoir_size=37 --set readout_alpha=1"
		fit   = "fit DATA --horizon 5 --out m.tarn" + named
	)
	usual, long, wide, many := table{1, 2000, 3}, table{1, 2_000_000, 3}, table{1, 2000, 500}, table{10_000, 50, 1}
	c := buildCommand(b)
	for _, job := range []struct {
		name, line string
		tables     []table
	}{
		{"auto", "forecast DATA --horizon 5", []table{{1, 20, 1}, usual}},
		{"auto-quick", "forecast DATA --horizon 5 --effort quick", []table{long, wide, {200, 50, 1}}},
		{"forecast", "forecast DATA --horizon 5" + named, []table{long, wide, many}},
		{"fit", fit, []table{long, wide, many}},
		{"backtest", "backtest DATA --horizon 5 --origins 2 --season 2" + named, []table{long, wide, many}},
		{"predict", "predict DATA --model m.tarn", []table{long, many}},
		{"predict-pipe", "predict - --model m.tarn", []table{long}},
		{"plot", "forecast DATA --model m.tarn --horizon 100 --plot p.png", []table{usual}},
		{"sweep", "sweep DATA --param leak_rate=0.1:1 --sampler halton --horizon 20 --trials 500" + named, []table{usual}},
	} {
		for _, t := range job.tables {
			b.Run(job.name+"/"+t.String(), func(b *testing.B) {
				file := t.csv(b)
				require.NoError(b, os.WriteFile(c.path("DATA"), file, 0o600))
				run := func(line string) {
					if t.series > 1 && !slices.Contains(strings.Fields(line), "--model") {
						line += " --id id"
					}
					c.run(b, bytes.NewReader(file), line)
				}
				if strings.Contains(job.line, "--model") {
					run(fit)
				}
				for b.Loop() {
					run(job.line)
				}
			})
		}
	}
}
