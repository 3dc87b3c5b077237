package pipeline

import (
	"errors"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/auto"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/series"
	"github.com/tarn-rc/tarn/trainers"
)

// span is the first rows of a series, as one model reads them.
type span struct {
	*series.Series
	rows  int
	first int // rows before it are not read
	// These apply in turn, and each may be nil.
	pick     []int // the values of a row that are read
	outliers []auto.Outlier
	ranges   []Range       // say which drivers are held
	scale    *series.Scale // of a series that is scaled by itself
	shift    *shift
}

// Values is the series' own, with the picked values, no outliers and the held drivers.
func (s span) Values(from, to int) (*mat.Dense, error) {
	rows, err := s.Series.Values(from, to)
	return s.view(rows, from), err
}

// Blocks is to [series.Series.Blocks] as Values is.
func (s span) Blocks(rows int) iter.Seq2[*mat.Dense, error] {
	return func(yield func(*mat.Dense, error) bool) {
		first := 0
		for block, err := range s.Series.Blocks(rows) {
			count := linalg.Rows(block)
			if !yield(s.view(block, first), err) {
				return
			}
			first += count
		}
	}
}

// view changes some rows, of which the first has that index. They are nil after an error.
func (s span) view(rows *mat.Dense, first int) *mat.Dense {
	if rows == nil || rows.IsEmpty() {
		return rows
	}
	count, _ := rows.Dims()
	if s.pick != nil {
		picked := mat.NewDense(count, len(s.pick), nil)
		for own, c := range s.pick {
			picked.SetCol(own, mat.Col(nil, c, rows))
		}
		rows = picked
	}
	s.replaceOutliers(rows, first)
	for c, r := range s.ranges {
		if r.Effect == Held {
			rows.SetCol(c, slices.Repeat([]float64{r.Mean}, count))
		}
	}
	return rows
}

// lifetimes returns those of the picked columns.
func (s span) lifetimes() (list []series.Lifetime) {
	if s.pick == nil {
		return s.Lifetimes
	}
	for _, c := range s.pick {
		if c < len(s.Lifetimes) {
			list = append(list, s.Lifetimes[c])
		}
	}
	return list
}

// starts returns the first row with a value in each of the first columns, or s.rows.
// It reads only until each has had one.
func (s span) starts(columns int) []int {
	starts, row := slices.Repeat([]int{s.rows}, columns), 0
	for block, err := range s.Blocks(s.rows) {
		for r := 0; err == nil && r < block.RawMatrix().Rows; r, row = r+1, row+1 {
			for c, v := range block.RawRowView(r)[:columns] {
				if !math.IsNaN(v) {
					starts[c] = min(starts[c], row)
				}
			}
			if slices.Max(starts) < s.rows {
				return starts
			}
		}
	}
	return starts
}

// Scale returns the scale of the picked columns over the first rows.
func (s span) Scale(rows int) (*series.Scale, error) {
	scale := series.NewScale(len(s.lifetimes()))
	for block, err := range s.Blocks(rows) {
		if err != nil {
			return nil, err
		}
		series.EachRow(block, scale.Add)
	}
	return scale, nil
}

// adjust scales and shifts some rows, of which the first has that index.
func (s span) adjust(rows *mat.Dense, first int) {
	if s.scale != nil {
		series.EachRow(rows, s.scale.Apply)
	}
	for r := 0; s.shift != nil && r < rows.RawMatrix().Rows; r++ {
		s.shift.apply(first+r, rows.RawRowView(r))
	}
}

// rowName returns a row's time stamp, or "row 7".
func (s span) rowName(row int) string {
	if s.Step == nil {
		return "row " + s.Time(row)
	}
	return s.Time(row)
}

var errNoValues = errors.New("there is no row with a value")

// wholeSeries returns a span of each series. A forecaster's last rows may hold only future drivers.
func wholeSeries(t *series.Table) (spans []span) {
	for _, s := range t.Series {
		rows := s.Len
		if isForecast(&t.Schema) {
			rows = s.Observed
		}
		spans = append(spans, span{Series: s, rows: rows})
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
	if err == nil {
		s.adjust(rows, max(s.rows-most, 0))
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
		end := 0
		for block, err := range s.Blocks(s.rows) {
			if err == nil {
				rows, width := block.Dims()
				if end += rows; end <= s.first {
					continue
				}
				skip := max(s.first-(end-rows), 0)
				block = block.Slice(skip, rows, 0, width).(*mat.Dense)
				s.adjust(block, end-rows+skip)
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
