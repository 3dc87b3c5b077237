package main

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// span is the first rows of a series.
type span struct {
	*series.Series
	rows  int
	first int           // rows before it are not read
	scale *series.Scale // nil if the series is not scaled by itself
}

// blocks yields the rows as a model reads them.
func (s span) blocks() iter.Seq2[*mat.Dense, error] {
	return func(yield func(*mat.Dense, error) bool) {
		skip := s.first
		for block, err := range s.Blocks(s.rows) {
			if err == nil && skip > 0 {
				rows, width := block.Dims()
				if skip -= rows; skip >= 0 {
					continue
				}
				block = block.Slice(rows+skip, rows, 0, width).(*mat.Dense)
			}
			if err == nil && s.scale != nil {
				series.EachRow(block, s.scale.Apply)
			}
			if !yield(block, err) {
				return
			}
		}
	}
}

// startOfLatest returns the row from which each of the first columns has its
// latest n values, or 0 if one has fewer.
func (s span) startOfLatest(n, columns int) (int, error) {
	const blockValues = 1 << 16
	counts, start := make([]int, columns), s.rows
	for lacking := n; lacking > 0; lacking = n - slices.Min(counts) {
		if start <= lacking {
			return 0, nil
		}
		rows := min(lacking, blockValues/columns+1)
		block, err := s.Values(start-rows, start)
		if err != nil {
			return 0, err
		}
		series.EachRow(block, func(row []float64) {
			for c, v := range row[:columns] {
				if !math.IsNaN(v) {
					counts[c]++
				}
			}
		})
		start -= rows
	}
	return start, nil
}

// checkValues names a column that has no value in any of the spans. It reads
// only until each has had one.
func checkValues(schema *series.Schema, spans []span) error {
	names := slices.Clone(schema.Columns)
	for _, driver := range schema.Drivers {
		names = append(names, slices.Repeat([]string{driver.Name}, max(len(driver.Categories), 1))...)
	}
	names = append(names, schema.Targets...)
	seen := make([]bool, len(names))
	for _, s := range spans {
		for block, err := range s.Blocks(s.rows) {
			if err != nil {
				return err
			}
			for i, v := range block.RawMatrix().Data {
				seen[i%len(seen)] = seen[i%len(seen)] || !math.IsNaN(v)
			}
			if !slices.Contains(seen, false) {
				return nil
			}
		}
	}
	return fmt.Errorf("the column %q has no value in the rows to fit", names[slices.Index(seen, false)])
}

// source hands the trainer a table a block at a time.
type source struct {
	*model
	spans []span
}

func (s source) Chunks() iter.Seq2[trainers.Chunk, error] {
	return func(yield func(trainers.Chunk, error) bool) {
		for _, span := range s.spans {
			done := 0
			for block, err := range span.blocks() {
				var chunk trainers.Chunk
				if err == nil {
					chunk.Sequence, err = s.sequence(block, span.Label)
					done += block.RawMatrix().Rows
				}
				if chunk.More = done < span.rows; !yield(chunk, err) || err != nil {
					return
				}
			}
		}
	}
}

// sequence splits rows into inputs and, for each output in turn, its targets.
func (s source) sequence(block *mat.Dense, label string) (sequence trainers.Sequence, err error) {
	rows, first := block.RawMatrix().Rows, s.schema.InputWidth()
	if sequence.Inputs = block.Slice(0, rows, 0, first); s.forecasts() {
		return sequence, nil
	}
	if s.classes != nil {
		if block, err = s.classes.Targets(slices.Repeat([]string{label}, rows)...); err != nil {
			return sequence, err
		}
		first = 0
	}
	plan := s.graph.Plan()
	sequence.Targets = map[string]mat.Matrix{}
	for _, output := range plan.Outputs {
		last := first + plan.Width(output)
		sequence.Targets[plan.Nodes[output].Name], first = block.Slice(0, rows, first, last), last
	}
	return sequence, nil
}
