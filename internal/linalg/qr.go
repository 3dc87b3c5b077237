package linalg

import (
	"github.com/tarn-rc/tarn/internal/parallel"
)

// QR updates the triangular factor of a matrix that arrives in tiles of rows,
// by Householder reflections. The zero value is ready to use.
type QR struct {
	r       Matrix
	tile    Panels
	current int
	kept    *Reflections
	job     *parallel.Job
	// These are for the current panel and the next, by turns.
	blocks     *[2]reflectorBlock
	reflectors *[2]reflector
}

// Reflections is an orthogonal factor.
type Reflections []*reflectorBlock

// Add replaces the upper triangle r with that of r stacked on tile, and
// destroys tile, whose rows must be a multiple of [simd.TileRows]. If kept is
// not nil, the orthogonal factor is appended to it, and takes the tile's memory.
// r may be only the top rows of a triangle, which saves the work of the rest:
// the tile's later columns then hold what is left of them.
func (q *QR) Add(r Matrix, tile *Panels, kept *Reflections) {
	if q.job == nil {
		q.job, q.blocks, q.reflectors = parallel.NewJob(q.updateTrailing), new([2]reflectorBlock), new([2]reflector)
	}
	q.r, q.tile, q.kept = r, *tile, kept
	q.factor(0)
	for q.current = 0; q.current < min(tile.Count()-1, ceilDiv(r.Rows, panel)); q.current++ {
		later := tile.Count() - 1 - q.current
		if later*tile.Rows*panel*panel >= parallelWork {
			q.job.Run(later)
			continue
		}
		for task := range later {
			q.updateTrailing(task)
		}
	}
}

// updateTrailing applies the current reflections to a later panel. Whoever updates the
// very next one goes on to factor it, while the other cores update the rest.
func (q *QR) updateTrailing(task int) {
	target := q.current + 1 + task
	q.reflectors[q.current%2].apply(q.part(q.current, target), q.tile.Panel(target))
	if task == 0 && target*panel < q.r.Rows {
		q.factor(target)
	}
}

// part returns the rows of r that belong to one panel, in the columns of another.
func (q *QR) part(i, j int) Matrix {
	return View(q.r, i*panel, j*panel, min(panel, q.r.Rows-i*panel), min(panel, q.r.Cols-j*panel))
}

func (q *QR) factor(index int) {
	h := &q.blocks[index%2]
	if q.kept != nil {
		h = &reflectorBlock{first: index * panel}
		*q.kept = append(*q.kept, h)
	}
	h.factorUnder(q.part(index, index), q.tile.Panel(index))
	if index+1 < q.tile.Count() {
		q.reflectors[index%2].prepare(h, false)
	}
}
