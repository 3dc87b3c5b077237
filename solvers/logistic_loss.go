package solvers

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// logLoss is Σ weight·(-log P(class)) + ½·alpha·|W|². Its argument is one
// vector, the rows of [W b]. What it holds for each sample and class is laid
// out with a row for each class, so that the softmax works on whole vectors.
type logLoss struct {
	x        linalg.Matrix
	weights  []float64
	targets  linalg.Matrix // weight·target
	alpha    float64
	constant float64 // the feature that b multiplies: 1, or 0 for no intercept
	free     int     // the rows of W, which score the last classes

	// As of the latest evaluation:
	p         linalg.Matrix
	likeliest []int

	shards []shard
	ones   []float64
}

// shard is a fixed range of the samples, with its own sums and scratch. Shards run in
// parallel, and their sums are added in order.
type shard struct {
	sums          []float64
	loss          float64
	scores, spare linalg.Matrix
}

// block is a few samples of a shard: as many as stay in the cache between the product
// that scores them and the one that sums their responses.
type block struct {
	first, count  int
	scores, spare linalg.Matrix
}

func (b block) of(m linalg.Matrix, class int) []float64 {
	return linalg.Row(m, class)[b.first:][:b.count]
}

// newLogLoss takes targets with a row for each class, and overwrites them.
func newLogLoss(x, y linalg.Matrix, weights []float64, intercept bool) *logLoss {
	l := &logLoss{x: x, targets: y, weights: weights, free: freeScores(y.Rows), p: linalg.New(y.Rows, x.Rows), likeliest: make([]int, x.Rows)}
	if intercept {
		l.constant = 1
	}
	for k := range y.Rows {
		simd.Mul(linalg.Row(y, k), linalg.Row(y, k), weights)
	}
	size, samples := l.free*(x.Cols+1), 8*min(max(2048/x.Cols, 2), 16)
	l.ones = slices.Repeat([]float64{1}, max(samples, y.Rows))
	l.shards = make([]shard, max(1, min(32, x.Rows/128, x.Rows*size>>16)))
	for i := range l.shards {
		l.shards[i] = shard{sums: linalg.Aligned(size), scores: linalg.New(y.Rows, samples), spare: linalg.New(3, samples)}
	}
	return l
}

// split returns W, and the matrix [W b].
func (l *logLoss) split(v []float64) (w, whole linalg.Matrix) {
	whole = contiguous(v, l.x.Cols+1)
	return linalg.View(whole, 0, 0, l.free, l.x.Cols), whole
}

// penalise adds the gradient of ½·alpha·|W|² at v to dst, and returns its value.
func (l *logLoss) penalise(dst, v []float64, alpha float64) float64 {
	w, _ := l.split(v)
	for k := range w.Rows {
		simd.Axpy(dst[k*w.Stride:][:w.Cols], alpha, linalg.Row(w, k))
	}
	return alpha / 2 * sumOfSquares(w)
}

// sweep scores the samples under v, lets respond overwrite the scores, and sets
// dst to Σ response·[x 1]. It returns the sum of what respond returns.
func (l *logLoss) sweep(dst, v []float64, respond func(block) float64) (loss float64) {
	_, w := l.split(v)
	features, fixed := l.x.Cols, l.p.Rows-l.free
	parallel.For(len(l.shards), func(i int) {
		part, end := &l.shards[i], (i+1)*l.x.Rows/len(l.shards)
		_, sums := l.split(part.sums)
		clear(part.sums)
		part.loss = 0
		for first := i * l.x.Rows / len(l.shards); first < end; first += part.scores.Cols {
			b := block{first, min(part.scores.Cols, end-first), part.scores, part.spare}
			b.scores.Cols, b.spare.Cols = b.count, b.count
			x := l.x.Data[first*l.x.Stride:]
			clear(b.scores.Data)
			for k := range l.free {
				scores, row := linalg.Row(b.scores, fixed+k), linalg.Row(w, k)
				simd.Axpy(scores, row[features], l.ones)
				simd.AddDots(scores, x, l.x.Stride, row[:features])
			}
			part.loss += respond(b)
			for k := range l.free {
				responses, sum := linalg.Row(b.scores, fixed+k), linalg.Row(sums, k)
				simd.Combine(sum[:features], sum, x, l.x.Stride, responses)
				sum[features] += l.constant * simd.Dot(l.ones, responses)
			}
		}
	})
	clear(dst)
	for _, part := range l.shards {
		simd.Axpy(dst, 1, part.sums)
		loss += part.loss
	}
	return loss
}

