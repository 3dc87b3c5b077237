package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// levels are the probabilities of prediction intervals, in percent.
type levels []float64

func (l *levels) register(cmd *cobra.Command, standard []float64, help string) {
	cmd.Flags().Float64SliceVar((*[]float64)(l), "level", standard, help)
	cmd.Flags().Lookup("level").DefValue = ""
}

// check also sorts the levels.
func (l *levels) check() error {
	if *l = slices.Compact(slices.Sorted(slices.Values(*l))); slices.ContainsFunc(*l, func(level float64) bool { return !(level >= 1 && level < 100) }) {
		return usagef("--level is %v; want percentages from 1 to under 100, such as 80,95", []float64(*l))
	}
	return nil
}

func levelName(level float64) string { return strconv.FormatFloat(level, 'f', -1, 64) }

// calibrate gives a named forecaster its intervals. A tuned one has them.
func (t *trainer) calibrate(ctx context.Context, m *model, spans []span) error {
	if m.intervals != nil {
		return nil
	}
	g, err := m.forTable(m.schema)
	if err != nil {
		return err
	}
	tables, err := lastRows(spans, auto.CalibrationRows)
	if err != nil {
		return err
	}
	var training trainers.Options
	if t.cmd.Flags().Changed("washout") {
		training.Washout = &t.washout
	}
	m.intervals, err = auto.Calibrate(ctx, g, t.autoOptions(m.schema), training, tables...)
	return err
}

// offerIntervals is calibrate for a model that is of use without them.
func (t *trainer) offerIntervals(ctx context.Context, c *console, m *model, spans []span) error {
	if err := t.calibrate(ctx, m, spans); err != nil && ctx.Err() == nil {
		c.note("the model has no prediction intervals: %v", err)
	}
	return ctx.Err()
}

// prediction is a forecast with a band for each level, in a series' own units.
type prediction struct {
	Rows  sentMatrix
	Bands []band
}

type band struct {
	Level     float64
	Low, High sentMatrix
}

var errNoIntervals = errors.New("the model has no prediction intervals; 'tarn fit' saves them")

// surround finds the bands of a forecast, and undoes the series' own scale.
func (m *model) surround(past span, rows *mat.Dense, wanted levels) (p prediction, err error) {
	p.Rows.Dense = rows
	all := []*mat.Dense{rows}
	if len(wanted) > 0 {
		if m.intervals == nil {
			return p, errNoIntervals
		}
		history, err := lastRows([]span{past}, max(m.intervals.HistoryRows(), 1))
		for k := 0; err == nil && k < len(wanted); k++ {
			var low, high *mat.Dense
			low, high, err = m.intervals.Around(history[0], rows, wanted[k]/100)
			p.Bands, all = append(p.Bands, band{wanted[k], sentMatrix{low}, sentMatrix{high}}), append(all, low, high)
		}
		if err != nil {
			return p, err
		}
	}
	// A scaled series hides from the model that it has never been negative.
	for k := 0; past.scale != nil && k < len(all); k++ {
		if series.EachRow(all[k], past.scale.Undo); k > 0 || m.tuning != nil {
			series.EachRow(all[k], past.scale.KeepSigns)
		}
	}
	return p, nil
}

// names returns the columns of a forecast's intervals.
func (l levels) names(columns []string) (names []string) {
	for _, column := range columns {
		for _, level := range l {
			names = append(names, fmt.Sprint(column, "_lo", levelName(level)), fmt.Sprint(column, "_hi", levelName(level)))
		}
	}
	return names
}

// appendRow appends the values of a row, then its intervals in the order of [levels.names].
func (p prediction) appendRow(values []float64, r int) []float64 {
	values = append(values, p.Rows.RawRowView(r)...)
	for c := range p.Rows.RawMatrix().Cols {
		for _, band := range p.Bands {
			values = append(values, band.Low.At(r, c), band.High.At(r, c))
		}
	}
	return values
}

// coverage counts the true values inside a band.
type coverage struct{ inside, all float64 }

// cover adds a prediction to the coverage of each column at each level.
func (p prediction) cover(tallies [][]coverage, truth mat.Matrix) {
	for k, band := range p.Bands {
		for r := range p.Rows.RawMatrix().Rows {
			for c := range tallies {
				v, t := truth.At(r, c), &tallies[c][k]
				if v >= band.Low.At(r, c) && v <= band.High.At(r, c) {
					t.inside++
				}
				if !math.IsNaN(v) {
					t.all++
				}
			}
		}
	}
}
