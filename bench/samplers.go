package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/tarn-rc/tarn/sweep"
)

//go:embed peers/optuna_tpe.py
var optunaScript string

const searchTrials = 100

// contender runs one search, and returns its least loss and the seconds that it
// took apart from the problem's own.
type contender struct {
	name   string
	search func(p problem, seed uint64) (best, overhead float64, err error)
}

// samplers compares Tarn's TPE with Optuna's, and prints a JSON line for each on each problem.
func samplers(ctx context.Context, args []string) (err error) {
	flags := flag.NewFlagSet("bench samplers", flag.ExitOnError)
	python := flags.String("python", "", "a Python `program` that has optuna; without it, only Tarn is run")
	seeds := flags.Uint64("seeds", 20, "the `number` of searches of each problem")
	first := flags.Uint64("seed", 1, "the first search's `seed`")
	only := flags.String("only", "", "run only the sampler of this `name`")
	if err := flags.Parse(args); err != nil || *seeds == 0 {
		return errors.Join(err, errors.New("want at least one seed"))
	}
	contenders := []contender{tarnSearch(ctx, "tarn", sweep.TPE{}, 0), tarnSearch(ctx, "tarn, lag 1", sweep.TPE{}, 1), tarnSearch(ctx, "random", sweep.Random{}, 0)}
	if *python != "" {
		optuna, stop, failure := startOptuna(ctx, *python)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, stop()) }()
		contenders = append(contenders, optuna)
	}
	contenders = slices.DeleteFunc(contenders, func(c contender) bool { return *only != "" && c.name != *only })
	for _, p := range problems(ctx) {
		if flags.NArg() > 0 && !slices.Contains(flags.Args(), p.name) {
			continue
		}
		for _, c := range contenders {
			if err := compare(p, c, *first, *seeds); err != nil {
				return fmt.Errorf("%s on %s: %w", c.name, p.name, err)
			}
		}
	}
	return nil
}

func compare(p problem, c contender, first, seeds uint64) error {
	var bests, overheads []float64
	for k := range seeds {
		best, overhead, err := c.search(p, first+k)
		if err != nil {
			return err
		}
		bests, overheads = append(bests, best), append(overheads, overhead)
	}
	return json.NewEncoder(os.Stdout).Encode(struct {
		Problem    string  `json:"problem"`
		Sampler    string  `json:"sampler"`
		MedianBest float64 `json:"median_best"`
		Overhead   float64 `json:"ms_per_trial"`
	}{p.name, c.name, middle(bests), 1000 * middle(overheads) / searchTrials})
}

// tarnSearch runs a whole study on one worker, so its overhead is more than the sampler's.
func tarnSearch(ctx context.Context, name string, sampler sweep.Sampler, lag int) contender {
	return contender{name, func(p problem, seed uint64) (best, overhead float64, err error) {
		var spent time.Duration
		objective := sweep.Objective{
			Goals: []sweep.Goal{sweep.Minimise("loss")},
			Score: func(_ context.Context, params sweep.Params, _ uint64) (sweep.Scores, error) {
				defer func(began time.Time) { spent += time.Since(began) }(time.Now())
				return sweep.Scores{"loss": p.loss(params)}, nil
			},
		}
		began := time.Now()
		study := sweep.Study{Space: p.space, Objective: objective, Sampler: sampler, Trials: searchTrials, Seed: seed, Lag: lag, Runner: sweep.Local{Workers: 1}}
		result, err := study.Run(ctx)
		if err != nil {
			return 0, 0, err
		}
		overhead = (time.Since(began) - spent).Seconds()
		return result.Ranked()[0].Score, overhead, nil
	}}
}

func startOptuna(ctx context.Context, python string) (_ contender, stop func() error, _ error) {
	cmd := exec.CommandContext(ctx, python, "-c", optunaScript)
	cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1") // idle threads would count as its time
	in, badIn := cmd.StdinPipe()
	out, badOut := cmd.StdoutPipe()
	if err := errors.Join(badIn, badOut, cmd.Start()); err != nil {
		return contender{}, nil, err
	}
	send, receive := json.NewEncoder(in), json.NewDecoder(out)
	search := func(p problem, seed uint64) (best, overhead float64, err error) {
		best = math.Inf(1)
		err = send.Encode(struct {
			Space  sweep.Space `json:"space"`
			Trials int         `json:"trials"`
			Seed   uint64      `json:"seed"`
		}{p.space, searchTrials, seed})
		for k := 0; k < searchTrials && err == nil; k++ {
			var params sweep.Params
			if err = receive.Decode(&params); err == nil {
				loss := p.loss(params)
				best, err = min(best, loss), send.Encode(loss)
			}
		}
		if err == nil {
			err = receive.Decode(&overhead)
		}
		return best, overhead, err
	}
	return contender{"optuna", search}, func() error { return errors.Join(in.Close(), cmd.Wait()) }, nil
}

func middle(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
