package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// maxPolls is how many times a waiting goroutine polls before it sleeps: some 100
	// µs, a few times what it costs to wake a thread.
	maxPolls = 1 << 18
	// goschedEvery is how often an idle worker lets other goroutines have its core.
	goschedEvery = 1 << 15
	// yieldEvery is how often a waiting goroutine lets other threads have its core. On a
	// busy machine, the one that it waits for may be among them.
	yieldEvery = 1 << 13
)

// worker is a goroutine of the process's pool. It works on whatever share of a job it is
// offered.
type worker struct {
	assigned atomic.Pointer[share] // nil when idle, busy while working
	asleep   atomic.Bool
	wake     chan struct{}
	_        [104]byte // no two workers lie in a cache line
}

var (
	busy = new(share)
	pool atomic.Pointer[[]*worker]
	grow sync.Mutex
)

// workers returns the process's first n workers, starting them if need be.
func workers(n int) []*worker {
	if all := pool.Load(); all != nil && len(*all) >= n {
		return (*all)[:n]
	}
	grow.Lock()
	defer grow.Unlock()
	var all []*worker
	if started := pool.Load(); started != nil {
		all = slices.Clone(*started)
	}
	for len(all) < n {
		w := &worker{wake: make(chan struct{}, 1)}
		go w.serve()
		all = append(all, w)
	}
	pool.Store(&all)
	return all[:n]
}

func (w *worker) offer(s *share) bool {
	if w.assigned.Load() != nil || !w.assigned.CompareAndSwap(nil, s) {
		return false
	}
	if w.asleep.Load() && w.asleep.CompareAndSwap(true, false) {
		w.wake <- struct{}{}
	}
	return true
}

// withdraw takes back an offer. It reports false if the worker has already accepted it.
func (w *worker) withdraw(s *share) bool {
	return w.assigned.Load() == s && w.assigned.CompareAndSwap(s, nil)
}

func (w *worker) serve() {
	for idle := 1; ; idle++ {
		switch s := w.assigned.Load(); {
		case s != nil && w.assigned.CompareAndSwap(s, busy):
			s.job.work(s.index)
			w.assigned.Store(nil)
			s.leave()
			idle = 0
		case idle >= maxPolls:
			w.sleep()
			idle = 0
		case idle%goschedEvery == 0:
			runtime.Gosched()
		case idle%yieldEvery == 0:
			yieldCore()
		}
	}
}

func (w *worker) sleep() {
	w.asleep.Store(true)
	// An offer made just before the store sends no wake-up.
	if w.assigned.Load() == nil || !w.asleep.CompareAndSwap(true, false) {
		<-w.wake
	}
}
