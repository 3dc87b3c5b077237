package graph

import (
	"slices"
	"sync"
	"weak"
)

// streamPool keeps a model's finished streams for its next calls, because setting one up
// costs more than running a short table. Its pointers are weak, so the memory of an idle
// model is only its weights.
type streamPool struct {
	mu   sync.Mutex
	idle []weak.Pointer[stream]
}

// maxPooledStreams bounds the search through a pool.
const maxPooledStreams = 64

// take removes and returns the newest stream that is usable, or nil.
func (p *streamPool) take(usable func(*stream) bool) *stream {
	p.mu.Lock()
	defer p.mu.Unlock()
	for k, pointer := range slices.Backward(p.idle) {
		if s := pointer.Value(); s != nil && usable(s) {
			p.idle = slices.Delete(p.idle, k, k+1)
			return s
		}
	}
	return nil
}

func (p *streamPool) put(s *stream) {
	if s.self == (weak.Pointer[stream]{}) {
		s.self = weak.Make(s)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == maxPooledStreams {
		p.idle = slices.Delete(p.idle, 0, 1)
	}
	p.idle = append(p.idle, s.self)
}
