package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/csvout"
)

// Result is what a study has found.
type Result struct {
	Space          Space  `json:"space"`
	Metric         string `json:"metric"`
	HigherIsBetter bool   `json:"higher_is_better"`
	Seeds          int    `json:"seeds"`
	// Trials are the finished ones, by number.
	Trials []Trial `json:"trials"`
	// Holdout is the best trial scored on the holdout, if the study has one and
	// has just run to its end.
	Holdout *Trial `json:"holdout,omitempty"`
}

// ErrNoWinner means that no trial is complete.
var ErrNoWinner = errors.New("sweep: no trial is complete")

// Best returns the complete trial with the best score; of equals, the first.
func (r *Result) Best() (Trial, error) {
	if len(r.Trials) == 0 {
		return Trial{}, ErrNoWinner
	}
	best := slices.MinFunc(r.Trials, r.compare)
	if best.Status != Complete {
		return Trial{}, fmt.Errorf("%w; trial %d (%s) is %s: %s", ErrNoWinner, best.Number, best.Params, best.Status, best.Reason)
	}
	return best, nil
}

// Ranked returns the complete trials, best first, then the pruned, then the rest.
func (r *Result) Ranked() []Trial { return slices.SortedFunc(slices.Values(r.Trials), r.compare) }

func (r *Result) compare(a, b Trial) int {
	standing := func(t Trial) int { return slices.Index([]Status{Pruned, Complete}, t.Status) }
	order := cmp.Compare(a.Score, b.Score)
	if r.HigherIsBetter {
		order = -order
	}
	return cmp.Or(standing(b)-standing(a), order, a.Number-b.Number)
}

// WriteCSV writes a row for each trial, best first: its number, its parameters,
// its score, the deviation over the seeds, each seed's score, its status and the
// reason. Only a complete trial has scores.
func (r *Result) WriteCSV(w io.Writer) error {
	header := []string{"trial"}
	for _, d := range r.Space {
		header = append(header, d.Name)
	}
	header = append(header, "score", "spread")
	for seed := range r.Seeds {
		header = append(header, "seed_"+strconv.Itoa(seed+1))
	}
	rows := [][]string{append(header, "status", "reason")}
	for _, t := range r.Ranked() {
		row := []string{strconv.Itoa(t.Number)}
		for _, p := range t.Params {
			row = append(row, p.Value)
		}
		scores := make([]string, 2+r.Seeds)
		if seeds := t.SeedScores(); t.Status == Complete {
			for k, score := range append([]float64{t.Score, stat.PopStdDev(seeds, nil)}, seeds...) {
				scores[k] = strconv.FormatFloat(score, 'g', -1, 64)
			}
		}
		rows = append(rows, append(append(row, scores...), string(t.Status), t.Reason))
	}
	out := csvout.NewWriter(w)
	for _, row := range rows {
		if err := out.Write(row, nil); err != nil {
			return err
		}
	}
	return out.Flush()
}

// Table is a result as plain data. It converts to the sweep figures of package plots.
type Table struct {
	Metric         string
	HigherIsBetter bool
	// Names and Log describe the parameters.
	Names []string
	Log   []bool
	// Values is by trial, then by parameter.
	Values [][]string
	// Scores is by trial, then by seed. It is empty unless the trial is complete.
	Scores [][]float64
}

// Table returns the trials in order.
func (r *Result) Table() Table {
	table := Table{Metric: r.Metric, HigherIsBetter: r.HigherIsBetter}
	for _, d := range r.Space {
		numbers := d.numbers()
		wide := len(numbers) > 2 && slices.Min(numbers) > 0 && slices.Max(numbers) >= 100*slices.Min(numbers)
		table.Names, table.Log = append(table.Names, d.Name), append(table.Log, d.Log || wide)
	}
	for _, t := range r.Trials {
		var values []string
		for _, p := range t.Params {
			values = append(values, p.Value)
		}
		if t.Status != Complete {
			t.Scores = nil
		}
		table.Values, table.Scores = append(table.Values, values), append(table.Scores, t.SeedScores())
	}
	return table
}
