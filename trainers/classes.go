package trainers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/graph"
	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/settings"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Classes names a classifier's output columns, in order.
type Classes []string

// NewClasses lists the distinct labels: numbers by value, then the others
// alphabetically. An empty label is a missing one, and no class.
func NewClasses(labels []string) Classes {
	classes := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(labels))), func(s string) bool { return s == "" })
	value := func(label string) float64 {
		if v, err := strconv.ParseFloat(label, 64); err == nil && !math.IsNaN(v) {
			return v
		}
		return math.Inf(1)
	}
	slices.SortStableFunc(classes, func(a, b string) int { return cmp.Compare(value(a), value(b)) })
	return slices.Clone(classes)
}

// Targets returns a row for each label: 1 in its class's column and 0 in the
// others, or NaN if the label is empty.
func (c Classes) Targets(labels ...string) (*mat.Dense, error) {
	if len(c) < 2 || len(labels) == 0 {
		return nil, fmt.Errorf("trainers: %d classes and %d labels; want at least 2 and 1", len(c), len(labels))
	}
	if err := memory.Check("trainers: a target for each label", float64(len(labels))*float64(len(c))); err != nil {
		return nil, err
	}
	targets := mat.NewDense(len(labels), len(c), nil)
	for r, label := range labels {
		switch class := slices.Index(c, label); {
		case label == "":
			floats.AddConst(math.NaN(), targets.RawRowView(r))
		case class < 0:
			return nil, fmt.Errorf("trainers: %w", settings.Unknown("label", label, c))
		default:
			targets.Set(r, class, 1)
		}
	}
	return targets, nil
}

// Sequences pairs each table with its label, as the target of the named head.
func (c Classes) Sequences(head string, tables []mat.Matrix, labels []string) (Sequences, error) {
	if len(tables) != len(labels) {
		return nil, fmt.Errorf("trainers: %d labels for %d sequences", len(labels), len(tables))
	}
	targets, err := c.Targets(labels...)
	if err != nil {
		return nil, err
	}
	list := Series(tables...)
	for i := range list {
		list[i].Targets = map[string]mat.Matrix{head: targets.Slice(i, i+1, 0, len(c))}
	}
	return list, nil
}

// Decision is a classifier's answer.
type Decision struct {
	Label string
	// Probabilities has an entry for each class, and sums to 1.
	Probabilities []float64
}

// Decide reads one row of a classifier's output. The label is the class of the
// highest score. The probabilities are the distribution nearest to the scores:
// those of logistic regression stay as they are, and those of a least-squares
// fit, which estimate probabilities but may stray outside 0 to 1, only come
// nearer to the truth.
func (c Classes) Decide(scores []float64) (Decision, error) {
	if len(scores) != len(c) || len(c) == 0 || simd.NonFinite(scores) >= 0 {
		return Decision{}, fmt.Errorf("trainers: the scores are %v; want a finite one for each of %d classes", scores, len(c))
	}
	best := floats.MaxIdx(scores)
	p := slices.Clone(scores)
	floats.AddConst(-scores[best], p)
	// p = max(score - threshold, 0), at the threshold that makes the sum 1.
	sum, threshold := 0.0, math.Inf(-1)
	for i, score := range slices.Backward(slices.Sorted(slices.Values(p))) {
		sum += score
		threshold = max(threshold, (sum-1)/float64(len(p)-i))
	}
	for i := range p {
		p[i] = max(p[i]-threshold, 0)
	}
	return Decision{c[best], p}, nil
}

// Classify decides each table by the model's output at its last row. NaN marks
// a gap.
func (c Classes) Classify(ctx context.Context, model *graph.Model, tables ...mat.Matrix) ([]Decision, error) {
	if model == nil {
		return nil, errNoModel
	}
	sequences, last := make([]graph.Sequence, len(tables)), make([][]float64, len(tables))
	for i, table := range tables {
		sequences[i] = graph.Sequence{Rows: table, ID: uint64(i)}
	}
	pass := graph.Pass{Taps: model.Plan().Outputs, Aligned: true, Bridge: true, Ends: true}
	err := model.Stream(ctx, pass, sequences, func(tile *graph.Tile) error {
		if tile.Err != nil {
			return fmt.Errorf("trainers: sequence %d: %w", tile.Sequence, tile.Err)
		}
		for _, tap := range tile.Taps {
			last[tile.Sequence] = append(last[tile.Sequence], tap.Data...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	decisions := make([]Decision, len(tables))
	for i, scores := range last {
		if scores == nil {
			return nil, fmt.Errorf("trainers: sequence %d cannot be classified: in its %d rows, some column never has a value", i, linalg.Rows(tables[i]))
		}
		if decisions[i], err = c.Decide(scores); err != nil {
			return nil, err
		}
	}
	return decisions, nil
}
