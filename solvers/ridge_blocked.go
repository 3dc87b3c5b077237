package solvers

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/simd"
)

// blockedFit is ridge under [BlockedCV]. It keeps a summary of each block.
type blockedFit struct {
	ridge  Ridge
	folds  int
	total  int // rows, once they have been counted
	seen   rowCount
	block  rowSums
	blocks []*Summary // the finished ones
}

func (f *blockedFit) Close() error { return f.block.Close() }

func (f *blockedFit) Add(x, y mat.Matrix, weights []float64) error {
	weights, after, err := f.block.problem.checkRows(x, y, weights, f.seen)
	if err == nil && f.block.problem.Engine == nil {
		err = checkValues(linalg.Raw(x), linalg.Raw(y), weights)
	}
	if err != nil {
		return err
	}
	// A chunk that spans blocks is added once for each, with the other rows weightless.
	for row, seen := 0, f.seen.rows; f.total > 0 && row < len(weights); {
		end := math.MaxInt
		if len(f.blocks) < f.folds-1 {
			end = (len(f.blocks) + 1) * f.total / f.folds
		}
		share := make([]float64, len(weights))
		for ; row < len(weights) && seen < end; row++ {
			if share[row] = weights[row]; share[row] > 0 {
				seen++
			}
		}
		if err := f.block.Add(x, y, share); err != nil {
			return err
		}
		if seen == end {
			if err := f.finishBlock(); err != nil {
				return err
			}
		}
	}
	f.seen = after
	return nil
}

func (f *blockedFit) finishBlock() error {
	summary, err := f.block.Summary()
	if err != nil {
		return err
	}
	f.blocks = append(f.blocks, summary)
	return f.block.restart(true)
}

// count ends the first pass, which only counts the rows, and asks for the second.
func (f *blockedFit) count() error {
	if f.seen.rows < f.folds {
		return fmt.Errorf("solvers: %d rows cannot fill %d folds; give more rows or fewer folds", f.seen.rows, f.folds)
	}
	width := float64(f.block.problem.Features + f.block.problem.Targets)
	what := fmt.Sprintf("solvers: %d folds of %d features", f.folds, f.block.problem.Features)
	if err := memory.Check(what, float64(4*f.folds+3)*width*min(width, 2*float64(f.seen.rows))); err != nil {
		return err
	}
	f.total, f.seen = f.seen.rows, rowCount{}
	return cmp.Or(f.block.restart(true), ErrAnotherPass)
}

func (f *blockedFit) Solve(ctx context.Context) (Predictor, Report, error) {
	if f.total == 0 {
		return nil, Report{}, f.count()
	}
	if f.seen.rows < f.total {
		return nil, Report{}, fmt.Errorf("solvers: the first pass had %d rows and the second only %d", f.total, f.seen.rows)
	}
	last, err := f.block.Summary()
	if err != nil {
		return nil, Report{}, err
	}
	blocks := append(slices.Clone(f.blocks), last)
	whole, err := f.ridge.joined(blocks...)
	if err == nil {
		blocks, err = withinSpan(ctx, blocks)
	}
	if err != nil {
		return nil, Report{}, err
	}
	others, err := f.leaveOut(ctx, nil, blocks)
	if err != nil {
		return nil, Report{}, err
	}
	return whole.choose(ctx, func(alpha float64) ([]float64, float64, error) {
		sums, condition := make([]float64, last.Targets), 1.0
		for k, block := range blocks {
			predictor, report, err := others[k].SolveWith(ctx, alpha)
			if err != nil {
				return nil, 0, err
			}
			linear := predictor.(*Linear)
			simd.Axpy(sums, 1, block.squaredErrors(linalg.Raw(linear.Coefficients()), linear.Intercept()))
			condition *= report.Condition
		}
		return sums, condition, nil
	})
}

