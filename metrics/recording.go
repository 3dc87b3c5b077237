package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/simd"
)

// Recording is one run of a reservoir, which may be a physical one. NaN is a gap.
type Recording struct {
	// Input has the value that drove each row.
	Input []float64
	// States has a column for each measured state.
	States mat.Matrix
}

// recorded is some recordings end to end. Its rows count through all of them.
type recorded struct {
	input  []float64
	states [][]float64 // nil for a row with a gap
	// known counts the inputs up to and including each row, since a gap or its recording's start.
	known []int
	// live lists the columns that vary. Their means and deviations are in that order.
	live             []int
	means, deviation []float64
	width, longest   int // the number of columns, and the rows of the longest recording
}

func newRecorded(recordings []Recording) (*recorded, error) {
	d := &recorded{}
	for k, one := range recordings {
		states := linalg.Raw(one.States)
		if states.Rows != len(one.Input) || d.width > 0 && states.Rows > 0 && states.Cols != d.width {
			return nil, fmt.Errorf("metrics: recording %d has %d inputs and %d×%d states; want a row for each input, and the same columns in all", k, len(one.Input), states.Rows, states.Cols)
		}
		d.width, d.longest = max(d.width, states.Cols), max(d.longest, states.Rows)
		known := 0
		for r, u := range one.Input {
			row := linalg.Row(states, r)
			known++
			if math.IsNaN(u) {
				known = 0
			}
			gap := simd.NonFinite(row) >= 0
			if math.IsInf(u, 0) || gap && slices.ContainsFunc(row, func(v float64) bool { return math.IsInf(v, 0) }) {
				return nil, fmt.Errorf("metrics: row %d of recording %d has an infinite value", r, k)
			}
			if gap {
				row = nil
			}
			d.input, d.states, d.known = append(d.input, u), append(d.states, row), append(d.known, known)
		}
	}
	return d, d.findLive()
}

// findLive leaves out the columns that vary by no more than rounding.
func (d *recorded) findLive() error {
	rows := slices.DeleteFunc(slices.Clone(d.states), func(row []float64) bool { return row == nil })
	if len(rows) == 0 {
		return errors.New("metrics: no recorded row has a value for every state")
	}
	mean, size, squares := make([]float64, d.width), make([]float64, d.width), make([]float64, d.width)
	for _, row := range rows {
		for c, v := range row {
			mean[c], size[c] = mean[c]+(v-rows[0][c])/float64(len(rows)), max(size[c], math.Abs(v), 1e-300)
		}
	}
	simd.Axpy(mean, 1, rows[0])
	for _, row := range rows {
		for c, v := range row {
			step := (v - mean[c]) / size[c]
			squares[c] += step * step
		}
	}
	for c, sum := range squares {
		if spread := math.Sqrt(sum / float64(len(rows))); spread > rounding {
			d.live, d.means, d.deviation = append(d.live, c), append(d.means, mean[c]), append(d.deviation, spread*size[c])
		}
	}
	return nil
}

// standardised returns the live states of some rows, less their means over those rows.
// The rows are contiguous.
func (d *recorded) standardised(rows []int) linalg.Matrix {
	x := linalg.Matrix{Rows: len(rows), Cols: len(d.live), Stride: len(d.live), Data: make([]float64, len(rows)*len(d.live))}
	for k, r := range rows {
		dst := linalg.Row(x, k)
		for i, c := range d.live {
			dst[i] = (d.states[r][c] - d.means[i]) / d.deviation[i]
		}
	}
	centre(x)
	return x
}

func centre(x linalg.Matrix) {
	mean := make([]float64, x.Cols)
	for r := range x.Rows {
		simd.Axpy(mean, 1/float64(x.Rows), linalg.Row(x, r))
	}
	for r := range x.Rows {
		simd.Axpy(linalg.Row(x, r), -1, mean)
	}
}

// washout is the number of rows at the start of a recording that are not measured.
func (d *recorded) washout() int { return min(200, d.longest/10) }

// alike groups the whole rows that have so many known inputs by the last few of those,
// which must be exactly equal. Groups are in the order of their first rows.
func (d *recorded) alike(last, known int) (groups [][]int) {
	// The hash of a window is a polynomial in its values, so it can slide.
	const base = 0x9e3779b97f4a7c15
	word := func(r int) uint64 {
		x := math.Float64bits(d.input[r] + 0) // -0 is 0
		x = (x ^ x>>32) * 0xbf58476d1ce4e5b9
		return x ^ x>>29
	}
	hash, oldest, byHash := uint64(0), uint64(1), map[uint64]int{}
	for range last {
		oldest *= base
	}
	for r := range d.input {
		hash = hash*base + word(r)
		if r >= last {
			hash -= oldest * word(r-last)
		}
		if d.known[r] < max(last, known) || d.states[r] == nil {
			continue
		}
		if k, ok := byHash[hash]; ok && slices.Equal(d.input[r+1-last:r+1], d.input[groups[k][0]+1-last:][:last]) {
			groups[k] = append(groups[k], r)
		} else {
			byHash[hash], groups = len(groups), append(groups, []int{r})
		}
	}
	return groups
}

// ErrNoRepeats means that a measure compares rows that follow the same inputs, and
// that the recordings have too few of those.
var ErrNoRepeats = errors.New("the inputs do not repeat often enough")

// departures returns the standardised states of the rows that are in groups of several,
// each less its group's mean, and the number of independent rows among them.
func (d *recorded) departures(groups [][]int) (x linalg.Matrix, freedom int) {
	groups = slices.DeleteFunc(slices.Clone(groups), func(rows []int) bool { return len(rows) < 2 })
	x = d.standardised(slices.Concat(groups...))
	top := 0
	for _, rows := range groups {
		centre(linalg.View(x, top, 0, len(rows), x.Cols))
		top += len(rows)
	}
	return x, x.Rows - len(groups)
}

// triangle returns the R of a QR factorisation of x, stacked on a multiple of the identity.
func triangle(ctx context.Context, x linalg.Matrix, diagonal float64) (linalg.Matrix, error) {
	r := linalg.New(x.Cols, x.Cols)
	for i := range r.Rows {
		linalg.Row(r, i)[i] = diagonal
	}
	var qr linalg.QR
	var tile linalg.Panels
	for top := 0; top < x.Rows && ctx.Err() == nil; top += linalg.Depth {
		rows := min(linalg.Depth, x.Rows-top)
		tile.PackPadded(linalg.View(x, top, 0, rows, x.Cols), linalg.WholeStrips(rows))
		qr.Add(r, &tile, nil)
	}
	return r, ctx.Err()
}
