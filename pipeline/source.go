package pipeline

import (
	"errors"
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

var errNoValues = errors.New("there is no row with a value")

func wholeSeries(t *series.Table) (spans []span) {
	for _, s := range t.Series {
		spans = append(spans, span{Series: s, rows: s.Len})
	}
	return spans
}

func longest(spans []span) int {
	return slices.MaxFunc(spans, func(a, b span) int { return a.rows - b.rows }).rows
}

func labels(spans []span) (list []string) {
	for _, s := range spans {
		list = append(list, s.Label)
	}
	return list
}

// scaleSpans gives each span its own scale, if that is asked for or needed.
func scaleSpans(spans []span, asked Scaling, forecasts bool) (_ Scaling, err error) {
	if asked == ScaleEach && !forecasts {
		return "", misusef("%s is for forecasters, not %v or %v", scaleOption.Is(ScaleEach), targetsOption, labelOption)
	}
	if asked == ScaleShared || asked == "" && (len(spans) == 1 || !forecasts) {
		return ScaleShared, nil
	}
	scales := make([]*series.Scale, len(spans))
	for i, s := range spans {
		if scales[i], err = s.Scale(s.rows); err != nil {
			return "", err
		}
	}
	if asked == "" && !series.LevelsDiffer(scales) {
		return ScaleShared, nil
	}
	for i := range spans {
		spans[i].scale = scales[i]
	}
	return ScaleEach, nil
}

// last returns at most that many rows from the end, as a model reads them.
func (s span) last(most int) (*mat.Dense, error) {
	rows, err := s.Values(max(s.rows-most, 0), s.rows)
	if err == nil && s.scale != nil {
		series.EachRow(rows, s.scale.Apply)
	}
	return rows, err
}

func lastRows(spans []span, most int) (tables []mat.Matrix, err error) {
	tables = make([]mat.Matrix, len(spans))
	for i := 0; err == nil && i < len(spans); i++ {
		tables[i], err = spans[i].last(most)
	}
	return tables, err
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
	*Model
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
				chunk.More = done < span.rows
				if !yield(chunk, err) || err != nil {
					return
				}
			}
		}
	}
}

// sequence splits rows into inputs and, for each output in turn, its targets.
func (s source) sequence(block *mat.Dense, label string) (sequence trainers.Sequence, err error) {
	rows, first := block.RawMatrix().Rows, s.Schema.InputWidth()
	sequence.Inputs = block.Slice(0, rows, 0, first)
	if s.forecasts() {
		return sequence, nil
	}
	if s.Classes != nil {
		if block, err = s.Classes.Targets(slices.Repeat([]string{label}, rows)...); err != nil {
			return sequence, err
		}
		first = 0
	}
	plan := s.Graph.Plan()
	sequence.Targets = map[string]mat.Matrix{}
	for _, output := range plan.Outputs {
		last := first + plan.Width(output)
		sequence.Targets[plan.Nodes[output].Name], first = block.Slice(0, rows, first, last), last
	}
	return sequence, nil
}
