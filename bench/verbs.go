package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"codeberg.org/sbinet/npyio/npy"
	"github.com/xuri/excelize/v2"
	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/series"
)

// verbJob is a command line, and the same job through the Go API on rows that
// are already in memory. In the line, DATA is the table and ADDRESS a free port;
// & joins commands that run at once.
type verbJob struct {
	name  string
	table verbTable
	setup string // a line that is not timed
	line  string
	api   func(ctx context.Context, tables []mat.Matrix) error
}

// verbTable is some series of Lorenz rows, in a file of some form.
type verbTable struct {
	series, rows, cols int
	form               string // csv, dated, npy or xlsx
}

func (t verbTable) String() string {
	return fmt.Sprintf("%dx%d-rows-%d-channels.%s", t.series, t.rows, t.cols, t.form)
}

type verbTiming struct {
	Job        string  `json:"job"`
	Seconds    float64 `json:"seconds"`
	CPUSeconds float64 `json:"cpu_seconds"`
	Limit      float64 `json:"limit"`
	Times      float64 `json:"times_limit"`
}

// verbs times the command lines whose names match a pattern. The limit of each is
// the CPU time of its job through the Go API, plus that of strconv on its bytes.
// Run it with GOMAXPROCS=1, since a core that waits for work counts as busy.
func verbs(ctx context.Context, args []string) error {
	pattern, err := regexp.Compile(strings.Join(args, "|"))
	if err != nil {
		return err
	}
	return withCommand(func(b commandBench) error {
		for _, job := range verbJobs(b.dir) {
			if job.table.rows > 0 {
				job.name += "/" + job.table.String()
			}
			if pattern.MatchString(job.name) {
				timing, err := b.verb(ctx, job)
				if err != nil {
					return fmt.Errorf("%s: %w", job.name, err)
				}
				if err := json.NewEncoder(os.Stdout).Encode(timing); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (b commandBench) verb(ctx context.Context, job verbJob) (timing verbTiming, err error) {
	tables, input, err := job.table.make()
	if err == nil {
		err = os.WriteFile(filepath.Join(b.dir, "DATA"), input, 0o600)
	}
	if err == nil && job.setup != "" {
		_, err = b.tarn(ctx, nil, nil, strings.Fields(job.setup)...)
	}
	if err != nil {
		return timing, err
	}
	var output byteCounter
	if timing, err = b.together(ctx, job.line, input, &output); err != nil {
		return timing, err
	}
	used := cpuTime()
	err = job.api(ctx, tables)
	limit := cpuTime() - used
	parse, format := strconvPace()
	if job.table.form != "npy" && strings.Contains(job.line+" ", " DATA ") || strings.Contains(job.line, " - ") {
		limit += time.Duration(parse * float64(len(input)))
	}
	limit += time.Duration(format * float64(output))
	timing.Job, timing.Limit = job.name, limit.Seconds()
	timing.Times = math.Round(10*timing.CPUSeconds/max(timing.Limit, 1e-6)) / 10
	return timing, err
}

// together runs the commands of a line, and sums their CPU time.
func (b commandBench) together(ctx context.Context, line string, input []byte, output *byteCounter) (timing verbTiming, _ error) {
	port, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return timing, err
	}
	commands := strings.Split(strings.ReplaceAll(line, "ADDRESS", port.Addr().String()), "&")
	if err := errors.Join(port.Close(), os.Setenv("TARN_TOKEN", "a token for the loopback interface")); err != nil {
		return timing, err
	}
	figures, outputs := make([]commandFigure, len(commands)), make([]byteCounter, len(commands))
	group, ctx := errgroup.WithContext(ctx)
	for i, command := range commands {
		group.Go(func() (err error) {
			figures[i], err = b.tarn(ctx, bytes.NewReader(input), &outputs[i], strings.Fields(command)...)
			return err
		})
	}
	err = group.Wait()
	for i, f := range figures {
		timing.Seconds, timing.CPUSeconds, *output = max(timing.Seconds, f.Seconds), timing.CPUSeconds+f.CPUSeconds, *output+outputs[i]
	}
	return timing, err
}

type byteCounter int

func (n *byteCounter) Write(p []byte) (int, error) {
	*n += byteCounter(len(p))
	return len(p), nil
}

// strconvPace returns the time to parse a byte of numbers, and to format one.
func strconvPace() (parse, format nanoseconds) {
	values, text := lorenz(30000).RawMatrix().Data, make([]byte, 0, 2<<20)
	start := cpuTime()
	for _, v := range values {
		text = append(strconv.AppendFloat(text, v, 'f', -1, 64), ',')
	}
	formatted := cpuTime()
	for cell := range strings.SplitSeq(string(text[:len(text)-1]), ",") {
		values[0], _ = strconv.ParseFloat(cell, 64)
	}
	return float64(cpuTime()-formatted) / float64(len(text)), float64(formatted-start) / float64(len(text))
}

// make returns the series and their file. Many have the columns id and class.
func (t verbTable) make() (tables []mat.Matrix, _ []byte, err error) {
	var file bytes.Buffer
	orbit, names, out := lorenz(30000), []string{}, series.NewWriter(&file)
	texts := func(id, class, stamp string) (list []string) {
		if t.series > 1 {
			list = append(list, id, class)
		}
		if t.form == "dated" {
			list = append(list, stamp)
		}
		return list
	}
	for c := range t.cols {
		names = append(names, fmt.Sprint("v", c))
	}
	_ = out.Write(append(texts("id", "class", "time"), names...), nil) // a buffer cannot fail
	for s := range t.series {
		table, id := mat.NewDense(t.rows, t.cols, nil), fmt.Sprint("s", s)
		for r := range t.rows {
			for c := range t.cols {
				table.Set(r, c, orbit.At((s*t.rows+r+c/3*170)%30000, c%3))
			}
			_ = out.Write(texts(id, verbClass(s), time.Unix(1e9+60*int64(r), 0).UTC().Format(time.DateTime)), table.RawRowView(r))
		}
		tables = append(tables, table)
	}
	switch _ = out.Flush(); t.form {
	case "npy":
		file.Reset()
		err = npy.Write(&file, tables[0])
	case "xlsx":
		file.Reset()
		book := excelize.NewFile()
		for r := 0; err == nil && r < t.rows; r++ {
			err = book.SetSheetRow("Sheet1", fmt.Sprint("A", r+1), new(mat.Row(nil, r, tables[0])))
		}
		err = errors.Join(err, book.Write(&file))
	}
	return tables, file.Bytes(), err
}

func verbClass(series int) string { return string(rune('a' + series%3)) }
