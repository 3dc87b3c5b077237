package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// What the command promises to scripts.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitClosedPipe  = 141
	tokenVariable   = "TARN_TOKEN"
)

// binary is the real command, which every test runs.
var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "tarn-test-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(dir, "tarn.exe")
	status := 1
	if out, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		fmt.Printf("%s%v\n", out, err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

// folder is where a test keeps its files and runs the command.
type folder struct {
	*testing.T
	dir string
}

func newFolder(t *testing.T) folder { return folder{t, t.TempDir()} }

func (f folder) write(name, text string) {
	require.NoError(f, os.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
}

func (f folder) read(name string) string {
	text, err := os.ReadFile(filepath.Join(f.dir, name))
	require.NoError(f, err)
	return string(text)
}

func (f folder) files() (names []string) {
	entries, err := os.ReadDir(f.dir)
	require.NoError(f, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (f folder) command(line string) *exec.Cmd {
	cmd := exec.Command(binary, strings.Fields(line)...)
	cmd.Dir = f.dir
	return cmd
}

type outcome struct {
	t        *testing.T
	out, log string
	status   int
}

func (f folder) pipe(input, line string) outcome {
	var out, log bytes.Buffer
	cmd := f.command(line)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &log
	_ = cmd.Run()
	return outcome{f.T, out.String(), log.String(), cmd.ProcessState.ExitCode()}
}

// ok runs a command line that must succeed.
func (f folder) ok(line string) outcome {
	f.Helper()
	o := f.pipe("", line)
	require.Zero(f, o.status, "tarn %s\n%s", line, o.log)
	return o
}

// fails runs a command line that must end with that status and message, and no result.
func (f folder) fails(status int, line, message string) {
	f.Helper()
	o := f.pipe("", line)
	require.Equal(f, status, o.status, "tarn %s\n%s", line, o.log)
	require.Contains(f, o.log, message)
	require.Empty(f, o.out)
}

func (o outcome) texts(name string) (cells []string) {
	o.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(o.out)).ReadAll()
	require.NoError(o.t, err)
	for c, heading := range rows[0] {
		for r := 1; heading == name && r < len(rows); r++ {
			cells = append(cells, rows[r][c])
		}
	}
	require.NotEmpty(o.t, cells, "the column %s among %v", name, rows[0])
	return cells
}

// numbers returns a column without its empty cells.
func (o outcome) numbers(name string) (values []float64) {
	o.t.Helper()
	for _, cell := range o.texts(name) {
		if cell != "" {
			v, err := strconv.ParseFloat(cell, 64)
			require.NoError(o.t, err)
			values = append(values, v)
		}
	}
	return values
}

// table returns CSV whose rows a function gives.
func table(header string, rows int, row func(i int) []any) string {
	text := strings.Builder{}
	text.WriteString(header + "\n")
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

func noise(n int) []float64 {
	rng, values := rand.New(rand.NewPCG(1, 2)), make([]float64, n)
	for i := range values {
		values[i] = rng.NormFloat64()
	}
	return values
}

// small is a model that fits in a moment.
const small = " --factory classic_esn --set reservoir_size=40"

// linear is a spec that reads its inputs out directly.
const linear = `nodes:
  y: {type: input, width: feedback_size}
  d: {type: input, width: driver_size}
  both: {type: concatenate, inputs: [y, d]}
  output: {type: readout, inputs: both}
feeds:
  - {from: output, to: y}
`
