package sweep

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/graph"
)

// Status is how a trial ended. Only a complete one can win.
type Status string

// The statuses.
const (
	Complete Status = "complete"
	Pruned   Status = "pruned"
	Diverged Status = "diverged"
	TimedOut Status = "timed_out"
	// Failed covers an error, a panic and a trial that kept killing its worker.
	Failed Status = "failed"
)

// Trial is one setting of the parameters, and how it did.
type Trial struct {
	// Number counts from 1, in the order that the sampler chose.
	Number int    `json:"number"`
	Point  Point  `json:"point"`
	Params Params `json:"params"`

	// Status is that of the first score.
	Status Status `json:"status"`
	// Reason says why the trial is not complete, or lacks one of its other scores.
	Reason string `json:"reason,omitempty"`
	// Scores is the first score, by seed and then by fold. A pruned trial has some,
	// and a failed one none.
	Scores [][]float64 `json:"scores,omitempty"`
	// Score is their mean.
	Score float64 `json:"score,omitempty"`
	// Others holds the other scores by name, each laid out as Scores is.
	Others map[string][][]float64 `json:"others,omitempty"`
	// SignPreserving says that a searched exponent took the sign-preserving form
	// of Power, though no setting asked for it.
	SignPreserving bool `json:"sign_preserving,omitempty"`

	// Timeout is the limit, in seconds, that a trial timed out under.
	Timeout float64 `json:"timeout,omitempty"`
	// Abandoned says that the runner gave the trial up. Unlike other failed
	// trials, it does not run again when the study resumes.
	Abandoned bool `json:"abandoned,omitempty"`
	// Model goes from the runner to the folder. A [Result] leaves it out.
	Model Signature `json:"model,omitzero"`
}

// SeedScores returns each seed's mean over its folds.
func (t Trial) SeedScores() []float64 { return seedMeans(t.Scores) }

func seedMeans(scores [][]float64) (means []float64) {
	for _, folds := range scores {
		means = append(means, stat.Mean(folds, nil))
	}
	return means
}

func mean(scores [][]float64) float64 { return stat.Mean(slices.Concat(scores...), nil) }

func (t *Trial) fail(err error) {
	t.Status, t.Reason, t.Scores, t.Score, t.Others = Failed, reason(err), nil, 0, nil
	if _, ok := errors.AsType[*graph.DivergenceError](err); ok {
		t.Status = Diverged
	} else if limit, ok := errors.AsType[timeout](err); ok {
		t.Status, t.Timeout = TimedOut, time.Duration(limit).Seconds()
	}
}

// reason fits an error into a cell of the table.
func reason(err error) string {
	return fmt.Sprintf("%.500s", strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\n", "; "), "?"))
}

// blank returns the trial without its results.
func (t Trial) blank() Trial { return Trial{Number: t.Number, Point: t.Point, Params: t.Params} }

// Fail returns the job's trials as failed and abandoned, for an [Evaluator] that
// cannot run them.
func (j Job) Fail(err error) []Trial {
	var trials []Trial
	for _, t := range j.Trials {
		t.fail(err)
		t.Abandoned = true
		trials = append(trials, t)
	}
	return trials
}
