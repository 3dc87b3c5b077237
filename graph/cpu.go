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

// cpu is the default [Executor]. It spreads lanes over the cores; a runner
// spreads branches; and a large node spreads its own units.
type cpu struct {
	task     *Task
	taps     int // how many of task.Taps the caller asked for; the rest are resident
	schedule *schedule
	job      *parallel.Job
	ctx      context.Context // of the Advance in hand
	lanes    []*Lane
	size     int // of a team

	mu   sync.Mutex
	idle []*team
}

func newCPU(task *Task, joined *joints) (*cpu, error) {
	schedule, err := newSchedule(task, joined)
	if err != nil {
		return nil, err
	}
	own := *task
	own.Taps = slices.Concat(task.Taps, task.Resident)
	c := &cpu{task: &own, taps: len(task.Taps), schedule: schedule}
	c.job = parallel.NewJob(func(k int) { c.advance(c.lanes[k*c.size : min((k+1)*c.size, len(c.lanes))]) })
	lanes, runners := min(task.Sequences, cpuLanes), runtime.GOMAXPROCS(0)
	if c.schedule.teams {
		runners *= MaxCalls
	}
	return c, c.schedule.checkMemory(task, lanes, min(runners, lanes))
}

// suits reports whether it has room for a task of another size, and would cut
// that into the same tiles and teams as an executor made for it.
func (c *cpu) suits(sequences, rows int) bool {
	return min(sequences, cpuLanes) <= c.task.Sequences && (sequences >= teamLanes) == (c.task.Sequences >= teamLanes) &&
		(sequences == 1) == (c.task.Sequences == 1) && (rows <= c.task.Rows || c.schedule.rows < c.task.Rows)
}

func (c *cpu) Capacity() (lanes, rows int) { return cpuLanes, c.schedule.rows }

func (c *cpu) Advance(ctx context.Context, lanes []*Lane) error {
	c.ctx = ctx
	c.lanes, c.size = lanes, 1
	if c.schedule.teams && len(lanes) >= teamLanes {
		c.size = MaxCalls
	}
	c.job.Run((len(lanes) + c.size - 1) / c.size)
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
	t := c.borrow()
	t.advance(c.ctx, lanes)
	c.mu.Lock()
	c.idle = append(c.idle, t)
	c.mu.Unlock()
	for _, lane := range lanes {
		for k, block := range lane.Taps[c.taps:] {
			lane.Resident[k] = block.Resized(lane.Good).Dense()
		}
	}
}

func (c *cpu) borrow() *team {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return &team{task: c.task, schedule: c.schedule, kernels: map[int]BatchKernel{}}
	}
	t := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return t
}
