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
	"github.com/tarn-rc/tarn/viz/plots"
)

const resultsFile = "results.csv"

// figures returns a study's plots by file name: heat maps pair its first parameters.
func figures(space sweep.Space, table sweep.Table) map[string]plots.Figure {
	const mostMapped = 4
	all := map[string]plots.Figure{"progress.svg": plots.SweepProgress(table), "parameters.svg": plots.SweepParameters(table)}
	for j, y := range space[:min(len(space), mostMapped)] {
		for i, x := range space[:j] {
			all[fmt.Sprintf("heat-%d-%d.svg", i+1, j+1)] = plots.SweepHeatMap{Trials: plots.Trials(table), X: x.Name, Y: y.Name}
		}
	}
	return all
}

// checkFiles refuses to write over an input, or over the files of a folder that
// holds no study.
func (v *sweepVerb) checkFiles(data string) error {
	outputs := []string{v.out}
	if dir := v.study.Dir; dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		_, fresh := os.Stat(filepath.Join(dir, "study.json"))
		for _, name := range append(slices.Sorted(maps.Keys(figures(v.study.Space, sweep.Table{}))), resultsFile) {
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
		v.note("each fit chose its own penalty; to search that too, add --param readout_alpha=1e-10:1:log")
	}
	for _, d := range result.Space {
		key, ok := strings.CutSuffix(d.Name, "exponent")
		formGiven := slices.ContainsFunc(v.study.Recipe.Set, func(p sweep.Param) bool { return p.Name == key+"sign_preserving" })
		if ok && d.Fractional() && !formGiven {
			v.note("%s can be fractional, so a power of unset form is sign-preserving in every trial", d.Name)
		}
	}
	if best, err := result.Best(); err == nil {
		v.note("best: trial %d, %s %.4g, with %s", best.Number, result.Metric, best.Score, best.Params)
	}
	if held := result.Holdout; held != nil && held.Status == sweep.Complete {
		v.note("on the holdout: %s %.4g", result.Metric, held.Score)
	} else if held != nil {
		v.note("on the holdout: %s: %s", held.Status, held.Reason)
	}
}

// report prints the trials, and leaves their table and plots in the study's folder.
func (v *sweepVerb) report(ctx context.Context, result *sweep.Result) (err error) {
	if dir := v.study.Dir; dir != "" {
		err = v.write(ctx, filepath.Join(dir, resultsFile), result.WriteCSV)
		if _, none := result.Best(); none == nil {
			for name, figure := range figures(result.Space, result.Table()) {
				err = errors.Join(err, v.savePlot(ctx, filepath.Join(dir, name), figure))
			}
		}
	}
	if !v.json {
		return errors.Join(err, v.write(ctx, standard, result.WriteCSV))
	}
	ranked := *result
	ranked.Trials = result.Ranked()
	return errors.Join(err, writeJSON(v.console.out, ranked))
}
