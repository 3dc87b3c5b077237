package graph

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/tarn-rc/tarn/internal/parallel"
)

// cpuLanes is how many sequences advance together. It is a constant because it
// decides the order in which a trainer sees the rows.
const cpuLanes = 64

// cpu is the default [Executor]. It uses the cores in three ways: it spreads the lanes
// over them, a runner spreads the branches of a level, and a large node spreads its own
// units.
type cpu struct {
	task      *Task
	taps      int // how many of task.Taps the caller asked for; the rest are resident
	schedule  *schedule
	job       *parallel.Job
	ctx       context.Context // of the current call of Advance
	lanes     []*Lane
	batchSize int // lanes in a batch

	mu   sync.Mutex
	idle []*laneBatch
}

func newCPU(task *Task, joined *joinCache) (*cpu, error) {
	schedule, err := newSchedule(task, joined)
	if err != nil {
		return nil, err
	}
	own := *task
	own.Taps = slices.Concat(task.Taps, task.Resident)
	c := &cpu{task: &own, taps: len(task.Taps), schedule: schedule}
	c.job = parallel.NewJob(func(k int) { c.advance(c.lanes[k*c.batchSize : min((k+1)*c.batchSize, len(c.lanes))]) })
	lanes, runners := min(task.Sequences, cpuLanes), runtime.GOMAXPROCS(0)
	if c.schedule.batched {
		runners *= MaxCalls
	}
	return c, c.schedule.checkMemory(task, lanes, min(runners, lanes))
}

// canRun reports whether the executor can be reused for a task of another size. It must
// have room for it, and cut it into the same tiles and batches as a new one would, so
// that reuse never changes a result.
func (c *cpu) canRun(sequences, rows int) bool {
	return min(sequences, cpuLanes) <= c.task.Sequences && (sequences >= minBatchedLanes) == (c.task.Sequences >= minBatchedLanes) &&
		(sequences == 1) == (c.task.Sequences == 1) && (rows <= c.task.Rows || c.schedule.rows < c.task.Rows)
}

func (c *cpu) Capacity() (lanes, rows int) { return cpuLanes, c.schedule.rows }

func (c *cpu) Advance(ctx context.Context, lanes []*Lane) error {
	c.ctx = ctx
	c.lanes, c.batchSize = lanes, 1
	if c.schedule.batched && len(lanes) >= minBatchedLanes {
		c.batchSize = MaxCalls
	}
	c.job.Run((len(lanes) + c.batchSize - 1) / c.batchSize)
	return ctx.Err()
}

func (c *cpu) Close() error { return nil }

func (c *cpu) advance(lanes []*Lane) {
	if c.ctx.Err() != nil {
		return
	}
	// In main memory, a resident node is one more tap.
	for _, lane := range lanes {
		for _, i := range c.task.Taps[len(lane.Taps):] {
			lane.Taps = append(lane.Taps, NewBlock(c.schedule.rows, c.task.Plan.Width(i)))
		}
	}
	b := c.borrow()
	b.advance(c.ctx, lanes)
	c.mu.Lock()
	c.idle = append(c.idle, b)
	c.mu.Unlock()
	for _, lane := range lanes {
		for k, block := range lane.Taps[c.taps:] {
			lane.Resident[k] = block.Resized(lane.Good).Dense()
		}
	}
}

func (c *cpu) borrow() *laneBatch {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return &laneBatch{task: c.task, schedule: c.schedule, kernels: map[int]BatchKernel{}}
	}
	b := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return b
}
