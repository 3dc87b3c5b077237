package solvers

import (
	"errors"
	"fmt"
	"math"

	"github.com/tarn-rc/tarn/internal/linalg"
	"github.com/tarn-rc/tarn/internal/memory"
	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/internal/simd"
)

// kernelCache multiplies by columns of the kernel matrix. It keeps the most
// recently used ones, for all of the targets.
type kernelCache struct {
	kernel   kernel
	keys     linalg.Matrix
	packed   linalg.Panels // the keys
	batch    linalg.Panels // the queries of the columns in the making
	diagonal []float64
	scratch  []float64
	gathered []float64

	capacity int
	slots    []cacheSlot
	slotOf   []int // for each row, or -1
	clock    int
}

type cacheSlot struct {
	row, used int
	values    []float64
}

const (
	// cacheBatch is the most columns computed at once, and the least that the
	// cache has room for.
	cacheBatch = 48
	// stripe is the number of rows that a task takes.
	stripe = 10 * simd.PanelWidth
)

func newKernelCache(k kernel, x linalg.Matrix, megabytes float64) (*kernelCache, error) {
	capacity := min(max(megabytes*1e6/8/float64(x.Rows), cacheBatch), float64(x.Rows))
	what := fmt.Sprintf("solvers: svr on %d rows with cache_mb=%v", x.Rows, megabytes)
	if err := memory.Check(what, float64(x.Rows)*(capacity+4*float64(x.Cols))); err != nil {
		return nil, err
	}
	c := &kernelCache{kernel: k, keys: k.keys(x), capacity: int(capacity), diagonal: make([]float64, x.Rows), slotOf: make([]int, x.Rows)}
	c.packed.PackTransposed(c.keys, c.keys.Cols)
	for r := range x.Rows {
		// A distance is a difference of squares, whose rounding gamma multiplies.
		if size := -linalg.Row(c.keys, r)[x.Cols+1]; k.radial() && !(size*eps < 1e-4) {
			return nil, fmt.Errorf("solvers: gamma is %.3g, at which the kernel of these rows is only rounding; lower it, or scale the features", k.gamma)
		}
		c.diagonal[r], c.slotOf[r] = simd.Dot(c.query(r), linalg.Row(c.keys, r)), -1
	}
	k.finish(c.diagonal)
	if !(simd.Dot(c.diagonal, c.diagonal) <= math.MaxFloat64) {
		return nil, errors.New("solvers: the kernel overflows; scale the features, or lower gamma or the degree")
	}
	return c, nil
}

// query returns a row's query, which lasts until the next call.
func (c *kernelCache) query(row int) []float64 {
	c.scratch = append(c.scratch[:0], linalg.Row(c.keys, row)...)
	c.kernel.query(c.scratch)
	return c.scratch
}

// keysOf returns a copy of some rows' keys, which lasts until the next call.
func (c *kernelCache) keysOf(rows []int) linalg.Matrix {
	c.gathered = c.gathered[:0]
	for _, r := range rows {
		c.gathered = append(c.gathered, linalg.Row(c.keys, r)...)
	}
	return contiguous(c.gathered, c.keys.Cols)
}

// entries sets dst[a] = K(row, set[a]). keys returns the keys of the set.
func (c *kernelCache) entries(dst []float64, row int, set []int, keys func() linalg.Matrix) {
	if slot := c.slotOf[row]; slot >= 0 {
		values := c.slots[slot].values
		for a, i := range set {
			dst[a] = values[i]
		}
		return
	}
	clear(dst)
	simd.AddDots(dst, keys().Data, keys().Stride, c.query(row))
	c.kernel.finish(dst)
}

// move is a change in one entry of β.
type move struct {
	row    int
	amount float64
	// keep says that the row is likely to move again. Most land on a bound and
	// stay, and fresh memory for their columns costs more than computing them.
	keep bool
}

// subtract takes Σ amount·(column of the row) from dst.
func (c *kernelCache) subtract(dst []float64, moves []move) {
	for len(moves) > 0 {
		// Each round takes a batch of new columns, and the cached ones among them.
		var held, missing []move
		var rows []int
		c.clock++
		for ; len(moves) > 0 && len(held)+len(missing) < c.capacity && len(missing) < cacheBatch; moves = moves[1:] {
			if m := moves[0]; c.slotOf[m.row] >= 0 {
				held, c.slots[c.slotOf[m.row]].used = append(held, m), c.clock
			} else {
				missing, rows = append(missing, m), append(rows, m.row)
			}
		}
		for _, m := range missing {
			if m.keep {
				c.admit(m.row)
			}
		}
		queries := c.keysOf(rows)
		for r := range rows {
			c.kernel.query(linalg.Row(queries, r))
		}
		c.batch.PackTransposed(queries, queries.Cols)
		parallel.For((len(dst)+stripe-1)/stripe, func(task int) {
			from, to := task*stripe, min(task*stripe+stripe, len(dst))
			c.subtractMissing(dst, missing, from, to)
			for _, m := range held {
				simd.Axpy(dst[from:to], -m.amount, c.slots[c.slotOf[m.row]].values[from:])
			}
		})
	}
}

// admit gives a row a new slot, or the one that has gone unused the longest.
func (c *kernelCache) admit(row int) {
	slot := len(c.slots)
	if slot < c.capacity {
		c.slots = append(c.slots, cacheSlot{values: linalg.Aligned(len(c.slotOf))})
	} else {
		slot = 0
		for s := range c.slots {
			if c.slots[s].used < c.slots[slot].used {
				slot = s
			}
		}
		c.slotOf[c.slots[slot].row] = -1
	}
	c.slots[slot].row, c.slots[slot].used, c.slotOf[row] = row, c.clock, slot
}

// subtractMissing computes one stripe of the batch's columns, and uses it.
func (c *kernelCache) subtractMissing(dst []float64, moves []move, from, to int) {
	const panel = simd.PanelWidth
	for top := 0; top < len(moves); top += simd.TileRows {
		var strip [simd.TileRows * stripe]float64
		for j := from; j < to; j += panel {
			simd.Tile(strip[j-from:], stripe, 1, c.batch.Panel(top / panel).Data[top%panel:], c.packed.Panel(j/panel).Data, c.batch.Rows)
		}
		var factors [simd.TileRows]float64
		some := moves[top:min(top+simd.TileRows, len(moves))]
		for r, m := range some {
			values := strip[r*stripe:][:to-from]
			c.kernel.finish(values)
			factors[r] = -m.amount
			if m.keep {
				copy(c.slots[c.slotOf[m.row]].values[from:], values)
			}
		}
		simd.Combine(dst[from:to], dst[from:], strip[:], stripe, factors[:len(some)])
	}
}