// subtractLikeliest subtracts the score of each sample's likeliest class from all of its scores.
// That class's probability may round to 1, so nothing below depends on 1 - P.
func (l *logLoss) subtractLikeliest(b block) {
	top := linalg.Row(b.spare, 0)
	for r, k := range l.likeliest[b.first:][:b.count] {
		top[r] = b.scores.Data[k*b.scores.Stride+r]
	}
	for k := range b.scores.Rows {
		simd.Axpy(linalg.Row(b.scores, k), -1, top)
	}
}

// sumOthers sets dst to each sample's sum over all but its likeliest class, whose
// own entry it clears.
func (l *logLoss) sumOthers(dst []float64, b block) {
	for r, k := range l.likeliest[b.first:][:b.count] {
		b.scores.Data[k*b.scores.Stride+r] = 0
	}
	clear(dst)
	simd.Combine(dst, dst, b.scores.Data, b.scores.Stride, l.ones[:b.scores.Rows])
}

// softmax turns scores into probabilities, and returns their loss.
func (l *logLoss) softmax(b block) (loss float64) {
	likeliest, z := l.likeliest[b.first:][:b.count], b.scores
	for r := range likeliest {
		best, most := 0, z.Data[r]
		for k := 1; k < z.Rows; k++ {
			if score := z.Data[k*z.Stride+r]; score > most {
				best, most = k, score
			}
		}
		likeliest[r] = best
	}
	l.subtractLikeliest(b)
	for k := range z.Rows {
		loss -= simd.Dot(b.of(l.targets, k), linalg.Row(z, k))
		simd.Decay(linalg.Row(z, k))
	}
	others, total, share := linalg.Row(b.spare, 0), linalg.Row(b.spare, 1), linalg.Row(b.spare, 2)
	l.sumOthers(others, b)
	for r, sum := range others {
		total[r], share[r] = 1+sum, 1/(1+sum)
		others[r] = (sum - (total[r] - 1)) * share[r] // what rounding takes from log(1 + sum)
		z.Data[likeliest[r]*z.Stride+r] = 1
	}
	for k := range z.Rows {
		simd.Mul(b.of(l.p, k), linalg.Row(z, k), share)
	}
	simd.Log(total, total)
	floats.Add(total, others)
	return loss + simd.Dot(l.weights[b.first:], total)
}

// evaluate returns the objective at v, and sets its gradient.
func (l *logLoss) evaluate(gradient, v []float64) float64 {
	loss := l.sweep(gradient, v, func(b block) float64 {
		loss, others := l.softmax(b), linalg.Row(b.spare, 0)
		for k := range b.scores.Rows {
			simd.Mul(linalg.Row(b.scores, k), b.of(l.p, k), l.weights[b.first:])
			simd.Axpy(linalg.Row(b.scores, k), -1, b.of(l.targets, k))
		}
		l.sumOthers(others, b) // a sample's responses sum to zero
		for r, k := range l.likeliest[b.first:][:b.count] {
			b.scores.Data[k*b.scores.Stride+r] = -others[r]
		}
		return loss
	})
	return loss + l.penalise(gradient, v, l.alpha)
}

// hessianProduct multiplies v by the Hessian at the latest evaluation. A sample's
// response is weight·P·(z - Σ P·z).
func (l *logLoss) hessianProduct(dst, v []float64) {
	l.sweep(dst, v, func(b block) float64 {
		l.subtractLikeliest(b)
		mean, term := linalg.Row(b.spare, 0), linalg.Row(b.spare, 1)
		clear(mean)
		for k := range b.scores.Rows {
			simd.Mul(term, linalg.Row(b.scores, k), b.of(l.p, k))
			simd.Axpy(mean, 1, term)
		}
		for k := b.scores.Rows - l.free; k < b.scores.Rows; k++ {
			z := linalg.Row(b.scores, k)
			simd.Axpy(z, -1, mean)
			simd.Mul(z, z, b.of(l.p, k))
			simd.Mul(z, z, l.weights[b.first:])
		}
		return 0
	})
	l.penalise(dst, v, l.alpha)
}
