package parallel

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// patience is how many times a worker polls before it sleeps: some 100 µs,
	// a few times what it costs to wake a thread.
	patience = 1 << 18
	// yieldEvery is how often an idle helper lets other goroutines have its core.
	yieldEvery = 1 << 15
	// shareEvery is how often a waiting worker lets other threads have it. On a
	// busy machine, the one that it waits for may be among them.
	shareEvery = 1 << 13
)

// helper is a goroutine that works on whatever seat it is offered.
type helper struct {
	slot   atomic.Pointer[seat] // nil when idle, busy while working
	asleep atomic.Bool
	wake   chan struct{}
	_      [104]byte // no two helpers share a cache line
}

var (
	busy = new(seat)
	pool atomic.Pointer[[]*helper]
	grow sync.Mutex
)

// helpers returns the process's first n helpers, starting them if need be.
func helpers(n int) []*helper {
	if all := pool.Load(); all != nil && len(*all) >= n {
		return (*all)[:n]
	}
	grow.Lock()
	defer grow.Unlock()
	var all []*helper
	if started := pool.Load(); started != nil {
		all = slices.Clone(*started)
	}
	for len(all) < n {
		h := &helper{wake: make(chan struct{}, 1)}
		go h.serve()
		all = append(all, h)
	}
	pool.Store(&all)
	return all[:n]
}

func (h *helper) offer(s *seat) bool {
	if h.slot.Load() != nil || !h.slot.CompareAndSwap(nil, s) {
		return false
	}
	if h.asleep.Load() && h.asleep.CompareAndSwap(true, false) {
		h.wake <- struct{}{}
	}
	return true
}

// withdraw takes back an offer, and reports whether that was in time.
func (h *helper) withdraw(s *seat) bool {
	return h.slot.Load() == s && h.slot.CompareAndSwap(s, nil)
}

func (h *helper) serve() {
	for idle := 1; ; idle++ {
		switch s := h.slot.Load(); {
		case s != nil && h.slot.CompareAndSwap(s, busy):
			s.job.work(s.index)
			h.slot.Store(nil)
			s.leave()
			idle = 0
		case idle >= patience:
			h.sleep()
			idle = 0
		case idle%yieldEvery == 0:
			runtime.Gosched()
		case idle%shareEvery == 0:
			yieldCore()
		}
	}
}

func (h *helper) sleep() {
	h.asleep.Store(true)
	// An offer made just before the store sends no wake-up.
	if h.slot.Load() == nil || !h.asleep.CompareAndSwap(true, false) {
		<-h.wake
	}
}
