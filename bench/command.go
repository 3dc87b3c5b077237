package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"flag"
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
	"time"

	"github.com/tarn-rc/tarn/series"
)

// commandFigure is one measurement of the table reader or the tarn binary.
type commandFigure struct {
	Workload   string  `json:"workload"`
	Rows       int     `json:"rows"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds,omitempty"`
	// MBPerSecond is of input, and PeakMB the binary's largest resident size.
	MBPerSecond float64 `json:"mb_per_second,omitempty"`
	PeakMB      float64 `json:"peak_mb,omitempty"`
}

// commandBench holds a built binary and the files that it reads.
type commandBench struct {
	dir       string
	megabytes int
}

// command measures the parts named, or all: predict, fit and read. The binary
// goes first, since a child's peak counts its parent's.
func command(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("command", flag.ExitOnError)
	megabytes := flags.Int("mb", 1000, "the size of the file to fit")
	_ = flags.Parse(args)
	return withCommand(func(b commandBench) (err error) {
		b.megabytes = *megabytes
		for _, part := range []struct {
			name string
			run  func(context.Context) error
		}{{"predict", b.predict}, {"fit", b.fit}, {"read", b.read}} {
			if err == nil && (flags.NArg() == 0 || slices.Contains(flags.Args(), part.name)) {
				err = part.run(ctx)
			}
		}
		return err
	})
}

// withCommand builds the binary in a temporary folder.
func withCommand(use func(commandBench) error) error {
	dir, err := os.MkdirTemp("", "tarn-bench-")
	if err != nil {
		return err
	}
	if out, err := exec.Command("go", "build", "-o", filepath.Join(dir, binaryName), "github.com/tarn-rc/tarn/cmd/tarn").CombinedOutput(); err != nil {
		return errors.Join(fmt.Errorf("%w: %s", err, out), os.RemoveAll(dir))
	}
	return errors.Join(use(commandBench{dir: dir}), os.RemoveAll(dir))
}

const binaryName = "tarn.exe"

func (f commandFigure) print() error { return json.NewEncoder(os.Stdout).Encode(f) }

// lorenzCSV writes Lorenz rows until it has that many rows or bytes. Digits of
// -1 is full precision.
func lorenzCSV(w io.Writer, maxRows, maxBytes, digits int, dated bool) (rows int, err error) {
	const period = 30000
	orbit, lines := lorenz(period), make([][]byte, period)
	for r := range lines {
		for _, v := range orbit.RawRowView(r) {
			lines[r] = append(strconv.AppendFloat(lines[r], v, 'f', digits, 64), ',')
		}
		lines[r][len(lines[r])-1] = '\n'
	}
	out, line := bufio.NewWriter(w), []byte(map[bool]string{true: "time,"}[dated]+"x,y,z\n")
	size, err := out.Write(line)
	for ; err == nil && rows < maxRows && size < maxBytes; rows++ {
		if line = line[:0]; dated {
			line = time.Unix(1e9+60*int64(rows), 0).UTC().AppendFormat(line, time.DateTime+",")
		}
		line = append(line, lines[rows%period]...)
		_, err = out.Write(line)
		size += len(line)
	}
	return rows, errors.Join(err, out.Flush())
}

func (b commandBench) file(name string, megabytes, digits int, dated bool) (path string, rows int, err error) {
	path = filepath.Join(b.dir, name+".csv")
	file, err := os.Create(path)
	if err != nil {
		return "", 0, err
	}
	rows, err = lorenzCSV(file, 1<<40, megabytes*1e6, digits, dated)
	return path, rows, errors.Join(err, file.Close())
}

// read times series.ReadFile on 50 MB, roles and time axis included.
func (b commandBench) read(ctx context.Context) error {
	const megabytes = 50
	for _, form := range []struct {
		name   string
		digits int
		dated  bool
	}{{"read-full-precision", -1, false}, {"read-6-decimals", 6, false}, {"read-dated", 6, true}} {
		path, rows, err := b.file(form.name, megabytes, form.digits, form.dated)
		if err != nil {
			return err
		}
		best, err := bestTime(func() error {
			table, err := series.ReadFile(ctx, path, series.Options{})
			if err != nil {
				return err
			}
			if table.Series[0].Observed != rows {
				err = fmt.Errorf("read %d rows of %d", table.Series[0].Observed, rows)
			}
			return errors.Join(err, table.Close())
		})
		if err != nil {
			return err
		}
		if err := (commandFigure{Workload: form.name, Rows: rows, Seconds: best.Seconds(), MBPerSecond: megabytes / best.Seconds()}).print(); err != nil {
			return err
		}
	}
	return nil
}

// tarn runs the binary.
func (b commandBench) tarn(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) (f commandFigure, err error) {
	cmd := exec.CommandContext(ctx, filepath.Join(b.dir, binaryName), append(args, "--quiet")...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = b.dir, stdin, stdout, os.Stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return f, fmt.Errorf("tarn %s: %w", strings.Join(args, " "), err)
	}
	f.Seconds, f.CPUSeconds = time.Since(start).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	// Windows has no such field, and macOS counts it in bytes.
	if peak := reflect.ValueOf(cmd.ProcessState.SysUsage()).Elem().FieldByName("Maxrss"); peak.IsValid() {
		if f.PeakMB = float64(peak.Int()) / 1e6; runtime.GOOS != "darwin" {
			f.PeakMB *= 1024
		}
	}
	return f, nil
}

func (b commandBench) fitFile(ctx context.Context, megabytes int) (commandFigure, error) {
	path, rows, err := b.file("fit", megabytes, -1, false)
	if err != nil {
		return commandFigure{}, err
	}
	f, err := b.tarn(ctx, nil, nil, "fit", path, "--factory", "ott_esn", "--set", "reservoir_size=100", "--out", "model.tarn")
	f.Workload, f.Rows, f.MBPerSecond = fmt.Sprintf("fit-%d-mb", megabytes), rows, float64(megabytes)/f.Seconds
	return f, err
}

// fit fits 100 units, and chooses their penalty, on a large file.
func (b commandBench) fit(ctx context.Context) error {
	f, err := b.fitFile(ctx, b.megabytes)
	if err != nil {
		return err
	}
	return f.print()
}

type lineCounter int

func (n *lineCounter) Write(p []byte) (int, error) {
	*n += lineCounter(strings.Count(string(p), "\n"))
	return len(p), nil
}

// predict pipes ever more rows through a model of 100 units.
func (b commandBench) predict(ctx context.Context) error {
	if _, err := b.fitFile(ctx, 1); err != nil {
		return err
	}
	for _, rows := range []int{1e4, 1e6, 1e7} {
		r, w := io.Pipe()
		go func() {
			_, err := lorenzCSV(w, rows, 1<<40, 6, false)
			w.CloseWithError(err)
		}()
		var lines lineCounter
		f, err := b.tarn(ctx, r, &lines, "predict", "-", "--model", "model.tarn")
		if err == nil && int(lines) != rows+1 {
			err = fmt.Errorf("predict answered %d rows with %d lines", rows, lines)
		}
		if f.Workload, f.Rows = "predict-stream", rows; errors.Join(err, r.Close()) != nil {
			return err
		}
		if err := f.print(); err != nil {
			return err
		}
	}
	return nil
}
