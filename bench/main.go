// Command bench times workloads and prints a JSON line for each.
//
//	go run ./bench [-check=false] [-cpuprofile FILE] [WORKLOAD...]
//
// A figure is the best of several runs through the public API. The result is
// then checked against the same work on the plain Go kernels, which for the
// largest fit takes about a minute.
//
//	go run ./bench accuracy [-data FOLDER] [EXPERIMENT...]
//
// measures the figures of docs/accuracy.md instead, and
//
//	go run ./bench samplers [-python PROGRAM] [PROBLEM...]
//
// compares the sweep's TPE with Optuna's. The command, the table reader
// and jobs at sizes that nothing was tuned to are timed by Go benchmarks:
//
//	go test ./bench -run '^$' -bench PATTERN
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

// workload prepares a job, which is not timed.
type workload struct {
	name    string
	prepare func(ctx context.Context) (job, error)
}

// job is the timed work, which must reuse nothing from an earlier run.
type job struct {
	run func() error
	// result returns numbers that depend on the last run. The plain Go kernels
	// must give the same, to within the tolerance.
	result    func() ([]float64, error)
	tolerance float64
	// figures, if set, returns what else the runs measured.
	figures func() map[string]float64
}

var workloads []workload

// backend is where the echo state workloads run, and kernels its name. Built
// with the tag cuda, that is the GPU.
var (
	backend graph.Backend
	kernels = simd.Name()
)

var (
	check   = flag.Bool("check", true, "compare each result with that of the plain Go kernels")
	profile = flag.String("cpuprofile", "", "write a CPU profile of one workload to this `file`")
)

func main() {
	flag.Parse()
	if err := useDevice(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
	if err := run(context.Background(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, names []string) error {
	if len(names) > 0 && names[0] == "accuracy" {
		return accuracy(ctx, names[1:])
	}
	if len(names) > 0 && names[0] == "samplers" {
		return samplers(ctx, names[1:])
	}
	var known []string
	for _, w := range workloads {
		known = append(known, w.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return settings.Unknown("workload", name, known)
		}
	}
	if len(names) == 1 {
		return measure(ctx, workloads[slices.Index(known, names[0])])
	}
	if len(names) == 0 {
		names = known
	}
	// A process for each keeps their heaps, and their peaks, apart.
	self, err := os.Executable()
	for i := 0; err == nil && i < len(names); i++ {
		child := exec.CommandContext(ctx, self, fmt.Sprint("-check=", *check), names[i])
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		err = child.Run()
	}
	return err
}

func measure(ctx context.Context, w workload) error {
	j, err := w.prepare(ctx)
	if err != nil {
		return err
	}
	best, err := bestTime(j.run)
	if err != nil {
		return err
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	line := struct {
		Workload string  `json:"workload"`
		Peer     string  `json:"peer"`
		Seconds  float64 `json:"seconds"`
		PeakMB   uint64  `json:"peak_mb"` // all that the process has taken from the system
		Kernels  string  `json:"kernels"`

		Figures map[string]float64 `json:"figures,omitempty"`
	}{w.name, "tarn", best.Round(time.Microsecond).Seconds(), memory.Sys / 1e6, kernels, nil}
	if j.figures != nil {
		line.Figures = j.figures()
	}
	if *check {
		if err := verify(j); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return json.NewEncoder(os.Stdout).Encode(line)
}

// bestTime takes 2 to 8 runs, as the script that times the peers does.
func bestTime(run func() error) (time.Duration, error) {
	least, most := 2, 8
	stop, err := startProfile()
	if err != nil {
		return 0, err
	}
	defer stop()
	if *profile != "" {
		most = math.MaxInt
	}
	var times []time.Duration
	for begun := time.Now(); len(times) < least || (len(times) < most && time.Since(begun) < 4*time.Second); {
		start := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(start))
	}
	return slices.Min(times), nil
}

// startProfile begins a CPU profile, if one was asked for.
func startProfile() (stop func(), err error) {
	if *profile == "" {
		return func() {}, nil
	}
	file, err := os.Create(*profile)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close() // A damaged profile shows when it is read.
	}, pprof.StartCPUProfile(file)
}

func verify(j job) error {
	got, err := j.result()
	if err != nil {
		return err
	}
	if backend == nil {
		defer simd.UsePlain()()
	}
	backend = nil // a GPU is checked against the CPU
	if err := j.run(); err != nil {
		return err
	}
	want, err := j.result()
	if err != nil {
		return err
	}
	if len(want) == 0 || len(got) != len(want) {
		return errors.New("the results cannot be compared")
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= j.tolerance) {
			return fmt.Errorf("result %d is %v, and the check gave %v", i, got[i], want[i])
		}
	}
	return nil
}
