package sweep

import (
	"io"
	"maps"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/csvout"
)

// column is a column of the table.
type column struct {
	name string
	cell func(Trial) string
}

// WriteCSV writes a row for each trial, best first. Every table has the trial's
// number, its parameters, its first score, the deviation over the seeds, each seed's
// score, its status and the reason. Some studies add to these: the median over three
// or more seeds, each score by name, the Pareto front, and the form of Power.
func (r *Result) WriteCSV(w io.Writer) error {
	columns := slices.Concat(r.columns(), r.furtherColumns())
	out, row := csvout.NewWriter(w), make([]string, len(columns))
	for k, c := range columns {
		for row[k] = c.name; slices.Contains(row[:k], row[k]); {
			row[k] += "_"
		}
	}
	if err := out.Write(row, nil); err != nil {
		return err
	}
	for _, t := range r.Ranked() {
		for k, c := range columns {
			row[k] = c.cell(t)
		}
		if err := out.Write(row, nil); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (r *Result) columns() []column {
	columns := []column{{"trial", func(t Trial) string { return strconv.Itoa(t.Number) }}}
	for i, d := range r.Space {
		columns = append(columns, column{d.Name, func(t Trial) string { return t.Params[i].Value }})
	}
	columns = append(columns,
		ofComplete("score", func(t Trial) float64 { return t.Score }),
		ofComplete("spread", func(t Trial) float64 { return stat.PopStdDev(t.SeedScores(), nil) }))
	for seed := range r.Seeds {
		columns = append(columns, ofComplete("seed_"+strconv.Itoa(seed+1), func(t Trial) float64 { return t.SeedScores()[seed] }))
	}
	return append(columns, column{"status", func(t Trial) string { return string(t.Status) }}, column{"reason", func(t Trial) string { return t.Reason }})
}

func (r *Result) furtherColumns() (columns []column) {
	if r.Seeds > 2 {
		columns = append(columns, ofComplete("median", Trial.Median))
	}
	if names := r.ScoreNames(); len(names) > 1 {
		for _, name := range names {
			columns = append(columns, column{name, func(t Trial) string {
				if score, ok := r.Score(t, name); ok {
					return formatScore(score)
				}
				return ""
			}})
		}
	}
	if len(r.Others) > 0 {
		front := r.OnFront()
		columns = append(columns, column{"front", func(t Trial) string { return strconv.FormatBool(front[t.Number]) }})
	}
	if slices.ContainsFunc(r.Trials, func(t Trial) bool { return t.SignPreserving }) {
		columns = append(columns, column{"sign_preserving", func(t Trial) string { return map[bool]string{true: "true"}[t.SignPreserving] }})
	}
	return columns
}

// ofComplete is a column of numbers that only a complete trial has.
func ofComplete(name string, value func(Trial) float64) column {
	return column{name, func(t Trial) string {
		if t.Status != Complete {
			return ""
		}
		return formatScore(value(t))
	}}
}

func formatScore(score float64) string { return strconv.FormatFloat(score, 'g', -1, 64) }

// ScoreNames lists the goals, and then the trials' other scores in alphabetical order.
func (r *Result) ScoreNames() (names []string) {
	rest := map[string][][]float64{}
	for _, t := range r.Trials {
		maps.Copy(rest, t.Others)
	}
	for _, g := range r.Goals() {
		names = append(names, g.Name)
		delete(rest, g.Name)
	}
	return append(names, slices.Sorted(maps.Keys(rest))...)
}

// Table is one score of a result as plain data. It converts to the sweep figures
// of package plots.
type Table struct {
	Metric         string
	HigherIsBetter bool
	// Names and Log describe the parameters.
	Names []string
	Log   []bool
	// Values is by trial, then by parameter. An inactive one is empty.
	Values [][]string
	// Scores is by trial, then by seed. It is empty if the trial lacks the score.
	Scores [][]float64
	// LogScore asks for a logarithmic axis of scores.
	LogScore bool
}

// Table returns the trials in order, with their first score.
func (r *Result) Table() Table { return r.TableOf(r.Goals()[0]) }

// TableOf returns the trials in order, with one of their scores.
func (r *Result) TableOf(goal Goal) Table {
	table := Table{Metric: goal.Name, HigherIsBetter: goal.HigherIsBetter}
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
		table.Values, table.Scores = append(table.Values, values), append(table.Scores, seedMeans(r.completeScores(t, goal.Name)))
	}
	return table
}
