package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tarn-rc/tarn/internal/phrase"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/sweep/report"
)

// checkFiles refuses to write over an input, or over the files of a folder that
// holds no study.
func (v *sweepVerb) checkFiles(data string) error {
	outputs := []string{v.out}
	if dir := v.study.Dir; dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		_, fresh := os.Stat(filepath.Join(dir, "study.json"))
		for _, name := range report.Files(len(v.study.Space), len(v.metrics)) {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil && fresh != nil {
				return usagef("%s belongs to no study, and will not be written over; give --study a new folder", path)
			}
			outputs = append(outputs, path)
		}
		outputs = append(outputs, filepath.Join(dir, "study.json"), filepath.Join(dir, "trials.jsonl"))
	}
	return v.checkOutputs([]string{data, v.model.options.SpecName}, outputs...)
}

// summarise says what a run did. Some of its trials are of earlier runs.
func (v *sweepVerb) summarise(result *sweep.Result, earlier int, began time.Time) {
	text := fmt.Sprintf("ran %s in %v", phrase.Count(len(result.Trials)-earlier, "trial"), time.Since(began).Round(10*time.Millisecond))
	if earlier > 0 {
		text += fmt.Sprintf(", after %d that the study had", earlier)
	}
	tally := map[sweep.Status]int{}
	for _, t := range result.Trials {
		tally[t.Status]++
	}
	for _, status := range slices.Sorted(maps.Keys(tally)) {
		text += fmt.Sprintf("; %d %s", tally[status], strings.ReplaceAll(string(status), "_", " "))
	}
	v.note("%s", text)
	if v.study.Scoring.ChoosePenalty {
		key := "readout_alpha"
		if v.model.options.SpecName != "" {
			key = "READOUT.objective.alpha"
		}
		v.note("each fit chose its own penalty; to search that too, add --param %s=1e-10:1:log", key)
	}
}

// sweepJSON is a result with its trials ranked, and what follows from them.
type sweepJSON struct {
	*sweep.Result
	Trials      []trialJSON        `json:"trials"`
	Importances []sweep.Importance `json:"importances,omitempty"`
	Lead        *sweep.Lead        `json:"lead,omitempty"`
}

type trialJSON struct {
	sweep.Trial
	Median *float64     `json:"median,omitempty"`
	Means  sweep.Scores `json:"means,omitempty"`
	Front  bool         `json:"front,omitempty"`
}

func newSweepJSON(result report.Report) sweepJSON {
	out := sweepJSON{Result: result.Result, Importances: result.Importances, Lead: result.Lead()}
	names, front := result.ScoreNames(), result.OnFront()
	for _, t := range result.Ranked() {
		row := trialJSON{Trial: t, Means: sweep.Scores{}, Front: len(result.Others) > 0 && front[t.Number]}
		if t.Status == sweep.Complete {
			row.Median = new(t.Median())
		}
		for _, name := range names {
			if score, ok := result.Score(t, name); ok {
				row.Means[name] = score
			}
		}
		out.Trials = append(out.Trials, row)
	}
	return out
}

// report prints the trials, and leaves their table and plots in the study's folder.
func (v *sweepVerb) report(ctx context.Context, result report.Report) (err error) {
	if dir := v.study.Dir; dir != "" {
		err = result.Write(dir)
	}
	if v.json {
		return errors.Join(err, writeJSON(v.console.out, newSweepJSON(result)))
	}
	return errors.Join(err, v.write(ctx, standard, result.WriteCSV))
}
