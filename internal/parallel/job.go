// Package parallel spreads numbered tasks over the cores, fast enough to split
// a single time step of a few microseconds.
//
// The goroutine that owns a [Job] offers it to whichever helpers are idle and
// then works on it too. Tasks are claimed one by one, so nobody waits for a
// helper that is busy or has no core: at worst the owner does everything.
// Callers fix the tasks without regard to the number of workers, which makes
// results the same on any number of cores.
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
	seats    []seat // seats[0] is the owner's
	used     int
	panicked atomic.Pointer[any]
}

// seat is one worker's place in a job. Each worker begins with its own range
// of tasks, which keeps the same data in the same cache from run to run.
type seat struct {
	next   atomic.Int64
	start  int64
	end    int64
	state  atomic.Int32
	job    *Job
	index  int
	helper *helper // who was offered the seat
	done   chan struct{}
	_      [64]byte // no two seats share a cache line
}

const (
	working int32 = iota
	awaited       // the owner sleeps on done
	finished
)

// NewJob returns a job that calls task.
func NewJob(task func(i int)) *Job {
	j := &Job{task: task, seats: make([]seat, runtime.GOMAXPROCS(0))}
	for i := range j.seats {
		j.seats[i].job, j.seats[i].index, j.seats[i].done = j, i, make(chan struct{}, 1)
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
	j.start(n, min(n, len(j.seats)))
	j.finish()
}

// Start lets idle helpers begin tasks 0 to n-1 while the caller does
// something else. Wait must follow before the job is started again.
func (j *Job) Start(n int) { j.start(n, min(n+1, len(j.seats))) }

// Wait does the tasks that remain and returns when all are done. A task's
// panic is raised here. It returns at once if the job is not running.
func (j *Job) Wait() {
	j.offer()
	j.finish()
}

func (j *Job) start(n, workers int) {
	j.used, j.backward = workers, j.Alternate && !j.backward
	for i := range workers {
		s := &j.seats[i]
		s.start, s.end = int64(i*n/workers), int64((i+1)*n/workers)
		s.next.Store(s.start)
	}
	j.offer()
}

// offer hands the empty seats to idle helpers.
func (j *Job) offer() {
	if j.used < 2 {
		return
	}
	candidates := helpers(len(j.seats) - 1)
	for i := 1; i < j.used; i++ {
		s := &j.seats[i]
		for ; s.helper == nil && len(candidates) > 0; candidates = candidates[1:] {
			if candidates[0].offer(s) {
				s.helper = candidates[0]
			}
		}
	}
}

func (j *Job) finish() {
	j.work(0)
	for i := 1; i < j.used; i++ {
		s := &j.seats[i]
		if s.helper != nil && !s.helper.withdraw(s) {
			s.await()
		}
		s.helper = nil
	}
	j.used = 0
	if p := j.panicked.Load(); p != nil {
		j.panicked.Store(nil)
		panic(*p)
	}
}

// work does the tasks of one seat, then whatever is left of the others'.
func (j *Job) work(first int) {
	defer func() {
		if p := recover(); p != nil {
			j.panicked.Store(new(p))
		}
	}()
	for k := range j.used {
		s := &j.seats[(first+k)%j.used]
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

// await returns when the seat's helper has left. It spins for about as long
// as a task takes, then sleeps so that a helper without a core can have this one.
func (s *seat) await() {
	for polls := 1; polls < patience && s.state.Load() != finished; polls++ {
		if polls%shareEvery == 0 {
			yieldCore()
		}
	}
	if s.state.CompareAndSwap(working, awaited) {
		<-s.done
	}
	s.state.Store(working)
}

func (s *seat) leave() {
	if s.state.Swap(finished) == awaited {
		s.done <- struct{}{}
	}
}
