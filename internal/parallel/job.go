// Package parallel spreads numbered tasks over the cores, fast enough to split
// a single time step of a few microseconds.
//
// The goroutine that owns a [Job] offers it to whichever workers are idle and
// then works on it too. Tasks are claimed one by one, so nobody waits for a worker that
// is busy or has no core: at worst the owner does everything. Callers fix the tasks
// without regard to the number of workers, which makes results the same on any number of
// cores.
package parallel

import (
	"runtime"
	"sync/atomic"
)

// Job is a reusable parallel loop. One goroutine at a time may use it.
type Job struct {
	// Alternate makes each worker go through its tasks backwards on every other
	// run, so that it begins with the data that its cache still holds.
	Alternate bool

	task     func(i int)
	backward bool
	shares   []share // shares[0] is the owner's
	used     int
	panicked atomic.Pointer[any]
}

// share is one goroutine's range of a job's tasks. Each begins with its own range, which
// keeps the same data in the same cache from run to run, and then steals from the
// others.
type share struct {
	next   atomic.Int64
	start  int64
	end    int64
	state  atomic.Int32
	job    *Job
	index  int
	worker *worker // who was offered the share
	done   chan struct{}
	_      [64]byte // no two shares lie in a cache line
}

const (
	working int32 = iota
	awaited       // the owner sleeps on done
	finished
)

// NewJob returns a job that calls task.
func NewJob(task func(i int)) *Job {
	j := &Job{task: task, shares: make([]share, runtime.GOMAXPROCS(0))}
	for i := range j.shares {
		j.shares[i].job, j.shares[i].index, j.shares[i].done = j, i, make(chan struct{}, 1)
	}
	return j
}

// For calls task(0) to task(n-1) in parallel.
func For(n int, task func(i int)) {
	if n == 1 {
		task(0)
		return
	}
	NewJob(task).Run(n)
}

// Run does tasks 0 to n-1 and returns when all are done. It does not allocate.
func (j *Job) Run(n int) {
	j.start(n, min(n, len(j.shares)))
	j.finish()
}

// Start lets idle workers begin tasks 0 to n-1 while the caller does
// something else. Wait must follow before the job is started again.
func (j *Job) Start(n int) { j.start(n, min(n+1, len(j.shares))) }

// Wait does the tasks that remain and returns when all are done. A task's
// panic is raised here. It returns at once if the job is not running.
func (j *Job) Wait() {
	j.offer()
	j.finish()
}

func (j *Job) start(n, count int) {
	j.used, j.backward = count, j.Alternate && !j.backward
	for i := range count {
		s := &j.shares[i]
		s.start, s.end = int64(i*n/count), int64((i+1)*n/count)
		s.next.Store(s.start)
	}
	j.offer()
}

// offer hands the unassigned shares to idle workers.
func (j *Job) offer() {
	if j.used < 2 {
		return
	}
	candidates := workers(len(j.shares) - 1)
	for i := 1; i < j.used; i++ {
		s := &j.shares[i]
		for ; s.worker == nil && len(candidates) > 0; candidates = candidates[1:] {
			if candidates[0].offer(s) {
				s.worker = candidates[0]
			}
		}
	}
}

func (j *Job) finish() {
	j.work(0)
	for i := 1; i < j.used; i++ {
		s := &j.shares[i]
		if s.worker != nil && !s.worker.withdraw(s) {
			s.await()
		}
		s.worker = nil
	}
	j.used = 0
	if p := j.panicked.Load(); p != nil {
		j.panicked.Store(nil)
		panic(*p)
	}
}

// work does the tasks of one share, then whatever is left of the others'.
func (j *Job) work(first int) {
	defer func() {
		if p := recover(); p != nil {
			j.panicked.Store(new(p))
		}
	}()
	for k := range j.used {
		s := &j.shares[(first+k)%j.used]
		for s.next.Load() < s.end {
			switch i := s.next.Add(1) - 1; {
			case i >= s.end:
			case j.backward:
				j.task(int(s.start + s.end - 1 - i))
			default:
				j.task(int(i))
			}
		}
	}
}

// await returns when the share's worker has finished. It spins for about as long
// as a task takes, then sleeps so that a worker without a core can have this one.
func (s *share) await() {
	for polls := 1; polls < maxPolls && s.state.Load() != finished; polls++ {
		if polls%yieldEvery == 0 {
			yieldCore()
		}
	}
	if s.state.CompareAndSwap(working, awaited) {
		<-s.done
	}
	s.state.Store(working)
}

func (s *share) leave() {
	if s.state.Swap(finished) == awaited {
		s.done <- struct{}{}
	}
}
