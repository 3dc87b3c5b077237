package auto

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
)

// Regressor tunes and fits a map from the rows of each table of inputs to those
// of its targets. The model may feed its own estimates back. NaN marks a gap.
// Of the options, Horizon, Seasons and Drivers do not apply.
func Regressor(ctx context.Context, options Options, inputs, targets []mat.Matrix) (*Result, error) {
	t, err := newTuner(options)
	if err != nil {
		return nil, err
	}
	all, err := regressionData(inputs, targets)
	if err != nil {
		return nil, err
	}
	d := all.recent(t.searchRows)
	f := newFold(d, tuningCut, 1).withWholeBlocks()
	// The two kinds are refined apart, since feedback needs settings of its own.
	candidates, searches := regressionCandidates(d, t.budget), map[bool]*search{}
	for _, open := range []bool{true, false} {
		s := &search{tuner: t, try: f.try, rows: d.rows}
		searches[open] = s
		if err := s.run(ctx, slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return c.Open != open })); err != nil {
			return nil, err
		}
		if err := s.refine(ctx); err != nil {
			return nil, err
		}
	}
	open, openErr := f.assemble(ctx, searches[true].shortlist(t.members, f.margin()))
	closed, closedErr := f.assemble(ctx, searches[false].shortlist(t.members, f.margin()))
	if err := errors.Join(openErr, closedErr); err != nil {
		return nil, err
	}
	result := Result{Report: Report{Effort: t.Effort, Seed: t.Seed, Trials: t.trials}}
	// A loop is confined to the range that it knows, so it must be clearly better.
	if closed.loss < 0.8*open.loss {
		open, result.Start = closed, d.means()
	}
	if open.model == nil {
		return nil, fmt.Errorf("auto: %d rows with these gaps are too few to tune a regression; it needs targets in the last quarter and before", d.rows)
	}
	result.Report.Groups = []Group{{Members: open.recipes, Error: open.loss}}
	return result.fit(ctx, all)
}

func regressionData(inputs, targets []mat.Matrix) (*dataset, error) {
	if len(inputs) != len(targets) || len(inputs) == 0 {
		return nil, fmt.Errorf("auto: %d tables of inputs and %d of targets; want as many, and at least one", len(inputs), len(targets))
	}
	tables, drivers := make([]mat.Matrix, len(inputs)), linalg.Raw(inputs[0]).Cols
	for i := range tables {
		x, y := linalg.Raw(inputs[i]), linalg.Raw(targets[i])
		if x.Rows != y.Rows || x.Rows == 0 || x.Cols != drivers {
			return nil, fmt.Errorf("auto: sequence %d has %d×%d inputs and %d rows of targets; want %d columns, and as many rows of each", i, x.Rows, x.Cols, y.Rows, drivers)
		}
		var table mat.Dense
		table.Augment(targets[i], inputs[i])
		tables[i] = &table
	}
	return newDataset(tables, drivers, true)
}

// Estimate runs a regression over a table of inputs. Rows before every input has
// had a value get no estimate, so a result of n rows is for the last n.
func (r *Result) Estimate(ctx context.Context, inputs mat.Matrix) (*mat.Dense, error) {
	if r.Intervals != nil || r.Classes != nil {
		return nil, errors.New("auto: Estimate is for a regression")
	}
	return r.Model.Observe(ctx, regressionTable(r.Model, r.Start, inputs))
}

// regressionTable returns what a model reads to estimate a row for each row of
// inputs. One that feeds its output back gets a first row that primes the loop,
// and gaps below it.
func regressionTable(model *graph.Model, start []float64, inputs mat.Matrix) mat.Matrix {
	if len(model.Plan().Feeds) == 0 {
		return inputs
	}
	rows := linalg.Raw(inputs)
	table := mat.NewDense(1+rows.Rows, len(start)+rows.Cols, nil)
	for r := range 1 + rows.Rows {
		row := table.RawRowView(r)
		for c := range row {
			row[c] = math.NaN()
		}
		if r == 0 {
			copy(row, start)
		} else {
			copy(row[len(start):], linalg.Row(rows, r-1))
		}
	}
	return table
}
