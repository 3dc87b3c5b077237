package main

import (
	"context"
	"encoding/json"
	"flag"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"time"

	"gonum.org/v1/gonum/mat"
)

// shape is a job of an odd size, which nothing has been tuned to.
type shape struct {
	name string
	// limit is the time that one core needs for the arithmetic alone.
	limit   nanoseconds
	prepare func(ctx context.Context) (run func() error, err error)
}

// shapes times those whose names match a pattern. Run it with GOMAXPROCS=1 to
// compare with the limits, since a core that waits for work counts as busy.
func shapes(ctx context.Context, args []string) error {
	flags := flag.NewFlagSet("shapes", flag.ExitOnError)
	budget := flags.Duration("for", 200*time.Millisecond, "repeat each job for this long")
	_ = flags.Parse(args) // it exits on an error
	pattern, err := regexp.Compile(flags.Arg(0))
	if err != nil {
		return err
	}
	measured, err := measureRates()
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(measured)
	}
	if err != nil {
		return err
	}
	stop, err := startProfile()
	if err != nil {
		return err
	}
	defer stop()
	for _, list := range [][]shape{wanted(pattern, nodeShapes()), wanted(pattern, factoryShapes()), solverShapes(), modelShapes(), trainingShapes(), onlineShapes(), buildShapes(), diagnosticShapes(), crowdShapes()} {
		for _, s := range list {
			if pattern.MatchString(s.name) {
				if err := json.NewEncoder(os.Stdout).Encode(s.measure(ctx, *budget)); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

type shapeTiming struct {
	Shape       string  `json:"shape"`
	Seconds     float64 `json:"seconds"`
	CPUSeconds  float64 `json:"cpu_seconds,omitempty"`
	Limit       float64 `json:"limit"`
	Times       float64 `json:"times_limit"`
	AllocatedMB uint64  `json:"allocated_mb"`
	Refused     string  `json:"refused,omitempty"`
}

func (s shape) measure(ctx context.Context, budget time.Duration) shapeTiming {
	timing := shapeTiming{Shape: s.name, Limit: time.Duration(s.limit).Seconds()}
	run, err := s.prepare(ctx)
	for begun, runs := time.Now(), 0; err == nil && (runs == 0 || time.Since(begun) < budget); runs++ {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		start, used := time.Now(), cpuTime()
		err = run()
		if took := time.Since(start).Seconds(); runs == 0 || took < timing.Seconds {
			timing.Seconds, timing.CPUSeconds = took, (cpuTime() - used).Seconds()
		}
		runtime.ReadMemStats(&after)
		timing.AllocatedMB = (after.TotalAlloc - before.TotalAlloc) / 1e6
	}
	timing.Times = math.Round(10*max(timing.CPUSeconds, timing.Seconds)*1e9/s.limit) / 10
	if err != nil {
		timing.Refused = err.Error()
	}
	return timing
}

// uniform returns values between 0.1 and 1, which every node takes.
func uniform(rows, cols int) *mat.Dense {
	m, rng := mat.NewDense(rows, cols, nil), rand.New(rand.NewPCG(1, 2))
	for i := range m.RawMatrix().Data {
		m.RawMatrix().Data[i] = 0.1 + 0.9*rng.Float64()
	}
	return m
}

// stepLimit is for one row through a reservoir and a readout as wide as its input.
func stepLimit(units, connections, channels int) nanoseconds {
	n := float64(units)
	return n*(perTanh+min(float64(connections)*perEntry, n*perDense)) + 2*n*float64(channels)*perDense
}

// gramLimit is for least squares by the normal equations, on the shorter side.
func gramLimit(rows, features, targets int) nanoseconds {
	short, long := float64(min(rows, features)), float64(max(rows, features))
	return perFlop * (long*short*short + short*short*short/3 + 2*long*short*float64(targets))
}
