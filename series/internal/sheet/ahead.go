package sheet

import (
	"math"
	"slices"

	"github.com/tarn-rc/tarn/internal/parallel"
	"github.com/tarn-rc/tarn/series/internal/parse"
	"github.com/tarn-rc/tarn/series/internal/records"
)

// readAhead reads records a batch early, so that other cores can parse the numbers
// of one batch while this one splits the next.
type readAhead struct {
	sheet          *Reader
	more           func(*records.Record) error
	ready, pending *batch
	taken          int // of the ready records
}

const (
	batchBytes = 128 << 10
	batchTasks = 8
)

type batch struct {
	records []records.Record
	err     error // what followed them
	cells   []string
	numbers []float64
	job     *parallel.Job

	// These are copies, since the sheet's may change while the job runs. That is
	// safe: the decimal mark changes once, from 0, under which only numbers without
	// a mark parse, and a cell that was left is parsed in its turn.
	decimal rune
	numeric []bool
}

func newReadAhead(s *Reader, more func(*records.Record) error) *readAhead {
	a := &readAhead{sheet: s, more: more, ready: &batch{}, pending: &batch{}}
	a.ready.job, a.pending.job = parallel.NewJob(a.ready.parse), parallel.NewJob(a.pending.parse)
	return a
}

func (a *readAhead) next(r *records.Record) error {
	for a.taken == len(a.ready.records) {
		if a.ready.err != nil {
			return a.ready.err
		}
		a.refill(a.ready)
		a.pending.job.Wait()
		a.ready.job.Start(batchTasks)
		a.ready, a.pending, a.taken = a.pending, a.ready, 0
	}
	*r = a.ready.records[a.taken]
	a.taken++
	return nil
}

func (a *readAhead) refill(b *batch) {
	b.records, b.cells, b.err = b.records[:0], b.cells[:0], a.pending.err
	for r, size := new(records.Record), 0; b.err == nil && size < batchBytes; size++ {
		if b.err = a.more(r); b.err != nil {
			break
		}
		for _, cell := range r.Cells {
			size += len(cell) + 1
		}
		b.cells, b.records = append(b.cells, r.Cells...), append(b.records, *r)
	}
	b.numbers = slices.Grow(b.numbers[:0], len(b.cells))[:len(b.cells)]
	at := 0
	for k := range b.records {
		r := &b.records[k]
		end := at + len(r.Cells)
		r.Cells, r.Numbers, at = b.cells[at:end:end], b.numbers[at:end], end
	}
	b.decimal, b.numeric = a.sheet.decimal, b.numeric[:0]
	for _, c := range a.sheet.Columns {
		b.numeric = append(b.numeric, c.Kind == Numeric)
	}
}

func (b *batch) parse(task int) {
	n := len(b.records)
	for _, r := range b.records[task*n/batchTasks : (task+1)*n/batchTasks] {
		for i, cell := range r.Cells {
			r.Numbers[i] = math.NaN()
			if i < len(b.numeric) && b.numeric[i] {
				if v, ok := parse.Plain(cell, b.decimal); ok {
					r.Numbers[i] = v
				}
			}
		}
	}
}
