// Package report turns a study's result into a table, plots and a summary, as
// the tarn command does. It is apart from package sweep so that a program which
// draws nothing links no plotting code.
package report

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tarn-rc/tarn/internal/atomicfile"
	"github.com/tarn-rc/tarn/sweep"
	"github.com/tarn-rc/tarn/viz/plots"
)

// Report is a result, with what takes some work to find in it.
type Report struct {
	*sweep.Result
	Importances []sweep.Importance
	// LogScore gives a logarithmic axis to each score whose values are all above 0.
	LogScore bool
}

// New examines a result.
func New(result *sweep.Result) Report {
	return Report{Result: result, Importances: result.Importances()}
}

// Write puts a result's table and plots in a folder, such as the study's own.
func Write(dir string, result *sweep.Result) error {
	if result == nil {
		return errors.New("report: the result is nil")
	}
	return New(result).Write(dir)
}

const tableFile = "results.csv"

// Write puts the table and the plots in a folder.
func (r Report) Write(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("report: %w", err)
	}
	err := atomicfile.Write(filepath.Join(dir, tableFile), r.WriteCSV)
	figures := r.Figures()
	for _, name := range slices.Sorted(maps.Keys(figures)) {
		err = errors.Join(err, plots.Save(filepath.Join(dir, name), figures[name]))
	}
	return err
}

// mostMapped is how many first parameters are paired in heat maps.
const mostMapped = 4

// Figures returns the plots by file name, to save in another format or to
// change. It leaves out any that the trials cannot fill.
func (r Report) Figures() map[string]plots.Figure {
	figures := map[string]plots.Figure{}
	if _, err := r.Best(); err != nil {
		return figures
	}
	goals := r.Goals()
	first := r.trials(goals[0])
	figures["progress.svg"], figures["parameters.svg"] = plots.SweepProgress(first), plots.SweepParameters(first)
	for j, y := range r.Space[:min(len(r.Space), mostMapped)] {
		for i, x := range r.Space[:j] {
			if r.mappable(i, j) {
				figures[heatFile(i, j)] = plots.SweepHeatMap{Trials: first, X: x.Name, Y: y.Name}
			}
		}
	}
	if r.Importances != nil {
		bars := plots.SweepImportance{Metric: first.Metric}
		for _, importance := range r.Importances {
			bars.Names, bars.Shares = append(bars.Names, importance.Name), append(bars.Shares, importance.Share)
		}
		figures["importance.svg"] = bars
	}
	pareto, front := plots.SweepPareto{First: first}, r.OnFront()
	for _, t := range r.Trials {
		pareto.Front = append(pareto.Front, front[t.Number])
	}
	for k, goal := range goals[1:] {
		if other := r.trials(goal); len(slices.Concat(other.Scores...)) > 0 {
			figures[scoreFile(k+1)], pareto.Others = plots.SweepParameters(other), append(pareto.Others, other)
		}
	}
	if pareto.Others != nil && len(front) > 0 {
		figures["pareto.svg"] = pareto
	}
	return figures
}

// mappable reports whether two parameters are active together in a complete trial.
// If a condition holds either to one value there, a map would add nothing.
func (r Report) mappable(i, j int) bool {
	xs, ys := map[string]bool{}, map[string]bool{}
	for _, t := range r.Trials {
		if x, y := t.Params[i].Value, t.Params[j].Value; t.Status == sweep.Complete && x != "" && y != "" {
			xs[x], ys[y] = true, true
		}
	}
	unconditional := r.Space[i].Conditions == nil && r.Space[j].Conditions == nil
	return unconditional || min(len(xs), len(ys)) > 1
}

func (r Report) trials(goal sweep.Goal) plots.Trials {
	table := r.TableOf(goal)
	table.LogScore = r.LogScore && !slices.ContainsFunc(slices.Concat(table.Scores...), func(score float64) bool { return score <= 0 })
	return plots.Trials(table)
}

func heatFile(i, j int) string  { return fmt.Sprintf("heat-%d-%d.svg", i+1, j+1) }
func scoreFile(goal int) string { return fmt.Sprintf("parameters-%d.svg", goal+1) }

// Files lists all that [Write] may write for a study of that many parameters and goals.
func Files(parameters, goals int) []string {
	files := []string{tableFile, "progress.svg", "parameters.svg", "importance.svg"}
	for j := range min(parameters, mostMapped) {
		for i := range j {
			files = append(files, heatFile(i, j))
		}
	}
	for goal := 1; goal < goals; goal++ {
		files = append(files, scoreFile(goal))
	}
	if goals > 1 {
		files = append(files, "pareto.svg")
	}
	return files
}
