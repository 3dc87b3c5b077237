package anomaly

import (
	"math"

	"github.com/tphakala/simd/f64"
	"gonum.org/v1/gonum/floats"

	"github.com/tarn-rc/tarn/internal/simd"
)

const (
	// remembered is how many earlier states of a reservoir are kept.
	remembered = 2048
	// perWindow is how many are kept in the span of one window.
	perWindow = 16
)

// novelty scores one reservoir's state by its distance from the nearest earlier
// state. Legendre coefficient i is divided by √(2i+1), which makes that distance the
// RMS difference between two windows of the series.
type novelty struct {
	// Usual has the distances so far of each column, and then of all together.
	Usual []usualDistance `json:"usual"`
	// Filled is the share of each column's window that was a gap.
	Filled []float64 `json:"filled"`

	// past has a ring of earlier values for each coefficient of each column, and
	// norms their sums of squares for each column.
	past, norms [][]float64
}

func newNovelty(columns int) novelty {
	return novelty{make([]usualDistance, columns+1), make([]float64, columns), make([][]float64, columns*order), make([][]float64, columns)}
}

// search is scratch: the squared distance to each earlier state, in one column and in all.
type search struct{ one, all [remembered]float64 }

// add scores the state at a row, counted from 0, and remembers it.
func (n *novelty) add(s *search, window, row int, state, values []float64, columns []column) (score float64) {
	for i := range state {
		state[i] /= math.Sqrt(float64(2*(i%order) + 1))
	}
	stride := window / perWindow
	if row%stride == 0 {
		n.remember(row/stride%remembered, state)
	}
	kept := len(n.norms[0])
	one, all := s.one[:kept], s.all[:kept]
	clear(all)
	joined, jointDoubt := 0, 0.0
	for c := range columns {
		seen, usual := &columns[c], &n.Usual[c]
		doubt := n.doubt(c, window, values[c], seen)
		if seen.Rows <= window*3/2+5 {
			continue
		}
		n.distances(one, c, state[c*order:][:order])
		// A state whose window overlaps this one is near it whatever the series does.
		for k := row / stride; k > (row-window)/stride; k-- {
			one[k%remembered] = math.Inf(1)
		}
		if unit := usual.Mean + seen.resolution(); len(columns) > 1 && usual.ready() && seen.Most > seen.Least {
			simd.Axpy(all, 1/(unit*unit), one)
			joined, jointDoubt = joined+1, jointDoubt+doubt*doubt/(unit*unit)
		}
		own := usual.add(nearest(one), doubt, seen.resolution(), window)
		if own > 1.5 && row%stride == 0 {
			n.forget(row/stride%remembered, c)
		}
		score = max(score, own)
	}
	if joined > 1 {
		share := 1 / math.Sqrt(float64(joined))
		score = max(score, n.Usual[len(columns)].add(share*nearest(all), share*math.Sqrt(jointDoubt), 1, window))
	}
	return score
}

// doubt bounds how far the gaps in a column's window, which hold its last value, may have moved its state.
func (n *novelty) doubt(c, window int, value float64, seen *column) float64 {
	rate := 2 / float64(window)
	n.Filled[c] *= 1 - rate
	if math.IsNaN(value) {
		n.Filled[c] += rate
	} else if n.Filled[c] < 1e-20 {
		n.Filled[c] = 0
	}
	return math.Sqrt(n.Filled[c]) * (seen.Most - seen.Least) / 2
}

// distances sets dst to |a - b|² = |a|² + |b|² - 2a·b for each earlier state b of a column.
func (n *novelty) distances(dst []float64, c int, state []float64) {
	f64.AddScalar(dst, n.norms[c], floats.Dot(state, state))
	for i, v := range state {
		simd.Axpy(dst, -2*v, n.past[c*order+i])
	}
}

func nearest(squares []float64) float64 { return math.Sqrt(max(f64.Min(squares), 0)) }

func (n *novelty) remember(slot int, state []float64) {
	put := func(ring *[]float64, v float64) {
		if slot == len(*ring) {
			*ring = append(*ring, 0)
		}
		(*ring)[slot] = v
	}
	for i, v := range state {
		put(&n.past[i], v)
	}
	for c := range n.norms {
		own := state[c*order:][:order]
		put(&n.norms[c], floats.Dot(own, own))
	}
}

// forget replaces a column's state by the one before it, so that an anomaly does
// not become the precedent for the next.
func (n *novelty) forget(slot, c int) {
	before := (slot + remembered - 1) % remembered
	for _, ring := range n.past[c*order:][:order] {
		ring[slot] = ring[before]
	}
	n.norms[c][slot] = n.norms[c][before]
}

// usualDistance is the running mean, variance and record of a nearest distance.
type usualDistance struct {
	Count    int     `json:"count"`
	Mean     float64 `json:"mean"`
	Variance float64 `json:"variance"`
	Record   float64 `json:"record"`
	// waiting are the distances of the last window. They join the others only then,
	// so that an event does not raise its own limit.
	waiting []float64
}

func (u *usualDistance) ready() bool { return u.Count > 30 }

// add returns a distance over its limit,
//
//	1.4·(mean + deviation) + 0.4·record + floor + doubt
//
// The weights were settled on half of the files of the Numenta Anomaly Benchmark.
// A distance that is mostly doubt teaches nothing.
func (u *usualDistance) add(distance, doubt, floor float64, window int) (score float64) {
	if len(u.waiting) >= window {
		u.learn(u.waiting[0])
		u.waiting = u.waiting[1:]
	}
	limit := 1.4*(u.Mean+math.Sqrt(u.Variance)) + 0.4*u.Record + floor
	if !u.ready() || doubt < limit {
		u.waiting = append(u.waiting, distance)
	}
	if !u.ready() {
		return 0
	}
	return distance / (limit + doubt)
}

// learn averages over about 2,000 rows. The record's lead over the mean halves in 600.
func (u *usualDistance) learn(distance float64) {
	u.Count++
	weight, change := 1/float64(min(u.Count, 2000)), distance-u.Mean
	u.Mean += weight * change
	u.Variance = (1 - weight) * (u.Variance + weight*change*change)
	u.Record = max(distance, u.Mean+(u.Record-u.Mean)*math.Exp2(-1.0/600))
}
