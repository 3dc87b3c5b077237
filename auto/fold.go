package auto

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/trainers"
	"github.com/tarn-rc/tarn/validation"
)

// fold is a block of each sequence that training leaves out, and the windows
// within those blocks that a model is asked to estimate.
type fold struct {
	*dataset
	blocks  []validation.Window // by sequence
	windows []window            // in order
	horizon int                 // the longest window
}

// window is some consecutive rows of one sequence.
type window struct {
	validation.Window
	scale []float64 // of each column in that sequence
}

const (
	minWindows = 8
	// maxOverlap is about the most windows that share a row.
	maxOverlap = 5
)

// newFold holds out the rows between two shares of each sequence's length. It
// has no windows yet.
func newFold(d *dataset, from, to float64) *fold {
	f := &fold{dataset: d}
	for i, table := range d.tables {
		f.blocks = append(f.blocks, validation.Window{Sequence: i, Span: validation.Blocks{from, to}.Block(0, table.Rows)})
	}
	return f
}

// withForecasts spreads windows over the blocks until they have about that many
// steps in all.
func (f *fold) withForecasts(horizon, steps int) *fold {
	total := max(steps/horizon, minWindows)
	for i, block := range f.blocks {
		// Sequences share the windows in proportion to their number, not their length.
		count := (i+1)*total/len(f.blocks) - i*total/len(f.blocks)
		length := min(horizon, (2*block.Len()+2)/3)
		count = min(count, 1+(block.Len()-length)/max(length/maxOverlap, 1))
		f.addWindows(block, validation.Spacing{Length: length, Count: count})
	}
	return f
}

// newTuningFold holds out the last rows. If they have room for only a few forecasts
// of deterministic data, later origins are added, whose forecasts are cut short: such
// data is mostly told apart by the first leads, and differs from place to place.
func newTuningFold(d *dataset, horizon, steps int) *fold {
	f := newFold(d, tuningCut, 1).withForecasts(horizon, steps)
	if !d.deterministic || len(f.windows) >= minWindows {
		return f
	}
	whole, stride := f.windows, max(f.horizon/maxOverlap, 1)
	f.windows = nil
	for k, w := range whole {
		f.windows = append(f.windows, w)
		for w.Start += stride; (k+1 == len(whole) || whole[k+1].Sequence != w.Sequence) && w.Len() >= stride; w.Start += stride {
			f.windows = append(f.windows, w)
		}
	}
	return f
}

// withWholeBlocks makes each block one window, as a regression is scored.
func (f *fold) withWholeBlocks() *fold {
	for _, block := range f.blocks {
		f.addWindows(block, validation.Spacing{Length: block.Len(), Count: 1})
	}
	return f
}

func (f *fold) addWindows(block validation.Window, spacing validation.Spacing) {
	if spacing.Length == 0 || spacing.Count == 0 {
		return
	}
	scale := f.deviations(f.tables[block.Sequence])
	for _, w := range spacing.Windows(block) {
		f.windows = append(f.windows, window{w, scale})
	}
	f.horizon = max(f.horizon, spacing.Length)
}

// deviations returns the standard deviation of each column of one sequence. The
// floor keeps a flat sequence from outweighing the others.
func (d *dataset) deviations(table linalg.Matrix) []float64 {
	_, scale := validation.Scales(linalg.Dense(linalg.View(table, 0, 0, table.Rows, d.width)))
	for c, s := range d.columns {
		scale[c] = max(scale[c], (s.most-s.least)/200)
		if s.most <= s.least || !(scale[c] > 0) {
			scale[c] = cmp.Or(math.Abs(s.mean), 1)
		}
	}
	return scale
}

// training returns the data without the blocks. Rows after a block are learned
// from, so its own rows stay in the table with no weight.
func (f *fold) training(open bool) trainers.Sequences {
	list := make(trainers.Sequences, len(f.tables))
	for i, table := range f.tables {
		block := f.blocks[i]
		if block.End == table.Rows {
			list[i] = f.sequence(linalg.View(table, 0, 0, block.Start, table.Cols), open)
			continue
		}
		list[i] = f.sequence(table, open)
		list[i].Weights = slices.Repeat([]float64{1}, table.Rows)
		clear(list[i].Weights[block.Start:block.End])
	}
	return list
}

// washout is the rows that a reservoir gets to forget its start.
func (d *dataset) washout() int { return min(max(d.rows/len(d.tables)/25, 2), 200) }

// stages is the number of stretches of the horizon that a loss weighs alike.
const stages = 4

// loss is what tuning minimises, in deviations of the columns. For a regression
// or for long intermittent counts, it is the RMS error. For a forecast of noisy data
// it is the geometric mean, over the stages of the horizon, of the mean absolute
// error: that is close to the mean absolute error itself, and still rewards
// precision if the last stage is lost whatever the model.
func (f *fold) loss(all residuals) float64 {
	if f.deterministic {
		return f.trackingLoss(all)
	}
	var sums, counts [stages]float64
	squared := f.regression || f.seeksMean()
	for k, block := range all {
		for i, residual := range block.Data {
			size, stage := math.Abs(residual)/f.windows[k].scale[i%f.width], i/f.width*stages/f.horizon
			if squared {
				size, stage = size*size, 0
			}
			if known(size) {
				sums[stage], counts[stage] = sums[stage]+size, counts[stage]+1
			}
		}
	}
	var means []float64
	for stage, count := range counts {
		if count > 0 {
			means = append(means, max(sums[stage]/count, minLoss*minLoss))
		}
	}
	switch {
	case means == nil:
		return math.Inf(1)
	case squared:
		return math.Sqrt(means[0])
	}
	return max(stat.GeometricMean(means, nil), minLoss)
}

// minLoss is the size of rounding errors. Below it, models are equally good.
const minLoss = 1e-14

// independentWindows counts the windows, with overlapping ones as fractions.
func (f *fold) independentWindows() (count float64) {
	for k, w := range f.windows {
		share := 1.0
		if k > 0 && f.windows[k-1].Sequence == w.Sequence {
			share = min(float64(w.Start-f.windows[k-1].Start)/float64(w.Len()), 1)
		}
		count += share
	}
	return count
}

// chanceRatio is about the largest ratio of two losses that the choice of windows
// alone could explain.
func (f *fold) chanceRatio() float64 {
	if f.regression { // every row is a test of its own
		return 1
	}
	return 1 + 3/max(f.independentWindows(), 1)
}

// margin is the ratio within which two losses count as alike. It also allows for
// the best of many trials looking better than it is.
func (f *fold) margin() float64 { return max(f.chanceRatio(), 1.5) }