// withinSpan restates blocks that have far fewer rows than features on a basis
// of those rows and their means, which changes no fit's errors.
func withinSpan(ctx context.Context, blocks []*Summary) ([]*Summary, error) {
	p, n := blocks[0].Features, 0
	for _, block := range blocks {
		n += 1 + linalg.Rows(block.Sums)
	}
	if 2*n > p {
		return blocks, nil
	}
	width := len(blocks[0].Mean)
	rows, top := linalg.New(n, width), 0
	for _, block := range blocks {
		mean, sums := linalg.Row(rows, top), block.Sums.RawMatrix()
		simd.Combine(mean, block.Mean, blocks[0].Mean, 0, []float64{-1})
		simd.Axpy(mean[:len(block.Remainder)], 1, block.Remainder)
		linalg.CopyRows(rows.Data[(top+1)*rows.Stride:], rows.Stride, sums.Data, sums.Stride, sums.Rows, width)
		top += 1 + sums.Rows
	}
	l, _, err := factorLQ(ctx, linalg.View(rows, 0, 0, n, p))
	var both mat.Dense
	both.Augment(linalg.Dense(l), linalg.Dense(linalg.View(rows, 0, p, n, width-p)))
	restated := make([]*Summary, len(blocks))
	for k, top := 0, 0; k < len(blocks); k++ {
		s, count := *blocks[k], linalg.Rows(blocks[k].Sums)
		s.Features, s.Mean, s.Remainder = n, both.RawRowView(top), nil
		s.Sums = linalg.Dense(linalg.View(both.RawMatrix(), top+1, 0, count, len(s.Mean)))
		restated[k], top = &s, top+1+count
	}
	return restated, err
}

// leaveOut returns, for each block, a fit of the other blocks and those outside.
// It goes by halves, so that each block is merged only log(folds) times.
func (f *blockedFit) leaveOut(ctx context.Context, outside, blocks []*Summary) ([]*ridgeFit, error) {
	if len(blocks) == 1 {
		fit, err := f.ridge.surveyed(ctx, outside...)
		return []*ridgeFit{fit}, err
	}
	if len(outside) > 1 {
		fit, err := f.ridge.joined(outside...)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		summary, err := fit.Summary()
		if err != nil {
			return nil, err
		}
		outside = []*Summary{summary}
	}
	early, late := blocks[:len(blocks)/2], blocks[len(blocks)/2:]
	first, err := f.leaveOut(ctx, slices.Concat(outside, late), early)
	if err != nil {
		return nil, err
	}
	second, err := f.leaveOut(ctx, slices.Concat(outside, early), late)
	return append(first, second...), err
}

// joined returns a fit, on the CPU, of the rows of some summaries.
func (r Ridge) joined(summaries ...*Summary) (*ridgeFit, error) {
	f := &ridgeFit{r.newRowSums(Problem{Features: summaries[0].Features, Targets: summaries[0].Targets}), r}
	for _, s := range summaries {
		f.problem.Rows += linalg.Rows(s.Sums)
	}
	err := f.restart(true)
	for i := 0; err == nil && i < len(summaries); i++ {
		err = f.Merge(summaries[i])
	}
	return f, err
}

// surveyed is like joined, and also prepares the fit for many penalties; see [Surveyor].
func (r Ridge) surveyed(ctx context.Context, summaries ...*Summary) (*ridgeFit, error) {
	f, err := r.joined(summaries...)
	if err != nil {
		return nil, err
	}
	return f, f.Survey(ctx)
}

// squaredErrors returns Σ weight·(y - w·x - b)² for each target, from an
// orthogonal summary. Nothing large is subtracted after it is squared.
func (s *Summary) squaredErrors(w linalg.Matrix, b []float64) []float64 {
	z, p := s.Sums.RawMatrix(), s.Features
	sums, residuals := make([]float64, s.Targets), make([]float64, z.Rows)
	for t := range sums {
		for r := range residuals {
			residuals[r] = -linalg.Row(z, r)[p+t]
		}
		simd.AddDots(residuals, z.Data, z.Stride, linalg.Row(w, t))
		offset := simd.Dot(linalg.Row(w, t), s.Mean[:p]) + b[t] - s.Mean[p+t]
		sums[t] = simd.Dot(residuals, residuals) + s.Weight*offset*offset
	}
	return sums
}
