package sweep

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/trainers"
)

// Runner is where a study's trials run: [Local], or the workers of package cluster.
type Runner interface {
	// Start gets ready for one study, whose folder is locked by then.
	Start(ctx context.Context, e *Experiment) (Evaluator, error)
}

// Evaluator runs one study's jobs.
type Evaluator interface {
	// Evaluate returns the job's trials with their results. A trial's failure is
	// a result; an error stops the study, and records nothing.
	Evaluate(ctx context.Context, job Job) ([]Trial, error)
	// Slots returns how many calls of Evaluate may usefully be made at once.
	Slots() int
	Close() error
}

// Experiment is all that decides the result of a job. Its fields are those of a
// [Study], checked and with their defaults filled in.
type Experiment struct {
	Objective Objective
	Recipe    Recipe
	Space     Space
	Data      trainers.Sequences
	Scoring   Scoring
	Seed      uint64
	Timeout   time.Duration
	// Strict refuses a parameter that Build never reads.
	Strict bool
	// Dir decides nothing. A runner may keep files of its own there.
	Dir string
}

func (e *Experiment) goals() []Goal {
	goals := slices.Clone(e.Objective.Goals)
	for _, m := range e.Scoring.named() {
		goals = append(goals, Goal{m.name, m.HigherIsBetter()})
	}
	return goals
}

// Job is trials that differ only in parameters of the readouts.
type Job struct {
	// Trials may come with the scores of their first seeds, which are kept.
	Trials []Trial `json:"trials"`
	// Bars holds the mean loss above which a trial is pruned, after each of its fits.
	Bars []float64 `json:"bars,omitempty"`
	// Sign asks for each trial's [Signature] too.
	Sign bool `json:"sign,omitempty"`

	// verify asks only for the signatures or, of an objective, the first seed's
	// scores. Its trials may differ in any parameter.
	verify bool
}

// Local runs trials in this process.
type Local struct {
	// Workers is the number of jobs at once; by default, one for each core.
	Workers int
	// Memory is the bytes that running jobs may need together, as estimated from
	// their graphs; by default, half of the machine's or of GOMEMLIMIT. A job
	// that needs more runs alone.
	Memory int64
}

// Start implements [Runner].
func (l Local) Start(_ context.Context, experiment *Experiment) (Evaluator, error) {
	if l.Workers < 0 || l.Memory < 0 {
		return nil, fmt.Errorf("sweep: %d workers and %d bytes of memory; want at least 0 of each", l.Workers, l.Memory)
	}
	e, err := newEvaluator(experiment)
	if err != nil {
		return nil, err
	}
	e.slots, e.budget = cmp.Or(l.Workers, runtime.GOMAXPROCS(0)), cmp.Or(l.Memory, int64(memory.Limit()/2))
	e.memory = semaphore.NewWeighted(e.budget)
	return e, nil
}
